/** Finds functions' machine code in a file. */
import type { ModuleAddress } from '../../model/names.js';
import { searchAmong } from '../elf/address-search.js';
import { forEachUnwindRange } from '../elf/eh-frame.js';
import type { ElfFile } from '../elf/file.js';

export interface FunctionRange {
  start: ModuleAddress;
  size: number;
  /** Those of the given addresses that are in it. */
  addresses: ModuleAddress[];
}

/** The functions that hold `addresses`, which must be ascending. Unwind tables give them, even in a stripped file. */
export function findFunctionRanges(elf: ElfFile, addresses: readonly ModuleAddress[]): FunctionRange[] {
  const forEachInside = searchAmong(addresses);
  const taken = new Set<ModuleAddress>();
  const ranges: FunctionRange[] = [];
  forEachUnwindRange(elf, (start, size) => {
    const inside: ModuleAddress[] = [];
    forEachInside(start, size, (address) => {
      if (taken.size < taken.add(address).size) inside.push(address);
    });
    if (inside.length > 0) ranges.push({ start, size, addresses: inside });
  });
  return ranges;
}

/** Code or constants at an address of the module; null unless one section has all of them. */
export function readAtAddress(elf: ElfFile, address: ModuleAddress, length: number): Buffer | null {
  const section = elf.sections.find(
    (each) => each.address > 0 && address >= each.address && address + length <= each.address + each.size,
  );
  return section ? elf.read(section, address - section.address, length) : null;
}
