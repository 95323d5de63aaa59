/**
 * The faults that a loop can have. Each is told by what the code and the samples show. Its gain compares the time of
 * an iteration now with the modelled time after the fix, which is never less than its bytes take to move.
 */
import { maxOf, sumOf } from '../../model/collections.js';
import type { Access, SharedLine } from '../../model/loops.js';
import type { Nanoseconds } from '../../model/units.js';
import { swapping } from './compilers.js';
import { type Change, coreCosts, coreNs, type DecodedLoop, isOwnSum, lanesOf, sumsInOrder } from './core.js';
import {
  conflictsInCaches,
  isWellBeyondSecondCache,
  outgrowsCaches,
  type Surroundings,
  type Traffic,
  togetherNs,
  trafficOf,
} from './node.js';
import {
  competingBytes,
  isShort,
  LINE_BYTES,
  longestStride,
  STRUCTURE_BYTES,
  type Stream,
  walksColumns,
} from './traffic.js';

/** A loop on its node. Times are of an iteration. */
export interface Modelled {
  loop: DecodedLoop;
  node: Surroundings;
  streams: Stream[];
  traffic: Traffic;
  coreNs: Nanoseconds;
  measuredNs: Nanoseconds | null;
  /** The measured time, or else the model's. */
  ns: Nanoseconds;
}

/** A smaller gain is within the model's error. */
const LEAST_SAVED_SHARE = 0.25;

function unlessSmall(share: number): number | null {
  return share >= LEAST_SAVED_SHARE ? share : null;
}

/** By a change to the instructions. What the model misses in them now, such as their latencies, it will miss then too. */
export function shareInCore({ loop, node, traffic, ns, coreNs: nowNs }: Modelled, change: Change): number {
  const missed = Math.max(1, ns / togetherNs(nowNs, traffic));
  const afterNs = togetherNs(missed * coreNs(loop, node.core, change), traffic);
  return Math.max(0, 1 - afterNs / Math.min(ns, missed * togetherNs(nowNs, traffic)));
}

export function savedInCore(model: Modelled, change: Change): number | null {
  return unlessSmall(shareInCore(model, change));
}

/** A load that must wait for the last one's result, and misses every cache. */
const MEMORY_LATENCY_NS = 80;
/** Lines that no prefetcher foresees come at about half the bandwidth. */
const UNFORESEEN_TIME = 2;

/** By moving fewer bytes: `after` are the loop's streams then. */
function savedInTraffic(model: Modelled, after: Stream[], change: Change = {}): number | null {
  const { loop, node, streams, traffic } = model;
  const isChase =
    streams.every(({ kind }) => kind === 'scattered' || kind === 'fixed') &&
    loop.dependences.some(({ kind, chain }) => kind === 'recurrence' && !chain?.adds && !chain?.multiplies);
  const ns =
    model.measuredNs ?? Math.max(model.ns, isChase ? MEMORY_LATENCY_NS : UNFORESEEN_TIME * traffic.ns);
  return unlessSmall(1 - togetherNs(coreNs(loop, node.core, change), trafficOf(after, node)) / ns);
}

/** A loop that takes this many times what it would with its data in the cache is not finding it there. */
const MISSING = 3;

/** The share of the loop's samples that waited for these. */
function sampledIn(streams: readonly Stream[]): number {
  return sumOf(
    streams.flatMap(({ accesses }) => accesses),
    ({ sampleShare }) => sampleShare,
  );
}

/** A sum for each column, as in a naive matrix product. Its samples wait for the additions, whatever the loads take. */
export function sumsColumns({ loop, streams }: Modelled): boolean {
  const long = streams.filter(({ kind }) => kind === 'long').flatMap(({ accesses }) => accesses);
  return long.every(walksColumns) && loop.dependences.some(isOwnSum);
}

/** Those that waste cache lines on data that no cache holds, going by its size or by the loop's pace. */
export function wastefulStreams(model: Modelled, kind: 'long' | 'scattered'): Stream[] {
  const { streams, node, measuredNs } = model;
  const isSeenToMiss =
    (measuredNs ?? 0) >= MISSING * model.coreNs &&
    sampledIn(streams.filter((each) => each.kind === kind)) >= 0.5;
  const isSlowInLastCache = (stream: Stream): boolean =>
    isWellBeyondSecondCache(competingBytes(stream, streams), node) &&
    (isSeenToMiss || (kind === 'long' && sumsColumns(model)));
  return streams.filter(
    (stream) =>
      stream.kind === kind &&
      (outgrowsCaches(stream, streams, node) ||
        conflictsInCaches(stream, streams, node) ||
        isSlowInLastCache(stream)),
  );
}

export type StrideCure = 'swap' | 'tile' | 'split-structure' | 'reorder';

