/** An amount of time that builds up over a span, kept as running sums at even steps. */
import type { Nanoseconds, TimeSpan } from '../../model/units.js';

/** A step holds a few samples, and a long run has no more steps than a short one. */
const SHORTEST_STEP_NS = 20e6;
const MAX_STEPS = 4096;

export interface Series {
  start: number;
  stepNs: Nanoseconds;
  /** From 0 at `start`. */
  sums: Float64Array;
}

/** Cuts a span into even steps. */
export function stepsOf({ start, end }: TimeSpan): { count: number; stepNs: Nanoseconds } {
  const count = Math.max(1, Math.min(MAX_STEPS, Math.floor((end - start) / SHORTEST_STEP_NS)));
  return { count, stepNs: Math.max(1, end - start) / count };
}

function sumAt({ start, stepNs, sums }: Series, time: number): Nanoseconds {
  const place = Math.min(sums.length - 1, Math.max(0, (time - start) / stepNs));
  const before = sums[Math.floor(place)] as number;
  return before + ((sums[Math.ceil(place)] as number) - before) * (place % 1);
}

export function amountIn(series: Series, { start, end }: TimeSpan): Nanoseconds {
  return sumAt(series, end) - sumAt(series, start);
}

export function totalOf({ sums }: Series): Nanoseconds {
  return sums.at(-1) ?? 0;
}

export class SeriesBuilder {
  private readonly stepNs: Nanoseconds;
  private readonly amounts: Float64Array;

  constructor(private readonly span: TimeSpan) {
    const { count, stepNs } = stepsOf(span);
    this.stepNs = stepNs;
    this.amounts = new Float64Array(count);
  }

  /** Spreads `ns` evenly over `period`. What falls outside the span is left out. */
  add(period: TimeSpan, ns: Nanoseconds): void {
    const from = (period.start - this.span.start) / this.stepNs;
    const to = (Math.max(period.end, period.start + 1) - this.span.start) / this.stepNs;
    for (let step = Math.max(0, Math.floor(from)); step < Math.min(to, this.amounts.length); step++) {
      const share = (Math.min(to, step + 1) - Math.max(from, step)) / (to - from);
      this.amounts[step] = (this.amounts[step] as number) + ns * share;
    }
  }

  /** Moves it later by `offsetNs`. */
  finish(offsetNs: Nanoseconds = 0): Series {
    const sums = new Float64Array(this.amounts.length + 1);
    for (const [step, ns] of this.amounts.entries()) sums[step + 1] = (sums[step] as number) + ns;
    return { start: this.span.start + offsetNs, stepNs: this.stepNs, sums };
  }
}
