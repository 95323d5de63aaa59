/** What a recording says of the moment at which it ends. */
import type { StackIndex } from './frames.js';
import type { Nanoseconds, ProcessTime, Rank } from './units.js';

/** What a blocked thread waits for. `output` is a write to a pipe or a terminal. */
export const BLOCK_REASONS = [
  'other',
  'mpi',
  'futex',
  'page-fault',
  'sleep',
  'file-read',
  'file-write',
  'file-sync',
  'file-metadata',
  'output',
  'gil',
] as const;
export type BlockReason = (typeof BLOCK_REASONS)[number];

export interface ThreadPosition {
  /** Its newest sample, whether or not the timeline kept that. */
  sample: { stack: StackIndex; time: ProcessTime } | null;
  /** `stack` may be NO_STACK. */
  blocked: { reason: BlockReason; stack: StackIndex; since: ProcessTime } | null;
}

/** A run of polls that have found nothing so far. */
export interface Polling {
  site: number;
  since: ProcessTime;
  lastPoll: ProcessTime;
  /** Inside the polls. */
  ns: Nanoseconds;
}

/** In the order of their numbers in a recording. */
export const AWAITED_KINDS = ['unknown', 'send', 'receive', 'collective'] as const;

/** One thing that a stalled call waits for. Of several, some may be done already. */
export interface Awaited {
  kind: (typeof AWAITED_KINDS)[number];
  /** The communicator's id, which is the same on every member. */
  communicator: number;
  /** A world rank. NO_RANK is any source, or no root. */
  peer: Rank;
  /** Negative for any tag. */
  tag: number;
  /** In its channel or communicator. Null for the next one: a blocking call, or a wildcard. */
  number: number | null;
}

/** The messages that a process has sent, or posted receives for, with one peer and tag. */
export interface ChannelCount {
  kind: 'sent' | 'received' | 'wildcard';
  communicator: number;
  peer: Rank;
  tag: number;
  /** Null when it is in doubt, and for a wildcard, which is one pending receive. */
  count: number | null;
}

export interface PastCollective {
  communicator: number;
  number: number;
  site: number;
  root: Rank;
}

/** How far a process had come with its partners at `time`, without the blocking calls that it was in. */
export interface Progress {
  time: ProcessTime;
  /** The thread level lets no other thread into MPI while one is there. */
  isSerialized: boolean;
  /** By id. Empty when there were too many to list. */
  communicators: Map<number, { collectives: number; hasDoubtfulReceives: boolean }>;
  /** Null when there were too many to list. */
  channels: ChannelCount[] | null;
  /** The last few blocking ones. */
  pastCollectives: PastCollective[];
}
