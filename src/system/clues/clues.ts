/** Looks at the code round a module's sampled addresses, for calls and copies that it shows to be avoidable. */
import type { Clue, StatementKind } from '../../model/clues.js';
import { activityOfCall } from '../../model/code-kinds.js';
import { groupBy } from '../../model/collections.js';
import type { ModuleAddress } from '../../model/names.js';
import { findFunctionRanges, readAtAddress } from '../code/functions.js';
import { canDecodeX86 } from '../code/x86.js';
import type { ElfFile } from '../elf/file.js';
import type { DebugFrame } from '../names/lines.js';
import { readSource } from '../source-files.js';
import { isInCopyLoop } from './copy-loops.js';
import { FunctionCode } from './data-flow.js';
import { FORTRAN_FILE, kindOfLine } from './fortran-statements.js';
import { examineMathCall, isMathFunction, type Surroundings } from './math-calls.js';

const X86_64 = 62;
const MAX_FUNCTION_BYTES = 500_000;
/** A source is read round these lines from each sampled one, to take in a statement's continuation lines. */
const LINE_OFFSETS = [-24, -12, 0, 12, 24];

/** The Fortran statements that ask for no copy. A source that is newer than the binary says nothing. */
function findStatements(
  elf: ElfFile,
  frames: ReadonlyMap<ModuleAddress, readonly DebugFrame[]>,
): Map<ModuleAddress, StatementKind> {
  const places = [...frames].flatMap(([address, inlined]) => {
    const { file = null, line = null } = inlined.at(-1) ?? {};
    return file !== null && line !== null && FORTRAN_FILE.test(file) ? [{ address, file, line }] : [];
  });
  const statements = new Map<ModuleAddress, StatementKind>();
  for (const [file, inFile] of groupBy(places, ({ file }) => file)) {
    const byLine = groupBy(inFile, ({ line }) => line);
    const wanted = [...byLine.keys()].flatMap((line) =>
      LINE_OFFSETS.map((offset) => Math.max(1, line + offset)),
    );
    const builtEpochMs = (elf.modifiedEpochSeconds + 1) * 1000;
    const { excerpts, caveat } = readSource(
      file,
      wanted.sort((a, b) => a - b),
      builtEpochMs,
    );
    for (const [line, atLine] of caveat === null ? byLine : []) {
      const excerpt = excerpts.findLast(({ firstLine }) => firstLine <= line);
      const index = line - (excerpt?.firstLine ?? 0);
      const from = Math.max(0, index + Math.min(...LINE_OFFSETS));
      const near = excerpt?.lines.slice(from, index + Math.max(...LINE_OFFSETS)) ?? [];
      const kind = kindOfLine(near, index - from, file);
      if (kind !== null) for (const { address } of atLine) statements.set(address, kind);
    }
  }
  return statements;
}

function servesTemporary(callee: string): boolean {
  const activity = activityOfCall(callee);
  return (
    activity === 'packing' || activity === 'allocation' || (activity === 'copy' && !/set|zero/.test(callee))
  );
}

function surroundingsIn(elf: ElfFile, calls: ReadonlyMap<ModuleAddress, string>): Surroundings {
  const constants = elf.section('.rodata');
  return {
    readConstant: (address, length) =>
      constants && address >= constants.address && address + length <= constants.address + constants.size
        ? readAtAddress(elf, address, length)
        : null,
    calleeOf: ({ address, length }) => calls.get(address + length - 1),
  };
}

/** `calls` has the library function that each call names, by the address of the call's last byte. */
export function findClues(
  elf: ElfFile,
  frames: ReadonlyMap<ModuleAddress, readonly DebugFrame[]>,
  calls: ReadonlyMap<ModuleAddress, string>,
): Map<ModuleAddress, Clue> {
  const clues = new Map<ModuleAddress, Clue>();
  const statements = findStatements(elf, frames);
  for (const [address, callee] of calls) {
    const statement = statements.get(address);
    if (statement && servesTemporary(callee)) clues.set(address, { kind: 'temporary', statement });
  }

  const mathCalls = [...calls].filter(([, callee]) => isMathFunction(callee)).map(([address]) => address);
  const wanted = [...new Set([...mathCalls, ...statements.keys()])].sort((a, b) => a - b);
  if (wanted.length === 0 || elf.machine !== X86_64 || !canDecodeX86()) return clues;
  const module = surroundingsIn(elf, calls);
  for (const { start, size, addresses } of findFunctionRanges(elf, wanted)) {
    const bytes = size <= MAX_FUNCTION_BYTES ? readAtAddress(elf, start, size) : null;
    if (bytes === null) continue;
    const code = new FunctionCode(bytes, start);
    for (const address of addresses) {
      const [callee = '', statement] = [calls.get(address), statements.get(address)];
      const clue = isMathFunction(callee) ? examineMathCall(code, address, callee, module) : null;
      if (clue) clues.set(address, clue);
      else if (statement && isInCopyLoop(code, address)) clues.set(address, { kind: 'temporary', statement });
    }
  }
  return clues;
}
