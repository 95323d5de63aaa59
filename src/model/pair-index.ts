/** Odd, and unknown to whoever wrote the recording, so that its numbers can't be chosen to collide. */
const MULTIPLIER = (0x85ebca6b ^ (Math.random() * 2 ** 16)) | 1;

const MIN_SLOTS = 64;
/** Slots for each pair. */
const SPARSE = 64;

/** Finds rows by two 32-bit numbers. A Map would need a string for each of millions of messages. */
export class PairIndex {
  /** Triples of first, second and row + 1. */
  private slots = new Int32Array(3 * MIN_SLOTS);
  private mask = MIN_SLOTS - 1;
  size = 0;

  /** -1 when absent. */
  get(first: number, second: number): number {
    return (this.slots[this.find(first | 0, second | 0) + 2] as number) - 1;
  }

  /** The pair's row, which becomes `newRow` if it had none. */
  getOrAdd(first: number, second: number, newRow: number): number {
    const at = this.find(first | 0, second | 0);
    const stored = this.slots[at + 2] as number;
    if (stored !== 0) return stored - 1;
    this.store(at, first, second, newRow + 1);
    if (++this.size * 2 > this.mask) this.grow();
    return newRow;
  }

  /** Keeps its memory, to be filled again, unless it used little of it. */
  clear(): void {
    if (this.size * SPARSE > this.mask) this.slots.fill(0);
    else if (this.size > 0) {
      this.slots = new Int32Array(3 * MIN_SLOTS);
      this.mask = MIN_SLOTS - 1;
    }
    this.size = 0;
  }

  private store(at: number, first: number, second: number, value: number): void {
    const { slots } = this;
    slots[at] = first;
    slots[at + 1] = second;
    slots[at + 2] = value;
  }

  private find(first: number, second: number): number {
    const { slots, mask } = this;
    // Consecutive numbers go side by side in fours, as they are looked up one after another.
    const mixed = Math.imul(Math.imul(first, 0x9e3779b1) ^ (second >>> 2), MULTIPLIER);
    for (let slot = (((mixed ^ (mixed >>> 15)) << 2) | (second & 3)) & mask; ; slot = (slot + 5) & mask) {
      const at = slot * 3;
      if (slots[at + 2] === 0 || (slots[at] === first && slots[at + 1] === second)) return at;
    }
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Int32Array(old.length * 2);
    this.mask = this.mask * 2 + 1;
    for (let at = 0; at < old.length; at += 3) {
      const first = old[at] as number;
      const second = old[at + 1] as number;
      if (old[at + 2] !== 0) this.store(this.find(first, second), first, second, old[at + 2] as number);
    }
  }
}
