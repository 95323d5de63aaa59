/** The cells of CPU profilers' reports. These mix tables with other text, so they are read a line at a time. */
import { CsvError, parse } from 'csv-parse/sync';
import { BrokenInput } from '../../model/errors.js';
import { type Nanoseconds, toNanoseconds } from '../../model/units.js';
import { peek } from '../../system/own-files.js';
import type { TextFile } from '../format.js';
import { parseFraction, parseWhole } from '../text/numbers.js';

/** A line with a quote that never closes is one cell. Text may follow a closing quote. */
export function splitCells(line: string, delimiter: string): string[] {
  if (!line.includes('"')) return line.split(delimiter);
  try {
    // A space between a delimiter and a quote would hide the quote.
    const ltrim = delimiter.trim() !== '';
    const [cells = []] = parse(line, { delimiter, relax_quotes: true, ltrim, record_delimiter: '\n' });
    return cells;
  } catch (error) {
    if (error instanceof CsvError) return [line];
    throw error;
  }
}

/** Spreadsheets pad rows to the width of the widest. */
export function withoutPadding(cells: string[]): string[] {
  return cells.slice(0, cells.findLastIndex((cell) => cell.trim() !== '') + 1);
}

export function tooManyCells(lineNumber: number, delimiter: string): BrokenInput {
  const cause =
    delimiter === ',' ? 'a decimal comma splits its numbers' : `"${delimiter}" is also inside a cell`;
  return new BrokenInput(
    `has more cells in line ${lineNumber} than in its header, perhaps as ${cause}. ` +
      'Write the report again with LC_ALL=C set, or save it with tabs between the cells.',
  );
}

export function countIn(text = ''): number | null {
  return parseWhole(text) ?? parseFraction(text);
}

export interface Quantity {
  value: number;
  /** The word or `%` after the number; empty without one. */
  unit: string;
}

/** The start of `1.408s (21.0%)`, `65.98 s  38.53% of Elapsed Time` or `0.754`. */
export function quantityIn(text = ''): Quantity | null {
  const [, digits, unit = ''] =
    /^([\d.,]*\d(?:e[+-]?\d+)?) ?(%|[a-z/]*)(?![\w/.,:-])/i.exec(text.trim()) ?? [];
  const value = parseFraction(digits);
  return value === null ? null : { value, unit };
}

const SECONDS_IN_UNIT = new Map([
  ...['', 's', 'sec', 'second', 'seconds'].map((unit) => [unit, 1] as const),
  ...['ms', 'msec', 'milliseconds'].map((unit) => [unit, 1e-3] as const),
  ...['us', 'usec'].map((unit) => [unit, 1e-6] as const),
]);

/** A bare number is in seconds. */
export function timeIn(text = ''): Nanoseconds | null {
  const bare = parseFraction(text);
  if (bare !== null) return toNanoseconds(bare);
  const quantity = quantityIn(text);
  const scale = quantity === null ? undefined : SECONDS_IN_UNIT.get(quantity.unit.toLowerCase());
  return quantity === null || scale === undefined ? null : toNanoseconds(quantity.value * scale);
}

/** A file that does not may have been cut in the middle of a number. */
export function endsInNewline(path: string): boolean {
  return /[\r\n]/.test(peek(path, -1));
}

/** Only the last line can lack its end, and then it may have lost digits. */
export function* markedLines(file: TextFile): Generator<{ line: string; isEnded: boolean }> {
  let previous: string | null = null;
  for (const line of file.lines()) {
    if (previous !== null) yield { line: previous, isEnded: true };
    previous = line;
  }
  if (previous !== null) yield { line: previous, isEnded: endsInNewline(file.path) };
}
