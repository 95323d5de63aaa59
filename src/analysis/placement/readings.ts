/** A thread's share of a span of time, from readings that are sums since its start. */
import type { CounterValues, ThreadUsage } from '../../model/machine.js';
import type { Thread, ThreadReading } from '../../model/profile.js';
import type { Nanoseconds, TimeSpan } from '../../model/units.js';

/** Of a thread's CPU time, from which its waits for a CPU are carried forward to its end. */
const MIN_KNOWN_SHARE = 0.3;

interface Point {
  time: number;
  value: number;
}

/** Between two points the sum is taken to grow evenly. */
function valueAt(points: readonly Point[], time: number): number {
  const next = points.findIndex((point) => point.time > time);
  const [before, after] = next === -1 ? [points.at(-1)] : [points[next - 1], points[next]];
  if (before === undefined || after === undefined) return before?.value ?? 0;
  return before.value + ((after.value - before.value) * (time - before.time)) / (after.time - before.time);
}

/** `points` are in time order. */
export function growthOf(points: readonly Point[], span: TimeSpan): number {
  return Math.max(0, Math.round(valueAt(points, span.end) - valueAt(points, span.start)));
}

/** Null when no reading has the value. */
function growth(
  thread: Thread,
  span: TimeSpan,
  valueIn: (reading: ThreadReading) => number | null,
): number | null {
  const points = thread.readings.flatMap((reading) => {
    const value = valueIn(reading);
    return value === null ? [] : [{ time: reading.time, value }];
  });
  if (points.length === 0) return null;
  points.unshift({ time: thread.start, value: 0 });
  return growthOf(points, span);
}

/** Null when the recording does not have it. `userNs` and `systemNs` add up to the CPU time in the span. */
export function usageIn(thread: Thread, span: TimeSpan): ThreadUsage | null {
  if (thread.readings.every(({ usage }) => usage === undefined)) return null;
  const grown = (name: keyof ThreadUsage) => growth(thread, span, ({ usage }) => usage?.[name] ?? null) ?? 0;
  const cpuNs = growth(thread, span, (reading) => reading.cpuNs) ?? 0;
  const systemNs = Math.min(cpuNs, grown('systemNs'));
  return {
    userNs: cpuNs - systemNs,
    systemNs,
    minorFaults: grown('minorFaults'),
    majorFaults: grown('majorFaults'),
  };
}

export interface TimeSplit {
  runningNs: Nanoseconds;
  /** Ready to run, but waiting for a CPU. It and `blockedNs` are null when the thread could not be asked. */
  runQueueNs: Nanoseconds | null;
  blockedNs: Nanoseconds | null;
}

/** `span` lies within the thread's life. */
export function splitTime(thread: Thread, span: TimeSpan): TimeSplit {
  const wallNs = span.end - span.start;
  const runningNs = Math.min(wallNs, growth(thread, span, ({ cpuNs }) => cpuNs) ?? 0);
  // A thread that ends can't be asked again, so it is taken to have waited as much as before for each second run.
  const lastKnown = thread.readings.findLast(({ runQueueNs }) => runQueueNs !== null);
  if (lastKnown === undefined || lastKnown.cpuNs < MIN_KNOWN_SHARE * thread.cpuNs)
    return { runningNs, runQueueNs: null, blockedNs: null };
  const ratio = (lastKnown.runQueueNs ?? 0) / Math.max(1, lastKnown.cpuNs);
  const waitedNs = growth(thread, span, ({ cpuNs, runQueueNs }) => runQueueNs ?? cpuNs * ratio) ?? 0;
  const runQueueNs = Math.min(wallNs - runningNs, waitedNs);
  return { runningNs, runQueueNs, blockedNs: wallNs - runningNs - runQueueNs };
}

/** Null when the thread was not counted. */
export function countEvents(thread: Thread, span: TimeSpan): CounterValues | null {
  if (thread.readings.every(({ counters }) => counters === null)) return null;
  const count = (name: keyof CounterValues) =>
    growth(thread, span, ({ counters }) => counters?.[name] ?? null);
  return { cycles: count('cycles'), instructions: count('instructions'), cacheMisses: count('cacheMisses') };
}
