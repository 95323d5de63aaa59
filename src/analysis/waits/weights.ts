/**
 * An inverse-probability (Horvitz-Thompson) estimator of the waits of calls that were not matched.
 *
 * Calls are stratified into groups by thread, site and duration. A call that was kept with inclusion probability p
 * also counts for the 1/p - 1 like it that were not. These weights are then scaled so that each group adds up to its
 * exact time, which the collector always sums (a ratio estimator). So only the share of waiting is estimated. The
 * calls that count for others are donors.
 *
 * It runs twice: over a process's whole run, for calls that were thinned out or are in no matched slice
 * (`findSamplingWeights`), and then in each slice, for calls whose partners are missing.
 */

import { addTo } from '../../model/collections.js';
import { BUCKETS } from '../../model/totals-builder.js';
import { type Nanoseconds, overlap } from '../../model/units.js';
import { NONE } from '../messages.js';
import type { ClockError } from './clock-fit.js';
import type { Slice } from './slices.js';
import type { TraceSite, TraceSource } from './source.js';
import { CallFlag, type CallIndex, type Lane, POLLS_KEY, type Trace } from './trace.js';
import { type ReadLane, TraceBuilder } from './trace-builder.js';

/** Why a call is on the timeline, the best donors first. Those kept for being long or rare are a biased sample. */
const [SAMPLED, BEFORE_THINNING, ALWAYS_KEPT] = [0, 1, 2];
const KINDS = 3;

/** A group with no known call borrows from one whose calls are at most four times longer or shorter. */
const BUCKETS_APART = [-1, 1, -2, 2];

/** MPI time that known calls do not account for. */
export interface Shortfall {
  /** Time that donors count for. */
  estimatedNs: Nanoseconds;
  /** Time that has no donor. */
  unexplainedNs: Nanoseconds;
  /** Time in polls that no success followed. */
  fruitlessPollingNs: Nanoseconds;
}

export function noShortfall(): Shortfall {
  return { estimatedNs: 0, unexplainedNs: 0, fruitlessPollingNs: 0 };
}

export function addShortfall(into: Shortfall, from: Shortfall): void {
  into.estimatedNs += from.estimatedNs;
  into.unexplainedNs += from.unexplainedNs;
  into.fruitlessPollingNs += from.fruitlessPollingNs;
}

export class Weights {
  readonly shortfall = noShortfall();
  /** By group. */
  private readonly totalNs: Float64Array;
  private readonly knownNs: Float64Array;
  private readonly donorKinds: Uint8Array;
  /** Time without known calls that the group's donors must count for. */
  private readonly missingNs: Float64Array;
  /** By group and kind of call: the time that its inverse-probability weights add. */
  private readonly donorNs: Float64Array;
  /** By call. */
  private readonly shares: Float32Array;

  /** Without `exactNs`, a group's time is that of its calls and of those that they are donors for. */
  constructor(
    private readonly trace: Trace,
    states: { isKnown(call: CallIndex): boolean },
    exactNs?: Float64Array,
  ) {
    const groups = trace.groups.length;
    this.totalNs = trace.scratch.take('totalNs', Float64Array, groups);
    this.knownNs = trace.scratch.take('knownNs', Float64Array, groups);
    this.donorKinds = trace.scratch.take('donorKinds', Uint8Array, groups).fill(ALWAYS_KEPT);
    this.missingNs = trace.scratch.take('missingNs', Float64Array, groups);
    this.donorNs = trace.scratch.take('donorNs', Float64Array, groups * KINDS);
    this.shares = trace.scratch.take('shares', Float32Array, trace.calls.enter.length);
    for (const lane of trace.lanes) {
      for (let call = lane.calls.start; lane.isSelected && call < lane.calls.end; call++)
        this.addCall(lane, call, states.isKnown(call));
    }
    if (exactNs !== undefined) this.totalNs = exactNs;
    for (let group = 0; group < groups; group++) this.assignMissing(group);
  }

  /** Nanoseconds in MPI. */
  duration(call: CallIndex): Nanoseconds {
    return (this.trace.calls.exit.get(call) - this.trace.calls.enter.get(call)) * this.trace.densityOf(call);
  }

