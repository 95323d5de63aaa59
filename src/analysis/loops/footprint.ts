/** How much memory an access covers, from the addresses at which samples found it. */
import { sumOf } from '../../model/collections.js';
import { quantile, sorted } from './statistics.js';

export type Interval = [start: number, end: number];

/**
 * Gaps between random points are exponential, so one that is this many times the upper quartile lies between two arrays.
 * Without the split, a function that is given one array on the heap and one on the stack would cover terabytes.
 */
const BETWEEN_ARRAYS = 10;
const PAGE_BYTES = 4096;
const LEAST_ADDRESSES = 3;

/** Empty if there are too few addresses. */
export function coverOf(addresses: readonly number[], bytes: number): Interval[] {
  const known = sorted(addresses);
  if (known.length < LEAST_ADDRESSES) return [];
  const points = known.filter((address, at) => address !== known[at - 1]);
  const gaps = points
    .slice(1)
    .map((address, at) => address - (points[at] as number))
    .sort();
  // With few gaps, the upper quartile may itself be one between arrays.
  const longest = Math.max(
    PAGE_BYTES,
    BETWEEN_ARRAYS * Math.min(quantile(gaps, 0.74), 3 * quantile(gaps, 0.49)) || 0,
  );
  const cover: Interval[] = [];
  for (let first = 0, at = 1; at <= points.length; at++) {
    const [low, high] = [points[first] as number, points[at - 1] as number];
    if ((points[at] ?? Number.POSITIVE_INFINITY) - high <= longest) continue;
    // An array reaches past the lowest and the highest sample by about one gap each, unless samples meet all of it.
    const margin = at - first > 1 ? (((high - low) / (at - first - 1)) * points.length) / known.length : 0;
    cover.push([low - margin, high + margin + bytes]);
    first = at;
  }
  return cover;
}

export const sizeOf = (cover: readonly Interval[]): number => sumOf(cover, ([start, end]) => end - start);

/** Rising, and apart. */
export function unite(intervals: readonly Interval[]): Interval[] {
  const united: Interval[] = [];
  for (const [start, end] of intervals.toSorted((a, b) => a[0] - b[0])) {
    const last = united.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else united.push([start, end]);
  }
  return united;
}

/** Each cover's size, with what several have in common divided among them: arrays that swap roles in each step. */
export function sharesOf(covers: readonly Interval[][]): number[] {
  const edges = covers
    .flatMap((cover, owner) =>
      cover.flatMap(([start, end]) => [[start, owner, 1] as const, [end, owner, -1] as const]),
    )
    .sort((a, b) => a[0] - b[0]);
  const shares = covers.map(() => 0);
  let [open, last, perOwner] = [0, 0, 0];
  for (const [at, owner, change] of edges) {
    if (open > 0) perOwner += (at - last) / open;
    shares[owner] = (shares[owner] as number) - change * perOwner;
    [open, last] = [open + change, at];
  }
  return shares;
}

const LEAST_TRIPLES = 6;
/**
 * Where two arrays swap roles in each step, only a quarter of the triples lie in one of them. So a low quantile is taken, and
 * scaled to what the median would be for random addresses.
 */
const STRAY = { quantile: 0.1, toMedian: 5 };

/**
 * How far addresses stray from a steady walk. Each triple is three of them in the loop's order, with their positions in
 * it. The result is the usual distance of the second from the line through the other two; NaN with too few triples.
 */
export function strayOf(
  triples: readonly (readonly (readonly [position: number, address: number])[])[],
): number {
  const strays = triples.flatMap(([a, b, c]) => {
    if (!a || !b || !c || c[0] === a[0]) return [];
    const stray = Math.abs(b[1] - a[1] - ((c[1] - a[1]) * (b[0] - a[0])) / (c[0] - a[0]));
    return Number.isNaN(stray) ? [] : stray;
  });
  return strays.length < LEAST_TRIPLES
    ? Number.NaN
    : STRAY.toMedian * quantile(sorted(strays), STRAY.quantile);
}
