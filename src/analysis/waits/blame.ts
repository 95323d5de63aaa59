/**
 * Root-cause analysis of wait states. A late rank was computing, moving data, or waiting itself. In the last case the
 * chain of waits is followed back to the rank that did not wait, since only a change there shortens the run.
 */
import type { Nanoseconds } from '../../model/units.js';
import { NONE } from '../messages.js';
import type { WaitStates } from './detect.js';
import { CallFlag, type CallIndex, type Lane, lastAtOrBefore, type Trace } from './trace.js';

/** Lateness below this is the network's latency and the collector's own work, not the program's. */
const SHORTEST_DELAY_NS = 2000;

/** How far back the late rank's calls are searched for the wait that held it up. */
const MAX_CALLS_SEARCHED = 256;
const RECENT_CALLS = 64;

/** Shares of a wait. For the rest, the late rank was moving data. */
export interface Causes {
  compute: number;
  inherited: number;
  /** The wait at the head of the chain, whose late call is the root cause of the inherited share. */
  root: CallIndex;
}

/** Gives a lane its samples from a time before the horizon. */
export type LookBack = (lane: Lane, from: number) => void;

const LATENCY: Causes = { compute: 0, inherited: 0, root: NONE };

export class Blame {
  /** By call: prefix sums, which give the time in any interval by one subtraction. */
  private readonly waitedBefore: Float64Array;
  private readonly inMpiBefore: Float64Array;
  /** By call: when its thread last left a synchronising collective, before which no cause can lie. */
  private readonly lastSync: Float64Array;
  private readonly roots: Int32Array;
  /** By lane: the start of the first wait for it, where that is before the horizon. */
  private readonly awaitedSince = new Map<number, number>();

  constructor(
    private readonly trace: Trace,
    private readonly states: WaitStates,
    private readonly lookBack: LookBack,
  ) {
    const { enter, exit, lane } = trace.calls;
    this.waitedBefore = trace.scratch.take('waitedBefore', Float64Array, enter.length + 1);
    this.inMpiBefore = trace.scratch.take('inMpiBefore', Float64Array, enter.length + 1);
    this.lastSync = trace.scratch.take('lastSync', Float64Array, enter.length);
    this.roots = trace.scratch.take('roots', Int32Array, enter.length).fill(NONE);
    let sync = Number.NEGATIVE_INFINITY;
    for (let call = 0; call < enter.length; call++) {
      if (call > 0 && lane.get(call) !== lane.get(call - 1)) sync = Number.NEGATIVE_INFINITY;
      this.lastSync[call] = sync;
      if (trace.has(call, CallFlag.synchronising)) sync = exit.get(call);
      if (enter.get(call) < trace.horizon) this.noteEarlyWait(call);
      const density = trace.densityOf(call);
      this.waitedBefore[call + 1] = (this.waitedBefore[call] as number) + states.length(call) * density;
      this.inMpiBefore[call + 1] =
        (this.inMpiBefore[call] as number) + (exit.get(call) - enter.get(call)) * density;
    }
  }

  /** For a call that waited. */
  causesOf(call: CallIndex): Causes {
    if (this.states.length(call) < SHORTEST_DELAY_NS) return LATENCY;
    const inherited = this.inheritedShare(call);
    const root = inherited > 0 ? this.rootOf(this.upstreamOf(call)) : NONE;
    // A chain that leads back to the waiting thread means that the two take turns.
    const { lane } = this.trace.calls;
    const isChain = root !== NONE && lane.get(this.states.partner[root] as number) !== lane.get(call);
    const direct = isChain ? 1 - inherited : 1;
    const compute = this.computeShare(call, direct);
    return { compute, inherited: 1 - direct, root };
  }

  /** Of a wait's `direct` share, the part in which the late rank was outside MPI. */
  computeShare(call: CallIndex, direct: number): number {
    const partner = this.states.partner[call] as number;
    const from = this.trace.calls.enter.get(call);
    if (from < this.trace.horizon) this.lateLane(call);
    const to = this.states.until[call] as number;
    const transferNs = this.inMpiDuring(partner, from, to) - this.waitedDuring(partner, from, to);
    const computeNs = direct * (to - from) - transferNs;
    return computeNs < SHORTEST_DELAY_NS ? 0 : Math.min(direct, computeNs / (to - from));
  }

  /** The late rank's lane, with its samples for the whole of the wait. */
  lateLane(call: CallIndex): Lane {
    const { trace } = this;
    const row = trace.calls.lane.get(this.states.partner[call] as number);
    const lane = trace.lanes[row] as Lane;
    if (lane.earlyMpi === null && trace.calls.enter.get(call) < trace.horizon)
      this.lookBack(lane, this.awaitedSince.get(row) as number);
    return lane;
  }

