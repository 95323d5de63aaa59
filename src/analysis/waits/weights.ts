/**
 * Makes the calls whose waits are known stand for those whose waits are not. Each group's time is exact, so only
 * its waiting share is estimated, from calls of like duration at the same site that were kept by chance.
 *
 * That is done twice: over a process's whole run for the calls that are in no matched slice (stand-ins.ts), and
 * then in each slice for the calls whose partners are lacking.
 */
import { BUCKETS } from '../../model/totals-builder.js';
import type { Nanoseconds } from '../../model/units.js';
import { NONE } from '../messages.js';
import { CallFlag, type CallIndex, type Lane, POLLS_KEY, type Trace } from './trace.js';

/** The kinds of known call, the best model for the missing ones first. */
const [BY_CHANCE, BEFORE_THINNING, BY_EXCEPTION] = [0, 1, 2];
const KINDS = 3;

/** A group with no known call borrows from one whose calls are at most four times longer or shorter. */
const BUCKETS_APART = [0, -1, 1, -2, 2];

/** MPI time that known calls do not account for. */
export interface Shortfall {
  /** Time that other calls stand for. */
  estimatedNs: Nanoseconds;
  /** Time that nothing could stand for. */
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
  private readonly modelKinds: Uint8Array;
  /** Time without known calls that the group's model must stand for. */
  private readonly missingNs: Float64Array;
  /** By group and kind of call: its time, scaled by how few windows were kept. */
  private readonly modelNs: Float64Array;
  /** By call. */
  private readonly shares: Float32Array;

  /** Without `exactNs`, a group's time is that of its calls and of those that they stand in for. */
  constructor(
    private readonly trace: Trace,
    states: { isKnown(call: CallIndex): boolean },
    exactNs?: Float64Array,
  ) {
    const groups = trace.groups.key.length;
    this.totalNs = trace.scratch.take('totalNs', Float64Array, groups);
    this.knownNs = trace.scratch.take('knownNs', Float64Array, groups);
    this.modelKinds = trace.scratch.take('modelKinds', Uint8Array, groups).fill(BY_EXCEPTION);
    this.missingNs = trace.scratch.take('missingNs', Float64Array, groups);
    this.modelNs = trace.scratch.take('modelNs', Float64Array, groups * KINDS);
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

  /** How many calls like it this one stands for; 0 when it is unknown, not selected, or another slice's. */
  of(call: CallIndex): number {
    const share = this.shares[call] as number;
    const group = this.trace.calls.group.get(call);
    if (share === 0 || this.missingNs[group] === 0) return share;
    const isModel = this.kindOf(call) === this.modelKinds[group];
    return isModel ? share * (1 + this.factorOf(group) * this.rarity(call)) : share;
  }

  /** It has time that no known call stands for. */
  lacksModel(group: number): boolean {
    return (this.totalNs[group] as number) > (this.knownNs[group] as number) && this.modelFor(group) === NONE;
  }

  modelKindOf(group: number): number {
    return this.modelKinds[group] as number;
  }

  /** How many more calls each of the model kind stands for, over its rarity. */
  factorOf(group: number): number {
    if (this.missingNs[group] === 0) return 0;
    const modelNs = this.modelNs[group * KINDS + (this.modelKinds[group] as number)] as number;
    return (this.missingNs[group] as number) / modelNs;
  }

  private addCall(lane: Lane, call: CallIndex, isKnown: boolean): void {
    const { calls, groups } = this.trace;
    const share = Math.fround(this.selectedShare(lane, call));
    const ns = share * this.duration(call);
    if (ns === 0) return;
    const group = calls.group.get(call);
    const kind = this.kindOf(call);
    const rareNs = ns * this.rarity(call);
    const othersNs = kind === groups.modelKind.get(group) ? rareNs * groups.factor.get(group) : 0;
    this.totalNs[group] = (this.totalNs[group] as number) + ns + othersNs;
    if (!isKnown) return;
    this.shares[call] = share;
    this.knownNs[group] = (this.knownNs[group] as number) + ns;
    this.modelKinds[group] = Math.min(this.modelKinds[group] as number, kind);
    this.modelNs[group * KINDS + kind] = (this.modelNs[group * KINDS + kind] as number) + rareNs;
  }

  private assignMissing(group: number): void {
    const missingNs = (this.totalNs[group] as number) - (this.knownNs[group] as number);
    if (missingNs <= 0) return;
    const model = this.modelFor(group);
    if (model !== NONE) {
      this.missingNs[model] = (this.missingNs[model] as number) + missingNs;
      this.shortfall.estimatedNs += missingNs;
    } else if (this.trace.groups.key.get(group) === POLLS_KEY) {
      this.shortfall.fruitlessPollingNs += missingNs;
    } else {
      this.shortfall.unexplainedNs += missingNs;
    }
  }

  private modelFor(group: number): number {
    const { groups, groupRows, lanes } = this.trace;
    const lane = groups.lane.get(group);
    const key = groups.key.get(group);
    const hasKnownCalls = (row: number): boolean => row !== NONE && (this.knownNs[row] as number) > 0;
    if (key === POLLS_KEY) {
      // Where every call is seen, polls that are left over led to nothing, so others are no model for them.
      const lacksCalls = (lanes[lane] as Lane).thinning.length > 0 || this.modelKinds[group] === BY_CHANCE;
      return lacksCalls && hasKnownCalls(group) ? group : NONE;
    }
    const others = BUCKETS_APART.filter((apart) => (key % BUCKETS) + apart > 0);
    return others.map((apart) => groupRows.get(lane, key + apart)).find(hasKnownCalls) ?? NONE;
  }

  private selectedShare({ span }: Lane, call: CallIndex): number {
    const start = this.trace.calls.enter.get(call);
    const end = this.trace.calls.exit.get(call);
    if (this.trace.calls.odds.get(call) === 0 || end <= start) return 0;
    if (start >= span.start && end <= span.end) return 1;
    return Math.max(0, Math.min(end, span.end) - Math.max(start, span.start)) / (end - start);
  }

  private kindOf(call: CallIndex): number {
    if (this.trace.calls.odds.get(call) > 1) return BY_CHANCE;
    return this.trace.has(call, CallFlag.inWindow) ? BEFORE_THINNING : BY_EXCEPTION;
  }

  /** For each call like it that was kept, this many were missed. */
  private rarity(call: CallIndex): number {
    const odds = this.trace.calls.odds.get(call);
    return odds > 1 ? odds - 1 : 1;
  }
}
