import { atMost, Damage, LIMITS } from './format.js';

const decoder = new TextDecoder();
const LONGEST_NUMBER = 10;
/** Of four bytes, whose value integer arithmetic can hold. */
const INTEGER_BITS = 28;

/** Reads the numbers and strings inside a chunk, never past `end`. */
export class Fields {
  position = 0;
  end: number;

  constructor(private readonly data: Uint8Array) {
    this.end = data.length;
  }

  get hasMore(): boolean {
    return this.position < this.end;
  }

  /** Most numbers are one byte, and this much is small enough to be inlined everywhere. */
  number(): number {
    const byte = this.data[this.position] as number;
    if (byte >= 0x80 || this.position >= this.end) return this.longNumber();
    this.position++;
    return byte;
  }

  private longNumber(): number {
    const { data, end } = this;
    let value = 0;
    for (let at = this.position, shift = 0; at < end && shift < INTEGER_BITS; shift += 7) {
      const byte = data[at++] as number;
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) {
        this.position = at;
        return value;
      }
    }
    return this.hugeNumber();
  }

  private hugeNumber(): number {
    const { data } = this;
    const last = Math.min(this.end, this.position + LONGEST_NUMBER);
    let value = 0;
    for (let at = this.position, scale = 1; at < last; scale *= 128) {
      const byte = data[at++] as number;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) {
        this.position = at;
        return value;
      }
    }
    throw new Damage('a record is cut short');
  }

  signed(): number {
    const stored = this.number();
    return stored % 2 === 0 ? stored / 2 : -(stored + 1) / 2;
  }

  bytes(most: number = LIMITS.nameBytes): Uint8Array {
    const end = this.endOfSized();
    atMost(end - this.position, most, 'bytes in a name or a mask');
    const bytes = this.data.subarray(this.position, end);
    this.position = end;
    return bytes;
  }

  text(most?: number): string {
    return decoder.decode(this.bytes(most));
  }

  /** The unread bytes as a string that is the same only for the same bytes. They stay unread. */
  restAsKey(): string {
    return Buffer.from(this.data.subarray(this.position, this.end)).toString('latin1');
  }

  /** Reads a length, and confines reading to that many bytes until `leave`. */
  enter(): void {
    this.end = this.endOfSized();
  }

  /** Skips what was not read, which is how fields can be added without a new version. */
  leave(): void {
    this.position = this.end;
    this.end = this.data.length;
  }

  /** Calls `read` for each record, with the cursor on its fields. */
  forEachRecord(read: (kind: number) => void): void {
    while (this.hasMore) {
      const kind = this.number();
      this.enter();
      read(kind);
      this.leave();
    }
  }

  private endOfSized(): number {
    const length = this.number();
    if (length > this.end - this.position) throw new Damage('a record is longer than its chunk');
    return this.position + length;
  }
}

/** `module` is the file's own id. */
export interface RawFrame {
  module: number;
  address: number;
}

export function readFrame(fields: Fields): RawFrame {
  return { module: fields.number(), address: fields.number() };
}
