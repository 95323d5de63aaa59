/** Each of a process's threads: where it ran, and how its time divides. */
import { addTo, getOrCreate, sumOf } from '../../model/collections.js';
import type { CounterValues, ThreadUsage } from '../../model/machine.js';
import { isStartOrEnd } from '../../model/profile.js';
import type { Nanoseconds, TimeSpan } from '../../model/units.js';
import { forEachCallTotal } from '../mpi-calls.js';
import { placeOfStack, workingSpan } from '../named-profile.js';
import { findOwnStacks, IN_MPI, IN_OPENMP_RUNTIME } from '../own-code.js';
import { type SelectedProfile, shareIn } from '../selection.js';
import { countEvents, splitTime, type TimeSplit, usageIn } from './readings.js';
import { blockedSamples, findStalls, type Stall } from './stalls.js';

/** Its times are between MPI_Init and MPI_Finalize. */
export interface ThreadPlacement extends TimeSplit {
  number: number;
  /** Made by an OpenMP runtime. */
  isOpenMpWorker: boolean;
  allowedCpus: number[];
  /** Where its samples were taken; null when the recording does not say. */
  usedCpus: number[] | null;
  wallNs: Nanoseconds;
  /** Running outside MPI and the OpenMP runtime. */
  workNs: Nanoseconds;
  mpiNs: Nanoseconds;
  /** `runQueueNs`, or where that is null, the time in which it neither ran nor was seen to be blocked. */
  likelyRunQueueNs: Nanoseconds;
  stalls: Stall[];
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
  inOpenMpRuntime: number;
}

/** By thread row. */
function sampleShares(profile: SelectedProfile, ownStacks: Int32Array): (row: number) => SampleShares {
  const sums = new Map<number, { all: Nanoseconds; mpi: Nanoseconds; runtime: Nanoseconds }>();
  const startOrEnd = new Set(profile.sites.filter(isStartOrEnd).map(({ name }) => name));
  const { samples } = profile.totals;
  for (let row = 0; row < samples.stack.length; row++) {
    const stack = samples.stack.get(row);
    const place = placeOfStack(profile, profile.foldedStacks[stack] as number);
    if (place.kind === 'mpi' && startOrEnd.has(place.function)) continue;
    const sum = getOrCreate(sums, samples.thread.get(row), () => ({ all: 0, mpi: 0, runtime: 0 }));
    sum.all += samples.cpuNs.get(row);
    if (ownStacks[stack] === IN_MPI) sum.mpi += samples.cpuNs.get(row);
    if (ownStacks[stack] === IN_OPENMP_RUNTIME) sum.runtime += samples.cpuNs.get(row);
  }
  return (row) => {
    const { all = 0, mpi = 0, runtime = 0 } = sums.get(row) ?? {};
    return { outsideMpi: 1 - mpi / (all || 1), inOpenMpRuntime: runtime / (all || 1) };
  };
}

/**
 * On a crowded CPU, samples miss work that ends before the thread's turn does, since samples are taken and turns
 * end on the same kernel ticks. For that reason they do show where it lost the CPU, and the wall time outside MPI
 * gives a second estimate. Both err low.
 */
function estimateWork(split: TimeSplit, outsideMpiNs: Nanoseconds, shares: SampleShares): Nanoseconds {
  const { runningNs, runQueueNs, blockedNs } = split;
  const bySamples = runningNs * shares.outsideMpi;
  const byClocks = runQueueNs === null ? 0 : outsideMpiNs - runQueueNs * shares.outsideMpi - (blockedNs ?? 0);
  const outsideNs = Math.min(runningNs, Math.max(bySamples, byClocks));
  return Math.max(0, Math.round(outsideNs - runningNs * shares.inOpenMpRuntime));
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

  return profile.threads.flatMap((thread, row): ThreadPlacement[] => {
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
        allowedCpus: thread.affinities.at(-1)?.cpus ?? [],
        usedCpus: cpus === undefined ? null : [...cpus].sort((a, b) => a - b),
        wallNs,
        workNs: estimateWork(split, wallNs - (mpiNs.get(row) ?? 0), sharesOf(row)),
        mpiNs: mpiNs.get(row) ?? 0,
        likelyRunQueueNs: split.runQueueNs ?? Math.max(0, offCpuNs - sumOf(samples, ({ ns }) => ns)),
        stalls: findStalls(profile, ownStacks, samples, split.blockedNs ?? offCpuNs),
        counters: countEvents(thread, life),
        usage: usageIn(thread, life),
      },
    ];
  });
}

export function stalledNs({ stalls }: ThreadPlacement): Nanoseconds {
  return sumOf(stalls, ({ ns }) => ns);
}
