/** Decodes the tables in which CPython keeps the line of each instruction. Versions 3.9, 3.10 and 3.11 each have their own. */

/** The instructions before `end` that no earlier range has. An instruction is two bytes, and they count from 0. */
interface LineRange {
  end: number;
  /** Null for those that the compiler added. */
  line: number | null;
}

const signedByte = (byte: number): number => (byte << 24) >> 24;

/** 3.9: pairs that say how many bytes pass before the line changes, and by how much it then does. */
function* rangesOfSteps(table: Uint8Array, firstLine: number): Generator<LineRange> {
  let [bytes, line] = [0, firstLine];
  for (let at = 0; at + 1 < table.length; at += 2) {
    bytes += table[at] as number;
    yield { end: bytes / 2, line };
    line += signedByte(table[at + 1] as number);
  }
  yield { end: Number.POSITIVE_INFINITY, line };
}

const NO_LINE = -128;

/** 3.10: pairs of a range's bytes, and the change of line that applies to it. */
function* rangesOfPairs(table: Uint8Array, firstLine: number): Generator<LineRange> {
  let [bytes, line] = [0, firstLine];
  for (let at = 0; at + 1 < table.length; at += 2) {
    const change = signedByte(table[at + 1] as number);
    bytes += table[at] as number;
    if (change !== NO_LINE) line += change;
    yield { end: bytes / 2, line: change === NO_LINE ? null : line };
  }
}

const Form = { sameLine: 10, noColumns: 13, long: 14, none: 15 } as const;
const LONGEST_NUMBER = 6;

/** Six bits a byte, lowest first, with the sign in the lowest bit of all. */
function signedNumberAt(table: Uint8Array, start: number): number {
  let value = 0;
  for (let at = 0, hasMore = true; hasMore && at < LONGEST_NUMBER; at++) {
    const byte = table[start + at] ?? 0;
    value += (byte & 63) * 64 ** at;
    hasMore = (byte & 64) !== 0;
  }
  return value % 2 === 0 ? value / 2 : -(value - 1) / 2;
}

/** From 3.11: only an entry's first byte has its top bit set. It holds the entry's form and its count of instructions. */
function* rangesOfEntries(table: Uint8Array, firstLine: number): Generator<LineRange> {
  let [end, line] = [0, firstLine];
  for (const [at, byte] of table.entries()) {
    if (byte < 128) continue;
    const form = (byte >> 3) & 15;
    end += (byte & 7) + 1;
    if (form === Form.noColumns || form === Form.long) line += signedNumberAt(table, at + 1);
    else if (form > Form.sameLine && form < Form.noColumns) line += form - Form.sameLine;
    yield { end, line: form === Form.none ? null : line };
  }
}

/** Gives an instruction's line, or null past the table's end. One without a line takes that of the instruction before it. */
export function lineFinder(
  minor: number,
  table: Uint8Array,
  firstLine: number,
): (instruction: number) => number | null {
  const decode = minor === 9 ? rangesOfSteps : minor === 10 ? rangesOfPairs : rangesOfEntries;
  const [ends, lines]: [number[], number[]] = [[], []];
  for (const { end, line } of decode(table, firstLine)) {
    if (end === (ends.at(-1) ?? 0)) continue;
    // A module's first instruction is on line 0.
    lines.push(line !== null && line > 0 ? line : (lines.at(-1) ?? Math.max(firstLine, 1)));
    ends.push(end);
  }
  return (instruction) => {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((ends[middle] as number) <= instruction) low = middle + 1;
      else high = middle;
    }
    return lines[low] ?? null;
  };
}
