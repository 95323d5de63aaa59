/** How much each site allocated and freed. */
import { addTo, maxOf, sumOf } from '../../model/collections.js';
import type { HeapProfile } from '../../model/memory.js';
import type { TimeSpan } from '../../model/units.js';
import { shareIn } from '../selection.js';

type Amount = Exclude<keyof HeapProfile['totals'], 'start' | 'end' | 'site' | 'sizeClass'>;

/** One amount's sum for each site within a span, of the blocks that have more than `aboveBytes`. */
export function sumBySite(heap: HeapProfile, amount: Amount, span: TimeSpan, aboveBytes = 0): Float64Array {
  const { totals } = heap;
  const sums = new Float64Array(heap.sites.length);
  for (let row = 0; row < totals.site.length; row++) {
    if (2 ** totals.sizeClass.get(row) <= aboveBytes) continue;
    const site = totals.site.get(row);
    const share = shareIn(span, totals.start.get(row), totals.end.get(row));
    sums[site] = (sums[site] as number) + share * totals[amount].get(row);
  }
  return sums;
}

const GROWING = { leastSizes: 4, mostInOneSize: 0.7, mostTurnover: 5 };

/**
 * Whether the sites' blocks are those of arrays that grow by a factor, as a vector does, and only once. The blocks then
 * come in many sizes, and add up to only a few times what is held at the peak.
 */
export function growsByCopying({ totals, sites }: HeapProfile, ofLine: readonly number[]): boolean {
  const isOfLine = new Set(ofLine);
  const bySize = new Map<number, number>();
  for (let row = 0; row < totals.site.length; row++)
    if (isOfLine.has(totals.site.get(row)))
      addTo(bySize, totals.sizeClass.get(row), totals.allocatedBytes.get(row));
  const bytes = sumOf(bySize.values(), Number);
  const largest = bySize.get(maxOf(bySize.keys(), Number)) ?? 0;
  const heldBytes = sumOf(ofLine, (site) => sites[site]?.peakBytes ?? 0);
  return (
    bySize.size >= GROWING.leastSizes &&
    largest <= GROWING.mostInOneSize * bytes &&
    bytes <= GROWING.mostTurnover * heldBytes
  );
}
