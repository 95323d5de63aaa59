/** What a process's OpenACC and OpenMP target directives did. */
import { createTable, type Table } from './table.js';

/** How a directive was seen. */
export const OFFLOAD_INTERFACES = ['gcc-openacc', 'gcc-target', 'llvm-target', 'acc-profiling'] as const;
export type OffloadInterface = (typeof OFFLOAD_INTERFACES)[number];

export const OFFLOAD_EVENTS = [
  'compute',
  'enter-data',
  'exit-data',
  'update',
  'wait',
  'launch',
  'upload',
  'download',
] as const;
export type OffloadEvent = (typeof OFFLOAD_EVENTS)[number];

/** One kind of event of one directive. */
export interface OffloadSite {
  via: OffloadInterface;
  event: OffloadEvent;
  /** Null on the CPU, where a copy is one that a device would have needed. */
  device: number | null;
  /** A row of the profile's frames. */
  frame: number | null;
  /** These three are the runtime's own word. */
  file: string | null;
  function: string | null;
  line: number | null;
  /** Of the variable or the kernel. */
  name: string | null;
  implicit: boolean | null;
}

/** `ns` is the calling thread's time. `rounds` counts the copies that had a compute region since the one before. */
export const OFFLOAD_SUMS = ['count', 'ns', 'bytes', 'rounds'] as const;
export type OffloadSum = (typeof OFFLOAD_SUMS)[number];

export interface OffloadProfile {
  sites: OffloadSite[];
  totals: Table<'thread' | 'start' | 'end' | 'site' | OffloadSum>;
}

export function emptyOffload(): OffloadProfile {
  return { sites: [], totals: createTable('thread', 'start', 'end', 'site', ...OFFLOAD_SUMS) };
}
