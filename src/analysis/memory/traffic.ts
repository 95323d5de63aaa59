/** How much each site allocated and freed. */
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