/** A swap helps if the enclosing loop walks every array densely. If it would only move the fault, it is a transpose. */
export function strideCure(model: Modelled): StrideCure {
  const long = wastefulStreams(model, 'long').flatMap(({ accesses }) => accesses);
  if (long.every(walksColumns)) {
    const isSpoilt = ({ accesses, kind }: Stream): boolean =>
      kind === 'dense' && accesses.some(({ outerStrideBytes: outer }) => outer !== null && !isShort(outer));
    return model.streams.some(isSpoilt) ? 'tile' : 'swap';
  }
  return longestStride(long) <= STRUCTURE_BYTES ? 'split-structure' : 'reorder';
}

/** Tiles leave short runs in each array, which the prefetcher follows at about half the bandwidth. */
const TILED_BYTES = 2;

function stridedAccess(model: Modelled): number | null {
  const long = wastefulStreams(model, 'long');
  if (long.length === 0) return null;
  const cure = strideCure(model);
  const after = model.streams.map((stream) => ({
    ...stream,
    columnBytes: 0,
    lineBytes:
      (long.includes(stream) ? stream.usedBytes : stream.lineBytes) * (cure === 'tile' ? TILED_BYTES : 1),
  }));
  return savedInTraffic(model, after, cure === 'swap' ? swapping(model.loop, model.node.core) : {});
}

/** In order, each line of the array is moved once for all the iterations that use it. */
function randomAccess(model: Modelled): number | null {
  const scattered = wastefulStreams(model, 'scattered');
  // Indices are judged by few samples, so the time must also be seen to go there.
  if (unlessSmall(sampledIn(scattered)) === null) return null;
  const iterations = maxOf(model.streams, ({ kind, workingSetBytes, lineBytes }) =>
    kind === 'dense' ? (workingSetBytes ?? 0) / lineBytes : 0,
  );
  const after = model.streams.map((stream) => {
    if (!scattered.includes(stream)) return stream;
    const bytes = iterations > 0 ? (stream.workingSetBytes ?? 0) / iterations : 2 * stream.usedBytes;
    return { ...stream, lineBytes: Math.min(LINE_BYTES, bytes) };
  });
  return savedInTraffic(model, after);
}

/** Of the access's samples. Threads also meet by chance, at the ends of their parts of an array. */
const OFTEN_SHARED = 0.3;

export function sharedLinesOf(loop: DecodedLoop, id: 'false-sharing' | 'contended-atomic'): SharedLine[] {
  return loop.sharedLines.filter(
    ({ access, isSameAddress, share }) =>
      share >= OFTEN_SHARED &&
      (id === 'false-sharing' ? !isSameAddress : isSameAddress && loop.accesses[access]?.isAtomic),
  );
}

/** Samples miss some of the cost, such as the load before a compare-and-swap, and its retries. The pace has all of it. */
function contendedAtomic({ loop, coreNs, traffic, measuredNs }: Modelled): number | null {
  if (sharedLinesOf(loop, 'contended-atomic').length === 0 || unlessSmall(loop.atomicShare) === null)
    return null;
  const isAllKnown = measuredNs !== null && loop.unclassified === null && loop.mix.calls === 0;
  // With more samples elsewhere, the rest of the loop is slower than its model.
  const byPace = isAllKnown
    ? Math.min(2 * loop.atomicShare, 1 - togetherNs(coreNs, traffic) / measuredNs)
    : 0;
  return Math.max(loop.atomicShare, byPace);
}

/** An iteration that adds to a variable in memory waits for the last one's store, shared or not. */
const UPDATE_CYCLES = 7;

function falseSharing(model: Modelled): number | null {
  const { loop, node, measuredNs } = model;
  const accesses = new Set(
    sharedLinesOf(loop, 'false-sharing').map(({ access }) => loop.accesses[access] as Access),
  );
  if (accesses.size === 0) return null;
  if (measuredNs === null || loop.unclassified !== null || loop.mix.calls > 0)
    return unlessSmall(
      Math.min(
        1,
        sumOf(accesses, ({ sampleShare }) => sampleShare),
      ) -
        1 / loop.mix.instructions,
    );
  const { times } = node.core;
  const isUpdate = [...accesses].some(({ pattern, isLoad }) => pattern === 'fixed' && isLoad);
  const afterNs = Math.max(
    model.coreNs,
    model.traffic.ns,
    isUpdate ? UPDATE_CYCLES * times.cycle : 0,
    loop.mix.atomics * times.atomic,
  );
  return unlessSmall(1 - afterNs / measuredNs);
}

/** From this many cycles, the processor leaves subnormals to microcode. Those that have hardware for them take 1 or 2. */
const ASSIST_CYCLES = 10;

/** The time that a subnormal operand adds to an instruction; null on a processor that has no such penalty. */
export function subnormalPenaltyNs({ core: { times } }: Surroundings): Nanoseconds | null {
  const ns = Math.max(
    times.subnormalMultiplyLatency - times.multiplyLatency,
    times.subnormalAddLatency - times.addLatency,
  );
  return ns >= ASSIST_CYCLES * times.cycle ? ns : null;
}

