/** uProf's cpu.db: samples by process, function and call stack. */
import { addTo, getOrCreate, groupBy, sumOf } from '../../model/collections.js';
import { type Nanoseconds, NS_PER_SECOND } from '../../model/units.js';
import { describeSeconds } from '../../model/wording.js';
import { type Frame, fileName, foldMpi, frameOf, isInsideMpi } from '../cpu/frames.js';
import type { ImportedProfile } from '../imported.js';
import type { ProfileBuilder } from '../profile-builder.js';
import type { Database } from '../sqlite.js';
import { noteCountsOnly, type Processes, sessionInfo, workingThreads } from './common.js';
import { measureInterval, type SampleSource, sampleSource } from './sample-schemas.js';

/** The upper half of a function's id is its module's, even where there is no symbol. */
const IDS_IN_MODULE = 2 ** 32;

interface ThreadRow {
  processId: number;
  threadId: number;
  weight: number;
}

interface StackRow {
  processId: number;
  moduleId: number;
  functionId: number | null;
  /** Pairs of a depth and a function's id, as JSON. Depth 1 is the nearest caller. */
  callers: string | null;
  weight: number;
  mainThreadWeight: number;
  /** These two are null unless a filter needs them. */
  thread: number | null;
  time: Nanoseconds | null;
}

/** Code without a symbol gets its module's name, as `[libgomp.so.1]`. */
function frameFinder(database: Database): (functionId: number | null, moduleId: number) => Frame {
  const modules = database.all<{ id: number; path: string | null }>('SELECT id, path FROM Module');
  const paths = new Map(modules.map(({ id, path }) => [id, String(path ?? '')]));
  const frames = new Map<number | null, Frame>();
  const functions = database.rows<{ id: number; moduleId: number; name: string }>(
    "SELECT id, moduleId, CAST(name AS TEXT) AS name FROM Function WHERE id != 0 AND name != ''",
  );
  for (const { id, moduleId, name } of functions) frames.set(id, frameOf(name, paths.get(moduleId) ?? ''));
  return (functionId, moduleId) => {
    const module = fileName(paths.get(moduleId) ?? '');
    return frames.get(functionId) ?? { name: `[${module || 'unknown'}]`, module };
  };
}

function stackRows(
  database: Database,
  { sql, hasStacks }: SampleSource,
  wantsEvents: boolean,
): Iterable<StackRow> {
  const sums = `
    SELECT processId, stackId, samples.moduleId, Function.id AS functionId,
      ${wantsEvents ? 'threadId AS thread, windowId * 1000000 AS time' : 'NULL AS thread, NULL AS time'},
      total(weight) AS weight, total(iif(threadId = processId, weight, 0)) AS mainThreadWeight
    FROM (${sql}) samples LEFT JOIN Function ON Function.id = samples.functionId
    GROUP BY 1, 2, 3, 4${wantsEvents ? ', 5, 6' : ''}`;
  if (!hasStacks) return database.rows(`SELECT *, NULL AS callers FROM (${sums})`);
  return database.rows(`
    SELECT * FROM (${sums}) LEFT JOIN (
      SELECT processId, callstackId AS stackId, json_group_array(json_array(depth, functionId)) AS callers
      FROM CallstackFrame WHERE depth > 0 GROUP BY 1, 2
    ) USING (processId, stackId)`);
}

/** Where each process's samples go. Beside ranks, others are launchers and scripts, and count to no rank. */
function addProcesses(
  database: Database,
  threads: ThreadRow[],
  processes: Processes,
  profile: ImportedProfile,
): Map<number, ProfileBuilder> {
  const threadsByPid = groupBy(threads, ({ processId }) => processId);
  const listed = database.all<{ id: number; mpiRank?: number }>('SELECT * FROM Process');
  for (const { id, mpiRank = -1 } of listed)
    if (mpiRank !== null && mpiRank >= 0 && threadsByPid.has(id)) processes.withRank(mpiRank, id);
  const owners = new Map<number, ProfileBuilder>();
  for (const [pid, own] of threadsByPid) {
    const process = processes.hasRanks && !processes.knows(pid) ? undefined : processes.withPid(pid);
    if (process !== undefined) process.threads = workingThreads(own.map(({ weight }) => weight));
    owners.set(pid, process ?? profile.job);
  }
  return owners;
}

/** Of `Mar-05-2021_12-18-26`, in milliseconds. */
function clockTime(text = ''): number {
  return Date.parse(text.replace(/^(\w+)-(\d+)-(\d+)_(\d+)-(\d+)-(\d+)$/, '$1 $2 $3 $4:$5:$6 UTC'));
}

