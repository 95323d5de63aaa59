/** Finds the metrics and tables of VTune's reports, as text or CSV, among whatever else a log holds. */
import { markedLines, splitCells, tooManyCells, withoutPadding } from '../cpu/cells.js';
import type { TextFile } from '../format.js';
import { FunctionTable } from './functions.js';

const GROUPINGS =
  'Hierarchy Level|(?:Source )?Function(?: Stack| \\(Full\\)|(?: / [A-Z][a-z]+(?: [A-Z][a-z]+)?)+)?|Source (?:File|Line)|Module|Process(?: ID)?|Thread|[PT]ID|Package|(?:Physical |Logical )?Core|OpenMP Region|Task Type|Index';
/** The first heading, and what parts it from the second. VTune takes any text as a delimiter. */
const HEADER_START = new RegExp(`^\\s*"?(${GROUPINGS})"?([^\\w"%]{1,200})["%A-Z]`, 'i');
/** A spreadsheet's user may have moved the functions' column. A summary's lines start with their level. */
const MOVED_FUNCTION = /^"?[a-z].*?([,;\t])"?Function"?(?:\1|$)/i;
/** The headings of a summary's tables of functions. Below them, only a name has spaces in it. */
const SUMMARY_HEADINGS = /^\s*(Function) (Module) ((?:Serial )?CPU Time)(?: (% of CPU Time\S*))?\s*$/i;
const MEASURE = /CPU Time|Hardware Event Count:|Clockticks|Metric Name/i;
const RULE = /^\s*-+(?: +-+)+\s*$/;
const METRIC = /^\s*([A-Z][\w ()./-]{0,80}):(?:\s+(.*))?$/i;
/** The last progress message has no line end. */
const PROGRESS = /^.{0,40}Generating a report\s+(?=\S)/;
/** VTune puts no space before a unit. */
const PROGRAM_TIMER = /^\s*Elapsed Time: *[\d.,]+ [a-z]/i;
const PLATFORM = /^\s*Collection and Platform Info/i;

/** The program's output may come between a header and its dashes. */
const LINES_ABOVE_RULE = 8;

/** What one `-report summary` printed. */
export class Summary {
  /** By name in lower case; the first of each. */
  readonly metrics = new Map<string, { name: string; value: string }>();
  readonly tables: FunctionTable[] = [];
  /** This part comes last, or in old versions first. */
  hasPlatform = false;

  value(name: string): string | undefined {
    return this.metrics.get(name)?.value;
  }
}

export interface Scanned {
  summaries: Summary[];
  /** In order, with those of the summaries. */
  tables: FunctionTable[];
  errors: string[];
  unreadLines: number[];
  /** The dashes of the first table that was left out, as its headings are not above them. */
  misalignedLine: number | null;
  /** The file ends inside a row, which was left out. */
  endsInRow: boolean;
}

export function isHeader(line: string): boolean {
  return MEASURE.test(line) && (HEADER_START.test(line) || MOVED_FUNCTION.test(line));
}

/** Null for a header that is lined up with spaces. */
function delimiterOf(header: string): string | null {
  const [start, , between = ''] = HEADER_START.exec(header) ?? [];
  if (start === undefined) return MOVED_FUNCTION.exec(header)?.[1] ?? null;
  if (/^ +$/.test(between)) return between === ' ' && start.endsWith('"') ? ' ' : null;
  return between.replaceAll(' ', '');
}

/** Cuts a line into cells; null when it is not shaped like a row. */
type Cutter = (line: string) => string[] | null;

/** Columns are as wide as the dashes under their headings, with nothing in the gaps. */
function alignedCutter(rule: string): Cutter {
  const spans = [...rule.matchAll(/-+/g)].map(({ index, 0: dashes }) => ({
    start: index,
    end: index + dashes.length,
  }));
  return (line) => {
    if (spans.some(({ start }) => start > 0 && line[start - 1] !== ' ')) return null;
    return spans.map(({ start, end }, index) =>
      line.slice(start, index === spans.length - 1 ? undefined : end + 1),
    );
  };
}

/** For a table whose spacing was lost in pasting. */
function wordCutter(columns: number): Cutter {
  return (line) => {
    const words = line.trim().split(' ');
    const cells = words.splice(1 - columns);
    return words.length > 0 && /^[\d.,]+s$/.test(cells[1] ?? '') ? [words.join(' '), ...cells] : null;
  };
}

class Scanner {
  readonly found: Scanned = {
    summaries: [],
    tables: [],
    errors: [],
    unreadLines: [],
    misalignedLine: null,
    endsInRow: false,
  };
  private summary = new Summary();
  private table: { rows: FunctionTable; cut: Cutter; isWhole: (line: string) => boolean } | null = null;
  /** Set inside a summary in CSV. */
  private summaryDelimiter: string | null = null;
  private readonly recent: string[] = [];
  private lineNumber = 0;

  constructor() {
    this.found.summaries.push(this.summary);
  }

  read(raw: string): void {
    this.lineNumber++;
    const line = raw.replace(PROGRESS, '');
    if (line.trim() === '') return;
    const error = /^(?:vtune|amplxe): Error: (.*)/.exec(line)?.[1];
    const delimiter = isHeader(line) ? delimiterOf(line) : null;
    if (error !== undefined) this.found.errors.push(error.trim());
    else if (RULE.test(line)) this.startAligned(line);
    else if (delimiter !== null) this.startDelimited(line, delimiter);
    else if (!this.readSummaryCells(line) && !this.readRow(line)) this.readText(line);
    if (this.recent.push(line) > LINES_ABOVE_RULE) this.recent.shift();
  }

