/** A process's system calls on files, as samples found them. */
import { createTable, type Table } from './table.js';
import type { ProcessTime } from './units.js';
import { baseName } from './wording.js';

/** `other` renames, removes, truncates, locks or lists. */
export const FILE_OPERATIONS = ['read', 'write', 'open', 'close', 'seek', 'stat', 'sync', 'other'] as const;
export type FileOperation = (typeof FILE_OPERATIONS)[number];
export type Direction = 'read' | 'write';
export const DIRECTIONS: readonly Direction[] = ['read', 'write'];

/** What stands in place of a path. A real one starts with a slash. */
export const UNKNOWN_FILE = '(unknown file)';
export const OTHER_FILES = '(other files)';

export interface RecordedFile {
  /** Or a word in brackets for what is no file: `(stdout)`, `(pipe)`, `(terminal)`, `(socket)`. */
  path: string;
  /** When the process ended. Null if the file had gone, or was not asked about. */
  sizeBytes: number | null;
}

/** The kernel's exact counts, of every descriptor. */
export type IoCounts = Record<Direction, { bytes: number; calls: number }>;

/** Sums from the start of the process until `time`. */
export interface IoReading {
  time: ProcessTime;
  mainThread: IoCounts;
  /** With the children that it has waited for, and without the collector's thread. */
  process: IoCounts;
}

const CALL_COLUMNS = [
  'thread',
  'start',
  'end',
  'stack',
  'file',
  'operation',
  'samples',
  'cpuNs',
  'bytes',
  'nearestOffset',
  'furthestOffset',
  'returns',
  'waits',
  'blockedNs',
  'blockedBytes',
] as const;

export interface IoProfile {
  /** False for a source that did not look for file I/O. */
  isMeasured: boolean;
  files: RecordedFile[];
  /**
   * Each row is one thread's calls of one kind and about one size, from `start` to `end`. `stack` may be NO_STACK,
   * `file` is a row of `files`, and `operation` an index of FILE_OPERATIONS.
   *
   * CPU samples found `samples` calls, which moved `bytes` and ended between the two offsets (0 when unknown).
   * `returns` of those ended no further into the file than the one before. Looks at the blocked thread found
   * `waits` calls, which asked for `blockedBytes`.
   */
  calls: Table<(typeof CALL_COLUMNS)[number]>;
  /** In time order. Empty where the kernel keeps no counts. */
  readings: IoReading[];
}

export function emptyIo(): IoProfile {
  return { isMeasured: false, files: [], calls: createTable(...CALL_COLUMNS), readings: [] };
}

export function isDirection(operation: string): operation is Direction {
  return operation === 'read' || operation === 'write';
}

/** Whether it is, or may be, a file in a file system, and no pipe, terminal or socket. */
export function isStored(path: string): boolean {
  return path.startsWith('/') || path === UNKNOWN_FILE || path === OTHER_FILES;
}

/** Its short name, for a sentence. */
export function describeFile(path: string | null): string {
  if (path === null || path === UNKNOWN_FILE) return 'a file';
  if (path === OTHER_FILES) return 'many files';
  return path.startsWith('/') ? baseName(path) : path.slice(1, -1);
}
