/** Views of CPU time: by function, by line, and as trees. */
import { sumOf } from '../../model/collections.js';
import { UNNAMED } from '../../model/names.js';
import { describeLine } from '../../model/wording.js';
import type { Report } from '../schema.js';
import { asSeconds, LOCATION_FIELDS, shareColumn, spreadColumns, type Table, tableOf } from './table.js';

type TreeRow = Report['tree'][number];

const NO_SAMPLES = 'No samples.';
const KIND_LABELS: Record<TreeRow['kind'], string> = {
  function: '',
  inlined: ' [inlined]',
  parallel: ' [parallel region]',
};

/** Deeper rows show their depth as a number, so that recursion does not push names off the screen. */
const DEEPEST_INDENT = 24;

function shownName({ name, module }: { name: string; module: string }): string {
  return name === UNNAMED && module !== '' ? `${name} in ${module}` : name;
}

export function cpuSeconds(report: Report): number {
  return (
    sumOf(report.functions, ({ selfSeconds }) => selfSeconds ?? 0) + (report.run.unlistedCpuSeconds ?? 0)
  );
}

function untimedFunctionsTable(rows: Report['functions']): Table {
  return tableOf({ title: 'Functions, by their share of the counts', whenEmpty: NO_SAMPLES }, rows, [
    { field: 'name', value: (row) => row.name },
    { field: 'module', value: (row) => row.module },
    { field: 'selfShare', value: (row) => row.selfShare ?? null },
    shareColumn(1, (row) => row.selfShare ?? null),
    { title: 'function', value: (row) => row.name },
  ]);
}

export function functionsTable(report: Report, rows = report.functions): Table {
  if (rows[0]?.selfSeconds === null) return untimedFunctionsTable(rows);
  return tableOf({ title: 'Functions, by CPU seconds', whenEmpty: NO_SAMPLES }, rows, [
    { field: 'name', value: (row) => row.name },
    { field: 'module', value: (row) => row.module },
    { title: 'self', field: 'selfSeconds', value: (row) => row.selfSeconds, format: asSeconds },
    shareColumn(cpuSeconds(report), (row) => row.selfSeconds),
    { title: 'total', field: 'totalSeconds', value: (row) => row.totalSeconds, format: asSeconds },
    ...spreadColumns(report.ranks.length),
    { title: 'function', value: shownName },
  ]);
}

export function linesTable(report: Report): Table {
  const describe = ({ name, location }: Report['lines'][number]): string =>
    location.function === name ? name : `${location.function}, inlined in ${name}`;
  return tableOf({ title: 'Source lines, by CPU seconds', whenEmpty: NO_SAMPLES }, report.lines, [
    { field: 'name', value: (row) => row.name },
    { field: 'module', value: (row) => row.module },
    ...LOCATION_FIELDS,
    { title: 'self', field: 'selfSeconds', value: (row) => row.selfSeconds, format: asSeconds },
    shareColumn(cpuSeconds(report), (row) => row.selfSeconds),
    ...spreadColumns(report.ranks.length),
    { title: 'line', value: (row) => describeLine(row.location) || null },
    { title: 'function', value: describe },
  ]);
}

function indent(row: TreeRow): string {
  const { depth, kind } = row;
  const overflow = depth > DEEPEST_INDENT ? `(${depth}) ` : '';
  return `${'  '.repeat(Math.min(depth, DEEPEST_INDENT))}${overflow}${shownName(row)}${KIND_LABELS[kind]}`;
}

export function treeTable(title: string, report: Report, rows: readonly TreeRow[]): Table {
  return tableOf({ title, whenEmpty: NO_SAMPLES }, rows, [
    { field: 'depth', value: (row) => row.depth },
    { field: 'name', value: (row) => row.name },
    { field: 'module', value: (row) => row.module },
    { field: 'kind', value: (row) => row.kind },
    { title: 'total', field: 'totalSeconds', value: (row) => row.totalSeconds, format: asSeconds },
    shareColumn(cpuSeconds(report), (row) => row.totalSeconds),
    { title: 'self', field: 'selfSeconds', value: (row) => row.selfSeconds, format: asSeconds },
    { title: 'function', value: indent },
  ]);
}

/** The `most` rows with the most time, in tree order. A parent has at least its child's time, so it stays. */
export function heaviestBranches(tree: readonly TreeRow[], most: number): TreeRow[] {
  const heaviest = new Set(tree.toSorted((a, b) => b.totalSeconds - a.totalSeconds).slice(0, most));
  return tree.filter((row) => heaviest.has(row));
}
