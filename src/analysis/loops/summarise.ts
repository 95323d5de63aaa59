/** A rank's hot loops. Their times come from the totals of all samples, and the rest from the loop samples. */
import {
  addTo,
  compareText,
  countAtOrBelow,
  getOrCreate,
  groupBy,
  maxOf,
  memoised,
  sumOf,
} from '../../model/collections.js';
import type { DecodedFunction, LoopPlan } from '../../model/loop-plans.js';
import { emptyLoopSummary, type HotLoop, type LoopSummary, nestOf } from '../../model/loops.js';
import { type ModuleAddress, type ModuleIdentity, moduleKey } from '../../model/names.js';
import { NO_STACK } from '../../model/profile.js';
import type { Nanoseconds, Rank } from '../../model/units.js';
import type { CodePlace } from '../code-places.js';
import type { SelectedProfile } from '../selection.js';
import { type Interval, sizeOf, unite } from './footprint.js';
import { LEAST_SAMPLES, type Measured, measureLoop, unmeasured } from './measure.js';
import { leads } from './merge.js';
import { type Sample, solverOf } from './solve.js';

/** Finds what holds an address, among ranges that don't overlap. */
function finderOf<Item>(
  ranges: [start: number, end: number, item: Item][],
): (address: number) => Item | undefined {
  const starts = Float64Array.from(
    ranges.sort((a, b) => a[0] - b[0]),
    ([start]) => start,
  );
  return (address) => {
    const range = ranges[countAtOrBelow(starts, address) - 1];
    return range && address < range[1] ? range[2] : undefined;
  };
}

const indexOf = memoised((functions: readonly DecodedFunction[]) => ({
  functionAt: finderOf(functions.map((each) => [each.start, each.start + each.size, each])),
  loopAt: finderOf<LoopPlan>(
    functions.flatMap(({ loops }) =>
      loops.flatMap((loop) => loop.ranges.map(([start, end]) => [start, end, loop])),
    ),
  ),
}));

const NOTHING: DecodedFunction[] = [];

/** One version of a loop, in one process. */
interface Version {
  plan: LoopPlan;
  profile: SelectedProfile;
  module: ModuleIdentity;
  place: CodePlace;
  ns: Nanoseconds;
  /** By row of the threads, and by sampled address. */
  threadNs: Map<number, Nanoseconds>;
  addressNs: Map<ModuleAddress, Nanoseconds>;
  /** Its rows of the loop samples, without those of page faults. */
  rows: number[];
  /** What its loop samples stand for: all, and those taken in a page fault. */
  sampledNs: Nanoseconds;
  faultNs: Nanoseconds;
}

function addTimes(profile: SelectedProfile, summary: LoopSummary): Map<LoopPlan, Version> {
  const { totals, stacks, frames, places, threads, foldedStacks, decoded } = profile;
  const versions = new Map<LoopPlan, Version>();
  const indexIn = memoised((module: ModuleIdentity) => indexOf(decoded?.(module) ?? NOTHING));
  for (let row = 0; row < totals.samples.stack.length; row++) {
    const [stack, thread, ns] = [
      totals.samples.stack.get(row),
      totals.samples.thread.get(row),
      totals.samples.cpuNs.get(row),
    ];
    const frameRow = stack === NO_STACK ? -1 : stacks.frame.get(foldedStacks[stack] as number);
    const [frame, place] = [frames[frameRow], places[frameRow]];
    if (!place || place.kind === 'mpi' || threads[thread]?.isHelper || !(ns > 0)) continue;
    summary.sampledNs += ns;
    if (frame?.kind !== 'code') continue;
    const { module, address } = frame;
    const { functionAt, loopAt } = indexIn(module);
    if (functionAt(address)) summary.decodedNs += ns;
    const plan = loopAt(address);
    if (!plan) continue;
    const version = getOrCreate(versions, plan, () => {
      const times = { ns: 0, threadNs: new Map(), addressNs: new Map(), sampledNs: 0, faultNs: 0 };
      return { plan, profile, module, place, rows: [], ...times };
    });
    version.ns += ns;
    addTo(version.threadNs, thread, ns);
    addTo(version.addressNs, address, ns);
  }
  return versions;
}

