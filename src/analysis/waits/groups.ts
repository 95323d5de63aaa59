/** The estimator's strata: calls of one lane and site with like durations. */
import { countAtOrBelow } from '../../model/collections.js';
import { Column, IndexColumn } from '../../model/table.js';
import { NONE } from '../messages.js';

/** What is known of a lane's groups over the whole run. Each array is by group, and `keys` are in rising order. */
export type GroupFactors = Record<'keys' | 'donorKinds' | 'factors', Float64Array>;

/**
 * A lane's groups are used together, so only one lane's are indexed at a time. That index is a sparse set: an entry
 * counts only if its row agrees with it, so it is never cleared, and stays in the processor's cache.
 */
export class Groups {
  readonly lane = new IndexColumn();
  readonly key = new IndexColumn();
  readonly donorKind = new IndexColumn();
  readonly factor = new Column();
  /** Each lane's groups are a list, linked from its last. */
  private readonly previous = new IndexColumn();
  private readonly lastOfLane = new IndexColumn();
  private indexedLane = NONE;
  private rowByKey = new Int32Array(0);

  get length(): number {
    return this.key.length;
  }

  clear(): void {
    for (const column of [this.lane, this.key, this.donorKind, this.factor, this.previous, this.lastOfLane])
      column.length = 0;
    this.indexedLane = NONE;
  }

  /** NONE if the lane has no such group. */
  find(lane: number, key: number): number {
    if (lane !== this.indexedLane) this.index(lane);
    const row = key < this.rowByKey.length ? (this.rowByKey[key] as number) : this.length;
    return row < this.length && this.key.get(row) === key && this.lane.get(row) === lane ? row : NONE;
  }

  findOrAdd(lane: number, key: number, known: GroupFactors): number {
    const row = this.find(lane, key);
    return row === NONE ? this.add(lane, key, known) : row;
  }

  private index(lane: number): void {
    while (this.lastOfLane.length <= lane) this.lastOfLane.push(NONE);
    for (let row = this.lastOfLane.get(lane); row !== NONE; row = this.previous.get(row))
      this.rowByKey[this.key.get(row)] = row;
    this.indexedLane = lane;
  }

  private add(lane: number, key: number, { keys, donorKinds, factors }: GroupFactors): number {
    const row = this.length;
    const at = countAtOrBelow(keys, key) - 1;
    const hasTotal = at !== NONE && keys[at] === key;
    this.lane.push(lane);
    this.key.push(key);
    this.donorKind.push(hasTotal ? (donorKinds[at] as number) : NONE);
    this.factor.push(hasTotal ? (factors[at] as number) : 0);
    this.previous.push(this.lastOfLane.get(lane));
    this.lastOfLane.set(lane, row);
    if (key >= this.rowByKey.length) {
      this.rowByKey = new Int32Array(2 * key + 1);
      this.index(lane);
    }
    this.rowByKey[key] = row;
    return row;
  }
}
