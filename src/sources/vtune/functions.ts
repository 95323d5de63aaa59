/** VTune's hotspots, hardware-event and top-down tables, of which only the cells that ranklens uses are kept. */
import { sumOf } from '../../model/collections.js';
import { NO_STACK, type StackIndex } from '../../model/profile.js';
import { addKnown } from '../../model/tally.js';
import { type Nanoseconds, NS_PER_SECOND, toSeconds } from '../../model/units.js';
import { describeSeconds, plural } from '../../model/wording.js';
import { countIn, quantityIn, timeIn } from '../cpu/cells.js';
import { type Frame, frameOf, isMpiCall } from '../cpu/frames.js';
import type { ImportedProfile } from '../imported.js';
import type { ProfileBuilder } from '../profile-builder.js';

const FUNCTION = /^(?:Source )?Function(?: \/ .*)?$/i;
const STACK = /^(?:Source )?Function Stack$/i;
const SELF_TIME = /^CPU Time(?:: ?Self)?(?: ?\(s(?:ec)?\))?$/i;
const EFFECTIVE_TIME = /^CPU Time: ?Effective Time(?:: ?Self)?$/i;
const TOTAL_TIME = /^CPU Time: ?Total(?: ?\(%\))?$/i;
const SERIAL_TIME = /^Serial CPU Time$/i;
const POTENTIAL_GAIN = /^OpenMP Potential Gain$/i;
const CYCLES =
  /^(?:Clockticks|Hardware Event Count: ?CPU_CLK_UNHALTED\.(?:THREAD|CORE))(?:: ?Self)?(?: \(.\))?$/i;
const ANY_EVENT = /^Hardware Event Count:(?!.*:Total)/i;
const LOOP = /^\[Loop(?: at line (\d+)|@0x[0-9a-f]+) in (.+)\]$/;

export interface FunctionRow {
  frame: Frame;
  file: string | null;
  line: number | null;
  /** A loop or a parallel region of the function. */
  isPart: boolean;
  /** In a top-down report, how far the name is indented. */
  depth: number;
  ns: Nanoseconds | null;
  /** With callees: per cent, or seconds. */
  total: { value: number; unit: string } | null;
  events: number | null;
}

/** `other` groups by something else than code, such as threads. */
export type TableKind = 'flat' | 'top-down' | 'serial' | 'regions' | 'other';

function known(cell = ''): string {
  return /^(?:\[Unknown\]|N\/A)$/i.test(cell) ? '' : cell;
}

export class FunctionTable {
  readonly rows: FunctionRow[] = [];
  readonly kind: TableKind;
  /** A summary's table has only the top few, and then a row for all others. */
  othersNs: Nanoseconds | null = null;
  private readonly columns;
  private readonly isCallGraph: boolean;

  constructor(readonly header: string[]) {
    const column = (...names: RegExp[]): number =>
      names.map((name) => header.findIndex((heading) => name.test(heading))).find((index) => index >= 0) ??
      -1;
    this.isCallGraph = /^Index$/i.test(header[0] ?? '');
    const code = this.isCallGraph ? column(/^Name$/i) : column(FUNCTION, STACK, /^Function \(Full\)$/i);
    this.columns = {
      name: Math.max(0, code),
      module: column(/^Module$/i),
      file: column(/^Source File$/i),
      line: column(/^Source Line$/i),
      time: column(SELF_TIME, SERIAL_TIME, POTENTIAL_GAIN, EFFECTIVE_TIME),
      total: column(TOTAL_TIME),
      events: column(CYCLES, ANY_EVENT),
    };
    const timeHeading = header[this.columns.time] ?? '';
    if (SERIAL_TIME.test(timeHeading)) this.kind = 'serial';
    else if (/^OpenMP Region$/i.test(header[0] ?? '') && POTENTIAL_GAIN.test(timeHeading))
      this.kind = 'regions';
    else if (code < 0 || POTENTIAL_GAIN.test(timeHeading)) this.kind = 'other';
    else this.kind = STACK.test(header[code] ?? '') ? 'top-down' : 'flat';
  }

