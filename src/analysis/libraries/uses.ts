/** Tells, for a sampled stack, whether it is a use of a library that a change could avoid. */
import type { MathClue, StatementKind } from '../../model/clues.js';
import { codeKindOf, isPython } from '../../model/code-kinds.js';
import { NO_STACK, type StackIndex } from '../../model/frames.js';
import { BLAS_ROUTINE } from '../../model/library-names.js';
import { chargeStacks, type StackCharge } from '../charged-stacks.js';
import { type NamedProfile, placeOfStack } from '../named-profile.js';

/** Null where the stack does not show which way the data goes. */
export type Direction = 'writing' | 'reading' | null;

export type LibraryUse =
  /** `isOnStrings` marks a C++ stream's work in which no number is converted. C++ may use C's stdio instead. */
  | { kind: 'formatted-io'; direction: Direction; inPython: boolean; isStream: boolean; isOnStrings: boolean }
  | { kind: 'compression'; direction: Direction; through: string; compressor: string; inPython: boolean }
  | { kind: 'math-calls'; clue: MathClue }
  | { kind: 'reference-blas'; routine: string; module: string; isShared: boolean }
  /** `intrinsic` is one such as CSHIFT, whose result is the temporary. */
  | {
      kind: 'array-temporaries';
      statement: StatementKind;
      intrinsic: string | null;
      isCopy: boolean;
    };

const PARSING =
  /scanf|strto[a-z]|^ato[fil]|_M_extract|num_get|operator>>|from_chars|st_read|for_read|read_|Input|string_to_double/;
const PRINTING =
  /printf|_M_insert|num_put|operator<<|to_chars|_write|write_|Output|[efg]cvt|double_to_string/;
const CONVERTING = /_M_(insert|extract)|num_(put|get)|(to|from)_chars|printf|scanf|strto[a-z]/;
const STREAM = /^(std::|_ZN?S)/;
const EXPANDING = /inflate|uncompress|decompress|decode|gz(read|gets)|Decompress/;
const COMPRESSING = /deflate|compress|encode|gz(write|puts|printf)|longest_match|Compress/;
/** Compressors' libraries have these too, and programs call them for data that is not compressed. */
const CHECKSUM = /crc(32|64)|adler32|XXH/;

/** What Fortran runtimes call only to pass a section to a procedure that needs it in one piece. */
const ARGUMENT_PACKING =
  /internal_(un)?pack|array_copy_(in|out)|Copy(In|Out)Assign|copy_(f(77|90)_arg|in|out)|_Copy(in|out)/;
const INTRINSIC = /(cshift|eoshift|reshape|spread|transpose|unpack|pack)/i;

/** The functions from the leaf up to the call into the library. */
function* namesInLibrary(profile: NamedProfile, leaf: StackIndex, { line }: StackCharge): Generator<string> {
  for (let at = leaf; at !== line && at !== NO_STACK; at = profile.stacks.parent.get(at))
    yield placeOfStack(profile, at).function;
}

/** Whether Python made the call into the library, and not the user's compiled code. */
function isInPython(profile: NamedProfile, { entry, line }: StackCharge): boolean {
  for (let at = entry; at !== NO_STACK; at = profile.stacks.parent.get(at)) {
    const { kind } = placeOfStack(profile, at);
    if (kind === 'interpreter' || isPython(kind)) return true;
    if (at === line) break;
  }
  return false;
}

/** The outermost name that tells decides: printf itself parses its format with strtol. */
function directionOf(names: readonly string[], reading: RegExp, writing: RegExp): Direction {
  const name = names.findLast((each) => reading.test(each) || writing.test(each));
  if (name === undefined) return null;
  return reading.test(name) ? 'reading' : 'writing';
}

function temporaryUse(
  profile: NamedProfile,
  { activity, line, entryName, isDirect }: StackCharge,
): LibraryUse | null {
  const kind = 'array-temporaries';
  if (activity === 'packing' && ARGUMENT_PACKING.test(entryName ?? ''))
    return { kind, statement: 'call', intrinsic: null, isCopy: true };
  const clue = line === NO_STACK ? undefined : placeOfStack(profile, line).clue;
  if (clue?.kind !== 'temporary' || !(isDirect || activity === 'own-code')) return null;
  const intrinsic =
    activity === 'packing' ? (INTRINSIC.exec(entryName ?? '')?.[1]?.toUpperCase() ?? null) : null;
  return { kind, statement: clue.statement, intrinsic, isCopy: activity !== 'allocation' };
}

/** Null for all the rest, such as a tuned BLAS, an FFT, or an `exp` that nothing shows to be needless. */
export function useOfStack(profile: NamedProfile, leaf: StackIndex): LibraryUse | null {
  const charge = chargeStacks(profile)[leaf] as StackCharge;
  const names = (): string[] => [...namesInLibrary(profile, leaf, charge), charge.entryName ?? ''];
  const place = placeOfStack(profile, leaf);
  switch (charge.activity) {
    case 'formatted-io': {
      const isStream = STREAM.test(charge.entryName ?? '');
      return {
        kind: 'formatted-io',
        direction: directionOf(names(), PARSING, PRINTING),
        isStream,
        isOnStrings: isStream && !names().some((name) => CONVERTING.test(name)),
        inPython: isInPython(profile, charge),
      };
    }
    case 'compression':
      if (CHECKSUM.test(charge.entryName ?? '')) return null;
      return {
        kind: 'compression',
        direction: directionOf(names(), EXPANDING, COMPRESSING),
        through: placeOfStack(profile, charge.entry).module,
        compressor:
          place.kind === 'compressor' && codeKindOf(place.module) === 'compressor' ? place.module : '',
        inPython: isInPython(profile, charge),
      };
    case 'libm': {
      const clue = charge.isDirect ? placeOfStack(profile, charge.line).clue : undefined;
      return clue === undefined || clue.kind === 'temporary' ? null : { kind: 'math-calls', clue };
    }
    case 'blas': {
      if (charge.library !== 'reference BLAS' || !BLAS_ROUTINE.test(place.function)) return null;
      const routine = place.function.replace(/^cblas_|_?(64)?_$/g, '');
      const isShared = /^lib\w*blas.*\.so/.test(place.module);
      return { kind: 'reference-blas', routine, module: place.module, isShared };
    }
    case 'own-code':
    case 'copy':
    case 'packing':
    case 'allocation':
      return temporaryUse(profile, charge);
    default:
      return null;
  }
}
