/** The rows that a query gives, as text, JSON or CSV. JSON and CSV are written as the rows arrive. */
import { stringify } from 'csv-stringify/sync';
import { maxOf, sumOf } from '../../model/collections.js';
import { plural } from '../../model/wording.js';
import { printable } from '../terminal.js';

export type AnswerCell =
  null | boolean | number | bigint | string | AnswerCell[] | { [key: string]: AnswerCell };

export interface Answer {
  /** No two are the same. */
  columns: string[];
  batches: AsyncIterable<AnswerCell[][]>;
}

/** What a reader of JSON would round or refuse becomes a string. */
function keepExact(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  return typeof value === 'number' && !Number.isFinite(value) ? String(value) : value;
}

function printableLines(text: string): string {
  return text.split('\n').map(printable).join('\n');
}

function toJson(value: unknown): string {
  return printable(JSON.stringify(value, keepExact));
}

export async function* answerAsJson({ columns, batches }: Answer): AsyncGenerator<string> {
  let opening = '[\n';
  for await (const rows of batches) {
    const objects = rows.map((row) => Object.fromEntries(columns.map((name, index) => [name, row[index]])));
    yield opening + objects.map(toJson).join(',\n');
    opening = ',\n';
  }
  yield opening === '[\n' ? '[]\n' : '\n]\n';
}

/** NULL is an empty field, and empty text is `""`. Text that a spreadsheet would run gets a leading quote. */
function toCsv(rows: AnswerCell[][]): string {
  return stringify(rows, {
    escape_formulas: true,
    cast: {
      string: (text) => ({ value: printableLines(text), quoted_empty: true }),
      boolean: String,
      object: toJson,
    },
  });
}

export async function* answerAsCsv({ columns, batches }: Answer): AsyncGenerator<string> {
  let heading = toCsv([columns]);
  for await (const rows of batches) {
    yield heading + toCsv(rows);
    heading = '';
  }
  yield heading;
}

/** Times are good to a nanosecond, and past that a sum of doubles is noise. */
const MAX_DECIMALS = 9;

function isPlainNumber(cell: AnswerCell): cell is number {
  return typeof cell === 'number' && (cell === 0 || (Math.abs(cell) >= 1e-9 && Math.abs(cell) < 1e21));
}

function decimalsOf(cell: AnswerCell): number {
  if (!isPlainNumber(cell)) return 0;
  return cell.toFixed(MAX_DECIMALS).replace(/^.*\.|0*$/g, '').length;
}

function showCell(cell: AnswerCell, decimals: number): string {
  if (cell === null) return 'NULL';
  if (isPlainNumber(cell)) return cell.toFixed(decimals);
  return typeof cell === 'object' ? toJson(cell) : String(cell);
}

/** The last column is not padded, so its line breaks can stay, as in a query's plan. */
function alignColumn(name: string, cells: AnswerCell[], isLast: boolean): string[] {
  const decimals = maxOf(cells, decimalsOf);
  const texts = [name, ...cells.map((cell) => showCell(cell, decimals))];
  const isNumbers = cells.some((cell) => typeof cell === 'number' || typeof cell === 'bigint');
  if (isLast && !isNumbers) return texts.map(printableLines);
  const width = maxOf(texts, ({ length }) => length);
  return texts.map((text) => printable(isNumbers ? text.padStart(width) : text.padEnd(width)));
}

export async function* answerAsText({ columns, batches }: Answer, limit: number): AsyncGenerator<string> {
  const rows: AnswerCell[][] = [];
  for await (const batch of batches) {
    rows.push(...batch);
    if (rows.length > limit) break;
  }
  const shown = rows.slice(0, limit);
  const aligned = columns.map((name, index) =>
    alignColumn(
      name,
      shown.map((row) => row[index] ?? null),
      index === columns.length - 1,
    ),
  );
  for (let line = 0; line <= shown.length; line++) {
    const texts = aligned.map((column) => column[line] ?? '');
    const indent = ' '.repeat(sumOf(texts.slice(0, -1), ({ length }) => length + 2));
    yield `${texts.join('  ').trimEnd().replaceAll('\n', `\n${indent}`)}\n`;
  }
  if (rows.length === 0) yield 'No rows.\n';
  if (rows.length > limit) yield `There are more than ${plural(limit, 'row')}: --limit 0 shows all.\n`;
}