  get hasTimes(): boolean {
    return this.columns.time >= 0;
  }

  /** Whether it gives functions their time or counts, so that every row should have a figure. */
  get isOfCode(): boolean {
    const { time, total, events } = this.columns;
    return (
      (this.kind === 'flat' || this.kind === 'top-down') &&
      !this.isCallGraph &&
      Math.max(time, total, events) >= 0
    );
  }

  get timeName(): string {
    return this.header[this.columns.time] ?? '';
  }

  get eventName(): string {
    return this.header[this.columns.events]?.replace(/^Hardware Event Count: ?/i, '') ?? '';
  }

  /** False for cells without a figure, which are no row of this table. Names keep their indentation. */
  add(cells: string[]): boolean {
    const { columns } = this;
    const cell = (column: number): string => cells[column]?.trim() ?? '';
    const figures = {
      ns: timeIn(cell(columns.time)),
      total: quantityIn(cell(columns.total)),
      events: countIn(cell(columns.events)),
    };
    if (Object.values(figures).every((figure) => figure === null)) return false;
    const name = cell(columns.name);
    if (name === '[Others]') this.othersNs = figures.ns;
    if (this.kind === 'flat' && /^Total$/i.test(name) && known(cell(columns.module)) === '') return true;
    // Call-stack and call-graph reports list each function's callers in rows of their own.
    if (name === '[Others]' || name === '' || (this.isCallGraph && cell(0) === '')) return true;
    const [, loopLine, holder = name] = LOOP.exec(name) ?? [];
    const file = known(cell(columns.file)) || null;
    const line = countIn(cell(columns.line)) ?? countIn(loopLine);
    this.rows.push({
      frame: this.kind === 'regions' ? { name, module: '' } : frameOf(holder, known(cell(columns.module))),
      file,
      line,
      isPart: holder !== name || name.includes('$omp$'),
      depth: (cells[columns.name] ?? '').search(/\S/),
      ...figures,
    });
    return true;
  }
}

const FULL_REPORT = "'vtune -report hotspots -r RESULT'";

interface TreeRow {
  row: FunctionRow;
  parent: TreeRow | undefined;
  /** In the unit of the column of totals. */
  ownTotal: number;
}

function nest(rows: readonly FunctionRow[]): TreeRow[] {
  const path: TreeRow[] = [];
  return rows.map((row) => {
    while ((path.at(-1)?.row.depth ?? -1) >= row.depth) path.pop();
    const nested = { row, parent: path.at(-1), ownTotal: row.total?.value ?? 0 };
    if (nested.parent !== undefined) nested.parent.ownTotal -= nested.ownTotal;
    path.push(nested);
    return nested;
  });
}

/** Totals are per cent unless `-show-as values` was given, and CSV prints no unit. Null when it can't be known. */
function nsInUnitOfTotal([top]: readonly FunctionRow[], cpuNs: Nanoseconds | null): Nanoseconds | null {
  const isShare = top?.total?.unit === '%' || (top?.total?.unit === '' && top.total.value === 100);
  if (top?.total == null) return null;
  return isShare ? cpuNs && cpuNs / 100 : NS_PER_SECOND;
}

function isRoot({ row, parent }: TreeRow): boolean {
  return parent === undefined && row.frame.name === 'Total';
}

