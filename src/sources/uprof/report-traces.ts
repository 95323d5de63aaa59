/** The MPI and OpenMP tracing tables of uProf's report.csv. It has one set of OpenMP tables for each process. */
import { maxOf, sumOf } from '../../model/collections.js';
import type { FindingLocation } from '../../model/finding.js';
import type { Nanoseconds } from '../../model/units.js';
import { plural } from '../../model/wording.js';
import { countIn, timeIn } from '../cpu/cells.js';
import { frameOf } from '../cpu/frames.js';
import type { ImportedProfile } from '../imported.js';
import type { ImportedCall } from '../profile-builder.js';
import { type Processes, shortLibraryName } from './common.js';
import { pidIn, type ReportTable, type ReportTables } from './report-tables.js';

const SENDS = /^MPI_I?[bsr]?send(?:_init)?$/i;
const RECEIVES = /^MPI_I?m?recv(?:_init)?$/i;

function rankTable(report: ReportTables): ReportTable | undefined {
  return report.table(/^RANK SUMMARY/i, /^Rank$/i);
}

/** Outside collectives, uProf gives one volume for both directions. */
function bytesSentBy(name: string, volume: number | null): number | null {
  if (SENDS.test(name)) return volume;
  return volume === 0 || RECEIVES.test(name) ? 0 : null;
}

/** Summed over all ranks. */
export function mpiCallsIn(report: ReportTables): ImportedCall[] {
  const calls = new Map<string, ImportedCall>();
  for (const table of report.tables) {
    if (!/^(?:MPI FUNCTION|COLLECTIVE EVENTS) SUMMARY/i.test(table.title) || /\(Rank/i.test(table.title))
      continue;
    const [time, count] = [table.column(/^Total Time/i), table.column(/^Calls$/i)];
    const [output, volume] = [table.column(/^Output Volume/i), table.column(/^Volume ?\(Bytes/i)];
    for (const cells of table.rowsWith(time)) {
      const [name = ''] = cells;
      const bytesSent = countIn(cells[output]) ?? bytesSentBy(name, countIn(cells[volume]));
      calls.set(name, { name, count: countIn(cells[count]), ns: timeIn(cells[time]) ?? 0, bytesSent });
    }
  }
  return [...calls.values()];
}

/** Calls that the ranks made, but that the tables of functions leave out. */
export function unlistedCalls(report: ReportTables): number {
  const table = rankTable(report);
  const column = table?.column(/^Call Count$/i) ?? -1;
  const made = sumOf(table?.rowsWith(column) ?? [], (cells) => countIn(cells[column]) ?? 0);
  return Math.max(0, made - sumOf(mpiCallsIn(report), ({ count }) => count ?? 0));
}

function addRanks(report: ReportTables, table: ReportTable, processes: Processes): void {
  const hosts = report.sections.find(({ title }) => /^MPI Ranks Per Node/i.test(title))?.facts;
  const [host = null] = hosts?.size === 1 ? hosts.keys() : [];
  const [mpi, elapsed] = [table.column(/^MPI Time ?\(s/i), table.column(/^Elapsed Time/i)];
  for (const cells of table.rowsWith(mpi)) {
    const rank = countIn(cells[0]);
    if (rank === null) continue;
    const process = processes.withRank(rank, countIn(cells[table.column(/^PID$/i)]));
    process.host = host;
    process.elapsedNs = timeIn(cells[elapsed]);
    process.times.mpiNs = timeIn(cells[mpi]);
  }
}

function addPeers(table: ReportTable, profile: ImportedProfile): void {
  const [bytes, count] = [table.column(/^Volume ?\(Bytes/i), table.column(/^Transfers$/i)];
  for (const cells of table.rowsWith(count)) {
    const [, from, to] = /^(\d+) ?-+> ?(\d+)$/.exec(cells[0] ?? '') ?? [];
    if (from === undefined) continue;
    const amounts = { count: countIn(cells[count]) ?? 0, bytes: countIn(cells[bytes]) ?? 0 };
    profile.peers.push({ from: Number(from), to: Number(to), ...amounts });
  }
}

export function addMpiTrace(report: ReportTables, processes: Processes, profile: ImportedProfile): void {
  profile.mpiLibrary = shortLibraryName(report.fact('library version'));
  const [ranks, matrix] = [rankTable(report), report.table(/^COMMUNICATION MATRIX/i, /^Rank/i)];
  if (ranks !== undefined) addRanks(report, ranks, processes);
  if (matrix !== undefined) addPeers(matrix, profile);
  for (const call of mpiCallsIn(report)) profile.job.addMpiCalls(call);
  const unlisted = unlistedCalls(report);
  if (unlisted > 0)
    profile.note(
      'top-calls-only',
      `The report does not name the functions of ${plural(unlisted, 'MPI call')}. For all, name uProf's result folder.`,
    );
}

interface Region {
  name: string;
  /** Of the mean thread. */
  idleNs: Nanoseconds;
  threads: number;
}

function regionsIn(table: ReportTable): Region[] {
  const imbalance = table.column(/^Imbalance Time(?! ?\(%)/i);
  const idle = imbalance < 0 ? table.column(/^Avg Idle Time/i) : imbalance;
  const threads = table.column(/^Thread Count$|^Threads$/i);
  return table.rowsWith(idle).map((cells) => ({
    name: cells[0] ?? '',
    idleNs: timeIn(cells[idle]) ?? 0,
    threads: countIn(cells[threads]) ?? 0,
  }));
}

/** Of `solve$omp$parallel_for:2@solver.cpp:394`. */
function locationOf({ name }: Region): FindingLocation {
  const [, file = null, line] = /@([^@]+):(\d+)$/.exec(name) ?? [];
  return { function: frameOf(name, '').name, file, line: countIn(line) };
}

export function addOpenMpTrace(report: ReportTables, processes: Processes, profile: ImportedProfile): void {
  const processOf = (title: string) => {
    const pid = pidIn(title);
    return processes.hasRanks && !processes.knows(pid) ? undefined : processes.withPid(pid);
  };
  let worst: Region | undefined;
  for (const table of report.tables.filter(({ title }) => /^OpenMP PARALLEL-REGION/i.test(title))) {
    const regions = regionsIn(table);
    const process = regions.length === 0 ? undefined : processOf(table.title);
    if (process === undefined) continue;
    process.times.openmpImbalanceNs = sumOf(regions, ({ idleNs }) => idleNs);
    process.threads = maxOf(regions, ({ threads }) => threads) || process.threads;
    for (const region of regions) if (region.idleNs > (worst?.idleNs ?? 0)) worst = region;
  }
  if (worst !== undefined) profile.stated.culprits.openmpImbalance = locationOf(worst);

  const overviews = report.sections.filter(({ title }) => /^OpenMP OVERVIEW/i.test(title));
  const isOneProcess = overviews.length === 1 && (profile.rankCount ?? 1) === 1;
  for (const { title, facts } of overviews) {
    const outside = [...facts].find(([name]) => name.startsWith('time outside parallel region'));
    const outsideNs = timeIn(outside?.[1]);
    const times = processOf(title)?.times;
    // Time in MPI is outside parallel regions too, so it must be known.
    if (times !== undefined && outsideNs !== null && (isOneProcess || times.mpiNs !== null))
      times.serialNs = Math.max(0, outsideNs - (times.mpiNs ?? 0));
  }
}
