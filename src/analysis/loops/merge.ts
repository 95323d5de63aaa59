/** Merges the loops of different ranks. */
import { mergeMaps } from '../../model/collections.js';
import type { HotLoop, LoopSummary } from '../../model/loops.js';

function measuredNs({ threadNs }: HotLoop): number {
  return threadNs.reduce((sum, { ns }) => sum + ns, 0);
}

/** Measures can't be summed, so those of the rank with the most time stand for all, whatever the order of merging. */
function mergeLoop(into: HotLoop, from: HotLoop): void {
  const { times } = into;
  for (const time of from.times) times.push(time);
  const ns = into.ns + from.ns;
  const lead = measuredNs(from) - measuredNs(into) || into.measuredRank - from.measuredRank;
  Object.assign(into, lead > 0 ? from : {}, { ns, times });
}

/** Associative. `from` must not be used afterwards. */
export function mergeLoops(into: LoopSummary, from: LoopSummary): void {
  mergeMaps(into.loops, from.loops, mergeLoop);
  into.sampledNs += from.sampledNs;
  into.decodedNs += from.decodedNs;
  into.inLoopsNs += from.inLoopsNs;
  into.classifiedNs += from.classifiedNs;
}
