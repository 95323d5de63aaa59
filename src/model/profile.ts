/** One process's measurements, as tables. Any source of profiles produces this. */

import type { Frame, FrameIndex } from './frames.js';
import type { GpuProfile } from './gpu-profile.js';
import type { IoProfile } from './io.js';
import type { StatedProcess } from './job.js';
import type { LoopSamples } from './loop-samples.js';
import type { CounterValues, Machine, ThreadUsage } from './machine.js';
import type { MemoryProfile } from './memory.js';
import { type Metric, metricColumns } from './metrics.js';
import type { OffloadProfile } from './offload.js';
import type { OpenMpProfile } from './openmp.js';
import type { ProcessInfo } from './process.js';
import type { Awaited, Polling, Progress, ThreadPosition } from './standing.js';
import { createTable, type Table } from './table.js';
import type { Nanoseconds, ProcessTime } from './units.js';

export { type Frame, type FrameIndex, type NamedFrame, NO_STACK, type StackIndex } from './frames.js';

export const NO_RANK = -1;
/** A row of a recorded profile's threads. */
export const MAIN_THREAD = 0;
/** The `tid` of a thread that stands for all of them, in a source that does not tell them apart. */
export const NO_THREAD_ID = -1;

/** A thread's sums from its start until `time`. */
export interface ThreadReading {
  time: ProcessTime;
  cpuNs: Nanoseconds;
  /** Null once the thread has gone, and where the kernel keeps no such figure. */
  runQueueNs: Nanoseconds | null;
  counters: CounterValues | null;
  /** Absent where the source does not have it. */
  usage?: ThreadUsage;
}

export interface Thread {
  tid: number;
  start: ProcessTime;
  end: ProcessTime;
  /** The function that it was started with; null for the main thread. */
  startFrame: FrameIndex | null;
  isMadeByMpi: boolean;
  /** The CPUs that it was allowed, each time that they changed. */
  affinities: { since: ProcessTime; cpus: number[] }[];
  cpuNs: Nanoseconds;
  /** Ready to run, but waiting for a CPU. */
  runQueueNs: Nanoseconds;
  /** In time order. */
  readings: ThreadReading[];
  /** Lost because the collector's own thread fell behind. Dropped calls are still in the totals. */
  droppedSamples: number;
  droppedCalls: number;
  /** The MPI call that it was in at `end`. Its time is in no total. */
  unfinishedCall: { site: number; since: ProcessTime; awaited: Awaited[] } | null;
  /** The rest describe it at `end`, where the source tells. */
  hasEnded?: boolean;
  position?: ThreadPosition;
  polling?: Polling;
}

/** One MPI function, called from one place. */
export interface CallSite {
  name: string;
  /** The kind of function, as collector/generate/functions.ts names them: `send`, `allreduce`, `file-read`… */
  family: string;
  frame: FrameIndex;
}

export interface Communicator {
  /** The same on every member. */
  id: number;
  /** Its size, with both groups of an inter-communicator. */
  size: number;
  isInter: boolean;
  /** This process's group as runs of world ranks, in the communicator's order. */
  members: { first: number; step: number; count: number }[];
}

/** What an MPI call did. `value` is bytes, but for a receive it is how long before the call it was posted. */
export const Part = {
  send: 1,
  sendStarted: 2,
  sendDone: 3,
  receivePosted: 4,
  received: 5,
  receivedOutOfOrder: 6,
  probed: 7,
  collective: 8,
  collectiveStarted: 9,
  collectiveDone: 10,
  put: 11,
  /** Its value is how long before the call a run of polls that found nothing began. */
  polled: 12,
  get: 13,
} as const;

/** The bucket of polls that found nothing. They have no timestamps. */
export const EMPTY_POLLS = 0;
/** The one bucket of a source that does not sort its calls by duration. */
export const TIMED_CALLS = 1;

/** Exact sums, each row for one thread over the period from `start` to `end`. */
export interface Totals {
  /** What the profile measures. The column of any other metric reads as zero. */
  metrics: readonly Metric[];
  samples: Table<'thread' | 'start' | 'end' | 'stack' | Metric>;
  /** Calls of one site share a `bucket` when their durations are within a factor of two. */
  calls: Table<'thread' | 'start' | 'end' | 'site' | 'bucket' | 'count' | 'ns' | 'bytes'>;
  /** `isFetched` is 1 for data that one-sided calls took from the peer, and 0 for data that went to it. */
  peers: Table<'thread' | 'start' | 'end' | 'peer' | 'isFetched' | 'count' | 'bytes'>;
}

/** When a part of the timeline began to keep only one record in 2^level. */
export interface Thinning {
  level: number;
  since: ProcessTime;
}

