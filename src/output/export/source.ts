/** What every export is made from, whether it was recorded or imported. Times are on the first node's clock. */

import type { GpuEvent } from '../../analysis/gpu/events.js';
import type { Metric } from '../../model/metrics.js';
import type { SourceLocation } from '../../model/names.js';
import type { Nanoseconds, Rank, RunTime, TimeSpan } from '../../model/units.js';
import type { Report } from '../schema.js';
import type { StackId, StackTable } from './stacks.js';

export type { GpuEvent };

/** As `--thread` takes it. */
export type ThreadNumber = number;

export interface ExportThread extends TimeSpan {
  number: ThreadNumber;
  tid: number;
  isHelper: boolean;
  cpuNs: Nanoseconds;
  runQueueNs: Nanoseconds;
}

/** The CPU time of one thread in one stack, without its callees. It is exact, whatever the timeline kept. */
export interface StackTime extends Partial<Record<Metric, number>> {
  thread: ThreadNumber | null;
  stack: StackId;
  cpuNs: Nanoseconds;
}

export interface MpiTotal {
  thread: ThreadNumber | null;
  name: string;
  location: SourceLocation | null;
  ns: Nanoseconds;
  /** These are NaN where the source does not give them. */
  count: number;
  bytesSent: number;
  bytesFetched: number;
}

export interface Sample {
  thread: ThreadNumber;
  time: RunTime;
  stack: StackId;
  cpuNs: Nanoseconds;
  cpu: number | null;
}

/** Both ends of a message have the same `channel` and `number`. These are null when it has no known other end. */
export interface MessageEnd {
  peer: Rank;
  tag: number;
  channel: number | null;
  number: number | null;
  /** Known only to the sender. */
  bytes: number | null;
}

export interface MpiEvent extends TimeSpan {
  thread: ThreadNumber;
  name: string;
  /** One object for each call site of a process. */
  location: SourceLocation;
  bytes: number | null;
  /** How long before `start` the polls that found nothing began. */
  pollingNs: Nanoseconds;
  hasReturned: boolean;
  /** The messages that it started to send, and those that it finished receiving. */
  sent: readonly MessageEnd[];
  received: readonly MessageEnd[];
}

/** The selected part of one process. A null rank stands for sums over the whole job. */
export interface ExportProcess {
  rank: Rank | null;
  host: string | null;
  program: string | null;
  pid: number | null;
  threads: ExportThread[];
  stackTimes(): Iterable<StackTime>;
  mpiTotals(): Iterable<MpiTotal>;
  /** These two are in time order within a thread. */
  samples(): Iterable<Sample>;
  mpiEvents(): Iterable<MpiEvent>;
  gpuEvents(): Iterable<GpuEvent>;
}

export interface ExportSource {
  report: Report;
  /** What its stacks' totals measure. */
  metrics: readonly Metric[];
  /** It grows as the processes' stacks are asked for. */
  stacks: StackTable;
  /** No event is earlier. It is below 0 when a node that began first had a clock that was ahead. */
  earliest: RunTime;
  startEpochNs: bigint | null;
  hasStacks: boolean;
  hasTimeline: boolean;
  /** Reads one rank at a time, so keep none. `sums` is quicker, and may leave out the events. */
  processes(wanted: 'sums' | 'timeline'): Iterable<ExportProcess>;
}

/** A file's content, a piece at a time. */
export type Pieces = Iterable<Uint8Array | string>;

export function describeProcess({ rank }: ExportProcess): string {
  return rank === null ? 'all ranks' : `rank ${rank}`;
}
