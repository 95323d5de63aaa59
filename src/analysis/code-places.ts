/** Gives a profile's frames their names. */
import {
  activityOfCall,
  type CodeKind,
  codeKindOf,
  MPI_MODULE,
  mpiCallOf,
  pythonKindOf,
} from '../model/code-kinds.js';
import { getOrCreate, memoised } from '../model/collections.js';
import {
  type ModuleAddress,
  type ModuleIdentity,
  moduleKey,
  type Names,
  type ResolvedAddress,
  type SourceLocation,
  UNNAMED,
} from '../model/names.js';
import type { Frame, NamedFrame } from '../model/profile.js';
import { baseName } from '../model/wording.js';

export interface CodePlace extends ResolvedAddress {
  /** The file's name without its folder; `MPI` for an MPI call. */
  module: string;
  /** Null unless the frame was an address in a file. */
  identity: ModuleIdentity | null;
  kind: CodeKind;
  /** Tells functions apart. */
  key: string;
}

const LOST_CALLERS = '[callers not found]';

/** Every place is made here, field by field, so that all have one shape and are quick to read. */
function placeIn(
  resolved: ResolvedAddress,
  module: string,
  identity: ModuleIdentity | null,
  kind = codeKindOf(module, resolved.function, { path: identity?.path, file: resolved.file }),
): CodePlace {
  const { function: name, file, line, named, outlined, inlined, calls, unoptimisedBy } = resolved;
  return {
    function: name,
    file,
    line,
    named,
    outlined,
    inlined,
    calls,
    unoptimisedBy,
    clue: resolved.clue,
    module,
    identity,
    kind,
    key: `${module}\n${name}`,
  };
}

function placeholder(name: string, kind: 'mpi' | 'unknown'): CodePlace {
  return placeIn(
    { function: name, file: null, line: null, named: true, outlined: false, inlined: [] },
    kind === 'mpi' ? MPI_MODULE : '',
    null,
    kind,
  );
}

function placeOfCode(identity: ModuleIdentity, resolved: ResolvedAddress): CodePlace {
  const module = baseName(identity.path);
  // A function that isn't wrapped (MPI_Wtime), or a Fortran binding on its way to one that is.
  const call = mpiCallOf(module, resolved.function);
  return call === null ? placeIn(resolved, module, identity) : placeholder(call, 'mpi');
}

/** It keeps the name and the module that its source gave, even inside an MPI library. */
function placeOfNamed({ function: symbol, module, file, line }: NamedFrame, names: Names): CodePlace {
  const named = symbol !== UNNAMED;
  return placeIn(
    { function: names.demangle(symbol), file, line, named, outlined: false, inlined: [] },
    module,
    null,
  );
}

function placeOfPython({ function: name, module, file, line }: NamedFrame): CodePlace {
  const resolved = { function: name, file, line, named: true, outlined: false, inlined: [] };
  return placeIn(resolved, module, null, pythonKindOf(file));
}

/** Ranks run the same code, so they share its places, and all that is worked out from each. */
const sharedPlaces = memoised((_: Names) => ({
  mpi: new Map<string, CodePlace>(),
  python: new Map<string, CodePlace>(),
  code: new Map<string, Map<ModuleAddress, CodePlace>>(),
}));

export function placesOfFrames(frames: readonly Frame[], names: Names): CodePlace[] {
  const { mpi, python, code } = sharedPlaces(names);
  const placesIn = memoised((module: ModuleIdentity) =>
    getOrCreate(code, `${module.path}\n${moduleKey(module)}`, () => new Map<ModuleAddress, CodePlace>()),
  );
  return frames.map((frame) => {
    if (frame.kind === 'mpi') return getOrCreate(mpi, frame.name, () => placeholder(frame.name, 'mpi'));
    if (frame.kind === 'named' && frame.language === 'Python')
      return getOrCreate(python, locationKey(frame), () => placeOfPython(frame));
    if (frame.kind === 'named') return placeOfNamed(frame, names);
    if (frame.kind === 'unknown') return placeholder('[code in no file]', 'unknown');
    if (frame.kind === 'lost-callers') return placeholder(LOST_CALLERS, 'unknown');
    const { module, address } = frame;
    return getOrCreate(placesIn(module), address, () => placeOfCode(module, names.resolve(module, address)));
  });
}

/** The source line of the instruction itself, which is in an inlined function if there is one. */
export const innermostLocation = memoised((place: CodePlace): SourceLocation => {
  const { function: name, file, line } = place.inlined.at(-1) ?? place;
  return { function: name, file, line };
});

export const locationKey = memoised(
  ({ function: name, file, line }: SourceLocation): string => `${name}\n${file}\n${line}`,
);

const SYSTEM_HEADER = /\/include\/(c\+\+|x86_64|aarch64|bits)|\/lib\/(gcc|clang)\//;

const TEMPLATE_LIBRARY = /^(std|__gnu_cxx|Eigen)::/;
/** These run the user's loop bodies, which are inlined into them. */
const LOOP_LIBRARY = /^(Kokkos|RAJA|tbb|thrust)::/;

export function isLibraryTemplate({ function: name, file }: SourceLocation): boolean {
  return TEMPLATE_LIBRARY.test(name) || LOOP_LIBRARY.test(name) || SYSTEM_HEADER.test(file ?? '');
}

/** Whether it is a library's template, compiled into the program, with no line of the user's in it. */
export const isOnlyATemplate = memoised(
  (place: CodePlace): boolean =>
    TEMPLATE_LIBRARY.test(place.function) && place.inlined.every(isLibraryTemplate),
);

const HEADER = /\.(h|hh|hpp|hxx|H)$/;

/** The statement that calls a library. A header's wrapper of malloc or memcpy has many callers, so one of them is. */
function callingLocation(place: CodePlace, call: string): SourceLocation | undefined {
  const own = [place, ...place.inlined].filter((at) => !isLibraryTemplate(at));
  const activity = activityOfCall(call);
  const isWrapped = activity === 'allocation' || activity === 'copy';
  return (isWrapped ? own.findLast(({ file }) => !HEADER.test(file ?? '')) : undefined) ?? own.at(-1);
}

/**
 * The function that holds the code, as in the flat view. But a compiler may inline a whole program into its start,
 * and the user's function into a library's template. A call into a library is placed where it was written.
 */
export const ownLocation = memoised((place: CodePlace): SourceLocation => {
  // Where Python's own frames could not be read, these stand in for them. Their sources are not the user's.
  if (place.kind === 'interpreter') return { function: 'Python code', file: null, line: null };
  if (place.kind === 'library' || (place.kind === 'blas' && !place.outlined))
    return { function: place.named ? place.function : place.module, file: null, line: null };
  const isOnlyAShell = place.function === 'main' || place.outlined || isLibraryTemplate(place);
  const inner = isOnlyAShell ? place.inlined.findLast((at) => !isLibraryTemplate(at)) : undefined;
  const calling = place.calls === undefined ? undefined : callingLocation(place, place.calls);
  const { function: name, file, line } = calling ?? inner ?? place;
  return { function: name, file, line };
});
