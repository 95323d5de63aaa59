/** Whether two sets of run times differ by more than their noise. */
import { sumOf } from '../../model/collections.js';

/** Less than this is a tie however steady the runs are: a machine drifts by as much. */
const MIN_MARGIN = 0.02;

/** With one run a side, the noise is unknown and taken to be this. */
export const ASSUMED_MARGIN = 0.1;

/** Student's t at 95%, two-sided, from one degree of freedom. */
const T_95 = [12.71, 4.3, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23];

/** The middle item, or the middle two. */
export function middleOf<Item>(items: readonly Item[], valueFor: (item: Item) => number): Item[] {
  const sorted = items.toSorted((a, b) => valueFor(a) - valueFor(b));
  return sorted.slice(Math.ceil(sorted.length / 2) - 1, Math.floor(sorted.length / 2) + 1);
}

export function meanOf<Item>(items: readonly Item[], valueFor: (item: Item) => number): number {
  return sumOf(items, valueFor) / items.length;
}

export function median(values: readonly number[]): number {
  return meanOf(middleOf(values, Number), Number);
}

function squaredDeviations(values: readonly number[]): number {
  const mean = meanOf(values, Math.log);
  return sumOf(values, (value) => (Math.log(value) - mean) ** 2);
}

export interface Noise {
  /** The share by which one side must be slower for that to count; null when it can't be known. */
  margin: number | null;
  isTie: boolean;
}

/**
 * A t-test on logarithms, which the medians and the means must both pass. `assumedMargin` serves with one run a side.
 */
export function judgeNoise(a: readonly number[], b: readonly number[], assumedMargin: number): Noise {
  const gap = Math.log(median(b) / median(a));
  const freedom = a.length + b.length - 2;
  if (freedom === 0) return { margin: null, isTie: Math.abs(gap) <= Math.log1p(assumedMargin) };

  const variance = (squaredDeviations(a) + squaredDeviations(b)) / freedom;
  const t = T_95[freedom - 1] ?? 1.96 + 2.7 / freedom;
  const margin = Math.max(Math.log1p(MIN_MARGIN), t * Math.sqrt(variance * (1 / a.length + 1 / b.length)));
  const meanGap = (meanOf(b, Math.log) - meanOf(a, Math.log)) * Math.sign(gap);
  return { margin: Math.expm1(margin), isTie: Math.min(Math.abs(gap), meanGap) <= margin };
}
