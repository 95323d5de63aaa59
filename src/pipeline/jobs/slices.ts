/** The jobs that read slices of timelines. */

import {
  type ExaminedStretch,
  examineSlice,
  type MatchedSlice,
  type PlacedChange,
  replaySlice,
  type SliceOrder,
  type Stretch,
} from '../../analysis/order/slice-order.js';
import type { LookBack } from '../../analysis/waits/blame.js';
import {
  type ClockError,
  type Clocks,
  clocksByHost,
  collectLatencies,
  type HostClock,
  type Latencies,
} from '../../analysis/waits/clock-fit.js';
import { detectWaits } from '../../analysis/waits/detect.js';
import type { Slice } from '../../analysis/waits/slices.js';
import type { TraceSite } from '../../analysis/waits/source.js';
import { clockErrorOf, sumSlice } from '../../analysis/waits/sum-slice.js';
import type { WaitSums } from '../../analysis/waits/sums.js';
import { type ReadLane, TraceBuilder } from '../../analysis/waits/trace-builder.js';
import { findSamplingWeights, type SamplingWeights, type SlicePlan } from '../../analysis/waits/weights.js';
import type { Nanoseconds, TimeSpan } from '../../model/units.js';
import { Damage } from '../../sources/recording/format.js';
import { StretchReader, type TimelineIndex, type Wanted } from '../../sources/recording/timeline-index.js';
import { type PackedTraceIndex, unpack } from './trace-index.js';

export interface Tracing {
  processes: PackedTraceIndex[];
  sites: TraceSite[];
}

/** Only one is used at a time. */
const stretches = new StretchReader();

/** Damage costs the rest of that stretch, and is noted. */
class LaneReader {
  /** By the row that `of` was given. */
  readonly damage = new Map<number, string>();

  constructor(private readonly wanted: Wanted) {}

  of(index: TimelineIndex, row: number): ReadLane {
    return (thread, span) => {
      try {
        stretches.read(index, thread, span, this.wanted);
      } catch (error) {
        if (!(error instanceof Damage)) throw error;
        this.damage.set(row, error.message);
      }
      return stretches.timeline;
    };
  }
}

function buildTrace(
  { processes, sites }: Tracing,
  slice: Slice,
  clocks: Clocks,
  lanes: LaneReader,
  isForOrder = false,
): TraceBuilder {
  const hostRows = new Map(clocks.map(({ host }, row) => [host, row]));
  const builder = new TraceBuilder(sites, [slice], isForOrder);
  for (const [row, packed] of processes.entries()) {
    const { source, index } = unpack(packed);
    const host = hostRows.get(source.host) as number;
    builder.add(source, host, clocks[host] as ClockError, lanes.of(index, row));
  }
  return builder;
}

export function findLatencies(
  tracing: Tracing,
  { slice, rough, intervalNs }: { slice: Slice; rough: Clocks; intervalNs: Nanoseconds },
): Latencies {
  const trace = buildTrace(tracing, slice, rough, new LaneReader('calls')).finish();
  return collectLatencies(trace, rough, intervalNs);
}

/** Of the processes at those rows. */
export function findAllSamplingWeights(
  { processes, clocks, ...plan }: Tracing & SlicePlan & { clocks: Clocks },
  rows: readonly number[],
): SamplingWeights[] {
  const clockOf = clocksByHost(clocks);
  return rows.map((row) => {
    const { source, index } = unpack(processes[row] as PackedTraceIndex);
    // Only its parts tell that a call ended a loop of polls.
    const lanes = new LaneReader(source.hasPolled ? 'calls' : 'calls without parts');
    return findSamplingWeights(source, clockOf(source.host), plan, lanes.of(index, row));
  });
}

export interface SliceInput {
  slice: Slice;
  clocks: readonly HostClock[];
  /** See `slicesForOrder`. */
  isForOrder: boolean;
}

export interface Matchable extends Tracing {
  /** The part of the run that is asked about. */
  wanted: TimeSpan;
  /** Of the critical path, in each slice. */
  maxLegs: number;
}

function matchSlice(
  { sites, wanted }: Matchable,
  { slice, clocks }: SliceInput,
  builder: TraceBuilder,
): MatchedSlice {
  const [trace, clockErrorNs] = [builder.finish(), clockErrorOf(clocks)];
  return { trace, states: detectWaits(trace, clockErrorNs), sites, slice, clockErrorNs, wanted };
}

/** `damage` is by row of the processes. */
export function findWaits(
  tracing: Matchable,
  input: SliceInput,
): { sums: WaitSums; order: SliceOrder<ExaminedStretch> | null; damage: Map<number, string> } {
  const { slice, clocks } = input;
  const lanes = new LaneReader('calls and samples');
  const builder = buildTrace(tracing, slice, clocks, lanes, input.isForOrder);
  const lookBack: LookBack = (lane, from) => {
    const { source, index } = unpack(tracing.processes[lane.process] as PackedTraceIndex);
    const readLane = new LaneReader('samples').of(index, lane.process);
    builder.lookBack(lane, from, source, clocks[lane.host] as ClockError, readLane);
  };
  const matched = matchSlice(tracing, input, builder);
  const { scratch } = matched.trace;
  const sums = scratch.briefly(() => sumSlice(matched.trace, matched.states, tracing.sites, lookBack));
  const order = input.isForOrder ? scratch.briefly(() => examineSlice(matched, tracing.maxLegs)) : null;
  return { sums, order, damage: lanes.damage };
}

export function replayWith(
  tracing: Matchable & { changes: PlacedChange[] },
  input: SliceInput,
): SliceOrder<Stretch> | null {
  const builder = buildTrace(tracing, input.slice, input.clocks, new LaneReader('calls and samples'), true);
  return replaySlice(matchSlice(tracing, input, builder), tracing.changes);
}
