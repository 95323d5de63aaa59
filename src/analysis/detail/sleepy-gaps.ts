/**
 * Finds the gaps between MPI calls in which a thread is mostly off the CPU. One short gap without a sample says nothing,
 * so gaps between the same two call sites are pooled, and their samples are held against the number that work would give.
 */
import { getOrCreate } from '../../model/collections.js';
import type { Nanoseconds } from '../../model/units.js';
import type { ThreadRows } from './thread-rows.js';

/** Of a pool's time: with more on the CPU, its gaps count as work. */
const MOSTLY = 0.5;
/** How far the samples must fall short, in standard deviations. */
const SIGNIFICANT = 3;
/** The variance of a long gap's count of samples, since timers fire on the kernel's ticks. */
const TICK_VARIANCE = 0.25;

/** In samples. */
interface Pool {
  expected: number;
  variance: number;
  seen: number;
}

/** Says of a step, the gap before the thread's call with that number, whether it is in such a pool. */
export function findSleepyGaps(rows: ThreadRows, periodNs: Nanoseconds): (step: number) => boolean {
  const { sites, timeline } = rows.profile;
  const { calls, samples } = timeline;
  const keyOf = (step: number): number =>
    calls.site.get(rows.calls[step - 1] as number) * sites.length +
    calls.site.get(rows.calls[step] as number);
  const wholeUntil = Math.min(rows.allCallsUntil, rows.allSamplesUntil);
  const pools = new Map<number, Pool>();
  for (let step = 1, next = 0; step < rows.calls.length; step++) {
    const start = calls.exit.get(rows.calls[step - 1] as number);
    const end = calls.enter.get(rows.calls[step] as number);
    if (end > wholeUntil) break;
    if (timeline.afterGaps.size > 0 && timeline.afterGaps.has(rows.calls[step] as number)) continue;
    const pool = getOrCreate(pools, keyOf(step), () => ({ expected: 0, variance: 0, seen: 0 }));
    const expected = Math.max(0, end - start) / periodNs;
    const chance = Math.min(1, expected);
    pool.expected += expected;
    pool.variance += chance * (1 - chance + TICK_VARIANCE);
    for (; next < rows.samples.length; next++) {
      const row = rows.samples[next] as number;
      if (samples.time.get(row) > end) break;
      if (samples.time.get(row) >= start) pool.seen += samples.cpuNs.get(row) / periodNs;
    }
  }
  const isSleepy = ({ expected, variance, seen }: Pool): boolean =>
    seen < MOSTLY * expected && expected - seen > SIGNIFICANT * Math.sqrt(variance);
  const sleepy = new Set([...pools].flatMap(([key, pool]) => (isSleepy(pool) ? [key] : [])));
  return (step) => step > 0 && sleepy.has(keyOf(step));
}