  /** The call's sampling weight: how many calls it counts for; 0 when it is unknown, not selected, or another slice's. */
  of(call: CallIndex): number {
    const share = this.shares[call] as number;
    const group = this.trace.calls.group.get(call);
    if (share === 0 || this.missingNs[group] === 0) return share;
    const isDonor = this.kindOf(call) === this.donorKinds[group];
    return isDonor ? share * (1 + this.factorOf(group) * this.missedPerKept(call)) : share;
  }

  /** The group has unknown calls, and no donor for them. */
  lacksDonor(group: number): boolean {
    return (this.totalNs[group] as number) > (this.knownNs[group] as number) && this.donorFor(group) === NONE;
  }

  donorKindOf(group: number): number {
    return this.donorKinds[group] as number;
  }

  /** The ratio that scales the donors' inverse-probability weights to the time that is missing. */
  factorOf(group: number): number {
    if (this.missingNs[group] === 0) return 0;
    const donorNs = this.donorNs[group * KINDS + (this.donorKinds[group] as number)] as number;
    return (this.missingNs[group] as number) / donorNs;
  }

  private addCall(lane: Lane, call: CallIndex, isKnown: boolean): void {
    const { calls, groups } = this.trace;
    const share = Math.fround(this.selectedShare(lane, call));
    const ns = share * this.duration(call);
    if (ns === 0) return;
    const group = calls.group.get(call);
    const kind = this.kindOf(call);
    const missedNs = ns * this.missedPerKept(call);
    const othersNs = kind === groups.donorKind.get(group) ? missedNs * groups.factor.get(group) : 0;
    this.totalNs[group] = (this.totalNs[group] as number) + ns + othersNs;
    if (!isKnown) return;
    this.shares[call] = share;
    this.knownNs[group] = (this.knownNs[group] as number) + ns;
    this.donorKinds[group] = Math.min(this.donorKinds[group] as number, kind);
    this.donorNs[group * KINDS + kind] = (this.donorNs[group * KINDS + kind] as number) + missedNs;
  }

  private assignMissing(group: number): void {
    const missingNs = (this.totalNs[group] as number) - (this.knownNs[group] as number);
    if (missingNs <= 0) return;
    const donor = this.donorFor(group);
    if (donor !== NONE) {
      this.missingNs[donor] = (this.missingNs[donor] as number) + missingNs;
      this.shortfall.estimatedNs += missingNs;
    } else if (this.trace.groups.key.get(group) === POLLS_KEY) {
      this.shortfall.fruitlessPollingNs += missingNs;
    } else {
      this.shortfall.unexplainedNs += missingNs;
    }
  }

  private donorFor(group: number): number {
    const { groups, lanes } = this.trace;
    const lane = groups.lane.get(group);
    const key = groups.key.get(group);
    if (key === POLLS_KEY) {
      // Where every call is seen, polls that are left over led to nothing, so others are no donors for them.
      const lacksCalls = (lanes[lane] as Lane).thinning.length > 0 || this.donorKinds[group] === SAMPLED;
      return lacksCalls && this.hasKnownCalls(group) ? group : NONE;
    }
    if (this.hasKnownCalls(group)) return group;
    for (const apart of BUCKETS_APART) {
      const other = (key % BUCKETS) + apart > 0 ? groups.find(lane, key + apart) : NONE;
      if (other !== NONE && this.hasKnownCalls(other)) return other;
    }
    return NONE;
  }

  private hasKnownCalls(group: number): boolean {
    return (this.knownNs[group] as number) > 0;
  }

  private selectedShare({ span }: Lane, call: CallIndex): number {
    const start = this.trace.calls.enter.get(call);
    const end = this.trace.calls.exit.get(call);
    if (this.trace.calls.inverseProbability.get(call) === 0 || end <= start) return 0;
    if (start >= span.start && end <= span.end) return 1;
    return Math.max(0, Math.min(end, span.end) - Math.max(start, span.start)) / (end - start);
  }

  private kindOf(call: CallIndex): number {
    if (this.trace.calls.inverseProbability.get(call) > 1) return SAMPLED;
    return this.trace.has(call, CallFlag.inWindow) ? BEFORE_THINNING : ALWAYS_KEPT;
  }

  /** 1/p - 1, for inclusion probability p. Calls that were kept for certain share the missing time equally. */
  private missedPerKept(call: CallIndex): number {
    const inverse = this.trace.calls.inverseProbability.get(call);
    return inverse > 1 ? inverse - 1 : 1;
  }
}

