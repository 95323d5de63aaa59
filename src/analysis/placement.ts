/** Where one rank's threads ran, and how their time divides. */
import { addTo, groupBy, maxOf, sumOf } from '../model/collections.js';
import type { CounterValues, Machine, ThreadUsage } from '../model/machine.js';
import { isWorkerInRank } from '../model/process.js';
import type { Nanoseconds } from '../model/units.js';
import { placeOfStack } from './named-profile.js';
import { OwnCodeTally, type OwnFunction } from './own-code.js';
import { sumStalls } from './placement/stalls.js';
import { measuredSpan, placeThreads, stalledNs, type ThreadPlacement } from './placement/threads.js';
import type { SelectedProfile } from './selection.js';

/** CPU time in code that was compiled without optimisation. */
interface UnoptimisedTime {
  /** Of the thread that has the most. */
  ns: Nanoseconds;
  hottest: OwnFunction;
  /** The compiler and its options, as the debug information has them. */
  producer: string;
}

/** Null when there is none. Time in the libraries that such code calls is not counted. */
function findUnoptimisedTime(profiles: readonly SelectedProfile[]): UnoptimisedTime | null {
  const tally = new OwnCodeTally();
  const byThread = new Map<number, Nanoseconds>();
  const byProducer = new Map<string, Nanoseconds>();
  for (const profile of profiles) {
    const byStack = new Map<number, Nanoseconds>();
    const { samples } = profile.totals;
    for (let row = 0; row < samples.stack.length; row++) {
      const stack = profile.foldedStacks[samples.stack.get(row)] as number;
      const producer = placeOfStack(profile, stack).unoptimisedBy;
      const thread = profile.threads[samples.thread.get(row)];
      if (producer === undefined || thread === undefined || thread.isHelper) continue;
      addTo(byStack, stack, samples.cpuNs.get(row));
      addTo(byThread, thread.number, samples.cpuNs.get(row));
      addTo(byProducer, producer, samples.cpuNs.get(row));
    }
    for (const [stack, ns] of byStack) tally.add(placeOfStack(profile, stack), ns);
  }
  const [hottest] = tally.ranked();
  const [producer] = [...byProducer].sort(([, a], [, b]) => b - a)[0] ?? [];
  if (hottest === undefined || producer === undefined) return null;
  return { ns: maxOf(byThread.values(), (ns) => ns), hottest, producer };
}

export interface RankPlacement {
  /** The main thread, between MPI_Init and MPI_Finalize: waiting for a core, and blocked in I/O or sleep outside MPI. */
  main: { runQueueNs: Nanoseconds; blockedNs: Nanoseconds };
  machine: Machine;
  /** From MPI_Init to MPI_Finalize, in the process that the threads belong to. */
  wallNs: Nanoseconds;
  threads: ThreadPlacement[];
  /** False when a filter left out some of the program's threads. */
  hasAllThreads: boolean;
  /** Summed over the threads that were counted; null when none was. */
  counters: CounterValues | null;
  unoptimised: UnoptimisedTime | null;
}

const UNKNOWN_MACHINE: Machine = { topology: null, usableCpus: null, countersRefusal: null };

function sumCounters(threads: readonly ThreadPlacement[]): CounterValues | null {
  const counted = threads.flatMap(({ counters }) => counters ?? []);
  const total = (name: keyof CounterValues): number | null =>
    counted.every((values) => values[name] === null) ? null : sumOf(counted, (values) => values[name] ?? 0);
  if (counted.length === 0) return null;
  return { cycles: total('cycles'), instructions: total('instructions'), cacheMisses: total('cacheMisses') };
}

/** The threads of workers that follow one another have the same number, and count as one. */
function joinSuccessors(threads: readonly ThreadPlacement[]): ThreadPlacement {
  const [longest] = threads.toSorted((a, b) => b.runningNs - a.runningNs) as [ThreadPlacement];
  if (threads.length === 1) return longest;
  const sum = (name: 'wallNs' | 'runningNs' | 'workNs' | 'likelyRunQueueNs'): Nanoseconds =>
    sumOf(threads, (thread) => thread[name]);
  const known = (name: 'runQueueNs' | 'blockedNs'): Nanoseconds | null =>
    longest[name] === null ? null : sumOf(threads, (thread) => thread[name] ?? 0);
  const used = (name: keyof ThreadUsage): number => sumOf(threads, ({ usage }) => usage?.[name] ?? 0);
  return {
    ...longest,
    wallNs: sum('wallNs'),
    runningNs: sum('runningNs'),
    workNs: sum('workNs'),
    likelyRunQueueNs: sum('likelyRunQueueNs'),
    runQueueNs: known('runQueueNs'),
    blockedNs: known('blockedNs'),
    usedCpus:
      longest.usedCpus &&
      [...new Set(threads.flatMap(({ usedCpus }) => usedCpus ?? []))].sort((a, b) => a - b),
    stalls: sumStalls(threads.flatMap(({ stalls }) => stalls)),
    counters: sumCounters(threads),
    usage: longest.usage && {
      userNs: used('userNs'),
      systemNs: used('systemNs'),
      minorFaults: used('minorFaults'),
      majorFaults: used('majorFaults'),
    },
  };
}

function wallOf(profile: SelectedProfile): Nanoseconds {
  const { start, end } = measuredSpan(profile);
  return end - start;
}

/**
 * The profiles are one rank's. When a script runs several programs, their threads never compete, and a parent
 * may only wait for its child; so the one that used the most CPU time stands for the rank. In a pool all count.
 */
export function analysePlacement(profiles: readonly SelectedProfile[]): RankPlacement {
  const [profile] = profiles.toSorted((a, b) => b.info.cpuNs - a.info.cpuNs);
  const counted = profiles.filter((each) => each === profile || each.info.pool);
  const placed = counted.flatMap(placeThreads);
  const threads = [...groupBy(placed, ({ number }) => number).values()].map(joinSuccessors);
  const main = threads.find(({ number }) => number === 0);
  return {
    main: { runQueueNs: main?.runQueueNs ?? 0, blockedNs: main === undefined ? 0 : stalledNs(main) },
    machine: profile?.machine ?? UNKNOWN_MACHINE,
    wallNs: sumOf(counted, (each) => (isWorkerInRank(each.info) ? 0 : wallOf(each))),
    threads,
    hasAllThreads:
      profile !== undefined &&
      placed.length === counted.flatMap((each) => each.threads).filter(({ isHelper }) => !isHelper).length,
    counters: sumCounters(placed),
    unoptimised: findUnoptimisedTime(profiles),
  };
}
