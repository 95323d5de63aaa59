/** Each of a process's threads: where it ran, and how its time divides. */
import { hasTrait } from '../../model/code-kinds.js';
import { addTo, getOrCreate, maxOf, sumOf } from '../../model/collections.js';
import { YIELDS } from '../../model/library-names.js';
import type { CounterValues, ThreadUsage } from '../../model/machine.js';
import { isStartOrEnd } from '../../model/profile.js';
import type { Nanoseconds, TimeSpan } from '../../model/units.js';
import { chargeStacks } from '../charged-stacks.js';
import { forEachCallTotal } from '../mpi-calls.js';
import { placeOfStack, workingSpan } from '../named-profile.js';
import { findOwnStacks, IN_MPI, IN_OPENMP_RUNTIME } from '../own-code.js';
import { type SelectedProfile, shareIn } from '../selection.js';
import { countEvents, splitTime, type TimeSplit, usageIn } from './readings.js';
import { blockedNsOn, blockedSamples, findStalls, type Stall } from './stalls.js';

/** Its times are between MPI_Init and MPI_Finalize. */
export interface ThreadPlacement extends TimeSplit {
  number: number;
  /** Made by an OpenMP runtime. */
  isOpenMpWorker: boolean;
  /** Made by a BLAS or an FFT library, for its own pool. */
  isPoolWorker: boolean;
  allowedCpus: number[];
  /** Where its samples were taken; null when the recording does not say. */
  usedCpus: number[] | null;
  wallNs: Nanoseconds;
  /** Running outside MPI and the OpenMP runtime, and not spinning in a library's pool. */
  workNs: Nanoseconds;
  mpiNs: Nanoseconds;
  /** `runQueueNs`, or where that is null, the time in which it neither ran nor was seen to be blocked. */
  likelyRunQueueNs: Nanoseconds;
  stalls: Stall[];
  /** Blocked until another thread lets go of Python's global interpreter lock. */
  gilNs: Nanoseconds;
  counters: CounterValues | null;
  usage: ThreadUsage | null;
}

function intersect(a: TimeSpan, b: TimeSpan): TimeSpan {
  const start = Math.max(a.start, b.start);
  return { start, end: Math.max(start, Math.min(a.end, b.end)) };
}

export function measuredSpan(profile: SelectedProfile): TimeSpan {
  return intersect(workingSpan(profile), profile.span);
}

interface SampleShares {
  outsideMpi: number;
  /** In the OpenMP runtime, or waiting in a library's pool. */
  spinning: number;
  /** Work that a library's pool takes no part in. */
  outsidePool: number;
  /** Whether the process's pool mostly waits by sched_yield. */
  yields: boolean;
}

/** By thread row. */
function sampleShares(profile: SelectedProfile, ownStacks: Int32Array): (row: number) => SampleShares {
  const noSums = () => ({ all: 0, mpi: 0, spinning: 0, pool: 0 });
  const sums = new Map<number, ReturnType<typeof noSums>>();
  const startOrEnd = new Set(profile.sites.filter(isStartOrEnd).map(({ name }) => name));
  const charges = chargeStacks(profile);
  const { samples } = profile.totals;
  let [poolWaitNs, yieldNs] = [0, 0];
  for (let row = 0; row < samples.stack.length; row++) {
    const [stack, ns] = [samples.stack.get(row), samples.cpuNs.get(row)];
    const place = placeOfStack(profile, profile.foldedStacks[stack] as number);
    if (place.kind === 'mpi' && startOrEnd.has(place.function)) continue;
    const sum = getOrCreate(sums, samples.thread.get(row), noSums);
    const activity = charges[stack]?.activity;
    if (activity === 'spinning') poolWaitNs += ns;
    if (activity === 'spinning' && YIELDS.test(place.function)) yieldNs += ns;
    sum.all += ns;
    if (ownStacks[stack] === IN_MPI) sum.mpi += ns;
    else if (ownStacks[stack] === IN_OPENMP_RUNTIME || activity === 'spinning') sum.spinning += ns;
    else if (activity === 'blas' || activity === 'fft') sum.pool += ns;
  }
  return (row) => {
    const { all, mpi, spinning, pool } = sums.get(row) ?? noSums();
    const share = (ns: Nanoseconds): number => ns / (all || 1);
    return {
      outsideMpi: 1 - share(mpi),
      spinning: share(spinning),
      outsidePool: 1 - share(mpi + spinning + pool),
      yields: yieldNs > poolWaitNs / 2,
    };
  };
}

/**
 * On a crowded CPU, samples miss work that ends before the thread's turn does, since samples are taken and turns
 * end on the same kernel ticks. For that reason they do show where it lost the CPU, and the wall time outside MPI
 * gives a second estimate. Both err low. A thread that yields loses the CPU between ticks, so its waits for one are
 * taken to be spread evenly.
 */
function estimateWork(split: TimeSplit, outsideMpiNs: Nanoseconds, shares: SampleShares): Nanoseconds {
  const { runningNs, runQueueNs, blockedNs } = split;
  const bySamples = runningNs * shares.outsideMpi;
  const awakeNs = outsideMpiNs - (blockedNs ?? 0);
  const queuedShare = shares.yields ? awakeNs / (runningNs + (runQueueNs ?? 0) || 1) : shares.outsideMpi;
  const byClocks = runQueueNs === null ? 0 : awakeNs - runQueueNs * queuedShare;
  const outsideNs = Math.min(runningNs, Math.max(bySamples, byClocks));
  return Math.max(0, Math.round(outsideNs - runningNs * shares.spinning));
}

