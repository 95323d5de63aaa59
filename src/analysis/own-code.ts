/** Gives time to the user's own code: a loop that calls sin or memcpy is blamed, not the C library. */
import { addTo, compareText, getOrCreate, memoised, sumOf } from '../model/collections.js';
import { NO_STACK, type StackIndex } from '../model/frames.js';
import { THREAD_ROOTS } from '../model/library-names.js';
import type { SourceLocation } from '../model/names.js';
import type { Nanoseconds } from '../model/units.js';
import { chargeStacks } from './charged-stacks.js';
import { type CodePlace, locationKey, ownLocation } from './code-places.js';
import { type NamedProfile, placeOfStack } from './named-profile.js';

export { ownLocation };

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

const ownFunctionKey = memoised(
  (place: CodePlace): string => `${place.module}\n${ownLocation(place).function}`,
);

/**
 * For each stack, its innermost stack in the user's code, or IN_MPI or IN_OPENMP_RUNTIME. Where the user has no frame,
 * as in a library's own thread, it is the call into the library. It must not be changed.
 */
export const findOwnStacks = memoised((profile: NamedProfile): Int32Array => {
  const own = chargeStacks(profile).map(({ activity, line, entry }, stack) => {
    if (activity === 'mpi') return IN_MPI;
    if (activity === 'openmp') return IN_OPENMP_RUNTIME;
    if (line !== NO_STACK) return line;
    return entry === NO_STACK ? stack : entry;
  });
  return new Int32Array(own);
});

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
    if (name === 'main' || THREAD_ROOTS.test(name)) break;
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
