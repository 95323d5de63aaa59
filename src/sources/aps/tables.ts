/** The tables of `aps-report -t`, `-f` and `--metrics`, lined up with spaces or parted by semicolons. */
import { getOrCreate } from '../../model/collections.js';
import { countIn, timeIn } from '../cpu/cells.js';
import type { ImportedProcess, ImportedProfile } from '../imported.js';
import type { ImportedCall } from '../profile-builder.js';

export const RANKS_HEADER = /^\|\s*Rank[\s;]+LifeTime\(sec\)[\s;]+MPI ?Time\(sec\)/i;
export const FUNCTIONS_TITLE = /^\|\s*Function summary for all ranks/i;
export const METRIC_ROW =
  /^\s*(Elapsed Time|MPI Time|MPI Imbalance|OpenMP Imbalance|Serial Time), s\s+(\S+)\s+(\d+)\s+N\/A\s+N\/A\s+(\S+)/;

const FUNCTIONS_HEADER = /^\|\s*Function[\s;]+Time\(sec\)/i;
const METRIC_TIMES = new Map([
  ['MPI Time', 'mpiNs'],
  ['MPI Imbalance', 'mpiImbalanceNs'],
  ['OpenMP Imbalance', 'openmpImbalanceNs'],
  ['Serial Time', 'serialNs'],
] as const);

/** Old versions leave out the prefix. */
export function mpiName(name: string): string {
  return name.startsWith('MPI_') ? name : `MPI_${name}`;
}

function headingsOf(line: string): string[] {
  return line
    .toLowerCase()
    .replace(/^\|/, '')
    .replaceAll(') ', ');')
    .split(/;|\t| {2}/)
    .map((heading) => heading.replaceAll(' ', ''))
    .filter(Boolean);
}

export class ApsTables {
  /** Summed over all ranks. */
  readonly calls = new Map<string, ImportedCall>();
  /** Whether a table has begun, and not reached its totals. */
  isOpen = false;
  private readonly ranks = new Map<number, ImportedProcess>();
  private headings: string[] = [];
  private expectsFunctions = false;

  constructor(private readonly profile: ImportedProfile) {}

  /** False for a line that is no part of a table. */
  read(line: string): boolean {
    if (FUNCTIONS_TITLE.test(line)) this.expectsFunctions = true;
    else if (RANKS_HEADER.test(line) || (this.expectsFunctions && FUNCTIONS_HEADER.test(line))) {
      this.headings = headingsOf(line);
      this.isOpen = true;
      this.expectsFunctions = false;
    } else if (/^\|\s*(?:===|TOTAL)/.test(line)) this.isOpen = false;
    else return this.readMetric(line) || (this.isOpen && this.readRow(line));
    return true;
  }

  private rank(rank: number): ImportedProcess {
    return getOrCreate(this.ranks, rank, () => this.profile.addProcess({ rank }));
  }

  private readMetric(line: string): boolean {
    const [, name, host = null, rank, value] = METRIC_ROW.exec(line) ?? [];
    if (name === undefined) return false;
    const process = this.rank(Number(rank));
    const field = [...METRIC_TIMES].find(([metric]) => metric === name)?.[1];
    process.host = host;
    if (field === undefined) process.elapsedNs = timeIn(value);
    else process.times[field] = timeIn(value);
    return true;
  }

  private readRow(line: string): boolean {
    const cells = line
      .trim()
      .split(/[\s;]+/)
      .filter(Boolean);
    const cell = (heading: string): string | undefined => cells[this.headings.indexOf(heading)];
    if (cells.length !== this.headings.length) return false;
    const [rank, name, ns] = [countIn(cell('rank')), cell('function'), timeIn(cell('time(sec)'))];
    if (rank !== null) {
      const process = this.rank(rank);
      process.elapsedNs = timeIn(cell('lifetime(sec)'));
      process.times.mpiNs = timeIn(cell('mpitime(sec)'));
      process.times.mpiImbalanceNs = timeIn(cell('imbalance(sec)'));
    } else if (name !== undefined && ns !== null && !/^(?:Min|Avg|Max)$/i.test(name)) {
      this.calls.set(name, { name: mpiName(name), ns, count: countIn(cell('calls')), bytesSent: null });
    }
    return true;
  }
}
