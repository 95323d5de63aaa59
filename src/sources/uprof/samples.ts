/** uProf's cpu.db: samples by process, function and call stack. Each of its two layouts is one SQL query. */
import { addTo, getOrCreate, groupBy, sumOf } from '../../model/collections.js';
import { type Nanoseconds, NS_PER_SECOND } from '../../model/units.js';
import { describeSeconds } from '../../model/wording.js';
import { type Frame, fileName, foldMpi, frameOf, isInsideMpi } from '../cpu/frames.js';
import type { ImportedProfile } from '../imported.js';
import type { ProfileBuilder } from '../profile-builder.js';
import { type Database, quoteName } from '../sqlite.js';
import { noteCountsOnly, type Processes, sessionInfo, workingThreads } from './common.js';

/** uProf's numbers for the timer, and the processor's for cycles. */
const OLD_TIMER = 0xe100;
const CYCLES = 0x76;
const TIMER_COLUMN = /^event#0x2\w*e000$/;
const CYCLES_COLUMN = /^event#0x20\w{5}076$/;

/** The steps between so many of a thread's samples show the timer's period. */
const STEPS_TO_MEASURE = 2000;

export interface SampleSource {
  /** Gives processId, threadId, moduleId, functionId, stackId, windowId (a millisecond, or null) and weight. */
  sql: string;
  /** Null for the timer. */
  event: string | null;
  /** The timer's, where the database has it. */
  intervalNs: Nanoseconds | null;
  hasStacks: boolean;
}

export function isSampleDatabase(database: Database): boolean {
  return database.has('UnifiedSampleSeries') || database.has('SampleContext', 'processThreadId');
}

/** Version 5: a row for each sample or short window, and a column for each event. */
function unifiedSource(database: Database): SampleSource | null {
  const events = [...database.columns('UnifiedSampleSeries')].filter((name) => name.startsWith('event#'));
  const timer = events.find((name) => TIMER_COLUMN.test(name));
  const cycles = events.find((name) => CYCLES_COLUMN.test(name));
  const column = timer ?? cycles ?? events[0];
  if (column === undefined) return null;
  const hasStacks =
    database.has('UnifiedSampleSeries', 'callsiteId') &&
    database.has('CallstackFrame', 'callstackId', 'processId') &&
    database.hasRows('CallstackFrame');
  return {
    sql: `SELECT processId, threadId, moduleId, functionId, ${hasStacks ? 'callsiteId' : 0} AS stackId, windowId,
      ${quoteName(column)} AS weight FROM UnifiedSampleSeries WHERE ${quoteName(column)} > 0`,
    event: column === timer ? null : column === cycles ? 'cycles' : column.replace('#', ' '),
    intervalNs: null,
    hasStacks,
  };
}

/** Version 3: a row for each event at each address. */
function contextSource(database: Database): SampleSource | null {
  const counter = database.first<{ id: number; name: string; microseconds: number }>(`
    SELECT counterId AS id, name, samplingInterval AS microseconds
    FROM SamplingConfiguration LEFT JOIN Counter ON Counter.id = counterId
    ORDER BY counterId = ${OLD_TIMER} DESC, counterId = ${CYCLES} DESC, counterId LIMIT 1`);
  if (counter === undefined) return null;
  const isTimer = counter.id === OLD_TIMER;
  return {
    sql: `SELECT thread.processId, threadId, moduleId, functionId, 0 AS stackId, NULL AS windowId, count AS weight
      FROM SampleContext
      JOIN ProcessThread thread ON thread.id = processThreadId
      LEFT JOIN ModuleInstance instance ON instance.id = moduleInstanceId
      WHERE count > 0 AND coreSamplingConfigurationId IN (
        SELECT core.id FROM CoreSamplingConfiguration core
        JOIN SamplingConfiguration sampling ON sampling.id = samplingConfigurationId
        WHERE counterId = ${Number(counter.id)})`,
    event: isTimer ? null : (counter.name ?? 'events'),
    intervalNs: isTimer ? counter.microseconds * 1000 : null,
    hasStacks: false,
  };
}

/** The timer's samples, else those of cycles, else those of the first event. Null when none was set up. */
function sampleSource(database: Database): SampleSource | null {
  return database.has('UnifiedSampleSeries') ? unifiedSource(database) : contextSource(database);
}

/** The median step between a busy thread's samples, whose windows are numbered in milliseconds. */
function measureInterval(database: Database, source: SampleSource, threadId: number): Nanoseconds | null {
  if (!database.has('UnifiedSampleSeries')) return null;
  const windows = database.all<{ at: number; samples: number }>(`
    SELECT windowId AS at, total(weight) AS samples FROM (${source.sql})
    WHERE threadId = ${Number(threadId)} GROUP BY at ORDER BY at LIMIT ${STEPS_TO_MEASURE}`);
  const steps = windows.slice(1).map(({ at, samples }, index) => (at - (windows[index]?.at ?? 0)) / samples);
  const median = steps.sort((a, b) => a - b)[Math.floor(steps.length / 2)];
  return median === undefined ? null : Math.round(median * 1e6);
}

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
