/**
 * Time in page faults, and the part of it that brings back memory which the process had before.
 *
 * A thread's fault time is its system time less its samples in system calls. A page's first touch raises the
 * high-water mark of resident memory, and so the faults beyond that mark are repeated ones.
 */
import { addTo, getOrCreate, groupBy, sumOf } from '../../model/collections.js';
import { NO_STACK, type StackIndex } from '../../model/frames.js';
import type { HeapProfile } from '../../model/memory.js';
import { type Nanoseconds, overlap, type TimeSpan } from '../../model/units.js';
import { placeOfStack, workingSpan } from '../named-profile.js';
import { usageIn } from '../placement/readings.js';
import type { SelectedProfile } from '../selection.js';
import {
  type AllocationPlace,
  heapLines,
  placeKey,
  placeOfAllocation,
  placeOnly,
  sumByLine,
} from './lines.js';
import { isMappingCall, sortSamples, type ThreadSamples } from './sampled.js';
import { bytesAt, highWaterSeries } from './series.js';
import { growsByCopying, sumBySite } from './traffic.js';

/** The smallest page. Taking faults to be no larger errs towards calling them first touches. */
const PAGE_BYTES = 4096;
const HUGE_PAGE_BYTES = 2 ** 21;
/** Several times the usual costs. System time beyond them has another cause. */
const MAX_NS_A_FAULT = 10_000;
const MAX_NS_A_HUGE_FAULT = 1_000_000;
/** Releasing a page takes about a fifth of the time of faulting it in. */
const MIN_RELEASE_SHARE = 0.02;
const MAX_FAULTS_TO_RELEASE = 8;
/** A huge page is released in almost no time, and cleared at about 10 GB a second. */
const NS_A_HUGE_FAULT = 200_000;
/** Of a fault's system time: what it adds in user time, by the trap and by cold caches. */
const USER_TIME_SHARE = 0.2;
const MAX_PERIODS = 12;
const MAX_LINES = 3;
const LEAST_GROWING_SHARE = 0.05;

export interface RefaultedLine extends AllocationPlace {
  /** Of the memory that went back to the kernel. */
  share: number;
  /** Lines of the same function that are counted with it. */
  otherLines: number;
  /** Null when allocations were not sampled. The line is then the one that frees. */
  blocks: { count: number; bytes: number } | null;
  /** Its array grows, and moves to a larger block each time. */
  isGrowing?: boolean;
}

