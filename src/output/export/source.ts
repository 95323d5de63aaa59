/** What every export is made from, whether it was recorded or imported. Times are on the first node's clock. */

import type { Metric } from '../../model/metrics.js';
import type { RunTime } from '../../model/units.js';
import type { Report } from '../schema.js';
import type { ExportProcess } from './process.js';
import type { StackTable } from './stacks.js';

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
  hasAllocations: boolean;
  hasTimeline: boolean;
  /** Reads one rank at a time, so keep none. `sums` is quicker, and may leave out the events. */
  processes(wanted: 'sums' | 'timeline'): Iterable<ExportProcess>;
}

/** A file's content, a piece at a time. */
export type Pieces = Iterable<Uint8Array | string>;

export function describeProcess({ rank }: ExportProcess): string {
  return rank === null ? 'all ranks' : `rank ${rank}`;
}
