/** Groups a process's allocations by the user's line that asked for them. */
import { compareText, getOrCreate, memoised } from '../../model/collections.js';
import { NO_STACK, type StackIndex } from '../../model/frames.js';
import type { SourceLocation } from '../../model/names.js';
import { chargeStacks } from '../charged-stacks.js';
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
  /** The user's line. Where the stack has none, as in Python or MPI's own threads, the call into the library. */
  location: SourceLocation;
  module: string;
  isOwnCode: boolean;
  /** The library function that allocated for that line, such as MPI_Init. Null for the allocator's own entries. */
  through: string | null;
  /** The user's line that called its function. */
  calledFrom: SourceLocation | null;
}

export function placeKey({ module, location }: AllocationPlace): string {
  return `${module}\n${locationKey(location)}`;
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
    location: place.module.startsWith(NUMPY_MODULE) ? NUMPY : withoutWrappers(place),
    module: place.module,
    isOwnCode,
    through: isOwnCode && charge.activity !== 'allocation' ? charge.entryName : null,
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
