/** How much memory a process held, what limited it, and which code allocated it. */
import type { StackIndex } from './frames.js';
import { createTable, type Table } from './table.js';
import type { ProcessTime } from './units.js';

/**
 * `cgroup` is enforced by the kernel's OOM killer, and is how Slurm, PBS and containers set limits. `slurm` is what
 * the job asked for, by Slurm's variables; a site need not enforce it. `address-space` and `data-size` are `ulimit -v`
 * and `ulimit -d`, past which an allocation fails. `node` is all of the machine's memory.
 */
export const LIMIT_SOURCES = ['cgroup', 'slurm', 'address-space', 'data-size', 'node'] as const;
export type LimitSource = (typeof LIMIT_SOURCES)[number];

export interface MemoryLimit {
  source: LimitSource;
  bytes: number;
  /** Processes on one host with the same `sharedBy` draw on one limit. Null for a limit on this process alone. */
  sharedBy: string | null;
  /**
   * What counted against it at the last reading, and the most at any reading: of all who share it, recorded or not,
   * and without the file cache that the kernel can drop. For `ulimit` it is address space. Null when unknown.
   */
  usedBytes: number | null;
  peakUsedBytes: number | null;
  /**
   * Processes under it that the OOM killer ended while this one was recorded; null when unknown. A process can't
   * record its own kill, so only those that outlive it tell.
   */
  oomKills: number | null;
}

/** `other` is one that ranklens does not know. */
export const ALLOCATORS = ['other', 'glibc', 'jemalloc', 'tcmalloc', 'mimalloc', 'tbbmalloc'] as const;
export type Allocator = (typeof ALLOCATORS)[number];

/**
 * Why allocations were not sampled. `not-recorded`: the source has no such data. `turned-off`: by the setting.
 * `own-allocator`: the program's `malloc` comes before the collector's, as it is linked in or preloaded first.
 */
export const UNSAMPLED_REASONS = [
  'not-recorded',
  'turned-off',
  'own-allocator',
  'sanitizer',
  'no-memory',
] as const;
export type UnsampledReason = (typeof UNSAMPLED_REASONS)[number];

/**
 * The blocks that one call path allocated. The stack's innermost frame is the caller of `malloc` or its kin, which is
 * often in a library, such as `operator new`. A frame that recursion repeats is kept once.
 * All figures are estimates from samples.
 */
export interface HeapSite {
  stack: StackIndex;
  /** Live and touched, at the peak of resident memory and at the last reading. */
  peakBytes: number;
  lastBytes: number;
}

export interface HeapProfile {
  /** The bytes that a sample stands for, or more in a large heap or a tight loop. Few samples give only a rough figure. */
  sampleBytes: number;
  /** The allocator has an `operator new` of its own, as jemalloc and tcmalloc do. What C++ allocates by it is in no site. */
  missesNew: boolean;
  sites: HeapSite[];
  /**
   * Sums over all threads for the period from `start` to `end`, of bytes as they were asked for, touched or not.
   * Blocks of a `sizeClass` c have more than 2^(c-1) bytes and at most 2^c. `samples` is how many allocations were seen.
   * A block is freed under the site that allocated it, and `realloc` frees one block and allocates another.
   * `freshBytes` were not resident when the allocator returned them, so each of their pages faults when it is first
   * touched. Only blocks of 16 kB or more are looked at.
   */
  totals: Table<
    | 'start'
    | 'end'
    | 'site'
    | 'sizeClass'
    | 'samples'
    | 'allocatedBytes'
    | 'allocations'
    | 'freedBytes'
    | 'frees'
    | 'freshBytes'
  >;
  /** A site's live and touched bytes from `time` until its next row, in time order. Before its first it has none. */
  live: Table<'time' | 'site' | 'bytes'>;
  /** The last allocation that the allocator refused. */
  failure: { time: ProcessTime; stack: StackIndex; bytes: number } | null;
  /** Samples lost because a table of the collector's was full. Their bytes are in no site. */
  droppedSamples: number;
}

export interface MemoryProfile {
  /**
   * In time order, and further apart as the run grows longer. `bytes` is resident at `time`, and `highestBytes` the most
   * seen since the row before. `sharedBytes` is the part of `bytes` in files and shared memory, which other ranks may
   * count too. The last row is at most a moment before a kill.
   */
  resident: Table<'time' | 'bytes' | 'highestBytes' | 'sharedBytes'>;
  /** The kernel's high-water mark of resident memory, and the time of the highest reading. Null when unknown. */
  peak: { bytes: number; time: ProcessTime } | null;
  /** All that apply, smallest first. Which is reached first depends on how many processes share each. */
  limits: MemoryLimit[];
  /** Whose `malloc` the program calls. Null when unknown. */
  allocator: Allocator | null;
  pageBytes: number | null;
  /** Exactly one of these two is null. */
  heap: HeapProfile | null;
  unsampled: UnsampledReason | null;
}

export function emptyHeap(sampleBytes: number): HeapProfile {
  return {
    sampleBytes,
    missesNew: false,
    sites: [],
    totals: createTable(
      'start',
      'end',
      'site',
      'sizeClass',
      'samples',
      'allocatedBytes',
      'allocations',
      'freedBytes',
      'frees',
      'freshBytes',
    ),
    live: createTable('time', 'site', 'bytes'),
    failure: null,
    droppedSamples: 0,
  };
}

export function emptyMemory(): MemoryProfile {
  return {
    resident: createTable('time', 'bytes', 'highestBytes', 'sharedBytes'),
    peak: null,
    limits: [],
    allocator: null,
    pageBytes: null,
    heap: null,
    unsampled: 'not-recorded',
  };
}