  /** A last line without a line end may have lost digits, so it counts only where it is plainly whole. */
  readUnended(line: string): void {
    const { table, summary } = this;
    if (summary.metrics.has('elapsed time') && !summary.hasPlatform) return;
    if (table === null || table.isWhole(line)) this.read(line);
    else this.found.endsInRow = !summary.hasPlatform || !summary.tables.includes(table.rows);
  }

  /** A table inside a CSV summary needs no `cut`, as readSummaryCells takes its rows. */
  private startTable(header: string[], cut: Cutter = () => null, isWhole = (_line: string) => true): void {
    const rows = new FunctionTable(header.map((heading) => heading.trim()));
    this.table = { rows, cut, isWhole };
    this.found.tables.push(rows);
    if (!this.summary.hasPlatform) this.summary.tables.push(rows);
  }

  private startAligned(rule: string): void {
    const cut = alignedCutter(rule);
    const header = this.recent.map(cut).findLast((cells) => cells?.every((cell) => /[a-z]/i.test(cell)));
    this.table = null;
    // VTune leaves two spaces between columns.
    if (/- -/.test(rule) && this.startCollapsed()) return;
    if (!header) {
      if (this.recent.some(isHeader)) this.found.misalignedLine ??= this.lineNumber;
      return;
    }
    const isWhole = (line: string): boolean =>
      line.length >= rule.trimEnd().length || (/(?:\d[s%]|0x[0-9a-f]+|\])$/.test(line) && cut(line) !== null);
    this.startTable(header, cut, isWhole);
  }

  private startCollapsed(): boolean {
    const match = this.recent.map((line) => SUMMARY_HEADINGS.exec(line)).findLast(Boolean);
    const header = match?.slice(1).filter(Boolean);
    if (header === undefined) return false;
    this.startTable(header, wordCutter(header.length), (line) => /\d[s%]$/.test(line));
    return true;
  }

  private startDelimited(line: string, delimiter: string): void {
    const header = withoutPadding(splitCells(line, delimiter));
    if (/^Hierarchy Level$/i.test(header[0]?.trim() ?? '')) {
      this.summaryDelimiter = delimiter;
      this.table = null;
      if (!/Metric Name/i.test(line)) this.startTable(header.slice(1));
      return;
    }
    this.summaryDelimiter = null;
    const cut: Cutter = (row) => {
      const cells = splitCells(row, delimiter);
      if (cells.length < header.length) return null;
      if (withoutPadding(cells).length > header.length) throw tooManyCells(this.lineNumber, delimiter);
      // Indentation may stand before a quoted name, or inside it.
      return cells.with(
        0,
        (/^ */.exec(row)?.[0] ?? '') + (row.startsWith(' ') ? cells[0]?.trimStart() : cells[0]),
      );
    };
    this.startTable(header, cut, (row) => splitCells(row, delimiter).length >= header.length);
  }

  private readRow(line: string): boolean {
    const cells = this.table?.cut(line) ?? null;
    const isRow = cells !== null && this.table?.rows.add(cells) === true;
    if (cells !== null && !isRow && this.table?.rows.isOfCode && !line.includes(': '))
      this.found.unreadLines.push(this.lineNumber);
    if (isRow && this.table?.rows.othersNs !== null) this.table = null;
    return isRow;
  }

  /** `level,name,value`, or a level and a table's row. */
  private readSummaryCells(line: string): boolean {
    const delimiter = this.summaryDelimiter;
    if (delimiter === null) return false;
    const [level = '', ...cells] = withoutPadding(splitCells(line, delimiter));
    if (!/^\s*\d+\s*$/.test(level)) return false;
    const [name = '', ...rest] = cells.map((cell) => cell.trim());
    if (/^(?:Function|OpenMP Region)$/i.test(name) && rest.length > 0) this.startTable(cells);
    else if (this.table !== null && cells.length > Math.max(2, this.table.rows.header.length))
      throw tooManyCells(this.lineNumber, delimiter);
    else if (cells.length === this.table?.rows.header.length) this.table.rows.add(cells);
    else {
      this.table = null;
      this.addMetric(name, rest.join(delimiter));
    }
    return true;
  }

  private readText(line: string): void {
    const [, name, value = ''] = METRIC.exec(line) ?? [];
    const [parameter = '', ...rest] =
      this.table?.rows.header[0] === 'Parameter' ? (this.table.cut(line) ?? []) : [];
    if (PLATFORM.test(line)) this.addMetric(line, '');
    else if (parameter.trim() !== '' && !parameter.includes(':'))
      this.addMetric(parameter.trim(), rest.join('').trim());
    else if (name !== undefined && !PROGRAM_TIMER.test(line)) this.addMetric(name.trim(), value.trim());
  }

  /** What stands above the elapsed time is the program's output, unless it is an old version's platform part. */
  private beginsSummary(key: string, isPlatform: boolean): boolean {
    const { metrics, hasPlatform } = this.summary;
    return key === 'elapsed time' ? metrics.has(key) || !hasPlatform : isPlatform && hasPlatform;
  }

  private addMetric(name: string, value: string): void {
    const key = name.toLowerCase();
    const isPlatform = PLATFORM.test(name);
    if (this.beginsSummary(key, isPlatform)) {
      this.summary = new Summary();
      this.found.summaries.push(this.summary);
    }
    if (isPlatform || key === 'elapsed time') this.table = null;
    if (isPlatform) this.summary.hasPlatform = true;
    else if (!this.summary.metrics.has(key)) this.summary.metrics.set(key, { name, value });
  }
}

export function scan(file: TextFile): Scanned {
  const scanner = new Scanner();
  for (const { line, isEnded } of markedLines(file)) {
    if (isEnded) scanner.read(line);
    else scanner.readUnended(line);
  }
  return scanner.found;
}
