/** What a process's OpenMP runtimes did. */
import type { FrameIndex } from './frames.js';
import { createTable, type Table } from './table.js';

export interface OpenMpRuntime {
  /** Somewhere in its code. */
  frame: FrameIndex;
  /** `gomp` is by standing in front of libgomp's functions. With `other-tool`, nothing was measured. */
  mechanism: 'gomp' | 'ompt' | 'other-tool';
  /** As it describes itself; empty when it does not. */
  version: string;
}

/** One thread's part in one parallel region, for one shape of team. */
export interface RegionShare {
  runtime: OpenMpRuntime;
  /** The start of the region's outlined body; the same as `caller` when the runtime does not tell. */
  frame: FrameIndex;
  /** The call that started the region. */
  caller: FrameIndex;
  /** The thread's number in the team. */
  number: number;
  teamSize: number;
  /** The product of the enclosing teams' sizes; 0 in an outermost region. */
  outerThreads: number;
}

export const WAIT_KINDS = ['barrier', 'critical', 'lock', 'atomic', 'ordered'] as const;
export type WaitKind = (typeof WAIT_KINDS)[number];

/** A barrier or a lock call inside a region. */
export interface WaitPlace {
  share: number;
  kind: WaitKind;
  frame: FrameIndex;
}

/** The times of a share, in the order of its record. */
export const SHARE_TIMES = [
  /** At barriers, waiting for a thread that had more to do. */
  'imbalanceNs',
  /** The part of the imbalance that is owed to more work, not to MPI calls or locks. */
  'unevenNs',
  /** Starting, and at barriers for any other reason. */
  'overheadNs',
  'workNs',
  'mpiNs',
  'lockWaitNs',
  'taskWaitNs',
  /** In regions that the thread started inside this one. They have shares of their own. */
  'nestedNs',
] as const;

/** `barriers` leaves out the one that ends the region. */
export const SHARE_COUNTS = ['instances', 'barriers', 'tasks'] as const;
export const SHARE_SUMS = [...SHARE_TIMES, ...SHARE_COUNTS] as const;
export type ShareSums = Record<(typeof SHARE_SUMS)[number], number>;

export interface OpenMpProfile {
  runtimes: OpenMpRuntime[];
  shares: RegionShare[];
  places: WaitPlace[];
  /** Exact sums, each row for one thread over the period from `start` to `end`. */
  shareTotals: Table<'thread' | 'start' | 'end' | 'share' | keyof ShareSums>;
  /** A barrier's `ns` is its part of `unevenNs`. */
  placeTotals: Table<'thread' | 'start' | 'end' | 'place' | 'count' | 'ns'>;
}

export function emptyOpenMp(): OpenMpProfile {
  return {
    runtimes: [],
    shares: [],
    places: [],
    shareTotals: createTable('thread', 'start', 'end', 'share', ...SHARE_SUMS),
    placeTotals: createTable('thread', 'start', 'end', 'place', 'count', 'ns'),
  };
}

export function emptySums(): ShareSums {
  return Object.fromEntries(SHARE_SUMS.map((name) => [name, 0])) as ShareSums;
}

export function addSums(into: ShareSums, from: ShareSums): void {
  for (const name of SHARE_SUMS) into[name] += from[name];
}

/** The threads' whole time in the region. */
export function presentNs(sums: ShareSums): number {
  return SHARE_TIMES.reduce((total, name) => total + sums[name], -sums.unevenNs);
}