function addTopDown(table: FunctionTable, cpuNs: Nanoseconds | null, into: ProfileBuilder): void {
  const unitNs = nsInUnitOfTotal(table.rows, cpuNs);
  const rows = nest(table.rows);
  if (!table.hasTimes && unitNs === null) {
    for (const { row, ownTotal } of rows.filter((nested) => !isRoot(nested)))
      into.addSamples([row.frame], { weight: row.events ?? Math.max(0, ownTotal) });
    return;
  }
  const nodes = new Map<TreeRow | undefined, { stack: StackIndex; frame: FunctionRow['frame'] }>();
  for (const nested of rows.filter((each) => !isRoot(each))) {
    const { row, parent, ownTotal } = nested;
    let node = nodes.get(parent);
    // A loop, or a parallel region, has a row of its own under its function.
    if (
      node === undefined ||
      !(isMpiCall(node.frame) || (row.isPart && node.frame.name === row.frame.name))
    ) {
      const frame = into.stacks.frame({ function: row.frame.name, module: row.frame.module });
      node = { stack: into.stacks.child(node?.stack ?? NO_STACK, frame), frame: row.frame };
    }
    into.addSamples(node.stack, { cpuNs: row.ns ?? Math.round(Math.max(0, ownTotal) * (unitNs ?? 0)) });
    nodes.set(nested, node);
  }
}

function addFlat({ rows, hasTimes }: FunctionTable, into: ProfileBuilder): void {
  for (const { frame, file, line, ns, events } of rows) {
    if (!hasTimes) into.addSamples([frame], { weight: events ?? 0 });
    else into.functions.add({ ...frame, selfNs: ns ?? 0, ...(line === null ? {} : { file, line }) });
  }
}

/** The table that says most: a call tree with times, else the longest list with times, else any. */
function bestTable(tables: readonly FunctionTable[]): FunctionTable | undefined {
  const worth = ({ kind, hasTimes, othersNs }: FunctionTable): number =>
    (hasTimes ? 4 : 0) + (othersNs === null ? 2 : 0) + (kind === 'top-down' ? 1 : 0);
  return tables
    .filter(({ kind, rows }) => (kind === 'flat' || kind === 'top-down') && rows.length > 0)
    .toSorted((a, b) => worth(b) - worth(a) || b.rows.length - a.rows.length)[0];
}

/** Such as a report with `-group-by thread`. */
function addGroups(table: FunctionTable, profile: ImportedProfile): void {
  const grouping = table.header[0] ?? '';
  for (const { frame, ns, events } of table.rows) {
    const figure = ns === null ? { value: events ?? 0, unit: '' } : { value: toSeconds(ns), unit: 's' };
    profile.stated.figures.push({
      name: `${frame.name}: ${ns === null ? table.eventName : table.timeName}`,
      ...figure,
    });
  }
  profile.note(
    'no-functions',
    `The report is by ${grouping.toLowerCase()}, not by function. For those, run ${FULL_REPORT}.`,
  );
}

/** False when no table has a row. `cpuNs` is the summary's. */
export function addFunctions(
  tables: readonly FunctionTable[],
  cpuNs: Nanoseconds | null,
  into: ProfileBuilder,
  profile: ImportedProfile,
): boolean {
  const table = bestTable(tables);
  if (table === undefined) {
    const grouped = tables.find(({ kind, rows }) => kind === 'other' && rows.length > 0);
    if (grouped !== undefined) addGroups(grouped, profile);
    else profile.note('no-functions', `The report lists no functions. For those, run ${FULL_REPORT}.`);
    return grouped !== undefined;
  }
  if (table.kind === 'top-down') addTopDown(table, cpuNs, into);
  else addFlat(table, into);
  if (into.hasWeights)
    profile.note(
      'no-function-times',
      `Functions are ranked by ${table.eventName || 'their share'}, as the report has no seconds for them. For those, run ${FULL_REPORT}.`,
    );
  if (table.othersNs !== null) {
    profile.stated.unlistedCpuNs = addKnown(profile.stated.unlistedCpuNs, table.othersNs);
    const totalNs = table.othersNs + sumOf(table.rows, ({ ns }) => ns ?? 0);
    profile.note(
      'top-functions-only',
      `The summary lists only ${plural(table.rows.length, 'function')}; others take ${describeSeconds(toSeconds(table.othersNs))} ` +
        `of its ${describeSeconds(toSeconds(totalNs))} of CPU time. For all, run ${FULL_REPORT}.`,
    );
  }
  return true;
}