export interface SamplingWeights {
  /** By lane, as in LaneSource. */
  lanes: { donorKinds: Float64Array; factors: Float64Array }[];
  /** The time that has no donor. */
  shortfall: Shortfall;
  /** By row of the slices that are not matched: how much of that time each has. */
  uncoveredNs: Map<number, Nanoseconds>;
}

export interface SlicePlan {
  sites: readonly TraceSite[];
  slices: readonly Slice[];
  unmatched: readonly Slice[];
}

/** Of a process's selected time. Less is not worth reading its whole timeline for. */
const NOTICEABLE_SHARE = 0.005;

const EVERY_CALL_KNOWN = { isKnown: (): boolean => true };

/** Neighbours with the same probability become one, and margins go, so that the timeline is read once. */
function joined(slices: readonly Slice[]): Slice[] {
  const runs: Slice[] = [];
  for (const { own, inclusionProbability } of slices) {
    const last = runs.at(-1);
    if (last?.own.end === own.start && last.inclusionProbability === inclusionProbability)
      last.own.end = own.end;
    else {
      const span = { ...own };
      runs.push({ own: span, seen: span, inclusionProbability });
    }
  }
  return runs;
}

export function findSamplingWeights(
  source: TraceSource,
  clock: ClockError,
  plan: SlicePlan,
  read: ReadLane,
): SamplingWeights {
  const builder = new TraceBuilder(plan.sites, joined(plan.slices));
  builder.add(source, 0, clock, read);

  const groupsByLane = source.lanes.map((lane, row) =>
    lane.keys.map((key) => builder.trace.groups.findOrAdd(row, key, lane)),
  );
  const exactNs = new Float64Array(builder.trace.groups.length);
  for (const [row, lane] of source.lanes.entries()) {
    if (!lane.isSelected) continue;
    groupsByLane[row]?.forEach((group, at) => {
      exactNs[group] = lane.exactNs[at] as number;
    });
  }

  const weights = new Weights(builder.trace, EVERY_CALL_KNOWN, exactNs);
  const lanes = groupsByLane.map((groups) => ({
    donorKinds: groups.map((group) => weights.donorKindOf(group)),
    factors: groups.map((group) => weights.factorOf(group)),
  }));
  // Each slice counts the time that its own calls count for.
  const shortfall = { ...weights.shortfall, estimatedNs: 0 };
  const selectedNs = overlap(source.span, { start: source.offset, end: source.end });
  if (shortfall.unexplainedNs + shortfall.fruitlessPollingNs <= NOTICEABLE_SHARE * selectedNs)
    return { lanes, shortfall, uncoveredNs: new Map() };

  const withoutDonor = source.lanes.map(
    ({ keys }, row) => new Set(keys.filter((_, at) => weights.lacksDonor(groupsByLane[row]?.[at] as number))),
  );
  return { lanes, shortfall, uncoveredNs: findUncovered(source, clock, plan, read, withoutDonor) };
}

/** `withoutDonor` has the keys of each lane's groups that have no donor among the matched calls. */
function findUncovered(
  source: TraceSource,
  clock: ClockError,
  { sites, unmatched }: SlicePlan,
  read: ReadLane,
  withoutDonor: readonly Set<number>[],
): Map<number, Nanoseconds> {
  const uncoveredNs = new Map<number, Nanoseconds>();
  for (const [row, slice] of unmatched.entries()) {
    const builder = new TraceBuilder(sites, joined([slice]));
    builder.add(source, 0, clock, read);
    const { trace } = builder;
    const { calls, groups } = trace;
    for (let call = 0; call < calls.enter.length; call++) {
      const isUncovered = withoutDonor[calls.lane.get(call)]?.has(groups.key.get(calls.group.get(call)));
      if (!isUncovered || calls.inverseProbability.get(call) === 0) continue;
      const span = { start: calls.enter.get(call), end: calls.exit.get(call) };
      addTo(uncoveredNs, row, overlap(span, trace.laneOf(call).span) * trace.densityOf(call));
    }
  }
  return uncoveredNs;
}

export function setSamplingWeights(source: TraceSource, { lanes }: SamplingWeights): void {
  for (const [row, { donorKinds, factors }] of lanes.entries()) {
    source.lanes[row]?.donorKinds.set(donorKinds);
    source.lanes[row]?.factors.set(factors);
  }
}
