/** The main thread's sums since they were last appended to the file. */
import { BUCKET_COUNT, RecordKind } from '../../src/sources/recording/format.js';
import type { Bytes } from './bytes.js';

/** A count and two sums for each key, listed in the order that the keys were met. */
class Tallies {
  readonly keys: number[] = [];
  private sums = new Float64Array(3 * 1024);

  add(key: number, first: number, second: number): void {
    const at = 3 * key;
    if (at >= this.sums.length) {
      const larger = new Float64Array(2 * at);
      larger.set(this.sums);
      this.sums = larger;
    }
    const { sums } = this;
    if (sums[at] === 0) this.keys.push(key);
    sums[at] = (sums[at] as number) + 1;
    sums[at + 1] = (sums[at + 1] as number) + first;
    sums[at + 2] = (sums[at + 2] as number) + second;
  }

  /** Writes the key's count, then `sumCount` of its sums. */
  write(to: Bytes, key: number, sumCount: number): void {
    for (let at = 3 * key; at <= 3 * key + sumCount; at++) to.number(this.sums[at] as number);
  }

  clear(): void {
    for (const key of this.keys) for (let at = 3 * key; at < 3 * key + 3; at++) this.sums[at] = 0;
    this.keys.length = 0;
  }
}

function bucketOf(ticks: number): number {
  return ticks < 2 ** 32 ? 32 - Math.clz32(ticks | 1) : 64 - Math.clz32(ticks / 2 ** 32);
}

export class Totals {
  private readonly samples = new Tallies();
  private readonly calls = new Tallies();
  private readonly sent = new Tallies();
  private periods = 0;

  constructor(
    private readonly cpu: number,
    private readonly peers: readonly number[],
  ) {}

  addSample(node: number): void {
    this.samples.add(node, 1, 0);
    this.periods++;
  }

  addCall(site: number, ticks: number, bytes: number): void {
    this.calls.add(site * BUCKET_COUNT + bucketOf(ticks), ticks, bytes);
  }

  addMessage(peerIndex: number, bytes: number): void {
    this.sent.add(peerIndex, bytes, 0);
  }

  write(to: Bytes): void {
    const record = (kind: number, keys: number[], writeRow: (key: number) => void): void => {
      if (keys.length === 0) return;
      to.number(kind);
      const start = to.beginSized();
      keys.forEach(writeRow);
      to.endSized(start);
    };
    record(RecordKind.sampleTotal, this.samples.keys, (node) => {
      to.number(node);
      this.samples.write(to, node, 1);
    });
    if (this.periods > 0) to.record(RecordKind.cpuTotals, [this.cpu, this.periods]);
    record(RecordKind.callTotal, this.calls.keys, (key) => {
      to.number(Math.floor(key / BUCKET_COUNT));
      to.number(key % BUCKET_COUNT);
      this.calls.write(to, key, 2);
    });
    for (const index of this.sent.keys) {
      record(RecordKind.peerTotal, [index], () => {
        to.number(this.peers[index] as number);
        this.sent.write(to, index, 1);
      });
    }
  }

  clear(): void {
    for (const tallies of [this.samples, this.calls, this.sent]) tallies.clear();
    this.periods = 0;
  }
}