/** A register can hold a subnormal number that is only copied or added, which costs nothing: so the pace must agree. */
function denormals(model: Modelled): number | null {
  const { loop, node } = model;
  const penaltyNs = subnormalPenaltyNs(node);
  if (penaltyNs === null || !loop.subnormalShare || loop.mix.flops === 0) return null;
  const afterNs = Math.max(model.coreNs, model.traffic.ns);
  const ns = model.measuredNs ?? afterNs + penaltyNs / lanesOf(loop, loop.vectorBits);
  return unlessSmall(loop.subnormalShare * (1 - afterNs / ns));
}

export function avoidableDivisions({ mix }: DecodedLoop): number {
  return mix.invariantDivisions + mix.repeatedDivisions;
}

/** The part of an integer division's time that is left when it becomes a comparison or a multiplication. */
const INTEGER_DIVISION_LEFT = 0.25;

/** Vectors also speed up divisions, and change no digit. They are the advice where they save this many times as much. */
const FAR_MORE = 1.25;

function slowDivision(model: Modelled): number | null {
  const { loop, node } = model;
  const { mix } = loop;
  const fewerDivisions = avoidableDivisions(loop);
  if (fewerDivisions === 0) {
    if (mix.invariantIntegerDivisions === 0) return null;
    // Processors differ tenfold in these, and the model has the fastest. Samples show a slower one.
    const share = (loop.integerDivisionShare * mix.invariantIntegerDivisions) / mix.integerDivisions;
    const sampled = Math.min(share * (1 - INTEGER_DIVISION_LEFT), 1 - model.traffic.ns / model.ns);
    const modelled = savedInCore(model, { fewerIntegerDivisions: mix.invariantIntegerDivisions });
    return unlessSmall(Math.max(sampled, modelled ?? 0));
  }
  const { throughput } = coreCosts(loop, node.core);
  const share = throughput < model.coreNs ? savedInCore(model, { fewerDivisions }) : null;
  return share !== null && FAR_MORE * share >= (notVectorised(model) ?? 0) ? share : null;
}

/** Calls that C makes only to set errno for a negative number, each behind a branch. They keep a loop scalar. */
export function errnoCalls({ mix, callees }: DecodedLoop): number {
  const areRoots = callees.length > 0 && callees.every((name) => /^sqrtf?(@|$)/.test(name));
  return areRoots && mix.calls <= mix.squareRoots ? mix.calls : 0;
}

/** In vectors. A shorter loop spends its time in its start and its remainder. */
const LEAST_TRIP = 4;

export function isVectorisable({ loop, node }: Modelled): boolean {
  const { mix, accesses, dependences, tripCount } = loop;
  const isUnit = ({ strideBytes, bytes }: Access): boolean => Math.abs(strideBytes ?? 0) === bytes;
  return (
    (loop.vectorBits === 0 || sumsInOrder(loop)) &&
    mix.flops > 0 &&
    mix.branches + mix.atomics + mix.integerDivisions <= errnoCalls(loop) &&
    accesses.some(isUnit) &&
    accesses.every((access) => isUnit(access) || (access.pattern === 'fixed' && !access.isStore)) &&
    dependences.every(({ kind }) => kind === 'reduction' || kind === 'possible-alias') &&
    tripCount !== null &&
    tripCount >= LEAST_TRIP * lanesOf(loop, node.core.vectorBits)
  );
}

function notVectorised(model: Modelled): number | null {
  if (!isVectorisable(model)) return null;
  const { loop, node } = model;
  const { vectorBits } = node.core;
  // A sweep's start and its remainder take as long as about a vector's worth of scalar iterations.
  const inVectors = 1 - lanesOf(loop, vectorBits) / (loop.tripCount as number);
  return unlessSmall(inVectors * shareInCore(model, { vectorBits, reordersSums: true }));
}

/**
 * The first that a loop has is its verdict. `needs` is what must be known of the loop: the `addresses` of some
 * accesses, `all` that it does, or also that it leaves `spare-bandwidth`.
 */
export const FAULTS = [
  { id: 'contended-atomic', needs: 'addresses', savedShare: contendedAtomic },
  { id: 'false-sharing', needs: 'addresses', savedShare: falseSharing },
  { id: 'denormals', needs: 'all', savedShare: denormals },
  { id: 'strided-access', needs: 'all', savedShare: stridedAccess },
  { id: 'random-access', needs: 'all', savedShare: randomAccess },
  { id: 'slow-division', needs: 'spare-bandwidth', savedShare: slowDivision },
  { id: 'not-vectorised', needs: 'spare-bandwidth', savedShare: notVectorised },
] as const;

export type Fault = (typeof FAULTS)[number]['id'];
