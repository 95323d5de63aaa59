/**
 * Time in page faults, and the part of it that brings back memory which the process had before.
 *
 * A thread's fault time is its system time less its samples in system calls. A page's first touch raises the
 * high-water mark of resident memory, and so the faults beyond that mark are repeated ones.
 */
import { addTo, getOrCreate, sumOf } from '../../model/collections.js';
import { type Nanoseconds, overlap, type TimeSpan } from '../../model/units.js';
import { workingSpan } from '../named-profile.js';
import { usageIn } from '../placement/readings.js';
import type { SelectedProfile } from '../selection.js';
import { type AllocationPlace, placeKey, placeOfAllocation, placeOnly, sumByLine } from './lines.js';
import { sortSamples, type ThreadSamples } from './sampled.js';
import { bytesAt, highWaterSeries } from './series.js';
import { sumBySite } from './traffic.js';

/** The smallest page. Taking faults to be no larger errs towards calling them first touches. */
const PAGE_BYTES = 4096;
const HUGE_PAGE_BYTES = 2 ** 21;
/** Several times the usual costs. System time beyond them has another cause. */
const MAX_NS_A_FAULT = 10_000;
const MAX_NS_A_HUGE_FAULT = 1_000_000;
/**
 * glibc gives back every block above the first size at once, and jemalloc above the second. Smaller ones go only from
 * the top of the heap, so they are blamed only when the larger ones can't account for the faults.
 */
const SIZE_TIERS = [2 ** 25, 2 ** 22, 2 ** 16, 0];
/** Releasing a page takes about a fifth of the time of faulting it in. */
const MIN_RELEASE_SHARE = 0.02;
const MAX_PERIODS = 12;
const MAX_LINES = 4;

export interface RefaultedLine extends AllocationPlace {
  /** Of the memory that went back to the kernel. */
  share: number;
  /** Null when allocations were not sampled. The line is then the one that frees. */
  blocks: { count: number; bytes: number } | null;
}

export interface PageFaults {
  count: number;
  /** Of all the program's threads. */
  ns: Nanoseconds;
  /** `ns` as a share of the sampled time outside system calls, MPI and OpenMP's runtime. */
  share: number;
  /** The parts of `ns` and `share` for memory that had gone back to the kernel. */
  repeatedNs: Nanoseconds;
  repeatedShare: number;
  /** By thread number: repeated faults, with the system calls that released and mapped that memory. */
  wasted: { thread: number; ns: Nanoseconds }[];
  /** Whether other threads than the first release memory, and don't only touch it. */
  isFreedByWorkers: boolean;
  /** The largest few. */
  lines: RefaultedLine[];
}

/**
 * A huge page makes one fault of 512, so counts can't tell. This goes by time instead: system time while the
 * high-water mark stands still is not first touch, and the other periods are taken to have as much a second.
 */
function repeatedShareByTime(profile: SelectedProfile, span: TimeSpan, threads: readonly number[]): number {
  const times = (profile.threads[0]?.readings ?? [])
    .map(({ time }) => time)
    .filter((time) => time > span.start && time < span.end);
  const cuts = [
    span.start,
    ...times.filter((_, at) => at % Math.ceil(times.length / MAX_PERIODS) === 0),
    span.end,
  ];
  const highWater = highWaterSeries(profile.memory);
  const peakBytes = highWater.bytes.at(-1) ?? 0;
  const periods = cuts.slice(1).map((end, at) => {
    const start = cuts[at] as number;
    const after = highWater.times.find((time) => time >= end) ?? end;
    const usages = profile.threads.flatMap((thread, row) =>
      threads.includes(row) ? (usageIn(thread, { start, end }) ?? []) : [],
    );
    return {
      ns: end - start,
      isLevel: bytesAt(highWater, after) - bytesAt(highWater, start) < 0.01 * peakBytes,
      systemNs: sumOf(usages, ({ systemNs, minorFaults }) =>
        Math.min(systemNs, minorFaults * MAX_NS_A_HUGE_FAULT),
      ),
    };
  });
  const level = periods.filter(({ isLevel }) => isLevel);
  const levelNs = sumOf(level, ({ ns }) => ns);
  if (levelNs < (span.end - span.start) / 5) return 0;
  const rate = sumOf(level, ({ systemNs }) => systemNs) / levelNs;
  const repeatedNs = sumOf(periods, ({ ns, isLevel, systemNs }) =>
    isLevel ? systemNs : Math.min(systemNs, rate * ns),
  );
  return repeatedNs / (sumOf(periods, ({ systemNs }) => systemNs) || 1);
}

