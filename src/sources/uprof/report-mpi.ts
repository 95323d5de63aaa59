/** The MPI tracing tables of uProf's report.csv. */
import { sumOf } from '../../model/collections.js';
import { plural } from '../../model/wording.js';
import { countIn, timeIn } from '../cpu/cells.js';
import type { ImportedProfile } from '../imported.js';
import type { ImportedCall } from '../profile-builder.js';
import { type Processes, shortLibraryName } from './common.js';
import type { ReportTable, ReportTables } from './report-tables.js';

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