/** Version 3 keeps in the database what later ones keep in session.uprof. */
function addSessionTable(database: Database, profile: ImportedProfile): void {
  if (!database.has('SessionInfo', 'settingKey', 'settingValue')) return;
  const facts = sessionInfo(database, 'settingKey', 'settingValue');
  const seconds =
    (clockTime(facts.get('Session End Time')) - clockTime(facts.get('Session Start Time'))) / 1000;
  profile.program ??= fileName(facts.get('Target App Path') ?? '') || null;
  profile.elapsedNs ??= seconds > 0 ? seconds * NS_PER_SECOND : null;
  for (const process of profile.processes) {
    process.host ??= facts.get('Target Machine Name') || null;
    process.elapsedNs ??= profile.elapsedNs;
  }
}

function guessInterval(
  database: Database,
  source: SampleSource,
  busiest: ThreadRow,
  profile: ImportedProfile,
): Nanoseconds | null {
  const intervalNs = measureInterval(database, source, busiest.threadId);
  if (intervalNs !== null)
    profile.note(
      'interval-estimated',
      `Times are estimated: samples are ${describeSeconds(intervalNs / NS_PER_SECOND)} apart in the busiest thread. ` +
        'The true interval is in session.uprof, so keep that beside the database.',
    );
  return intervalNs;
}

/** MPI libraries spin while they wait, so a main thread's samples in them come near its wall time there. */
function estimateMpiTimes(sampledNs: Map<number, Nanoseconds>, profile: ImportedProfile): void {
  const ranks = profile.processes.filter(
    ({ rank, hasMpiCalls, times }) => rank !== null && !hasMpiCalls && times.mpiNs === null,
  );
  if (ranks.length < 2 || sumOf(sampledNs.values(), Number) === 0) return;
  for (const { pid, times } of ranks) times.mpiNs = sampledNs.get(pid ?? -1) ?? 0;
  profile.note(
    'mpi-time-estimated',
    "MPI times are estimated from the samples in MPI's libraries, as uProf did not trace the calls.",
  );
}

/** False when the database has no samples. `sessionIntervalNs` is the timer's period by session.uprof. */
export function readSamples(
  database: Database,
  sessionIntervalNs: Nanoseconds | null,
  processes: Processes,
  profile: ImportedProfile,
): boolean {
  // A translation that was stopped can leave samples without the tables that explain them.

  const source = database.hasRows('Module') && database.hasRows('Process') ? sampleSource(database) : null;
  if (source === null) return false;
  const threads = database.all<ThreadRow>(
    `SELECT processId, threadId, total(weight) AS weight FROM (${source.sql}) GROUP BY 1, 2`,
  );
  const [busiest] = threads.toSorted((a, b) => b.weight - a.weight);
  if (busiest === undefined) return false;

  const intervalNs =
    source.event === null
      ? (source.intervalNs ?? sessionIntervalNs ?? guessInterval(database, source, busiest, profile))
      : null;
  const owners = addProcesses(database, threads, processes, profile);
  const findFrame = frameFinder(database);
  const sampledMpiNs = new Map<number, Nanoseconds>();
  for (const row of stackRows(database, source, profile.wantsEvents)) {
    const callers = (JSON.parse(row.callers ?? '[]') as [number, number][]).sort(([a], [b]) => b - a);
    const stack = foldMpi([
      ...callers.map(([, id]) => findFrame(id, Math.floor(id / IDS_IN_MODULE))),
      findFrame(row.functionId, row.moduleId),
    ]);
    const leaf = stack.at(-1) as Frame;
    const into = getOrCreate(owners, row.processId, () => profile.job);
    into.hasCallers = source.hasStacks;
    if (intervalNs === null) into.addSamples([leaf], { weight: row.weight }, row);
    else into.addSamples(stack, { cpuNs: Math.round(row.weight * intervalNs) }, row);
    if (isInsideMpi(leaf) && !/^MPI_(?:Init|Finalize)/.test(leaf.name))
      addTo(sampledMpiNs, row.processId, Math.round(row.mainThreadWeight * (intervalNs ?? 0)));
  }

  if (source.event === null) profile.stated.sampleCount = Math.round(sumOf(threads, ({ weight }) => weight));
  if (intervalNs === null) noteCountsOnly(source.event ?? 'samples', profile);
  estimateMpiTimes(sampledMpiNs, profile);
  addSessionTable(database, profile);
  return true;
}
