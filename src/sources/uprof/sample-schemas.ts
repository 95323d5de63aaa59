/** The two layouts of uProf's samples, each as one SQL query. */
import type { Nanoseconds } from '../../model/units.js';
import { type Database, quoteName } from '../sqlite.js';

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
    database.first('SELECT 1 FROM CallstackFrame LIMIT 1') !== undefined;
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
export function sampleSource(database: Database): SampleSource | null {
  return database.has('UnifiedSampleSeries') ? unifiedSource(database) : contextSource(database);
}

/** The median step between a busy thread's samples, whose windows are numbered in milliseconds. */
export function measureInterval(
  database: Database,
  source: SampleSource,
  threadId: number,
): Nanoseconds | null {
  if (!database.has('UnifiedSampleSeries')) return null;
  const windows = database.all<{ at: number; samples: number }>(`
    SELECT windowId AS at, total(weight) AS samples FROM (${source.sql})
    WHERE threadId = ${Number(threadId)} GROUP BY at ORDER BY at LIMIT ${STEPS_TO_MEASURE}`);
  const steps = windows.slice(1).map(({ at, samples }, index) => (at - (windows[index]?.at ?? 0)) / samples);
  const median = steps.sort((a, b) => a - b)[Math.floor(steps.length / 2)];
  return median === undefined ? null : Math.round(median * 1e6);
}
