/** Lists the GPU code in nvcc's fat binaries. NVIDIA does not document the layout; tests check it against nvcc. */
import type { DeviceCode } from '../../model/binary.js';
import { Cursor } from '../elf/cursor.js';
import type { ElfFile, Section } from '../elf/file.js';

const MAGIC = 0xba55ed50;
const CONTAINER_HEADER_BYTES = 16;
const ENTRY_HEADER_BYTES = 48;
const ALIGNMENT = 8;
const KIND_PTX = 1;
const KIND_CUBIN = 2;
const FLAG_DEBUG = 0x2;
/** Code for one architecture alone, as for sm_90a. */
const FLAG_SPECIFIC = 0x100000;

interface FatbinEntry extends DeviceCode {
  isDebugBuild: boolean;
}

/** The section holds a container for each source file, and that an entry for each target. */
export function* readFatbins(elf: ElfFile, section: Section): Generator<FatbinEntry> {
  for (let offset = 0; offset + CONTAINER_HEADER_BYTES <= section.size; ) {
    const header = new Cursor(elf.read(section, offset, CONTAINER_HEADER_BYTES));
    const magic = header.u32();
    if (magic === 0) {
      offset += ALIGNMENT;
      continue;
    }
    if (magic !== MAGIC) return;
    header.skip(4); // version, header size
    const start = offset + CONTAINER_HEADER_BYTES;
    offset = start + header.u64();
    yield* readEntries(elf, section, start, offset);
  }
}

function* readEntries(elf: ElfFile, section: Section, start: number, end: number): Generator<FatbinEntry> {
  for (let offset = start; offset < end; ) {
    const entry = new Cursor(elf.read(section, offset, ENTRY_HEADER_BYTES));
    const kind = entry.u16();
    entry.skip(2); // version
    offset += Math.max(ENTRY_HEADER_BYTES, entry.u32()) + entry.u64();
    entry.skip(12); // packed size, options, the code's version
    const capability = entry.u32();
    entry.skip(8); // the source file's name
    const flags = entry.u32();
    if (kind !== KIND_PTX && kind !== KIND_CUBIN) continue;
    yield {
      target: `sm_${capability}${flags & FLAG_SPECIFIC ? 'a' : ''}`,
      isPortable: kind === KIND_PTX,
      isDebugBuild: (flags & FLAG_DEBUG) !== 0,
    };
  }
}
