/** Finds the ranks to name on the heatmap, where rows are too thin to read a rank off the axis. */
import { addTo } from '../../../src/model/collections.js';
import { type Detail, FULL_SHARE, type HeatLayer, NO_SHARE } from '../../../src/model/detail.js';
import { overlap, type Rank, type TimeSpan } from '../../../src/model/units.js';
import { meanByBin, type Statistic, spanOfBins } from './measures.js';

/** From the mean of all ranks, as a share of the time. */
const MIN_DISTANCE = 0.05;
/** Times the median row's distance, which is what noise alone gives. */
const ABOVE_NOISE = 3;

export interface Outlier {
  rank: Rank;
  row: number;
  distance: number;
}

/**
 * At most one for each of `rows`, the furthest first. In a row of several ranks, one is known only in the bins
 * where it is the extreme, and counts as the mean in the others.
 */
export function outliersOf(
  detail: Detail,
  layer: HeatLayer,
  statistic: Statistic,
  selected: { rows: readonly number[]; time: TimeSpan },
): Outlier[] {
  const { axis, rows } = detail;
  const extremes = statistic === 'mean' ? null : layer[statistic];
  if (extremes === null && layer.lowest !== null) return [];
  const all = [...rows.first.keys()];
  const mean = meanByBin(detail, layer.mean, all);
  const { time } = selected;
  const weights = mean.map((_, bin) => overlap(spanOfBins(detail, bin), time) / (time.end - time.start));

  const furthest = all.map((row): Outlier => {
    const distances = new Map<Rank, number>();
    for (const [bin, weight] of weights.entries()) {
      const cell = row * axis.bins + bin;
      const share = (extremes?.shares ?? layer.mean)[cell] as number;
      const rank = (extremes?.ranks[cell] ?? rows.first[row]) as Rank;
      if (share !== NO_SHARE) addTo(distances, rank, weight * (share / FULL_SHARE - (mean[bin] as number)));
    }
    let found = { rank: rows.first[row] as Rank, row, distance: 0 };
    for (const [rank, distance] of distances)
      if (Math.abs(distance) > found.distance) found = { rank, row, distance: Math.abs(distance) };
    return found;
  });
  furthest.sort((a, b) => b.distance - a.distance);
  const noise = furthest[furthest.length >> 1]?.distance ?? 0;
  const least = Math.max(MIN_DISTANCE, ABOVE_NOISE * noise);
  return furthest.filter(({ row, distance }) => distance >= least && selected.rows.includes(row));
}
