/** CPU samples. Nsight Systems takes one every so many cycles, so their length in time is estimated. */
import { addTo } from '../../model/collections.js';
import { UNNAMED } from '../../model/names.js';
import type { Nanoseconds } from '../../model/units.js';
import { baseName } from '../../model/wording.js';
import { foldMpi, nameMpiCall } from '../cpu/frames.js';
import type { Trace } from '../cupti/trace.js';
import type { ImportedProcess } from '../imported.js';
import type { ImportedFrame, Stamp } from '../profile-builder.js';
import type { Known } from '../sqlite.js';

/** Rows with no cycles are the stacks of threads that were going to sleep. */
const IS_SAMPLE = 'coalesce($cpuCycles, 1) > 0';

const GAPS_FOR_MEDIAN = 100_000;

/** The median time from a thread's sample to its next; null with too few samples to tell. */
function samplingPeriod(trace: Trace): Nanoseconds | null {
  const gaps: number[] = [];
  const lastTimes = new Map<Known, number>();
  const fields = { thread: trace.dialect.thread, end: '$start' };
  for (const { thread, span } of trace.events('COMPOSITE_EVENTS', fields, IS_SAMPLE)) {
    if (span === null) continue;
    const gap = span.start - (lastTimes.get(thread) ?? span.start);
    if (gap > 0 && gaps.length < GAPS_FOR_MEDIAN) gaps.push(gap);
    lastTimes.set(thread, span.start);
  }
  return gaps.sort((a, b) => a - b)[gaps.length >> 1] ?? null;
}

interface Sample {
  id: Known;
  process: ImportedProcess;
  stamp: Stamp;
  /** The innermost has depth 0. */
  frames: (ImportedFrame & { depth: number })[];
}

/** A sample's rows lie together. */
function* samplesOf(trace: Trace): Generator<Sample> {
  const { database } = trace;
  const isSample = database.has('COMPOSITE_EVENTS', 'cpuCycles') ? 'AND e.cpuCycles > 0' : '';
  const ofEvent = (value: string): string =>
    `(SELECT ${value} FROM COMPOSITE_EVENTS e WHERE e.id = $id ${isSample})`;
  const fields = {
    id: '$id',
    depth: '$stackDepth',
    symbol: 'CASE WHEN NOT coalesce($unresolved, 0) THEN $symbol END',
    module: '$module',
    thread: trace.profile.wantsEvents ? ofEvent('e.globalTid & 0xffffff') : 'NULL',
    time:
      trace.profile.wantsEvents && database.has('COMPOSITE_EVENTS', 'start') ? ofEvent('e.start') : 'NULL',
    key: ofEvent('e.globalTid >> 24'),
  };
  let sample: Sample | undefined;
  for (const row of database.scan('SAMPLING_CALLCHAINS', fields)) {
    if (row.key === null) continue;
    if (sample?.id !== row.id) {
      if (sample !== undefined) yield sample;
      sample = { id: row.id, process: trace.process(row.key), stamp: row, frames: [] };
    }
    const [name, path] = [trace.text(row.symbol) ?? UNNAMED, trace.text(row.module) ?? ''];
    sample.frames.push({ name, module: path === name ? '' : baseName(path), depth: row.depth ?? 0 });
  }
  if (sample !== undefined) yield sample;
}

/** Returns each process's number of samples. */
export function readCpuSamples(trace: Trace): Map<ImportedProcess, number> {
  const counts = new Map<ImportedProcess, number>();
  const periodNs = samplingPeriod(trace);
  if (periodNs === null || !trace.database.has('COMPOSITE_EVENTS', 'id', 'globalTid')) return counts;
  for (const { process, stamp, frames } of samplesOf(trace)) {
    const stack = foldMpi(frames.sort((a, b) => b.depth - a.depth).map(nameMpiCall));
    process.addSamples(stack, { cpuNs: periodNs }, stamp);
    addTo(counts, process, 1);
  }
  if (counts.size > 0)
    trace.profile.note(
      'sample-time-estimated',
      'CPU seconds are estimated, from the usual time between two samples. By default only one sample in several has its callers.',
    );
  return counts;
}