function addRows(
  { loopSamples, decoded, isThreadSelected, span }: SelectedProfile,
  versions: Map<LoopPlan, Version>,
): void {
  if (!loopSamples) return;
  const { rows, modules } = loopSamples;
  const finders = modules.map((module) => indexOf(decoded?.(module) ?? NOTHING).loopAt);
  for (let row = 0; row < rows.address.length; row++) {
    const [address, time, ns] = [rows.address.get(row), rows.time.get(row), rows.ns.get(row)];
    const plan = finders[rows.module.get(row)]?.(address);
    const version = plan && versions.get(plan);
    if (!version || !isThreadSelected[rows.thread.get(row)] || time < span.start || time >= span.end)
      continue;
    const isFault =
      rows.isRestart.get(row) === 1 && plan.pass && solverOf(plan.pass).pointAt(address)?.canFault;
    version.sampledNs += ns;
    if (isFault) version.faultNs += ns;
    else version.rows.push(row);
  }
}

/** More would add time, and no precision. */
const MAX_SAMPLES = 1024;
const BURST_LENGTH = 4;

function measureVersion(
  { plan, profile: { loopSamples, info }, rows: all }: Version,
  copies: number,
): Measured {
  if (!plan.pass || !loopSamples)
    return unmeasured(info.architecture === 'x86_64' ? 'unknown-access' : 'architecture');
  if (all.length < LEAST_SAMPLES) return unmeasured(plan.hasInnerLoops ? 'outer-loop' : 'no-registers');
  const solver = solverOf(plan.pass);
  const { rows, places, values } = loopSamples;
  const every = Math.ceil(all.length / MAX_SAMPLES);
  const samples = all.flatMap((row, at): Sample | [] => {
    const [address, first, end] = [
      rows.address.get(row),
      row && rows.valuesEnd.get(row - 1),
      rows.valuesEnd.get(row),
    ];
    const point = solver.pointAt(address);
    if (!point || first === end || Math.floor(at / (4 * BURST_LENGTH)) % every !== 0) return [];
    const [keptPlaces, keptValues] = [[] as number[], [] as number[]];
    for (let each = first; each < end; each++) {
      keptPlaces.push(places.get(each));
      keptValues.push(values.get(each));
    }
    return Object.assign(solver.solve(address, keptPlaces, keptValues), {
      point,
      row,
      thread: rows.thread.get(row),
      time: rows.time.get(row),
      ns: rows.ns.get(row),
      gapNs: rows.gapNs.get(row),
      subnormal: rows.subnormal.get(row),
    });
  });
  return measureLoop(plan, plan.pass, samples, copies);
}

/** The kernel's time in a page fault is sampled at the instruction that caused it, but is not the loop's to save. */
const ownShare = ({ faultNs, sampledNs }: Version): number => 1 - (faultNs / sampledNs || 0);
const ownNs = (version: Version): Nanoseconds => version.ns * ownShare(version);

function hottestLine({ plan, addressNs, place }: Version): number | null {
  const byLine = new Map<number, Nanoseconds>();
  for (const [address, ns] of addressNs) {
    const line = plan.pass && solverOf(plan.pass).pointAt(address)?.line;
    // Counting and jumping back take samples from the body, and are never what to change.
    if (line) addTo(byLine, line, line === plan.headLine ? 0 : ns);
  }
  const hottest = [...byLine].sort((a, b) => b[1] - a[1] || a[0] - b[0])[0]?.[0];
  return hottest ?? (place.function === plan.location.function ? place.line : null) ?? plan.headLine;
}

/** Of the busiest thread's time, from which another has a real part in the loop. */
const REAL_PART = 0.1;

