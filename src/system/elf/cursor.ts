import { ElfError } from './error.js';

const MAX_LEB128_BYTES = 10;
const DWARF64_ESCAPE = 0xffffffff;

/**
 * Reads little-endian values in order, and throws ElfError rather than pass the end.
 * 64-bit values are exact up to 2^53; larger ones are only good for failing a bounds check.
 */
export class Cursor {
  constructor(
    private readonly bytes: Buffer,
    public offset = 0,
  ) {}

  get remaining(): number {
    return this.bytes.length - this.offset;
  }

  /** Passes over `count` bytes and returns the offset of the first. */
  skip(count: number): number {
    if (!(count >= 0 && this.offset >= 0 && count <= this.remaining)) {
      throw new ElfError('a record runs past the end of its section');
    }
    const start = this.offset;
    this.offset += count;
    return start;
  }

  take(count: number): Buffer {
    return this.bytes.subarray(this.skip(count), this.offset);
  }

  u8(): number {
    return this.bytes.readUInt8(this.skip(1));
  }

  u16(): number {
    return this.bytes.readUInt16LE(this.skip(2));
  }

  u32(): number {
    return this.bytes.readUInt32LE(this.skip(4));
  }

  i32(): number {
    return this.bytes.readInt32LE(this.skip(4));
  }

  u64(): number {
    return this.u32() + this.u32() * 2 ** 32;
  }

  i64(): number {
    return this.u32() + this.i32() * 2 ** 32;
  }

  /** An unsigned integer that is 1 to 6, or 8, bytes wide. */
  unsigned(width: number): number {
    return width === 8 ? this.u64() : this.bytes.readUIntLE(this.skip(width), width);
  }

  /** DWARF's "initial length" of a record. Its form also sets the width of the offsets in the record. */
  initialLength(): { length: number; offsetBytes: 4 | 8 } {
    const length = this.u32();
    return length === DWARF64_ESCAPE ? { length: this.u64(), offsetBytes: 8 } : { length, offsetBytes: 4 };
  }

  uleb(): number {
    let value = 0;
    for (let count = 0, scale = 1; count < MAX_LEB128_BYTES; count++, scale *= 128) {
      const byte = this.u8();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    throw new ElfError('a variable-length number is too long');
  }

  sleb(): number {
    const start = this.offset;
    const value = this.uleb();
    const range = 128 ** (this.offset - start);
    return value >= range / 2 ? value - range : value;
  }

  /** A string that ends with a zero byte. */
  string(): string {
    const end = this.bytes.indexOf(0, this.offset);
    return this.bytes.toString('utf8', this.skip(end < 0 ? -1 : end - this.offset + 1), end);
  }
}