export interface PageFaults {
  count: number;
  /** Of all the program's threads. */
  ns: Nanoseconds;
  /** `ns` as a share of the sampled time outside system calls, MPI and OpenMP's runtime. */
  share: number;
  /** The parts of `ns` and `share` for memory that had gone back to the kernel. The share has their user time too. */
  repeatedNs: Nanoseconds;
  repeatedShare: number;
  /** By thread number: repeated faults, with the system calls that released and mapped that memory. */
  wasted: { thread: number; ns: Nanoseconds }[];
  /** Whether other threads than the first release memory, and don't only touch it. */
  isFreedByWorkers: boolean;
  /** Whether it is glibc that does, as under a malloc that only passes its calls on. OpenFOAM has one. */
  isFreedByGlibc: boolean;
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

/** By site: the bytes that came fresh from the kernel and were freed again, in blocks of more than `aboveBytes`. */
function freshAndFreed(heap: HeapProfile, span: TimeSpan, aboveBytes = 0): Float64Array {
  const freed = sumBySite(heap, 'freedBytes', span, aboveBytes);
  return sumBySite(heap, 'freshBytes', span, aboveBytes).map((bytes, site) =>
    Math.min(bytes, freed[site] as number),
  );
}

/**
 * The lines whose blocks account for `bytes` of faults. Small blocks are not checked for freshness, so where the
 * others fall short, all that were freed are taken.
 */
function linesThatFree(profile: SelectedProfile, span: TimeSpan, bytes: number): RefaultedLine[] | null {
  const { heap } = profile.memory;
  if (heap === null) return null;
  const [freed, frees] = [sumBySite(heap, 'freedBytes', span), sumBySite(heap, 'frees', span)];
  const blamed = [freshAndFreed(heap, span), freed].find((each) => sumOf(each, Number) > bytes / 2);
  if (blamed === undefined) return null;
  const total = sumOf(blamed, Number);
  const { sitesOfLine } = heapLines(profile);
  return sumByLine(profile, (site) => blamed[site] as number).map((each) => {
    const sites = sitesOfLine[each.line] ?? [];
    const count = sumOf(sites, (site) => frees[site] as number) || 1;
    return {
      ...placeOnly(each),
      share: each.amount / total,
      otherLines: 0,
      isGrowing: each.amount >= LEAST_GROWING_SHARE * total && growsByCopying(heap, sites),
      blocks: { count, bytes: sumOf(sites, (site) => freed[site] as number) / count },
    };
  });
}

/** Without the allocator's help, as for the program's own mmap, the samples tell which lines release memory. */
function linesThatRelease(profile: SelectedProfile, threads: readonly ThreadSamples[]): RefaultedLine[] {
  const stacks = new Map<number, Nanoseconds>();
  for (const { mapping } of threads) for (const [stack, ns] of mapping) addTo(stacks, stack, ns);
  const totalNs = sumOf(stacks.values(), Number);
  const lines = new Map<string, RefaultedLine>();
  for (const [stack, ns] of stacks) {
    const place = placeOfAllocation(profile, stack);
    getOrCreate(lines, placeKey(place), () => ({ ...place, share: 0, otherLines: 0, blocks: null })).share +=
      ns / totalNs;
  }
  return [...lines.values()].sort((a, b) => b.share - a.share);
}

/** A function often allocates its work arrays on several lines in a row. The largest stands for them all. */
function byFunction(lines: readonly RefaultedLine[]): RefaultedLine[] {
  const functions = groupBy(lines, ({ module, location }) => `${module}\n${location.function}`);
  return [...functions.values()]
    .map((group): RefaultedLine => {
      const first = group[0] as RefaultedLine;
      const count = sumOf(group, ({ blocks }) => blocks?.count ?? 0);
      const bytes = sumOf(group, ({ blocks }) => (blocks ? blocks.count * blocks.bytes : 0));
      return {
        ...first,
        share: sumOf(group, ({ share }) => share),
        otherLines: group.length - 1,
        blocks: first.blocks && { count, bytes: bytes / count },
      };
    })
    .sort((a, b) => b.share - a.share)
    .slice(0, MAX_LINES);
}

function isCalledByGlibc(profile: SelectedProfile, stack: StackIndex): boolean {
  // brk's caller is sbrk, whoever called that.
  let caller = stack;
  while (caller !== NO_STACK && isMappingCall(placeOfStack(profile, caller)))
    caller = profile.stacks.parent.get(caller);
  return caller !== NO_STACK && /^libc[.-]/.test(placeOfStack(profile, caller).module);
}

interface ThreadFaults {
  row: number;
  number: number;
  samples: ThreadSamples;
  count: number;
  /** If MPI made no system calls, and if it made nothing else. */
  ns: Nanoseconds;
  leastNs: Nanoseconds;
  mappingNs: Nanoseconds;
}

function faultsByThread(profile: SelectedProfile, span: TimeSpan, hugePages: number): ThreadFaults[] {
  return [...sortSamples(profile)].flatMap(([row, samples]) => {
    const thread = profile.threads[row];
    const usage = thread && usageIn(thread, span);
    if (!usage) return [];
    const count = usage.minorFaults;
    const mostNs = count * MAX_NS_A_FAULT + Math.min(count, hugePages) * MAX_NS_A_HUGE_FAULT;
    const within = (ns: Nanoseconds): Nanoseconds => Math.max(0, Math.min(ns, samples.computingNs, mostNs));
    const restNs = usage.systemNs - samples.systemCallNs;
    const times = { ns: within(restNs), leastNs: within(restNs - samples.mpiNs) };
    return {
      row,
      number: thread.number,
      samples,
      count,
      ...times,
      mappingNs: sumOf(samples.mapping.values(), Number),
    };
  });
}

/** Null when the recording has no counts of faults. */
export function findPageFaults(profile: SelectedProfile): PageFaults | null {
  const working = workingSpan(profile);
  const start = Math.max(working.start, profile.span.start);
  const span = { start, end: start + overlap(working, profile.span) };
  const { heap, peak } = profile.memory;
  if (profile.threads.every(({ readings }) => readings.every(({ usage }) => usage === undefined)))
    return null;

  // Only these can have had huge pages.
  const largeBytes = heap ? sumOf(freshAndFreed(heap, span, HUGE_PAGE_BYTES), Number) : 0;
  const seesAll = heap !== null && !heap.missesNew;
  const threads = faultsByThread(
    profile,
    span,
    seesAll ? largeBytes / HUGE_PAGE_BYTES : Number.POSITIVE_INFINITY,
  );
  const total = (field: 'count' | 'ns' | 'leastNs' | 'mappingNs'): number =>
    sumOf(threads, (each) => each[field]);
  const [count, ns] = [total('count'), Math.round(total('ns'))];
  const computingNs = sumOf(threads, ({ samples }) => samples.computingNs);
  const firstTouchOnly = {
    count,
    ns,
    share: ns / (computingNs || 1),
    repeatedNs: 0,
    repeatedShare: 0,
    wasted: [],
    isFreedByWorkers: false,
    isFreedByGlibc: false,
    lines: [],
  };
  if (ns === 0) return firstTouchOnly;

  const peakBytes = peak?.bytes ?? profile.info.peakResidentBytes;
  const newBytes = Math.max(0, peakBytes - bytesAt(highWaterSeries(profile.memory), span.start));
  const repeatedBytes = Math.max(0, count * PAGE_BYTES - newBytes);
  const faultedBytes = Math.max(repeatedBytes, newBytes);
  const hasLargeBlocks = largeBytes > faultedBytes / 2;
  // NUMA balancing, fork and a GPU's managed memory also repeat faults, and no allocator setting helps there.
  if (!hasLargeBlocks && total('mappingNs') < MIN_RELEASE_SHARE * ns) return firstTouchOnly;

  const rows = threads.map(({ row }) => row);
  const share = Math.max(
    repeatedBytes / (count * PAGE_BYTES),
    !seesAll || hasLargeBlocks ? repeatedShareByTime(profile, span, rows) : 0,
  );
  // System time that may be MPI's counts only as far as the memory that was released can explain it.
  const explainedNs =
    MAX_FAULTS_TO_RELEASE * total('mappingNs') + (largeBytes / HUGE_PAGE_BYTES) * NS_A_HUGE_FAULT;
  const repeatedNs = Math.min(share * ns, Math.max(share * total('leastNs'), explainedNs));
  const lostNs = repeatedNs + Math.min(USER_TIME_SHARE * repeatedNs, (computingNs - ns) / 2);
  const samples = threads.map((each) => each.samples);
  return {
    ...firstTouchOnly,
    repeatedNs: Math.round(repeatedNs),
    repeatedShare: lostNs / computingNs,
    wasted: threads
      .map((each) => ({
        thread: each.number,
        ns: Math.round((lostNs * each.ns) / ns + share * each.mappingNs),
      }))
      .filter((each) => each.ns > 0),
    isFreedByWorkers: threads.some((each) => each.number !== 0 && each.mappingNs > 0),
    isFreedByGlibc: samples.some(({ mapping }) =>
      [...mapping.keys()].some((stack) => isCalledByGlibc(profile, stack)),
    ),
    lines: byFunction(linesThatFree(profile, span, faultedBytes) ?? linesThatRelease(profile, samples)),
  };
}
