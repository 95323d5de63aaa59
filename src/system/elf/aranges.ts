import { Cursor } from './cursor.js';
import type { ElfFile } from './file.js';

export interface AddressRange {
  start: number;
  size: number;
}

const PAIR_BYTES = 16;

/** The code of each compilation unit that .debug_aranges lists, by the unit's offset in .debug_info. */
export function readUnitRanges(elf: ElfFile): Map<number, AddressRange[]> {
  const units = new Map<number, AddressRange[]>();
  const section = elf.section('.debug_aranges');
  if (!section) return units;
  const cursor = new Cursor(elf.read(section));
  while (cursor.remaining > 0) {
    const { length, offsetBytes } = cursor.initialLength();
    const set = new Cursor(cursor.take(length));
    set.skip(2); // the version
    const ranges: AddressRange[] = [];
    units.set(set.unsigned(offsetBytes), ranges);
    // The sizes of an address and a segment, then padding up to a whole number of pairs.
    set.skip(offsetBytes === 8 ? 10 : 6);
    while (set.remaining >= PAIR_BYTES) ranges.push({ start: set.u64(), size: set.u64() });
  }
  return units;
}
