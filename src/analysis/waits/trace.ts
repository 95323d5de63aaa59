/** The MPI calls of all ranks in one slice of the run, on one time axis, with the two ends of each message joined. */

import { PairIndex } from '../../model/pair-index.js';
import { type Communicator, Part, type Thinning } from '../../model/profile.js';
import { Scratch } from '../../model/scratch.js';
import { Column, clearTable, IndexColumn } from '../../model/table.js';
import type { Rank, TimeSpan } from '../../model/units.js';
import { Channels, MessageMatcher, NONE } from '../messages.js';
import { Groups } from './groups.js';

/** A row of `Trace.calls`. */
export type CallIndex = number;

/** A thread that calls MPI. Its calls and its samples are runs of rows, in time order. */
export interface Lane {
  rank: Rank;
  /** Rows of the run's processes, and of that one's threads. */
  process: number;
  thread: number;
  /** Its row of the run's clocks. */
  host: number;
  calls: TimeSpan;
  samples: TimeSpan;
  /** Null until a wait for it is found to have begun before the horizon. */
  earlyMpi: TimeSpan | null;
  /** Whether its own waits are wanted. Any lane can be a cause. */
  isSelected: boolean;
  span: TimeSpan;
  thinning: Thinning[];
  /** Until then, a call is missing from its timeline only by thinning. */
  intactUntil: number;
}

export interface TraceProcess {
  rank: Rank;
  life: TimeSpan;
  /** Those whose calls hold it up. */
  lanes: Lane[];
  /** Rows of `mainSamples`. */
  samples: TimeSpan;
  /** Of its whole life. */
  mpiShare: number;
}

export const CallFlag = {
  inWindow: 1,
  /** One of its messages or collectives has no number, and so no other end. */
  unnumbered: 2,
  /** It moved a message above SMALL_MESSAGE_BYTES. */
  large: 4,
  /** No rank leaves it before all have entered. */
  synchronising: 8,
  /** A loop of polls, up to the one that succeeded. */
  polled: 16,
  finalize: 32,
} as const;

/** Of the group of all a thread's empty polls, since a loop may poll at several sites. Others are site × BUCKETS + bucket. */
export const POLLS_KEY = 0;

/** Up to this size, a message costs little more than an empty one. */
export const SMALL_MESSAGE_BYTES = 1024;

const rows = (): IndexColumn => new IndexColumn();
const times = (): Column => new Column();

export class Trace {
  /** Calls that ended before this are not here. */
  horizon = Number.NEGATIVE_INFINITY;
  lanes: Lane[] = [];
  processes: TraceProcess[] = [];

  /** A loop of polls is one call, and `density` is the thousandths of its time that were spent in MPI. */
  readonly calls = {
    enter: times(),
    exit: times(),
    lane: rows(),
    site: rows(),
    group: rows(),
    flags: rows(),
    density: rows(),
    /** 1 over its inclusion probability: that of being on the timeline and in a matched slice. 0 in a margin. */
    inverseProbability: times(),
  };

  readonly groups = new Groups();

  readonly matcher = new MessageMatcher();
  readonly messages = this.matcher.messages;
  readonly channels = new Channels();

  /** A collective's members are a list, linked from `firstMember` through `members.next`. */
  readonly collectives = { size: rows(), firstMember: rows() };
  readonly members = { start: rows(), done: rows(), next: rows() };
  /** By communicator and number. */
  private readonly collectiveRows = new PairIndex();
  /** Of non-blocking collectives, whose start and completion are two calls: by collective and rank. */
  private readonly startedMembers = new PairIndex();

  /** Samples in the user's own code; `place` is a row of the dictionary's places. */
  readonly samples = { time: times(), place: rows(), cpuNs: times() };

  /** All of each main thread's wall time. `place` may be one of order/main-thread.ts, and then `stack` may be NONE. */
  readonly mainSamples = { time: times(), stack: rows(), place: rows(), ns: times(), isOnCpu: rows() };

  /** Samples inside MPI from before a lane's calls, each with the time in MPI from there to the lane's first call. */
  readonly earlyMpi = { time: times(), nsAfter: times() };

  /** For what the analyses work out by call and by group. */
  readonly scratch = new Scratch();

  /** Empties it for another slice. Fresh memory would cost more than filling it does. */
  reset(horizon: number): void {
    this.horizon = horizon;
    this.lanes = [];
    this.processes = [];
    for (const index of [this.groups, this.channels, this.matcher, this.collectiveRows, this.startedMembers])
      index.clear();
    const { calls, collectives, members, samples, mainSamples, earlyMpi } = this;
    for (const table of [calls, collectives, members, samples, mainSamples, earlyMpi]) clearTable(table);
  }

  /** All ranks call a communicator's collectives in the same order, so their n-th calls are one collective. */
  addMember(
    kind: number,
    { id, size }: Pick<Communicator, 'id' | 'size'>,
    number: number,
    call: CallIndex,
  ): void {
    const { collectives, members } = this;
    const communicator = this.channels.communicatorRow(id);
    const collective = this.collectiveRows.getOrAdd(communicator, number, collectives.size.length);
    if (collective === collectives.size.length) {
      collectives.size.push(size);
      collectives.firstMember.push(NONE);
    }

    const { rank } = this.laneOf(call);
    const next = members.next.length;
    const member = kind === Part.collective ? next : this.startedMembers.getOrAdd(collective, rank, next);
    if (member === next) {
      members.start.push(NONE);
      members.done.push(NONE);
      members.next.push(collectives.firstMember.get(collective));
      collectives.firstMember.set(collective, member);
    }
    if (kind !== Part.collectiveDone) members.start.set(member, call);
    if (kind !== Part.collectiveStarted) members.done.set(member, call);
  }

  processAt(row: number): TraceProcess {
    return this.processes[row] as TraceProcess;
  }

  laneOf(call: CallIndex): Lane {
    return this.lanes[this.calls.lane.get(call)] as Lane;
  }

  has(call: CallIndex, flag: number): boolean {
    return (this.calls.flags.get(call) & flag) !== 0;
  }

  mark(call: CallIndex, flag: number): void {
    if (call !== NONE) this.calls.flags.set(call, this.calls.flags.get(call) | flag);
  }

  /** The share of a call's span that was spent in MPI. */
  densityOf(call: CallIndex): number {
    return this.calls.density.get(call) / 1000;
  }
}

/** At this level a lane kept one window in 2^level. */
export function levelAt(thinning: readonly Thinning[], time: number): number {
  let level = 0;
  for (let row = 0; row < thinning.length && (thinning[row] as Thinning).since <= time; row++)
    level = (thinning[row] as Thinning).level;
  return level;
}

/**
 * The last row of `rows` whose value is at most `time`, or the one before them. It is a galloping search from `near`,
 * since one lookup is usually close to the last.
 */
export function lastAtOrBefore(values: Column, rows: TimeSpan, time: number, near: number): number {
  let low = Math.min(near, rows.end - 1);
  let high = low + 1;
  for (let step = 1; low >= rows.start && values.get(low) > time; step *= 2) {
    high = low;
    low = Math.max(rows.start - 1, low - step);
  }
  for (let step = 1; high < rows.end && values.get(high) <= time; step *= 2) {
    low = high;
    high = Math.min(rows.end, high + step);
  }
  while (high - low > 1) {
    const middle = (low + high) >>> 1;
    if (values.get(middle) <= time) low = middle;
    else high = middle;
  }
  return low;
}