/**
 * A pool's worker does its share as soon as it gets a CPU, and spins for the rest of its turn, so on a crowded CPU
 * its samples can miss all of its work, and it has no calls whose clocks would show it. So for the share of its
 * time in which it was crowded, its work is taken to be at least half of the caller's, who also does the serial parts.
 */
function withPoolWork(threads: ThreadPlacement[], mainShares: SampleShares): ThreadPlacement[] {
  const main = threads.find(({ number }) => number === 0);
  if (main === undefined) return threads;
  const callersNs = main.workNs - main.runningNs * mainShares.outsidePool;
  return threads.map((thread) => {
    const { isPoolWorker, runningNs, likelyRunQueueNs, workNs } = thread;
    const missedNs = Math.min(runningNs, callersNs / 2) - workNs;
    if (!isPoolWorker || missedNs <= 0) return thread;
    return { ...thread, workNs: Math.round(workNs + missedNs * Math.min(1, likelyRunQueueNs / runningNs)) };
  });
}

/**
 * A step of about one kernel tick falls into step with the scheduler, and then the samples of both caller and workers
 * miss its work. A worker that queues, and gets under half of its caller's CPU time, gives its CPU away whenever it has
 * nothing to do, so most of its running is work. Where the caller's samples show under half as much, they missed its share.
 */
function withYieldedWork(threads: ThreadPlacement[], mainShares: SampleShares): ThreadPlacement[] {
  const main = threads.find(({ number }) => number === 0);
  if (main === undefined) return threads;
  const givesWay = ({ isPoolWorker, runningNs, likelyRunQueueNs }: ThreadPlacement): boolean =>
    isPoolWorker && likelyRunQueueNs > runningNs && runningNs < main.runningNs / 2;
  const shareNs = maxOf(threads.filter(givesWay), ({ runningNs }) => runningNs, 0);
  if (main.workNs >= shareNs / 2) return threads;
  const mainNs = Math.min(main.runningNs, Math.round(shareNs + main.runningNs * mainShares.outsidePool));
  return threads.map((thread) => {
    if (thread === main) return { ...thread, workNs: Math.max(thread.workNs, mainNs) };
    return givesWay(thread) ? { ...thread, workNs: thread.runningNs } : thread;
  });
}

/** By thread row. A recording without these totals has the CPUs of the samples on its timeline. */
function usedCpus(
  { scheduler: { cpus }, timeline: { samples } }: SelectedProfile,
  span: TimeSpan,
): Map<number, Set<number>> {
  const used = new Map<number, Set<number>>();
  const add = (thread: number, cpu: number) => getOrCreate(used, thread, () => new Set()).add(cpu);
  for (let row = 0; row < cpus.cpu.length; row++) {
    if (shareIn(span, cpus.start.get(row), cpus.end.get(row)) > 0)
      add(cpus.thread.get(row), cpus.cpu.get(row));
  }
  for (let row = 0; cpus.cpu.length === 0 && row < samples.cpu.length; row++) {
    if (shareIn(span, samples.time.get(row), samples.time.get(row)) > 0)
      add(samples.thread.get(row), samples.cpu.get(row));
  }
  return used;
}

/** The program's selected threads, without runtimes' helpers. */
export function placeThreads(profile: SelectedProfile): ThreadPlacement[] {
  const span = measuredSpan(profile);
  const ownStacks = findOwnStacks(profile);
  const sharesOf = sampleShares(profile, ownStacks);
  const used = usedCpus(profile, span);
  const blocked = blockedSamples(profile, span);
  const mpiNs = new Map<number, Nanoseconds>();
  forEachCallTotal(profile, (row, site, _count, ns) => addTo(mpiNs, row, isStartOrEnd(site) ? 0 : ns));

  const threads = profile.threads.flatMap((thread, row): ThreadPlacement[] => {
    if (thread.isHelper || !profile.isThreadSelected[row]) return [];
    const life = intersect(thread, span);
    const wallNs = life.end - life.start;
    const split = splitTime(thread, life);
    const samples = blocked.get(row) ?? [];
    const offCpuNs = wallNs - split.runningNs;
    const cpus = used.get(row);
    const starter = thread.startFrame === null ? undefined : profile.places[thread.startFrame];
    return [
      {
        ...split,
        number: thread.number,
        isOpenMpWorker: starter?.kind === 'openmp',
        isPoolWorker: starter !== undefined && hasTrait(starter.kind, 'starts-pool'),
        allowedCpus: thread.affinities.at(-1)?.cpus ?? [],
        usedCpus: cpus === undefined ? null : [...cpus].sort((a, b) => a - b),
        wallNs,
        workNs: estimateWork(split, wallNs - (mpiNs.get(row) ?? 0), sharesOf(row)),
        mpiNs: mpiNs.get(row) ?? 0,
        likelyRunQueueNs: split.runQueueNs ?? Math.max(0, offCpuNs - sumOf(samples, ({ ns }) => ns)),
        stalls: findStalls(profile, ownStacks, samples, split.blockedNs ?? offCpuNs),
        gilNs: blockedNsOn('gil', samples, split.blockedNs ?? offCpuNs),
        counters: countEvents(thread, life),
        usage: usageIn(thread, life),
      },
    ];
  });
  const mainShares = sharesOf(profile.threads.findIndex(({ number }) => number === 0));
  return withYieldedWork(withPoolWork(threads, mainShares), mainShares);
}

export function stalledNs({ stalls }: ThreadPlacement): Nanoseconds {
  return sumOf(stalls, ({ ns }) => ns);
}
