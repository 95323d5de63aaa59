/** Groups a process's allocations by the user's line that asked for them. */
import { isPython } from '../../model/code-kinds.js';
import { compareText, getOrCreate, memoised } from '../../model/collections.js';
import { NO_STACK, type StackIndex } from '../../model/frames.js';
import type { SourceLocation } from '../../model/names.js';
import { importedNameOf, isImportSystem, OUTSIDE_PYTHON_CODE } from '../../model/python.js';
import { chargeStacks, type StackCharge } from '../charged-stacks.js';
import { type CodePlace, locationKey, ownLocation } from '../code-places.js';
import { type NamedProfile, placeOfStack } from '../named-profile.js';

/** Large codes allocate everything through one such function, as xmalloc or PetscMallocAlign. Its caller says more. */
const MALLOC_WRAPPER = /(?:[mc]|re)alloc(?!at)\w*$|\balloc(?:ate)?$|(?:\bMemory|Allocator)::\w+$/i;

/** So does the caller of a class template's constructor, which is a code's own kind of array. */
const CONTAINER = /\b(\w+)<.*>::(?:\1|resize|reserve)$/;

/** All of NumPy's arrays come from this one module, whose inner functions mean nothing to its user. */
const NUMPY_MODULE = '_multiarray_umath.';
export const NUMPY: SourceLocation = { function: 'NumPy', file: null, line: null };

function isWrapper({ function: name }: SourceLocation): boolean {
  return MALLOC_WRAPPER.test(name.replace(/<.*>/, '')) || CONTAINER.test(name);
}

const withoutWrappers = memoised(
  (place: CodePlace): SourceLocation =>
    ownLocation({ ...place, inlined: place.inlined.filter((each) => !isWrapper(each)) }),
);

/** Where memory was asked for. */
export interface AllocationPlace {
  /** The user's line. Where the stack has none, as in MPI's own threads, the call into the library. */
  location: SourceLocation;
  module: string;
  isOwnCode: boolean;
  /** The library function that allocated for that line, such as MPI_Init, or in Python the package. Null for the allocator's own entries. */
  through: string | null;
  /** The user's line that called its function. */
  calledFrom: SourceLocation | null;
}

export function placeKey({ module, location }: AllocationPlace): string {
  return `${module}\n${locationKey(location)}`;
}

function throughOf(profile: NamedProfile, stack: StackIndex, charge: StackCharge): string | null {
  const { activity, line, entry, entryName } = charge;
  if (activity === 'allocation') return null;
  if (activity === 'mpi' || entry === NO_STACK || !isPython(placeOfStack(profile, line).kind))
    return entryName;
  const below: CodePlace[] = [];
  for (let at = stack; at !== line; at = profile.stacks.parent.get(at)) below.push(placeOfStack(profile, at));
  if (below.some(({ function: name, file }) => name === '<module>' || isImportSystem(file ?? '')))
    return 'import';
  if (below.some(({ module }) => module.startsWith(NUMPY_MODULE))) return NUMPY.function;
  return importedNameOf(placeOfStack(profile, entry).module) ?? entryName;
}

/** Where the stack has no line of the user's. */
function standInFor(place: CodePlace): SourceLocation {
  if (place.module.startsWith(NUMPY_MODULE)) return NUMPY;
  return isPython(place.kind)
    ? { function: OUTSIDE_PYTHON_CODE, file: null, line: null }
    : withoutWrappers(place);
}

export function placeOfAllocation(profile: NamedProfile, stack: StackIndex): AllocationPlace {
  const charges = chargeStacks(profile);
  const callerOf = (at: StackIndex): StackIndex => charges[profile.stacks.parent.get(at)]?.line ?? NO_STACK;
  const charge = charges[stack];
  if (charge === undefined) {
    const location = { function: '[callers not found]', file: null, line: null };
    return { location, module: '', isOwnCode: false, through: null, calledFrom: null };
  }
  let { line } = charge;
  while (line !== NO_STACK && callerOf(line) !== NO_STACK && isWrapper(placeOfStack(profile, line)))
    line = callerOf(line);
  const isOwnCode = line !== NO_STACK;
  const place = placeOfStack(profile, [line, charge.entry].find((at) => at !== NO_STACK) ?? stack);
  const caller = isOwnCode ? callerOf(line) : NO_STACK;
  return {
    location: isOwnCode ? withoutWrappers(place) : standInFor(place),
    module: isOwnCode || !isPython(place.kind) ? place.module : '',
    isOwnCode,
    through: isOwnCode ? throughOf(profile, stack, charge) : null,
    calledFrom: caller === NO_STACK ? null : ownLocation(placeOfStack(profile, caller)),
  };
}

export interface HeapLines {
  /** By site of the heap profile. */
  places: AllocationPlace[];
  lineOfSite: number[];
  /** By line. */
  sitesOfLine: number[][];
}

export const heapLines = memoised((profile: NamedProfile): HeapLines => {
  const places = (profile.memory.heap?.sites ?? []).map(({ stack }) => placeOfAllocation(profile, stack));
  const lines = new Map<string, number>();
  const sitesOfLine: number[][] = [];
  const lineOfSite = places.map((place, site) => {
    const line = getOrCreate(lines, placeKey(place), () => sitesOfLine.push([]) - 1);
    sitesOfLine[line]?.push(site);
    return line;
  });
  return { places, lineOfSite, sitesOfLine };
});

export interface LineAmount extends AllocationPlace {
  /** Index of `sitesOfLine`. */
  line: number;
  amount: number;
}

/** The lines that have any of an amount, largest first. Each has the callers of its site with the most. */
export function sumByLine(profile: NamedProfile, amountOf: (site: number) => number): LineAmount[] {
  const { places, sitesOfLine } = heapLines(profile);
  const sums = sitesOfLine.map((sites, line): LineAmount => {
    const largest = sites.reduce((a, b) => (amountOf(b) > amountOf(a) ? b : a));
    const amount = sites.reduce((sum, site) => sum + amountOf(site), 0);
    return { ...(places[largest] as AllocationPlace), line, amount };
  });
  return sums
    .filter(({ amount }) => amount > 0)
    .sort((a, b) => b.amount - a.amount || compareText(placeKey(a), placeKey(b)));
}

export function placeOnly({
  location,
  module,
  isOwnCode,
  through,
  calledFrom,
}: AllocationPlace): AllocationPlace {
  return { location, module, isOwnCode, through, calledFrom };
}
