/** uProf's mpitrace.db: a row for each MPI call. */
import { getOrCreate } from '../../model/collections.js';
import { describeList } from '../../model/wording.js';
import { countIn } from '../cpu/cells.js';
import type { ImportedProfile } from '../imported.js';
import type { ImportedCall } from '../profile-builder.js';
import type { Database } from '../sqlite.js';
import { type Processes, sessionInfo, shortLibraryName } from './common.js';

/** The database numbers its functions. AMD publishes no list; these were matched with uProf 5.0's own report. */
const KNOWN_FUNCTIONS = new Map([
  [17, 'MPI_Waitall'],
  [20, 'MPI_Barrier'],
  [22, 'MPI_Irecv'],
  [39, 'MPI_Isend'],
  [41, 'MPI_Scatterv'],
  [42, 'MPI_Gather'],
  [44, 'MPI_Allgather'],
  [50, 'MPI_Alltoall'],
  [56, 'MPI_Bcast'],
]);

const SEND = 3;
const KINDS = new Map([
  [2, 'collective'],
  [SEND, 'send'],
  [4, 'receive'],
]);

const KEYS = `rankId AS rank, apiId AS id, type, iif(type = ${SEND}, destRankId, -1) AS peer`;
const BYTES = 'max(outDataSize, 0)';

/** The report rounds each call's time to a few digits before it sums them. */
const SAME_TIME = 0.005;

interface CallRow {
  rank: number;
  id: number;
  type: number;
  peer: number;
  count: number;
  ns: number;
  bytes: number;
  /** Of a single call. */
  time?: number;
}

export function isMpiTrace(database: Database): boolean {
  return database.has('RankInfo', 'rankId', 'pid') && database.has('EventInfo', 'apiId', 'rankId');
}

/** A function is the one in the report with the same count and time. */
function nameFunctions(
  rows: CallRow[],
  reported: ImportedCall[],
  profile: ImportedProfile,
): Map<number, string> {
  const totals = new Map<number, { type: number; count: number; ns: number }>();
  for (const { id, type, count, ns } of rows) {
    const total = getOrCreate(totals, id, () => ({ type, count: 0, ns: 0 }));
    total.count += count;
    total.ns += ns;
  }
  const names = new Map<number, string>();
  const unnamed: string[] = [];
  for (const [id, { type, count, ns }] of totals) {
    const matches = reported.filter(
      (call) => call.count === count && Math.abs(call.ns - ns) <= SAME_TIME * ns,
    );
    const name = (matches.length === 1 ? matches[0]?.name : undefined) ?? KNOWN_FUNCTIONS.get(id);
    if (name === undefined) unnamed.push(String(id));
    names.set(id, name ?? `MPI ${KINDS.get(type) ?? 'function'} #${id}`);
  }
  if (unnamed.length > 0)
    profile.note(
      'unnamed-mpi-calls',
      `The database has only numbers for some MPI functions (${describeList(unnamed)}). ` +
        "To name them, run 'AMDuProfCLI report -i FOLDER', and then name the folder here.",
    );
  return names;
}

/** False when the database has no calls. `reported` are those of the report.csv beside it. */
export function readMpiTrace(
  database: Database,
  reported: ImportedCall[],
  processes: Processes,
  profile: ImportedProfile,
): boolean {
  const rows = database.all<CallRow>(`
    SELECT ${KEYS}, count(*) AS count, total(elapsedTime) AS ns, total(${BYTES}) AS bytes
    FROM EventInfo GROUP BY rank, id, peer`);
  if (rows.length === 0) return false;

  const ranks = database.rows<{ rankId: number; pid: number; hostname?: string }>('SELECT * FROM RankInfo');
  for (const { rankId, pid, hostname } of ranks) processes.withRank(rankId, pid).host = hostname || null;
  if (database.has('SessionInfo', 'info', 'value')) {
    const facts = sessionInfo(database, 'info', 'value');
    profile.rankCount = countIn(facts.get('Total Ranks'));
    profile.mpiLibrary = shortLibraryName(facts.get('Library version'));
  }

  const names = nameFunctions(rows, reported, profile);
  const isTimed = profile.wantsEvents && database.has('EventInfo', 'startTS');
  const single = `SELECT ${KEYS}, 1 AS count, coalesce(elapsedTime, 0) AS ns, coalesce(${BYTES}, 0) AS bytes, startTS AS time FROM EventInfo`;
  for (const { rank, id, peer, count, ns, bytes, time } of isTimed ? database.rows<CallRow>(single) : rows) {
    const call = { name: names.get(id) ?? '', count, ns, bytesSent: bytes };
    processes.withRank(rank, null).addMpiCalls(call, { time, peer: peer < 0 ? null : peer });
  }
  return true;
}