/** The lines that freed enough to account for `bytes` of faults, and the size above which their blocks are. */
function linesThatFree(profile: SelectedProfile, span: TimeSpan, bytes: number) {
  const { heap } = profile.memory;
  if (heap === null) return null;
  for (const aboveBytes of SIZE_TIERS) {
    const freed = sumBySite(heap, 'freedBytes', span, aboveBytes);
    const total = sumOf(freed, Number);
    if (total === 0 || total < bytes / 2) continue;
    const frees = sumBySite(heap, 'frees', span, aboveBytes);
    const counts = new Map(
      sumByLine(profile, (site) => frees[site] as number).map(({ line, amount }) => [line, amount]),
    );
    const lines = sumByLine(profile, (site) => freed[site] as number).map((each): RefaultedLine => {
      const count = counts.get(each.line) ?? 1;
      return {
        ...placeOnly(each),
        share: each.amount / total,
        blocks: { count, bytes: each.amount / count },
      };
    });
    return { lines, aboveBytes };
  }
  return null;
}

/** Without the allocator's help, as for the program's own mmap, the samples tell which lines release memory. */
function linesThatRelease(profile: SelectedProfile, threads: readonly ThreadSamples[]): RefaultedLine[] {
  const stacks = new Map<number, Nanoseconds>();
  for (const { mapping } of threads) for (const [stack, ns] of mapping) addTo(stacks, stack, ns);
  const totalNs = sumOf(stacks.values(), Number);
  const lines = new Map<string, RefaultedLine>();
  for (const [stack, ns] of stacks) {
    const place = placeOfAllocation(profile, stack);
    getOrCreate(lines, placeKey(place), () => ({ ...place, share: 0, blocks: null })).share += ns / totalNs;
  }
  return [...lines.values()].sort((a, b) => b.share - a.share);
}

/** Null when the recording has no counts of faults. */
export function findPageFaults(profile: SelectedProfile): PageFaults | null {
  const working = workingSpan(profile);
  const start = Math.max(working.start, profile.span.start);
  const span = { start, end: start + overlap(working, profile.span) };
  const { heap, peak } = profile.memory;
  if (profile.threads.every(({ readings }) => readings.every(({ usage }) => usage === undefined)))
    return null;

  const hugePages = heap
    ? sumOf(sumBySite(heap, 'freedBytes', span, HUGE_PAGE_BYTES), Number) / HUGE_PAGE_BYTES
    : Number.POSITIVE_INFINITY;
  const threads = [...sortSamples(profile)].flatMap(([row, samples]) => {
    const thread = profile.threads[row];
    const usage = thread && usageIn(thread, span);
    if (!usage) return [];
    const count = usage.minorFaults;
    const mostNs = count * MAX_NS_A_FAULT + Math.min(count, hugePages) * MAX_NS_A_HUGE_FAULT;
    const ns = Math.max(0, Math.min(usage.systemNs - samples.systemCallNs, samples.computingNs, mostNs));
    return [
      { row, number: thread.number, samples, count, ns, mappingNs: sumOf(samples.mapping.values(), Number) },
    ];
  });
  const [count, ns] = [sumOf(threads, (each) => each.count), Math.round(sumOf(threads, (each) => each.ns))];
  const share = ns / (sumOf(threads, ({ samples }) => samples.computingNs) || 1);
  const firstTouchOnly = {
    count,
    ns,
    share,
    repeatedNs: 0,
    repeatedShare: 0,
    wasted: [],
    isFreedByWorkers: false,
    lines: [],
  };
  if (ns === 0) return firstTouchOnly;

  const highWater = highWaterSeries(profile.memory);
  const peakBytes = peak?.bytes ?? profile.info.peakResidentBytes;
  const newBytes = Math.max(0, peakBytes - bytesAt(highWater, span.start));
  const repeatedBytes = Math.max(0, count * PAGE_BYTES - newBytes);
  const freeing = linesThatFree(profile, span, Math.max(repeatedBytes, newBytes));
  const hasLargeBlocks = freeing !== null && freeing.aboveBytes >= HUGE_PAGE_BYTES;
  const mappingNs = sumOf(threads, (each) => each.mappingNs);
  // NUMA balancing, fork and a GPU's managed memory also repeat faults, and no allocator setting helps there.
  if (!hasLargeBlocks && mappingNs < MIN_RELEASE_SHARE * ns) return firstTouchOnly;

  const rows = threads.map(({ row }) => row);
  const repeated = Math.max(
    repeatedBytes / (count * PAGE_BYTES),
    heap === null || hasLargeBlocks ? repeatedShareByTime(profile, span, rows) : 0,
  );
  return {
    ...firstTouchOnly,
    repeatedNs: Math.round(repeated * ns),
    repeatedShare: repeated * share,
    wasted: threads
      .map((each) => ({ thread: each.number, ns: Math.round(repeated * (each.ns + each.mappingNs)) }))
      .filter((each) => each.ns > 0),
    isFreedByWorkers: threads.some((each) => each.number !== 0 && each.mappingNs > 0),
    lines: (
      freeing?.lines ??
      linesThatRelease(
        profile,
        threads.map(({ samples }) => samples),
      )
    ).slice(0, MAX_LINES),
  };
}
