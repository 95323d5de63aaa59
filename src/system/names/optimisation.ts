/** Finds the code that was compiled without optimisation, where the debug information proves it. */
import { basename } from 'node:path';
import type { ModuleAddress } from '../../model/names.js';
import { searchAmong } from '../elf/address-search.js';
import { type AddressRange, readUnitRanges } from '../elf/aranges.js';
import { Attribute, type CompilationUnit, readCompilationUnits, Tag } from '../elf/dwarf.js';
import { unlessDamaged } from '../elf/error.js';
import type { ElfFile } from '../elf/file.js';
import { printable } from './demangle.js';

/** Not `GNU AS`, nor `GNU GIMPLE`, whose options are the linker's and say nothing of each function's. */
const GCC = /^GNU (C|Fortran)\S* \d/;
const CLANG = /\bclang version \d/;
const MAX_PRODUCER_LENGTH = 4096;

/** Whether a DW_AT_producer shows an unoptimised build; null when it does not tell. */
export function isUnoptimisedProducer(producer: string): boolean | null {
  if (producer.startsWith('GNU ') && !GCC.test(producer)) return null;
  const options = producer.split(/\s+/).filter((word) => word.startsWith('-'));
  const level = options.findLast((option) => /^-O(\d*|[sgz]|fast)$/.test(option));
  if (level !== undefined) return level === '-O0';
  // GCC lists all its options or none. Other compilers optimise by default, or list only some.
  return GCC.test(producer) && options.length > 0 ? true : null;
}

/**
 * In full DWARF 5, clang marks every function that it optimised as having all its calls described. Only units
 * with variables count, since line tables alone never have the mark.
 */
function unmarkedClangFunctions(unit: CompilationUnit): AddressRange[] {
  const functions: AddressRange[] = [];
  let hasVariables = false;
  for (const entry of unit.entries()) {
    if (entry.attributes.has(Attribute.allCalls)) return [];
    hasVariables ||= entry.tag === Tag.variable || entry.tag === Tag.parameter;
    const start = entry.tag === Tag.subprogram ? unit.indexedAddress(entry, Attribute.lowPc) : undefined;
    const size = entry.attributes.get(Attribute.highPc);
    if (start !== undefined && typeof size === 'number') functions.push({ start, size });
  }
  return hasVariables ? functions : [];
}

export function producerOf(unit: CompilationUnit): string {
  return printable(unit.string(unit.root, Attribute.producer)?.slice(0, MAX_PRODUCER_LENGTH) ?? '');
}

/** Whether a whole unit was compiled without optimisation; null when its debug information does not tell. */
export function isUnoptimisedUnit(unit: CompilationUnit): boolean | null {
  const producer = producerOf(unit);
  const verdict = isUnoptimisedProducer(producer);
  if (verdict !== null || !CLANG.test(producer) || unit.version !== 5) return verdict;
  return unmarkedClangFunctions(unit).length > 0 ? true : null;
}

/**
 * The producer of each address that is in unoptimised code. `addresses` must be ascending. `files` are their
 * source files, which spares reading the whole of units that never ran.
 */
export function findUnoptimised(
  debugInfo: ElfFile,
  addresses: readonly ModuleAddress[],
  files: readonly string[],
): Map<ModuleAddress, string> {
  const found = new Map<ModuleAddress, string>();
  const fileNames = new Set(files.map((file) => basename(file)));
  const forEachInside = searchAmong(addresses);
  const inside = (ranges: readonly AddressRange[]): ModuleAddress[] => {
    const held: ModuleAddress[] = [];
    // The linker leaves code that it discarded at address 0.
    for (const { start, size } of ranges) if (start > 0) forEachInside(start, size, (at) => held.push(at));
    return held;
  };

  const search = (): void => {
    const listed = new Map([...readUnitRanges(debugInfo)].map(([unit, ranges]) => [unit, inside(ranges)]));
    for (const unit of readCompilationUnits(debugInfo, (offset) => listed.get(offset)?.length !== 0)) {
      const producer = producerOf(unit);
      const verdict = isUnoptimisedProducer(producer);
      const isReadable =
        CLANG.test(producer) &&
        unit.version === 5 &&
        fileNames.has(basename(unit.string(unit.root, Attribute.name) ?? ''));
      const held = verdict === true ? listed.get(unit.offset) : undefined;
      for (const address of held ??
        (verdict !== false && isReadable ? inside(unmarkedClangFunctions(unit)) : []))
        found.set(address, producer);
    }
  };
  unlessDamaged(search, undefined);
  return found;
}
