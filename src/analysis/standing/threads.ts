/** What each thread of a process was doing when its record ends. */
import type { SourceLocation } from '../../model/names.js';
import { type CallSite, NO_STACK, type StackIndex } from '../../model/profile.js';
import { isCrash } from '../../model/signals.js';
import type { BlockReason } from '../../model/standing.js';
import type { Nanoseconds } from '../../model/units.js';
import { innermostLocation } from '../code-places.js';
import { placeOfSite } from '../mpi-calls.js';
import { type NamedProfile, type NamedThread, placeOfStack } from '../named-profile.js';
import { findOwnStacks, IN_MPI, IN_OPENMP_RUNTIME, ownLocation } from '../own-code.js';
import { splitTime } from '../placement/readings.js';

export const ACTIVITIES = ['mpi', 'polling', 'computing', 'openmp', 'blocked', 'ended', 'unknown'] as const;
export type Activity = (typeof ACTIVITIES)[number];

export interface Stand {
  activity: Activity;
  /** The MPI function. */
  call: string | null;
  blockedOn: BlockReason | null;
  /** In the program's own code. */
  location: SourceLocation | null;
  /** How long it has been there. */
  ns: Nanoseconds | null;
}

export interface ThreadStand extends Stand {
  thread: NamedThread;
}

export const UNKNOWN_STAND: Stand = {
  activity: 'unknown',
  call: null,
  blockedOn: null,
  location: null,
  ns: null,
};

/** A loop that sleeps between polls still polls this often. */
const LONGEST_POLL_GAP_NS = 1.5e9;
/** A loop that runs for this share of its time outside the polls does work of its own. */
const WORKING_SHARE = 0.7;
/** A sample that was taken as a call began may lack the call's frame. */
const CALL_ENTRY_NS = 1e6;

export function hasCrashed({ info: { ending } }: NamedProfile, thread: NamedThread): boolean {
  return ending?.kind === 'signal' && isCrash(ending.status) && ending.tid === thread.tid;
}

class StandFinder {
  private readonly own: Int32Array;

  constructor(private readonly profile: NamedProfile) {
    this.own = findOwnStacks(profile);
  }

  find(thread: NamedThread): Stand {
    const { sample, blocked } = thread.position ?? { sample: null, blocked: null };
    const call = this.inCall(thread);
    if (hasCrashed(this.profile, thread))
      return (
        call ?? { ...UNKNOWN_STAND, activity: 'computing', location: this.lineOf(sample?.stack ?? NO_STACK) }
      );

    // A thread that polls is often caught inside one of the polls.
    const polling = this.polling(thread);
    const inMpi = polling !== null && (call?.ns ?? 0) < LONGEST_POLL_GAP_NS ? polling : call;
    if (inMpi !== null) return inMpi;
    if (blocked !== null && blocked.reason !== 'mpi') {
      const stand = {
        ...UNKNOWN_STAND,
        location: this.lineOf(blocked.stack),
        ns: Math.max(0, thread.end - blocked.since),
      };
      const isIdle = this.own[blocked.stack] === IN_OPENMP_RUNTIME;
      return isIdle
        ? { ...stand, activity: 'openmp' }
        : { ...stand, activity: 'blocked', blockedOn: blocked.reason };
    }
    if (sample === null) return UNKNOWN_STAND;
    const activity = this.own[sample.stack] === IN_OPENMP_RUNTIME ? 'openmp' : 'computing';
    return { ...UNKNOWN_STAND, activity, location: this.lineOf(sample.stack) };
  }

  private atSite(activity: Activity, row: number, ns: Nanoseconds): Stand {
    const site = this.profile.sites[row] as CallSite;
    const location = innermostLocation(placeOfSite(this.profile, site));
    return { activity, call: site.name, blockedOn: null, location, ns: Math.max(0, ns) };
  }

  private inCall({ unfinishedCall: call, position, end }: NamedThread): Stand | null {
    if (call === null) return null;
    // An exception from an error handler leaves a call without the collector's knowing.
    const sample = position?.sample;
    if (sample && sample.time > call.since + CALL_ENTRY_NS && this.own[sample.stack] !== IN_MPI) return null;
    return this.atSite('mpi', call.site, end - call.since);
  }

  private polling(thread: NamedThread): Stand | null {
    const { polling, end } = thread;
    if (polling === undefined) return null;
    const { site, since, lastPoll, ns } = polling;
    const isCurrent = end - lastPoll < Math.min(lastPoll - since, LONGEST_POLL_GAP_NS);
    const workNs = splitTime(thread, { start: since, end }).runningNs - ns;
    return isCurrent && workNs < WORKING_SHARE * (end - since)
      ? this.atSite('polling', site, end - since)
      : null;
  }

  /** The innermost line of the program's own code, which a worker that waits for work does not have. */
  private lineOf(innermost: StackIndex): SourceLocation | null {
    const { parent } = this.profile.stacks;
    for (
      let stack = innermost;
      stack !== NO_STACK && parent.get(stack) !== NO_STACK;
      stack = parent.get(stack)
    )
      if (this.own[stack] === stack) return ownLocation(placeOfStack(this.profile, stack));
    return null;
  }
}

/** Of the program's threads that were alive at the end, and of any other that crashed. */
export function findThreadStands(profile: NamedProfile): ThreadStand[] {
  const finder = new StandFinder(profile);
  return profile.threads
    .filter((thread) => (!thread.hasEnded && !thread.isHelper) || hasCrashed(profile, thread))
    .map((thread) => ({ ...finder.find(thread), thread }));
}