/** Timestamped records, in time order within a thread. */
export interface Timeline {
  /** Those of the totals' metrics that single samples have too. A row is one sample, so it needs no `count`. */
  metrics: readonly Metric[];
  samples: Table<'thread' | 'time' | 'stack' | 'cpu' | Metric>;
  /** Samples of the main thread in sleep or I/O, where it gets no others. Each stands for `ns` of wall time. */
  stalls: Table<'time' | 'stack' | 'ns'>;
  /** `inWindow` is 0 for a call kept for another reason than chance. Its parts end at `partsEnd`. */
  calls: Table<'thread' | 'enter' | 'exit' | 'site' | 'bucket' | 'bytes' | 'inWindow' | 'partsEnd'>;
  /** `number` counts from 1 within a channel or a communicator's collectives, and is 0 when unknown. */
  parts: Table<'kind' | 'communicator' | 'peer' | 'tag' | 'number' | 'value'>;
  thinning: { samples: Thinning[]; windows: Thinning[]; longCalls: Thinning[] };
  /** The rows of `calls` before which a reader passed over some of the thread's, as it may when asked for `CloseUps`. */
  afterGaps: Set<number>;
}

/** The calls of a long timeline that a picture of it can show. The totals stand for the others. */
export interface CloseUps {
  anchors: ProcessTime[];
  /** About this many are wanted on each side of each anchor. */
  callsASide: number;
  /** So is any call that ends this long after the one before. */
  longNs: Nanoseconds;
}

/** Where threads ran and why they did not, each row for one thread over the period from `start` to `end`. */
export interface SchedulerTotals {
  /** The CPU of every sample. */
  cpus: Table<'thread' | 'start' | 'end' | 'cpu' | 'cpuNs'>;
  /** Sampled wall time. `reason` is an index of BLOCK_REASONS, and `stack` may be NO_STACK. */
  blocked: Table<'thread' | 'start' | 'end' | 'stack' | 'reason' | 'ns'>;
}

export interface Profile {
  info: ProcessInfo;
  machine: Machine;
  gpu: GpuProfile;
  frames: Frame[];
  /** A tree in which a parent comes before its children. */
  stacks: Table<'parent' | 'frame'>;
  /** In order of creation. */
  threads: Thread[];
  sites: CallSite[];
  communicators: Map<number, Communicator>;
  totals: Totals;
  scheduler: SchedulerTotals;
  timeline: Timeline;
  openmp: OpenMpProfile;
  offload: OffloadProfile;
  io: IoProfile;
  memory: MemoryProfile;
  /** Only a recording has them. */
  loopSamples?: LoopSamples;
  /** As of its last stall in MPI, or of MPI_Finalize. */
  progress?: Progress;
  /**
   * Present when the source did not watch each thread from start to end, as other profilers don't. Then `info` has
   * '' or 0 for what is unknown, and a call's `count` or `bytes` is NaN.
   */
  stated?: StatedProcess;
}

export function emptyTotals(metrics: readonly Metric[] = ['count', 'cpuNs']): Totals {
  return {
    metrics,
    samples: Object.assign(createTable('thread', 'start', 'end', 'stack'), metricColumns(metrics)),
    calls: createTable('thread', 'start', 'end', 'site', 'bucket', 'count', 'ns', 'bytes'),
    peers: createTable('thread', 'start', 'end', 'peer', 'isFetched', 'count', 'bytes'),
  };
}

export function emptySchedulerTotals(): SchedulerTotals {
  return {
    cpus: createTable('thread', 'start', 'end', 'cpu', 'cpuNs'),
    blocked: createTable('thread', 'start', 'end', 'stack', 'reason', 'ns'),
  };
}

export function emptyTimeline(metrics: readonly Metric[] = ['cpuNs']): Timeline {
  return {
    metrics,
    samples: Object.assign(createTable('thread', 'time', 'stack', 'cpu'), metricColumns(metrics)),
    stalls: createTable('time', 'stack', 'ns'),
    calls: createTable('thread', 'enter', 'exit', 'site', 'bucket', 'bytes', 'inWindow', 'partsEnd'),
    parts: createTable('kind', 'communicator', 'peer', 'tag', 'number', 'value'),
    thinning: { samples: [], windows: [], longCalls: [] },
    afterGaps: new Set(),
  };
}

/** The row of `timeline.parts` at which a call's parts begin. */
export function firstPart({ calls }: Timeline, call: number): number {
  return call === 0 ? 0 : calls.partsEnd.get(call - 1);
}

export function isStartOrEnd({ family }: Pick<CallSite, 'family'>): boolean {
  return family === 'init' || family === 'finalize';
}

/** Whether a site's bytes come to the caller, rather than leave it. */
export function fetchesBytes({ family }: CallSite): boolean {
  return family === 'get' || family === 'file-read';
}
