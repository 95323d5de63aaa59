import { Cursor } from './cursor.js';
import { ElfError } from './error.js';
import type { ElfFile } from './file.js';

// A DW_EH_PE_* encoding gives a pointer's format in its low four bits, and its base in the high four.
const FORMAT_MASK = 0x0f;
const BASE_MASK = 0xf0;
const ABSOLUTE = 0x00;
const PC_RELATIVE = 0x10;

/** Visits the code range of each unwind entry. These outlive `strip`, and there is one for each function. */
export function forEachUnwindRange(elf: ElfFile, visit: (start: number, size: number) => void): void {
  const section = elf.section('.eh_frame');
  if (!section) return;
  const cursor = new Cursor(elf.read(section));
  const encodingByCommonEntry = new Map<number, number>();

  while (cursor.remaining >= 4) {
    const entryOffset = cursor.offset;
    const { length } = cursor.initialLength();
    if (length === 0) continue; // a terminator, which can stand between two objects' entries
    const bodyOffset = cursor.offset;
    const distanceToCommonEntry = cursor.u32();

    if (distanceToCommonEntry === 0) {
      encodingByCommonEntry.set(entryOffset, readAddressEncoding(cursor));
    } else {
      const encoding = encodingByCommonEntry.get(bodyOffset - distanceToCommonEntry);
      if (encoding === undefined) throw new ElfError('an unwind entry has no common entry');
      const base = encoding & BASE_MASK;
      if (base === ABSOLUTE || base === PC_RELATIVE) {
        const origin = base === PC_RELATIVE ? section.address + cursor.offset : 0;
        visit(origin + readEncoded(cursor, encoding), readEncoded(cursor, encoding));
      }
    }
    cursor.offset = bodyOffset + length;
  }
}

/** Reads a common information entry as far as the encoding that its functions' addresses use. */
function readAddressEncoding(cursor: Cursor): number {
  const version = cursor.u8();
  const augmentation = cursor.string();
  if (!augmentation.startsWith('z')) return ABSOLUTE;
  cursor.uleb(); // code alignment
  cursor.sleb(); // data alignment
  if (version === 1) cursor.u8();
  else cursor.uleb(); // return address register
  cursor.uleb(); // length of the augmentation's data
  for (const letter of augmentation) {
    if (letter === 'R') return cursor.u8();
    if (letter === 'L') cursor.u8();
    if (letter === 'P') readEncoded(cursor, cursor.u8());
  }
  return ABSOLUTE;
}

function readEncoded(cursor: Cursor, encoding: number): number {
  switch (encoding & FORMAT_MASK) {
    case 0x0: // absptr
    case 0x4: // udata8
      return cursor.u64();
    case 0x1:
      return cursor.uleb();
    case 0x2:
      return cursor.u16();
    case 0x3:
      return cursor.u32();
    case 0x9:
      return cursor.sleb();
    case 0xa:
      return cursor.take(2).readInt16LE();
    case 0xb:
      return cursor.i32();
    case 0xc:
      return cursor.i64();
    default:
      throw new ElfError(`an unwind entry has the unknown encoding ${encoding}`);
  }
}
