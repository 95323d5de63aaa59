/** What bounds a Detail, and what all ranks must agree on before theirs are worked out apart. It is plain data. */
import type { RankRows, TimeAxis } from '../../model/detail.js';
import type { CloseUps } from '../../model/profile.js';
import type { Nanoseconds, Rank, RunTime, TimeSpan } from '../../model/units.js';
import { type ClockError, type Clocks, corrected, TRUE_CLOCK, uncorrected } from '../waits/clock-fit.js';

/** What bounds a Detail. Together they keep it under 13 MB of the page, which test/detail/size.test.ts checks. */
export const LIMITS = {
  bins: 512,
  /** Up to this many ranks have a row and lanes each. */
  singleRanks: 256,
  /** Past it: the number of rows, and of ranks that have lanes. */
  binnedRows: 128,
  paths: 16_000,
  pathCells: 160_000,
  /** Of bytes, and of messages. It gives every pair of rows a cell. */
  trafficCells: 65_536,
  lanes: 640,
  segments: 300_000,
  messageEnds: 150_000,
  activities: 10_000,
  /** Of the paths' names, and of the activities'. */
  pathCharacters: 450_000,
  activityCharacters: 200_000,
};

export type Limits = typeof LIMITS;

export interface DetailPlan {
  axis: TimeAxis;
  rows: RankRows;
  /** Those that get lanes on the timeline, in order. */
  laneRanks: Rank[];
  /** A lane that can't keep all its events keeps those nearest to these, so that messages have both ends. */
  anchors: RunTime[];
  clocks: Clocks;
  limits: Limits;
}

export interface PlanRequest {
  /** In order; at least one. */
  ranks: readonly Rank[];
  span: TimeSpan;
  /** Finer bins would show the sampling rather than the program. */
  finestBinNs: Nanoseconds;
  /** They get lanes before any others. */
  notableRanks: readonly Rank[];
  clocks: Clocks;
}

const MIN_BINS = 50;
const ROUND_STEPS = [1, 1.25, 2, 2.5, 4, 5, 10];
const ANCHOR_SHARES = [0.2, 0.5, 0.8];
/** Lanes go to runs of this many ranks, since most messages go to near neighbours. */
const NEIGHBOURS = 8;

function planAxis({ span, finestBinNs }: PlanRequest, limits: Limits): TimeAxis {
  const start = Math.floor(span.start);
  const length = Math.max(1, Math.ceil(span.end) - start);
  const least = Math.max(1, length / limits.bins, Math.min(finestBinNs, length / MIN_BINS));
  const power = 10 ** Math.floor(Math.log10(least));
  const binNs = Math.ceil(power * (ROUND_STEPS.find((step) => step * power >= least) as number));
  return { start, end: start + length, binNs, bins: Math.ceil(length / binNs) };
}

function planRows(ranks: readonly Rank[], limits: Limits): RankRows {
  const size = ranks.length <= limits.singleRanks ? 1 : Math.ceil(ranks.length / limits.binnedRows);
  const starts = Int32Array.from({ length: Math.ceil(ranks.length / size) }, (_, row) => row * size);
  const count = starts.map((start) => Math.min(size, ranks.length - start));
  return {
    first: starts.map((start) => ranks[start] as Rank),
    last: starts.map((start, row) => ranks[start + (count[row] as number) - 1] as Rank),
    count,
  };
}

function planLaneRanks({ ranks, notableRanks }: PlanRequest, limits: Limits): Rank[] {
  if (ranks.length <= limits.singleRanks) return [...ranks];
  const present = new Set(ranks);
  const chosen = new Set(notableRanks.filter((rank) => present.has(rank)).slice(0, limits.binnedRows / 4));
  const runs = Math.ceil((limits.binnedRows - chosen.size) / NEIGHBOURS);
  for (let run = 0; run < runs; run++) {
    const first = Math.floor((run * ranks.length) / runs);
    for (const rank of ranks.slice(first, first + NEIGHBOURS))
      if (chosen.size < limits.binnedRows) chosen.add(rank);
  }
  return [...chosen].sort((a, b) => a - b);
}

export function planDetail(request: PlanRequest, limits = LIMITS): DetailPlan {
  const axis = planAxis(request, limits);
  return {
    axis,
    rows: planRows(request.ranks, limits),
    laneRanks: planLaneRanks(request, limits),
    anchors: ANCHOR_SHARES.map((share) => axis.start + share * (axis.end - axis.start)),
    clocks: request.clocks.map(({ host, offsetNs, drift }) => ({ host, offsetNs, drift })),
    limits,
  };
}

/** -1 for a rank that is in no row. */
export function rowOf({ rows }: DetailPlan, rank: Rank): number {
  let [low, high] = [0, rows.last.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((rows.last[middle] as number) < rank) low = middle + 1;
    else high = middle;
  }
  return (rows.first[low] as number) <= rank ? low : -1;
}

/** One row's part of a limit. */
export function rowBudget(plan: DetailPlan, limit: 'pathCells' | 'trafficCells'): number {
  return Math.floor(plan.limits[limit] / plan.rows.first.length);
}

/** One rank's part of a limit on the timeline; 0 for a rank without lanes. */
export function laneBudget(
  plan: DetailPlan,
  rank: Rank,
  limit: 'lanes' | 'segments' | 'messageEnds',
): number {
  return plan.laneRanks.includes(rank) ? Math.floor(plan.limits[limit] / plan.laneRanks.length) : 0;
}

/** A bin this long has samples enough to place the time in MPI without its calls. */
const WELL_SAMPLED_NS = 0.5e9;

/** Undefined where all of a process's calls are needed. It began at `offset`. */
export function closeUpsOf(
  plan: DetailPlan,
  rank: Rank,
  host: string,
  offset: RunTime,
): CloseUps | undefined {
  const { axis, anchors, clocks } = plan;
  if (axis.binNs < WELL_SAMPLED_NS) return undefined;
  const clock = new ProcessClock(clocks, host, offset);
  return {
    anchors: anchors.map((anchor) => clock.processTime(anchor)),
    callsASide: laneBudget(plan, rank, 'segments') / anchors.length,
    longNs: axis.binNs,
  };
}

/** Turns a process's own times into the axis's. */
export class ProcessClock {
  private readonly error: ClockError;

  constructor(
    clocks: Clocks,
    host: string,
    private readonly offset: RunTime,
  ) {
    this.error = clocks.find((each) => each.host === host) ?? TRUE_CLOCK;
  }

  time(processTime: number): RunTime {
    return corrected(this.error, processTime + this.offset);
  }

  processTime(time: RunTime): number {
    return uncorrected(this.error, time) - this.offset;
  }

  /** The part of a span of the process's time that is inside `within`; empty if none is. */
  span(start: number, end: number, within: TimeSpan): TimeSpan {
    const from = Math.min(Math.max(start, within.start), within.end);
    return { start: this.time(from), end: this.time(Math.max(from, Math.min(end, within.end))) };
  }
}
