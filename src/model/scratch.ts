/** Room to spare, so that a slightly longer array fits next time. */
const HEADROOM = 1.2;

interface ArrayKind<Values> {
  new (buffer: ArrayBuffer, offset: number, length: number): Values;
  BYTES_PER_ELEMENT: number;
}

/** Hands out the same memory again and again, where new arrays would pile up until the next collection. */
export class Scratch {
  private buffers = new Map<string, ArrayBuffer>();
  /** Those that no name has, smallest first. */
  private readonly spare: ArrayBuffer[] = [];

  /** Zeros, valid until the name is used again. */
  take<Values>(name: string, Kind: ArrayKind<Values>, length: number): Values {
    const bytes = length * Kind.BYTES_PER_ELEMENT;
    let buffer = this.buffers.get(name);
    if (buffer === undefined || buffer.byteLength < bytes) {
      buffer = this.findRoom(bytes);
      this.buffers.set(name, buffer);
    }
    new Uint8Array(buffer, 0, bytes).fill(0);
    return new Kind(buffer, 0, length);
  }

  /** What `work` takes is valid only until it returns, and then serves later work under any name. */
  briefly<Result>(work: () => Result): Result {
    const lasting = this.buffers;
    this.buffers = new Map();
    try {
      return work();
    } finally {
      this.spare.push(...this.buffers.values());
      this.spare.sort((a, b) => a.byteLength - b.byteLength);
      this.buffers = lasting;
    }
  }

  private findRoom(bytes: number): ArrayBuffer {
    const fitting = this.spare.findIndex(({ byteLength }) => byteLength >= bytes);
    if (fitting >= 0) return this.spare.splice(fitting, 1)[0] as ArrayBuffer;
    // The new one takes the place of one that is too small, so that their number stays bounded.
    this.spare.pop();
    return new ArrayBuffer(Math.ceil(bytes * HEADROOM));
  }
}
