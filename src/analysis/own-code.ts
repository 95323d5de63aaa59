/** Gives time to the user's own code: a loop that calls sin or memcpy is blamed, not the C library. */
import { hasTrait } from '../model/code-kinds.js';
import { addTo, compareText, getOrCreate, memoised, sumOf } from '../model/collections.js';
import { type Frame, isMpiFrame, NO_STACK, type StackIndex } from '../model/frames.js';
import type { SourceLocation } from '../model/names.js';
import type { Nanoseconds } from '../model/units.js';
import { type CodePlace, locationKey } from './code-places.js';
import { type NamedProfile, placeOfStack } from './named-profile.js';

/** A loop that reads the clock or its thread number is the user's work, not the runtime's. */
const OPENMP_QUERY = /^omp_(get|in)_/;
const SYSTEM_HEADER = /\/include\/(c\+\+|x86_64|aarch64|bits)|\/lib\/(gcc|clang)\//;

/** A stack that is inside an MPI call, or idle or busy in the OpenMP runtime. */
export const IN_MPI = -1;
export const IN_OPENMP_RUNTIME = -2;

const MAX_CALLERS = 2;

export interface OwnFunction {
  name: string;
  module: string;
  ns: Nanoseconds;
  /** Its hottest line. */
  location: SourceLocation;
  /** The nearest of the user's functions above its hottest stack, when stacks are known. */
  callers: string[];
}

/** The function that holds the code, as in the flat view; but a compiler may inline a whole program into its start. */
export const ownLocation = memoised((place: CodePlace): SourceLocation => {
  const isOnlyAShell = place.function === 'main' || place.outlined;
  const inner = isOnlyAShell ? place.inlined.findLast((at) => !SYSTEM_HEADER.test(at.file ?? '')) : undefined;
  const { function: name, file, line } = inner ?? place;
  return { function: name, file, line };
});

const ownFunctionKey = memoised(
  (place: CodePlace): string => `${place.module}\n${ownLocation(place).function}`,
);

const natureOf = memoised(({ kind, function: name }: CodePlace) => ({
  isOpenMp: kind === 'openmp',
  isQuery: kind === 'openmp' && OPENMP_QUERY.test(name),
  isCallers: hasTrait(kind, 'charged-to-caller'),
}));

/** For each stack, its innermost stack in the user's code, or IN_MPI or IN_OPENMP_RUNTIME. It must not be changed. */
export const findOwnStacks = memoised(
  ({ stacks, frames, places, foldedStacks }: NamedProfile): Int32Array => {
    const natures = places.map(natureOf);
    const own = new Int32Array(stacks.parent.length);
    const isInQuery = new Uint8Array(own.length);
    for (let stack = 0; stack < own.length; stack++) {
      const parent = stacks.parent.get(stack);
      const frame = stacks.frame.get(stack);
      const { isOpenMp, isQuery, isCallers } = natures[frame] as ReturnType<typeof natureOf>;
      isInQuery[stack] = Number(isQuery || (parent !== NO_STACK && isInQuery[parent] === 1));
      const isFolded = isInQuery[stack] === 1 || foldedStacks[stack] !== stack;
      if (isMpiFrame(frames[frame] as Frame)) own[stack] = IN_MPI;
      else if (isOpenMp && !isFolded) own[stack] = IN_OPENMP_RUNTIME;
      else own[stack] = (isCallers || isFolded) && parent !== NO_STACK ? (own[parent] as number) : stack;
    }
    return own;
  },
);

interface LineTally {
  location: SourceLocation;
  ns: Nanoseconds;
}

function isHotter(a: LineTally, b: LineTally): boolean {
  return a.ns === b.ns ? locationKey(a.location) < locationKey(b.location) : a.ns > b.ns;
}

interface FunctionTally {
  module: string;
  lines: Map<string, LineTally>;
  hottest: { ns: Nanoseconds; callers: () => string[] };
}

/** Sums time by the user's functions, and finds each one's hottest line. */
export class OwnCodeTally {
  private readonly functions = new Map<string, FunctionTally>();

  add(place: CodePlace, ns: Nanoseconds, callers: () => string[] = () => []): void {
    const location = ownLocation(place);
    const entry = getOrCreate(
      this.functions,
      ownFunctionKey(place),
      (): FunctionTally => ({
        module: place.module,
        lines: new Map(),
        hottest: { ns, callers },
      }),
    );
    getOrCreate(entry.lines, locationKey(location), () => ({ location, ns: 0 })).ns += ns;
    if (ns > entry.hottest.ns) entry.hottest = { ns, callers };
  }

  /** Longest first. */
  ranked(): OwnFunction[] {
    const functions = [...this.functions.values()].map(({ module, lines, hottest }) => {
      const { location } = [...lines.values()].reduce((top, line) => (isHotter(line, top) ? line : top));
      const ns = sumOf(lines.values(), (line) => line.ns);
      return { name: location.function, module, location, ns, callers: hottest.callers() };
    });
    return functions.sort((a, b) => b.ns - a.ns || compareText(a.name, b.name));
  }
}

function callersOf(profile: NamedProfile, own: Int32Array, stack: StackIndex): string[] {
  const names = new Set([placeOfStack(profile, stack).function]);
  for (
    let at = profile.stacks.parent.get(stack);
    at !== NO_STACK && names.size <= MAX_CALLERS;
    at = profile.stacks.parent.get(at)
  ) {
    const { function: name, named } = placeOfStack(profile, at);
    if (name === 'main') break;
    if (own[at] === at && named && profile.stacks.parent.get(at) !== NO_STACK) names.add(name);
  }
  return [...names].slice(1);
}

/** Sampled CPU time in the user's functions, longest first, for the samples that `isWanted` accepts. */
export function timeInOwnCode(
  profiles: readonly NamedProfile[],
  isWanted: (profile: NamedProfile, thread: number, stack: StackIndex, ownStack: StackIndex) => boolean,
): OwnFunction[] {
  const tally = new OwnCodeTally();
  for (const profile of profiles) {
    const own = findOwnStacks(profile);
    const byStack = new Map<StackIndex, Nanoseconds>();
    const { samples } = profile.totals;
    for (let row = 0; row < samples.stack.length; row++) {
      const stack = samples.stack.get(row);
      const ownStack = own[stack] as number;
      if (ownStack >= 0 && isWanted(profile, samples.thread.get(row), stack, ownStack))
        addTo(byStack, ownStack, samples.cpuNs.get(row));
    }
    for (const [stack, ns] of byStack)
      tally.add(placeOfStack(profile, stack), ns, () => callersOf(profile, own, stack));
  }
  return tally.ranked();
}
