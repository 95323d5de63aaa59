/** A view is a table. Text shows some of its columns rounded, and CSV shows all of them exactly. */

import { formatRanges, rangesOf } from '../../model/ranges.js';
import { describeBytes, withCommas } from '../../model/wording.js';
import type { Report, ReportSpread } from '../schema.js';

export type Place = Report['lines'][number]['location'];
export type Cell = string | number | null;

export interface Column<Row> {
  /** The heading in text; without one the column is only in CSV. */
  title?: string;
  /** The heading in CSV; without one the column is only in text. */
  field?: string;
  value: (row: Row) => Cell;
  /** Makes it a column of numbers. */
  format?: (value: number) => string;
}

export interface Table {
  title: string;
  /** What to say in place of a table with no rows. */
  whenEmpty: string;
  rowCount: number;
  /** Their `value` takes a row's index. */
  columns: Column<number>[];
}

export function tableOf<Row>(
  heading: Pick<Table, 'title' | 'whenEmpty'>,
  rows: readonly Row[],
  columns: Column<Row>[],
): Table {
  const byIndex = columns.map((column) => ({
    ...column,
    value: (index: number) => column.value(rows[index] as Row),
  }));
  return { ...heading, rowCount: rows.length, columns: byIndex };
}

/** Rounded, for people. */
export function showCell({ value, format }: Column<number>, row: number): string {
  const cell = value(row);
  if (cell === null) return '-';
  return typeof cell === 'number' && format !== undefined ? format(cell) : String(cell);
}

export const asSeconds = (seconds: number): string => seconds.toFixed(3);
export const asCount = withCommas;
export const asBytes = describeBytes;
/** Ranks or CPUs, such as `0-3,7`. */
export const asList = (numbers: Iterable<number>): string => formatRanges(rangesOf(numbers));

export function shareColumn<Row>(total: number, secondsOf: (row: Row) => number | null): Column<Row> {
  return {
    title: '%',
    value: (row) => {
      const seconds = secondsOf(row);
      return seconds === null ? null : total > 0 ? (100 * seconds) / total : 0;
    },
    format: (share) => share.toFixed(1),
  };
}

/** With one rank there is no spread, and text leaves these out. */
export function spreadColumns<Row extends { spread: ReportSpread | null }>(rankCount: number): Column<Row>[] {
  const column = (title: string, field: keyof ReportSpread, format = asSeconds): Column<Row> => ({
    title: rankCount > 1 ? title : undefined,
    field,
    value: ({ spread }) => spread?.[field] ?? null,
    format,
  });
  return [
    column('min', 'minSeconds'),
    column('mean', 'meanSeconds'),
    column('max', 'maxSeconds'),
    column('outlier', 'outlierRank', (rank) => `rank ${rank}`),
  ];
}

/** For CSV only. */
export const LOCATION_FIELDS: Column<{ location: Place }>[] = [
  { field: 'function', value: (row) => row.location.function },
  { field: 'file', value: (row) => row.location.file },
  { field: 'line', value: (row) => row.location.line },
];

export interface View {
  help: string;
  tree?: 'top-down' | 'bottom-up';
  /** It may hold more than `limit` rows, of which the first are shown. */
  table: (report: Report, limit: number) => Table;
}
