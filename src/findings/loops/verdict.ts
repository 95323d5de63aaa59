/** What limits each hot loop, and what share of its time a fix would save. A loop has one verdict. */
import type { Summary } from '../../analysis/summary.js';
import { maxOf, memoised, sumOf } from '../../model/collections.js';
import type { Limit } from '../../model/loop-limits.js';
import { type HotLoop, hottestLoops } from '../../model/loops.js';
import { type Nanoseconds, NS_PER_SECOND } from '../../model/units.js';
import { coreCosts, coreNs, type DecodedLoop } from './core.js';
import { errnoCalls, FAULTS, type Modelled, savedInCore } from './faults.js';
import { outgrowsCaches, type Surroundings, surroundingsOf, togetherNs, trafficOf } from './node.js';
import { streamsOf } from './traffic.js';

export interface LoopVerdict {
  loop: HotLoop;
  /** Null when the loop could not be classified, or its node is not described. */
  model: Modelled | null;
  /** Null also when the model does not explain the loop's pace. */
  limit: Limit | null;
  /** Of its time, by the fix for `limit`. */
  savedShare: number;
}

/** A loop that takes this many times what its core needs is waiting for something else. */
const WAITING = 1.6;
/** A loop that moves this part of the bandwidth is at its limit. Past the second figure, its data must be in a cache. */
const AT_THE_LIMIT = { least: 0.7, most: 1.6 };
/** A loop with few arrays has fewer loads under way than the triad, and may reach only this part. */
const WITH_FEW_ARRAYS = 0.45;
/** The bandwidth that the run's own loops show is believed within these factors of the usual one. */
const BELIEVABLE = { least: 0.3, most: 1.6 };

function modelOf(loop: DecodedLoop, node: Surroundings): Modelled {
  const streams = streamsOf(loop);
  const traffic = trafficOf(streams, node);
  const measuredNs = loop.rate && NS_PER_SECOND / loop.rate.iterationsPerSecond;
  const ownNs = coreNs(loop, node.core);
  return {
    loop,
    node,
    streams,
    traffic,
    coreNs: ownNs,
    measuredNs,
    ns: measuredNs ?? togetherNs(ownNs, traffic),
  };
}

/** Bytes a second, if the loop does nothing but stream through memory, and is seen to wait for it. */
function streamingRate({ loop, node, streams, traffic, coreNs, measuredNs }: Modelled): number | null {
  const isStreaming =
    loop.unclassified === null &&
    loop.mix.calls + loop.mix.atomics + loop.mix.branches + loop.mix.integerDivisions === 0 &&
    !loop.subnormalShare &&
    streams.every(({ kind }) => kind === 'dense' || kind === 'fixed') &&
    streams.some((stream) => outgrowsCaches(stream, streams, node));
  if (!isStreaming || measuredNs === null || measuredNs < WAITING * coreNs) return null;
  const rate = (NS_PER_SECOND * traffic.memoryBytes) / measuredNs;
  const ratio = rate / node.bandwidth;
  return ratio >= BELIEVABLE.least && ratio <= BELIEVABLE.most ? rate : null;
}

/** Without a measurement, the fastest of the run's streaming loops shows the bandwidth of as many busy cores. */
function withSeenBandwidth(model: Modelled, all: readonly Modelled[]): Modelled {
  const { loop, node } = model;
  if (node.bandwidthSource === 'measured') return model;
  const bandwidth = maxOf(
    all,
    (other) => (other.node.busyCores === node.busyCores && streamingRate(other)) || 0,
  );
  return bandwidth > 0 ? modelOf(loop, { ...node, bandwidth, bandwidthSource: 'seen' }) : model;
}

function isMemoryBound(model: Modelled): boolean {
  const { traffic, node, coreNs, measuredNs, streams } = model;
  if (!node.isEvicted && !streams.some((stream) => outgrowsCaches(stream, streams, node))) return false;
  const memoryNs = (NS_PER_SECOND * traffic.memoryBytes) / node.bandwidth;
  if (measuredNs === null) return memoryNs >= WAITING * coreNs;
  const use = memoryNs / measuredNs;
  const least = memoryNs >= WAITING * coreNs ? WITH_FEW_ARRAYS : AT_THE_LIMIT.least;
  return memoryNs >= coreNs && use >= least && use <= AT_THE_LIMIT.most;
}

function coreLimit({ loop, node, coreNs, ns, traffic }: Modelled): Limit | null {
  if (ns > 2 * WAITING * coreNs || traffic.ns > coreNs) return null;
  const { divider, chain } = coreCosts(loop, node.core);
  return chain === coreNs ? 'dependence' : divider === coreNs ? 'divider' : 'instructions';
}

function judge(model: Modelled): Pick<LoopVerdict, 'limit' | 'savedShare'> {
  const isKnown = model.loop.unclassified === null && model.loop.mix.calls === errnoCalls(model.loop);
  const isBound = isKnown && isMemoryBound(model);
  for (const { id, needs, savedShare } of FAULTS) {
    if ((needs !== 'addresses' && !isKnown) || (needs === 'spare-bandwidth' && isBound)) continue;
    const share = savedShare(model);
    if (share !== null) return { limit: id, savedShare: share };
  }
  if (isBound || !isKnown) return { limit: isBound ? 'memory-bound' : null, savedShare: 0 };
  const { vectorBits } = model.node.core;
  const isNarrow = model.loop.vectorBits > 0 && model.loop.vectorBits < vectorBits;
  const share = isNarrow ? savedInCore(model, { vectorBits }) : null;
  return { limit: share === null ? coreLimit(model) : 'narrow-vectors', savedShare: share ?? 0 };
}

/** Hottest first. */
export const judgeLoops = memoised((summary: Summary): LoopVerdict[] => {
  const ranks = new Map(summary.ranks.map((facts) => [facts.rank, facts]));
  const loops = hottestLoops(summary.loops);
  const inLoopsNs: Nanoseconds = sumOf(loops, ({ ns }) => ns);
  const models = loops.map((loop) => {
    const node = loop.mix && surroundingsOf(loop, ranks, inLoopsNs);
    return node && modelOf(loop as DecodedLoop, node);
  });
  const streaming = models.filter(
    (model): model is Modelled => model !== null && streamingRate(model) !== null,
  );
  return loops.map((loop, index) => {
    const first = models[index];
    const model = first ? withSeenBandwidth(first, streaming) : null;
    return { loop, model, ...(model ? judge(model) : { limit: null, savedShare: 0 }) };
  });
});
