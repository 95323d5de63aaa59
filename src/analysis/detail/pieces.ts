/** Amounts by key and time, and how they are cut down to a number of cells while each key's sum stays exact. */
import type { Cells } from '../../model/detail.js';
import { RowGroups } from './groups.js';

const FIELDS = 5;
/** As much as a cell's byte holds. */
const MAX_BLUR = 255;

/** For each piece: its key, first bin, last bin, amount, and blur as in Cells. Pieces may overlap. */
export type PieceData = Float64Array;

export class Pieces {
  length: number;

  constructor(private values: PieceData = new Float64Array(0)) {
    this.length = values.length / FIELDS;
  }

  add(key: number, first: number, last: number, amount: number, blur = last - first + 1): void {
    this.reserve(1);
    const at = this.length++ * FIELDS;
    this.values[at] = key;
    this.values[at + 1] = first;
    this.values[at + 2] = last;
    this.values[at + 3] = amount;
    this.values[at + 4] = blur;
  }

  increase(at: number, amount: number): void {
    (this.values[at * FIELDS + 3] as number) += amount;
  }

  /** Makes room for `count` more, which saves copying. */
  reserve(count: number): void {
    const needed = (this.length + count) * FIELDS;
    if (needed <= this.values.length) return;
    const larger = new Float64Array(Math.max(needed, 2 * this.values.length));
    larger.set(this.values);
    this.values = larger;
  }

  /** `keys` gives each of `other`'s keys a new one. */
  addAll(other: Pieces, keys?: ArrayLike<number>): void {
    this.reserve(other.length);
    for (let at = 0; at < other.length; at++) this.addLike(keys?.[other.key(at)] ?? other.key(at), other, at);
  }

  /** One of `other`'s pieces, with another key. */
  addLike(key: number, other: Pieces, at: number): void {
    this.add(key, other.first(at), other.last(at), other.amount(at), other.blur(at));
  }

  key(at: number): number {
    return this.values[at * FIELDS] as number;
  }

  first(at: number): number {
    return this.values[at * FIELDS + 1] as number;
  }

  last(at: number): number {
    return this.values[at * FIELDS + 2] as number;
  }

  amount(at: number): number {
    return this.values[at * FIELDS + 3] as number;
  }

  blur(at: number): number {
    return this.values[at * FIELDS + 4] as number;
  }

  data(): PieceData {
    return this.values.slice(0, this.length * FIELDS);
  }
}

/** The same amounts in pieces that don't overlap, by key and then by time. */
function separate(pieces: Pieces): Pieces {
  let [keys, bins] = [0, 0];
  for (let at = 0; at < pieces.length; at++) {
    keys = Math.max(keys, pieces.key(at) + 1);
    bins = Math.max(bins, pieces.last(at) + 1);
  }
  const groups = new RowGroups({ length: pieces.length, get: (at) => pieces.key(at) }, keys);
  const amounts = new Float64Array(bins + 1);
  // Blurs are averaged by amount.
  const blurs = new Float64Array(bins + 1);
  const result = new Pieces();
  for (let key = 0; key < keys; key++) {
    let [low, high] = [bins, 0];
    for (const at of groups.of(key)) {
      const first = pieces.first(at);
      const last = pieces.last(at);
      const each = pieces.amount(at) / (last - first + 1);
      for (let bin = first; bin <= last; bin++) {
        (amounts[bin] as number) += each;
        (blurs[bin] as number) += each * pieces.blur(at);
      }
      low = Math.min(low, first);
      high = Math.max(high, last);
    }
    for (let first = low, bin = low; bin <= high; bin++) {
      const amount = amounts[bin] as number;
      if (amounts[bin + 1] === amount && blurs[bin + 1] === blurs[bin] && bin < high) continue;
      if (amount > 0)
        result.add(key, first, bin, amount * (bin - first + 1), (blurs[bin] as number) / amount);
      first = bin + 1;
    }
    amounts.fill(0, low, high + 1);
    blurs.fill(0, low, high + 1);
  }
  return result;
}

/** Joins a key's neighbouring pieces while they hold no more than `quantum` together. */
function join(pieces: Pieces, quantum: number): Pieces {
  const result = new Pieces();
  result.reserve(pieces.length);
  for (let at = 0; at < pieces.length; ) {
    const key = pieces.key(at);
    const start = at;
    let amount = pieces.amount(at++);
    while (at < pieces.length && pieces.key(at) === key && amount + pieces.amount(at) <= quantum)
      amount += pieces.amount(at++);
    const [first, last] = [pieces.first(start), pieces.last(at - 1)];
    const blur = Math.max(pieces.blur(start), at - start > 1 ? last - first + 1 : 1);
    result.add(key, first, last, amount, blur);
  }
  return result;
}

const QUANTUM_STEP = 1.3;

/**
 * At most `most` pieces, or one for each key if there are more keys. Small amounts lose their place in time first,
 * so a span's amount is off by at most two of the smallest quantum that fits, for each key.
 */
export function compact(pieces: Pieces, most: number): Pieces {
  const fine = separate(pieces);
  let [total, keys] = [0, 0];
  for (let at = 0; at < fine.length; at++) {
    total += fine.amount(at);
    keys += Number(at === 0 || fine.key(at) !== fine.key(at - 1));
  }
  const room = Math.max(most, keys);
  let result = fine;
  for (let quantum = total / Math.min(fine.length, 2 * room); result.length > room; quantum *= QUANTUM_STEP)
    result = join(fine, quantum);
  return result;
}

/** Pieces on their way to a row are compacted only when they grow this far past its budget, as each time blurs. */
const SLACK = 8;

export function loosely(pieces: Pieces, most: number): Pieces {
  return pieces.length > 2 * SLACK * most ? compact(pieces, SLACK * most) : pieces;
}

export function toCells(rows: readonly Pieces[]): Cells {
  const all = new Pieces();
  const rowEnd = Uint32Array.from(rows, (row) => {
    all.addAll(row);
    return all.length;
  });
  return {
    rowEnd,
    key: Uint16Array.from({ length: all.length }, (_, at) => all.key(at)),
    firstBin: Uint16Array.from({ length: all.length }, (_, at) => all.first(at)),
    lastBin: Uint16Array.from({ length: all.length }, (_, at) => all.last(at)),
    amount: Float32Array.from({ length: all.length }, (_, at) => all.amount(at)),
    blur: Uint8Array.from({ length: all.length }, (_, at) => Math.min(MAX_BLUR, Math.round(all.blur(at)))),
  };
}
