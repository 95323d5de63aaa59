/** When one member of a pool worked, and on what. */
import { maxOf } from '../../model/collections.js';
import type { PoolPlace } from '../../model/process.js';
import { BLOCK_REASONS } from '../../model/standing.js';
import type { Nanoseconds, Rank, TimeSpan } from '../../model/units.js';
import type { NamedThread } from '../named-profile.js';
import { type OwnFunction, timeInOwnCode } from '../own-code.js';
import { STALL_REASONS } from '../placement/stalls.js';
import { measuredSpan } from '../placement/threads.js';
import type { SelectedProfile } from '../selection.js';
import { type Series, SeriesBuilder } from './series.js';

const MAX_FUNCTIONS = 16;

/** Samples are taken on the kernel's ticks, which are at most this far apart. */
const LONGEST_TICK_NS = 10e6;

/** Of the CPU time of its process's busiest thread. A pool's queues have threads that use less. */
const WORKING_SHARE = 0.1;

/** Known by a file of theirs in a worker's stacks. Each may use those after it. */
const LIBRARIES = [
  ['joblib', /\/joblib\/(parallel|_parallel_backends|_utils)\.py$/],
  ['executor', /\/(concurrent\/futures\/process|loky\/process_executor)\.py$/],
  ['pool', /\/multiprocess(ing)?\/pool\.py$/],
] as const;

export type PoolLibrary = (typeof LIBRARIES)[number][0];

/** Its times are the run's. */
export interface Activity extends TimeSpan {
  rank: Rank;
  role: PoolPlace['role'];
  program: string;
  isForked: boolean;
  library: PoolLibrary | null;
  /** All that the program made, working or not. */
  threads: number;
  allowedCpus: number[];
  /** Of all its threads. */
  cpu: Series;
  /** Of its busiest thread: on a CPU and, in a worker, blocked in a task's I/O or sleep. */
  busy: Series;
  runQueueNs: Nanoseconds;
  /** Longest first. */
  code: OwnFunction[];
}

/** Of the program's selected threads, those that do its work. */
export function workingThreads({ threads, isThreadSelected }: SelectedProfile): NamedThread[] {
  const own = threads.filter(({ isHelper }, row) => !isHelper && isThreadSelected[row]);
  const leastNs = WORKING_SHARE * maxOf(own, ({ cpuNs }) => cpuNs);
  return own.filter(({ cpuNs }) => cpuNs >= leastNs);
}

/** A sample stands for the time since the one before, unless the thread paused in between. */
function addSamples(
  profile: SelectedProfile,
  busiest: number,
  cpu: SeriesBuilder,
  busy: SeriesBuilder,
): void {
  const { samples } = profile.timeline;
  const previous = new Map<number, number>();
  for (let row = 0; row < samples.time.length; row++) {
    const [thread, end, ns] = [samples.thread.get(row), samples.time.get(row), samples.cpuNs.get(row)];
    const gapNs = end - (previous.get(thread) ?? Number.NEGATIVE_INFINITY);
    previous.set(thread, end);
    const start = end - (gapNs <= ns + LONGEST_TICK_NS ? gapNs : ns);
    if (profile.threads[thread]?.isHelper) continue;
    cpu.add({ start, end }, ns);
    if (thread === busiest) busy.add({ start, end }, ns);
  }
}

function addStalls({ scheduler: { blocked } }: SelectedProfile, busiest: number, busy: SeriesBuilder): void {
  for (let row = 0; row < blocked.ns.length; row++) {
    const reason = BLOCK_REASONS[blocked.reason.get(row)];
    if (blocked.thread.get(row) === busiest && STALL_REASONS.some((stall) => stall === reason))
      busy.add({ start: blocked.start.get(row), end: blocked.end.get(row) }, blocked.ns.get(row));
  }
}

function libraryOf({ places }: SelectedProfile): PoolLibrary | null {
  return (
    LIBRARIES.find(([, path]) => places.some(({ file }) => file !== null && path.test(file)))?.[0] ?? null
  );
}

/** None for a process that is in no pool. */
export function activityOf(profile: SelectedProfile): Activity[] {
  const { info, threads, offset, rank } = profile;
  const span = measuredSpan(profile);
  if (info.pool === undefined || span.end <= span.start) return [];
  const own = threads.filter(({ isHelper }) => !isHelper);
  const mostNs = maxOf(own, ({ cpuNs }) => cpuNs);
  const busiest = threads.findIndex(({ isHelper, cpuNs }) => !isHelper && cpuNs === mostNs);
  const [cpu, busy] = [new SeriesBuilder(span), new SeriesBuilder(span)];
  addSamples(profile, busiest, cpu, busy);
  // A parent may sleep between its looks at the workers.
  if (info.pool.role === 'worker') addStalls(profile, busiest, busy);
  return [
    {
      start: span.start + offset,
      end: span.end + offset,
      rank,
      role: info.pool.role,
      program: info.program,
      isForked: info.forkedFrom !== undefined,
      library: libraryOf(profile),
      threads: own.length,
      allowedCpus: threads[busiest]?.affinities.at(-1)?.cpus ?? [],
      cpu: cpu.finish(offset),
      busy: busy.finish(offset),
      runQueueNs: threads[busiest]?.runQueueNs ?? 0,
      code: timeInOwnCode([profile], (_, thread) => !threads[thread]?.isHelper).slice(0, MAX_FUNCTIONS),
    },
  ];
}
