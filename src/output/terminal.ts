/** Laying text out for a terminal. Names come from users' files, so all of it goes through `printable`. */
import type pc from 'picocolors';
import { CONTROL_CHARACTERS } from '../model/shell.js';
import { plural } from '../model/wording.js';
import { type Column, showCell, type Table } from './views/table.js';

export interface Style {
  colours: ReturnType<typeof pc.createColors>;
  width: number;
}

export function printable(text: string): string {
  return text.replace(CONTROL_CHARACTERS, '\ufffd');
}

/** JSON.stringify escapes only the C0 controls. The others are escaped too, so a name reads back whole. */
export function printableJson(value: unknown): string {
  const escaped = (control: string): string =>
    control === '\n' ? control : `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(value, null, 2).replace(CONTROL_CHARACTERS, escaped)}\n`;
}

/** A word, or the quoted name that ends a suggested command, which a line break would change. */
const UNBROKEN = /(?<=^| )(?:(?:'[^']*'(?:\\''[^']*')*|"\$\(printf '[^"]*")$|[^ ]*)/g;

/** Breaks at spaces. `lead` starts the first line, and the others are indented to match. */
export function wrap(text: string, width: number, lead = ''): string[] {
  const lines: string[] = [];
  let line = '';
  for (const word of printable(text).match(UNBROKEN) ?? []) {
    if (line !== '' && lead.length + line.length + 1 + word.length > width) {
      lines.push(line);
      line = '';
    }
    line = line === '' ? word : `${line} ${word}`;
  }
  return [...lines, line].map((content, index) => (index === 0 ? lead : ' '.repeat(lead.length)) + content);
}

/** With an empty line between those that have any lines. */
export function joinBlocks(blocks: readonly string[][]): string {
  const shown = blocks.filter((lines) => lines.length > 0);
  return `${shown.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

function alignColumn(column: Column<number>, rowCount: number, isLast: boolean): string[] {
  const cells = [
    column.title ?? '',
    ...Array.from({ length: rowCount }, (_, row) => printable(showCell(column, row))),
  ];
  const width = cells.reduce((widest, cell) => Math.max(widest, cell.length), 0);
  if (column.format !== undefined) return cells.map((cell) => cell.padStart(width));
  return isLast ? cells : cells.map((cell) => cell.padEnd(width));
}

/** `howToSeeMore` ends the line that counts the rows left out. */
export function tableLines(table: Table, limit: number, howToSeeMore: string, { colours }: Style): string[] {
  if (table.rowCount === 0) return [table.whenEmpty];
  const shown = Math.min(table.rowCount, limit);
  const columns = table.columns.filter(({ title }) => title !== undefined);
  const aligned = columns.map((column, index) => alignColumn(column, shown, index === columns.length - 1));
  const [heading = '', ...rows] = Array.from({ length: shown + 1 }, (_, row) =>
    ['', ...aligned.map((cells) => cells[row])].join('  '),
  );
  const rest = table.rowCount - shown;
  const footer = rest > 0 ? [colours.dim(`  ${plural(rest, 'more row')}: ${howToSeeMore}`)] : [];
  return [colours.bold(table.title), colours.dim(heading), ...rows, ...footer];
}