function describe(
  key: string,
  versions: readonly Version[],
  lead: Version,
  rank: Rank,
): Omit<HotLoop, keyof Measured['measures']> {
  const byThread = new Map<string, { thread: number; ns: Nanoseconds }>();
  for (const version of versions)
    for (const [row, ns] of version.threadNs) {
      const { info, threads } = version.profile;
      const total = getOrCreate(byThread, `${info.path} ${row}`, () => ({
        thread: threads[row]?.number ?? 0,
        ns: 0,
      }));
      total.ns += Math.round(ns * ownShare(version));
    }
  const threadNs = [...byThread.values()].sort((a, b) => a.thread - b.thread);
  const [ns, busiestThreadNs] = [sumOf(threadNs, (each) => each.ns), maxOf(threadNs, (each) => each.ns)];
  const threads = threadNs.filter((each) => each.ns >= REAL_PART * busiestThreadNs).length;
  const { name, ranges, hasInnerLoops, pass, ...code } = lead.plan;
  return {
    ...code,
    key,
    module: lead.place.module,
    modulePath: lead.module.path,
    kind: lead.place.kind,
    location: { ...code.location, line: hottestLine(lead) },
    vectorBits: code.vectorBits ?? lead.profile.loopSamples?.scalableBits ?? LEAST_SCALABLE_BITS,
    ns,
    times: [{ rank, ns, busiestThreadNs, threads }],
    measuredRank: rank,
    threadNs,
  };
}

const LEAST_SCALABLE_BITS = 128;

/** Arrays of different loops are one region if they cover mostly the same memory. */
function numberRegions(measured: readonly Measured[]): void {
  const regions: Interval[][] = [];
  for (const { measures, covers } of measured) {
    const numbers = covers.map((cover) => {
      const size = sizeOf(cover);
      const isAlike = (other: Interval[]): boolean =>
        (other[0] as Interval)[0] < (cover.at(-1) as Interval)[1] &&
        (cover[0] as Interval)[0] < (other.at(-1) as Interval)[1] &&
        sizeOf(unite([...cover, ...other])) < 0.75 * (size + sizeOf(other));
      const known = size > 0 ? regions.findIndex(isAlike) : null;
      return known === -1 ? regions.push(cover) - 1 : known;
    });
    for (const access of measures.accesses) access.region = numbers[access.array] ?? null;
  }
}

/** A loop on one rank, before it is measured. `alike` are its versions, and `lead` the one with the most time. */
interface TimedLoop {
  loop: ReturnType<typeof describe>;
  alike: Version[];
  lead: Version;
}

function measureTimed({ alike, lead }: TimedLoop): Measured {
  const copies = alike.filter((each) => each.profile === lead.profile && ownNs(each) >= ownNs(lead) / 3);
  return measureVersion(lead, copies.length);
}

/**
 * `profiles` are all of the rank's processes. Merging keeps only the measures of the rank with the most time in a loop.
 * So where `earlier` ranks have more in every loop of a nest, those loops are timed, but not measured.
 */
export function summariseLoops(
  profiles: readonly SelectedProfile[],
  rank: Rank,
  earlier?: LoopSummary,
): LoopSummary {
  const summary = emptyLoopSummary();
  const versions = profiles.flatMap((profile) => {
    if (!profile.loopSamples?.rows.address.length) return [];
    const found = addTimes(profile, summary);
    addRows(profile, found);
    return [...found.values()].filter((version) => ownNs(version) >= 1);
  });
  // In the order of their keys, so that ranks which do the same number their regions alike.
  const timed = [...groupBy(versions, ({ module, plan }) => `${moduleKey(module)} ${plan.name}`)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([key, alike]): TimedLoop => {
      const lead = alike.reduce((a, b) => (ownNs(b) > ownNs(a) ? b : a));
      return { loop: describe(key, alike, lead, rank), alike, lead };
    });
  const isOutdone = ({ loop }: TimedLoop): boolean => {
    const rival = earlier?.loops.get(loop.key);
    return rival !== undefined && leads(rival, loop);
  };
  for (const nest of groupBy(timed, ({ loop }) => nestOf(loop)).values()) {
    const measured = nest.map(nest.every(isOutdone) ? () => unmeasured('no-registers') : measureTimed);
    numberRegions(measured);
    for (const [at, { loop }] of nest.entries()) {
      summary.loops.set(loop.key, Object.assign(loop, (measured[at] as Measured).measures));
      summary.inLoopsNs += loop.ns;
    }
  }
  return summary;
}
