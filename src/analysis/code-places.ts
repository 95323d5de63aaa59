/** Gives a profile's frames their names. */
import { getOrCreate, memoised } from '../model/collections.js';
import { UNNAMED } from '../model/imported.js';
import {
  type ModuleAddress,
  type ModuleIdentity,
  moduleKey,
  type Names,
  type ResolvedAddress,
  type SourceLocation,
} from '../model/names.js';
import type { Frame, NamedFrame } from '../model/profile.js';
import { baseName, capitalise } from '../model/wording.js';

export interface CodePlace extends ResolvedAddress {
  /** The file's name without its folder; `MPI` for an MPI call. */
  module: string;
  identity: ModuleIdentity | null;
  /** Tells functions apart. */
  key: string;
}

export const MPI_MODULE = 'MPI';
export const LOST_CALLERS = '[callers not found]';

const MPI_LIBRARY = /^lib(f?mpi(ch)?(fort|cxx)?|mpi_\w+)\b/;
const MPI_FUNCTION = /^p?mpi_(\w+?)(_f08(ts)?(_large)?|_c)?_*$/i;

/** Every place is made here, field by field, so that all have one shape and are quick to read. */
function placeIn(resolved: ResolvedAddress, module: string, identity: ModuleIdentity | null): CodePlace {
  const { function: name, file, line, named, outlined, inlined, unoptimisedBy } = resolved;
  return {
    function: name,
    file,
    line,
    named,
    outlined,
    inlined,
    unoptimisedBy,
    module,
    identity,
    key: `${module}\n${name}`,
  };
}

function standIn(name: string, module: string): CodePlace {
  return placeIn(
    { function: name, file: null, line: null, named: true, outlined: false, inlined: [] },
    module,
    null,
  );
}

function placeOfCode(identity: ModuleIdentity, resolved: ResolvedAddress): CodePlace {
  const module = baseName(identity.path);
  // A function that isn't wrapped (MPI_Wtime), or a Fortran binding on its way to one that is.
  const mpiName = MPI_LIBRARY.test(module) ? MPI_FUNCTION.exec(resolved.function)?.[1] : undefined;
  if (mpiName !== undefined) return standIn(`MPI_${capitalise(mpiName.toLowerCase())}`, MPI_MODULE);
  return placeIn(resolved, module, identity);
}

/** It keeps the name and the module that its source gave, even inside an MPI library. */
function placeOfNamed({ function: symbol, module, file, line }: NamedFrame, names: Names): CodePlace {
  const named = symbol !== UNNAMED;
  return placeIn(
    { function: names.spell(symbol), file, line, named, outlined: false, inlined: [] },
    module,
    null,
  );
}

/** Ranks run the same code, so they share its places, and all that is worked out from each. */
const sharedPlaces = memoised((_: Names) => ({
  mpi: new Map<string, CodePlace>(),
  code: new Map<string, Map<ModuleAddress, CodePlace>>(),
}));

export function placesOfFrames(frames: readonly Frame[], names: Names): CodePlace[] {
  const { mpi, code } = sharedPlaces(names);
  const placesIn = memoised((module: ModuleIdentity) =>
    getOrCreate(code, `${module.path}\n${moduleKey(module)}`, () => new Map<ModuleAddress, CodePlace>()),
  );
  return frames.map((frame) => {
    if (frame.kind === 'mpi') return getOrCreate(mpi, frame.name, () => standIn(frame.name, MPI_MODULE));
    if (frame.kind === 'named') return placeOfNamed(frame, names);
    if (frame.kind === 'unknown') return standIn('[code in no file]', '');
    if (frame.kind === 'lost-callers') return standIn(LOST_CALLERS, '');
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
