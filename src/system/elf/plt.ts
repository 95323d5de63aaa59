import { getOrCreate } from '../../model/collections.js';
import { Cursor } from './cursor.js';
import type { ElfFile, Section } from './file.js';
import { symbolName } from './symbols.js';

const SHT_RELA = 4;
const RELOCATION_BYTES = 24;
const STUB_SECTIONS = ['.plt', '.plt.sec', '.plt.got'];

interface Processor {
  /** The types of GLOB_DAT and JUMP_SLOT relocations. */
  slotRelocations: number[];
  /** The address of the slot that the stub at this offset jumps through. */
  slotOf: (elf: ElfFile, section: Section, offset: number) => number | null;
}

/** By ELF machine number. */
const PROCESSORS = new Map<number, Processor>([
  [62, { slotRelocations: [6, 7], slotOf: x86Slot }],
  [183, { slotRelocations: [1025, 1026], slotOf: aarch64Slot }],
]);

/**
 * For those addresses that lie in a stub of the procedure linkage table, the symbol it jumps to.
 * The slot is decoded from the stub's own instructions, because linkers order stubs differently.
 */
export function findStubTargets(elf: ElfFile, addresses: readonly number[]): Map<number, string> {
  const processor = PROCESSORS.get(elf.machine);
  return processor ? findSlotTargets(elf, findSlots(elf, processor, addresses)) : new Map();
}

/** Gives each address the symbol that the loader puts in its slot of the global offset table. It empties the map. */
export function findSlotTargets(elf: ElfFile, addressesBySlot: Map<number, number[]>): Map<number, string> {
  const targets = new Map<number, string>();
  const processor = PROCESSORS.get(elf.machine);
  if (addressesBySlot.size === 0) return targets;

  for (const section of elf.sections.filter(({ type }) => type === SHT_RELA)) {
    for (const entries = new Cursor(elf.read(section)); entries.remaining >= RELOCATION_BYTES; ) {
      const slot = entries.u64();
      const inStub = addressesBySlot.get(slot);
      const type = entries.u32();
      const symbolIndex = entries.u32();
      entries.skip(8); // r_addend
      if (!inStub || !processor?.slotRelocations.includes(type)) continue;
      addressesBySlot.delete(slot);
      const name = symbolName(elf, elf.linkedSection(section), symbolIndex);
      if (name) for (const address of inStub) targets.set(address, name);
    }
  }
  return targets;
}

function findSlots(elf: ElfFile, processor: Processor, addresses: readonly number[]): Map<number, number[]> {
  const addressesBySlot = new Map<number, number[]>();
  for (const section of STUB_SECTIONS.flatMap((name) => elf.section(name) ?? [])) {
    for (const address of addresses) {
      const offset = address - section.address;
      const slot = offset >= 0 && offset < section.size ? processor.slotOf(elf, section, offset) : null;
      if (slot !== null) getOrCreate(addressesBySlot, slot, () => []).push(address);
    }
  }
  return addressesBySlot;
}

/** In hex: an optional `endbr64`, an optional `bnd` prefix, and the opcode of `jmp *offset(%rip)`. */
const JUMP_THROUGH_SLOT = /^(?:f30f1efa)?(?:f2)?ff25/;

function x86Slot(elf: ElfFile, section: Section, offset: number): number | null {
  const stubBytes = section.entrySize === 8 ? 8 : 16;
  const stubOffset = offset - (offset % stubBytes);
  const code = elf.read(section, stubOffset, stubBytes);
  const opcodes = JUMP_THROUGH_SLOT.exec(code.toString('hex'))?.[0];
  if (!opcodes) return null;
  const operand = new Cursor(code, opcodes.length / 2);
  const distance = operand.i32();
  return section.address + stubOffset + operand.offset + distance;
}

const INSTRUCTION_BYTES = 4;
const PAGE_BYTES = 4096;
const BTI_C = 0xd503245f;
const MAX_INSTRUCTIONS_AFTER_ADRP = 4;

/** A stub is `[bti c]; adrp x16, page; ldr x17, [x16, #place]; add; [autia1716]; br x17`, so sizes vary. */
function aarch64Slot(elf: ElfFile, section: Section, offset: number): number | null {
  const instructionAt = (at: number): number => new Cursor(elf.read(section, at, INSTRUCTION_BYTES)).u32();
  const own = offset - (offset % INSTRUCTION_BYTES);
  const earliest = Math.max(0, own - MAX_INSTRUCTIONS_AFTER_ADRP * INSTRUCTION_BYTES);
  const latest = instructionAt(own) === BTI_C ? own + INSTRUCTION_BYTES : own;
  for (let at = latest; at >= earliest; at -= INSTRUCTION_BYTES) {
    const adrp = instructionAt(at);
    if ((adrp & 0x9f00001f) >>> 0 !== 0x90000010) continue;
    // A signed count of pages: its high 19 bits from bit 5, and its low two from bit 29.
    const pages = ((adrp << 8) >> 13) * 4 + ((adrp >>> 29) & 3);
    const place = ((instructionAt(at + INSTRUCTION_BYTES) >>> 10) & 0xfff) * 8;
    return (Math.floor((section.address + at) / PAGE_BYTES) + pages) * PAGE_BYTES + place;
  }
  return null;
}
