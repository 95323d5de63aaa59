import { ElfError } from './error.js';

/** Symbols overlap only as aliases, or where the linker folded equal functions into one. */
const MAX_VISITS = { total: 2 ** 22, perAddress: 64 };

type RangeSearch = (start: number, size: number, visit: (address: number) => void) => void;

/** Visits the addresses in a range. Throws ElfError once the ranges have overlapped as no real file's do. */
export function searchAmong(ascending: readonly number[]): RangeSearch {
  let visitsLeft = MAX_VISITS.total + MAX_VISITS.perAddress * ascending.length;
  return (start, size, visit) => {
    let low = 0;
    for (let high = ascending.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if ((ascending[middle] ?? start) < start) low = middle + 1;
      else high = middle;
    }
    for (let address = ascending[low]; address !== undefined && address < start + size; ) {
      if (--visitsLeft < 0) throw new ElfError('too many of its functions overlap');
      visit(address);
      address = ascending[++low];
    }
  };
}