  private noteEarlyWait(call: CallIndex): void {
    const { enter, lane } = this.trace.calls;
    const partner = this.states.partner[call] as number;
    if (partner === NONE) return;
    const known = this.awaitedSince.get(lane.get(partner)) ?? Number.POSITIVE_INFINITY;
    this.awaitedSince.set(lane.get(partner), Math.min(known, enter.get(call)));
  }

  /** When the two ranks were last in step. */
  private searchStart(call: CallIndex): number {
    const known = this.states.since[call] as number;
    const since = Number.isFinite(known) ? known : this.endOfLastWait(call);
    const earliest = Math.max(this.lastSync[call] as number, this.trace.horizon);
    return Math.min(Math.max(since, earliest), this.trace.calls.enter.get(call));
  }

  /** The call's own entry, when its thread has not waited lately. */
  private endOfLastWait(call: CallIndex): number {
    const first = Math.max(this.trace.laneOf(call).calls.start, call - RECENT_CALLS);
    for (let earlier = call - 1; earlier >= first; earlier--) {
      if (this.states.length(earlier) > 0) return this.states.until[earlier] as number;
    }
    return this.trace.calls.enter.get(call);
  }

  /** The late rank's waiting explains its lateness as far as it waited more than this rank did, since they were in step. */
  private inheritedShare(call: CallIndex): number {
    const partner = this.states.partner[call] as number;
    const since = this.searchStart(call);
    const from = this.trace.calls.enter.get(call);
    if (from < this.trace.horizon) this.lateLane(call);
    const to = this.states.until[call] as number;
    const extraBefore = this.waitedDuring(partner, since, from) - this.waitedDuring(call, since, from);
    return Math.min(1, (this.waitedDuring(partner, from, to) + Math.max(0, extraBefore)) / (to - from));
  }

  /** The late rank's longest wait since the two were last in step. */
  private upstreamOf(call: CallIndex): CallIndex {
    const partner = this.states.partner[call] as number;
    const since = this.searchStart(call);
    const first = Math.max(this.trace.laneOf(partner).calls.start, partner - MAX_CALLS_SEARCHED);
    let longest = NONE;
    let longestNs = 0;
    for (
      let earlier = partner - 1;
      earlier >= first && this.trace.calls.exit.get(earlier) > since;
      earlier--
    ) {
      const ns = Math.min(this.states.length(earlier), (this.states.until[earlier] as number) - since);
      if (ns <= longestNs) continue;
      longest = earlier;
      longestNs = ns;
    }
    return longest;
  }

  /** Each wait is its own root until a better one is known, which also ends a cycle made by clock errors. */
  private rootOf(start: CallIndex): CallIndex {
    if (start === NONE) return NONE;
    const chain: CallIndex[] = [];
    let call = start;
    while (this.roots[call] === NONE) {
      chain.push(call);
      const upstream = this.inheritedShare(call) > 0.5 ? this.upstreamOf(call) : NONE;
      this.roots[call] = call;
      if (upstream !== NONE) call = upstream;
    }
    const root = this.roots[call] as number;
    for (const link of chain) this.roots[link] = root;
    return root;
  }

  private waitedDuring(near: CallIndex, from: number, to: number): Nanoseconds {
    return this.sumUntil(near, to, true) - this.sumUntil(near, from, true);
  }

  private inMpiDuring(near: CallIndex, from: number, to: number): Nanoseconds {
    return this.sumUntil(near, to, false) - this.sumUntil(near, from, false);
  }

  /** Before a lane's calls, its samples give its time in MPI, and its calls the share of that which is waiting. */
  private sampledAfter(near: CallIndex, time: number, isWaiting: boolean): Nanoseconds {
    const { earlyMpi: rows, calls } = this.trace.laneOf(near);
    if (rows === null) return 0;
    const { earlyMpi } = this.trace;
    const next = lastAtOrBefore(earlyMpi.time, rows, time, rows.start) + 1;
    const ns = next < rows.end ? earlyMpi.nsAfter.get(next) : 0;
    const inLane = (sums: Float64Array): number =>
      (sums[calls.end] as number) - (sums[calls.start] as number);
    return isWaiting ? (ns * inLane(this.waitedBefore)) / (inLane(this.inMpiBefore) || 1) : ns;
  }

  /** A running sum in the thread of `near`, at a time. */
  private sumUntil(near: CallIndex, time: number, isWaiting: boolean): Nanoseconds {
    const { enter, exit } = this.trace.calls;
    const sums = isWaiting ? this.waitedBefore : this.inMpiBefore;
    const { calls } = this.trace.laneOf(near);
    const call = lastAtOrBefore(enter, calls, time, near);
    if (call < calls.start) return (sums[calls.start] as number) - this.sampledAfter(near, time, isWaiting);
    const end = isWaiting ? (this.states.until[call] as number) : exit.get(call);
    return (sums[call] as number) + (Math.min(time, end) - enter.get(call)) * this.trace.densityOf(call);
  }
}
