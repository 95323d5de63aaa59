/** One rank's CPU time in uses of libraries that a change could avoid, by the user's line and by thread. */
import { addTo, compareText, getOrCreate, groupBy, maxOf, sumOf } from '../model/collections.js';
import type { StackIndex } from '../model/frames.js';
import type { SourceLocation } from '../model/names.js';
import type { Nanoseconds } from '../model/units.js';
import { chargeStacks } from './charged-stacks.js';
import { siteOfStack } from './charges.js';
import { type LibraryUse, useOfStack } from './libraries/uses.js';
import type { NamedProfile } from './named-profile.js';

/** A rank keeps this many rows of each kind. The time of the others goes to a row with no line. */
const MAX_ROWS_A_KIND = 24;
/** Of the busiest thread's CPU time: a kind with less could not even be a note. */
const MIN_SHARE = 0.01;

/** Of time that no line of the user's is known to cause, as in Python. */
export const NO_LINE: SourceLocation = { function: '', file: null, line: null };

export interface LibraryTime<Use = LibraryUse> {
  use: Use;
  location: SourceLocation;
  /** By the thread's number. */
  threads: Map<number, Nanoseconds>;
}

const totalOf = ({ threads }: LibraryTime): Nanoseconds => sumOf(threads.values(), Number);

function longestFew(rows: readonly LibraryTime[]): LibraryTime[] {
  const kept = rows.slice(0, MAX_ROWS_A_KIND);
  const rest = groupBy(rows.slice(MAX_ROWS_A_KIND), ({ use }) => JSON.stringify(use));
  for (const alike of rest.values()) {
    const threads = new Map<number, Nanoseconds>();
    for (const row of alike) for (const [thread, ns] of row.threads) addTo(threads, thread, ns);
    kept.push({ use: (alike[0] as LibraryTime).use, location: NO_LINE, threads });
  }
  return kept;
}

/** `profiles` are all of one rank's processes. */
export function findLibraryTimes(profiles: readonly NamedProfile[]): LibraryTime[] {
  const rows = new Map<string, LibraryTime>();
  const cpuByThread = new Map<number, Nanoseconds>();
  // A tuned BLAS does a little work in its entry points too, where it looks like the reference one.
  let tunedNs = 0;
  for (const profile of profiles) {
    const charges = chargeStacks(profile);
    const rowOfStack = new Map<StackIndex, LibraryTime | false>();
    const { samples } = profile.totals;
    for (let at = 0; at < samples.stack.length; at++) {
      const [stack, ns] = [samples.stack.get(at), samples.cpuNs.get(at)];
      const thread = profile.threads[samples.thread.get(at)];
      if (thread === undefined || thread.isHelper || !(ns > 0)) continue;
      addTo(cpuByThread, thread.number, ns);
      const charge = charges[stack];
      if (charge?.activity === 'blas' && !/^(reference|MATMUL)/.test(charge.library ?? '')) tunedNs += ns;
      const row = getOrCreate(rowOfStack, stack, () => {
        const use = useOfStack(profile, stack);
        if (use === null) return false;
        const location = siteOfStack(profile, stack).location ?? NO_LINE;
        return getOrCreate(rows, JSON.stringify([use, location]), () => ({
          use,
          location,
          threads: new Map(),
        }));
      });
      if (row) addTo(row.threads, thread.number, ns);
    }
  }
  const leastNs = MIN_SHARE * maxOf(cpuByThread.values(), Number);
  const sorted = [...rows].sort(([keyA, a], [keyB, b]) => totalOf(b) - totalOf(a) || compareText(keyA, keyB));
  const byKind = groupBy(
    sorted.map(([, row]) => row),
    ({ use }) => use.kind,
  );
  return [...byKind].flatMap(([kind, alike]) =>
    sumOf(alike, totalOf) > Math.max(leastNs, kind === 'reference-blas' ? tunedNs : 0)
      ? longestFew(alike)
      : [],
  );
}
