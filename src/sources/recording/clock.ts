import { countAtOrBelow } from '../../model/collections.js';
import type { Nanoseconds, ProcessTime } from '../../model/units.js';
import { LIMITS } from './format.js';

/** One moment on the collector's clock and on the node's two. */
export interface Anchor {
  ticks: number;
  monotonicNs: bigint;
  epochNs: bigint;
}

/** The anchors that a clock goes through, in rising order. */
export interface ClockPoints {
  ticks: Float64Array;
  times: Float64Array;
}

export function clockPoints(first: Anchor, later: readonly Anchor[]): ClockPoints {
  const ticks: number[] = [];
  const times: ProcessTime[] = [];
  for (const anchor of [first, ...later]) {
    const time = Number(anchor.monotonicNs - first.monotonicNs);
    if (anchor.ticks <= (ticks.at(-1) ?? -1) || time < (times.at(-1) ?? 0)) continue;
    ticks.push(anchor.ticks);
    times.push(time);
  }
  return { ticks: Float64Array.from(ticks), times: Float64Array.from(times) };
}

/**
 * Turns ticks into the node's monotonic time, by straight lines between anchors. Processes on one node then
 * agree to within the anchors' error, even while the kernel steers its clock.
 */
export class TickClock {
  private readonly nsPerTick: number;
  /** The line that was used last, and the ticks for which it holds. */
  private readonly line = {
    fromTicks: Number.NaN,
    toTicks: Number.NaN,
    fromTime: Number.NaN,
    slope: Number.NaN,
  };

  constructor(readonly points: ClockPoints) {
    const span = (points.ticks.at(-1) ?? 0) - (points.ticks[0] ?? 0);
    this.nsPerTick = span > 0 ? (points.times.at(-1) ?? 0) / span : 0;
  }

  duration(ticks: number): Nanoseconds {
    return Math.round(ticks * this.nsPerTick);
  }

  /** Quickest when each moment is near the one before. */
  time(moment: number): ProcessTime {
    const { line } = this;
    if (!(moment >= line.fromTicks && moment < line.toTicks)) this.moveLineTo(moment);
    const time = Math.floor(line.fromTime + (moment - line.fromTicks) * line.slope + 0.5);
    if (time < 0) return 0;
    if (time > LIMITS.durationNs) return LIMITS.durationNs;
    return time;
  }

  private moveLineTo(moment: number): void {
    const { ticks, times } = this.points;
    const at = Math.max(0, countAtOrBelow(ticks, moment) - 1);
    const { line } = this;
    line.fromTicks = ticks[at] as number;
    line.toTicks = ticks[at + 1] ?? Number.POSITIVE_INFINITY;
    line.fromTime = times[at] as number;
    const isLast = at + 1 === ticks.length;
    line.slope = isLast
      ? this.nsPerTick
      : ((times[at + 1] as number) - line.fromTime) / (line.toTicks - line.fromTicks);
  }
}
