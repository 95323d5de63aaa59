/** Merges the loops of different ranks. */
import { mergeMaps } from '../../model/collections.js';
import type { HotLoop, LoopSummary } from '../../model/loops.js';

type Timed = Pick<HotLoop, 'threadNs' | 'measuredRank'>;

function measuredNs({ threadNs }: Timed): number {
  return threadNs.reduce((sum, { ns }) => sum + ns, 0);
}

/** Measures can't be summed, so those of the rank with the most time stand for all, whatever the order of merging. */
export function leads(loop: Timed, other: Timed): boolean {
  return (measuredNs(loop) - measuredNs(other) || other.measuredRank - loop.measuredRank) > 0;
}

function mergeLoop(into: HotLoop, from: HotLoop): void {
  const { times } = into;
  for (const time of from.times) times.push(time);
  const ns = into.ns + from.ns;
  Object.assign(into, leads(from, into) ? from : {}, { ns, times });
}

/** Associative. `from` must not be used afterwards. */
export function mergeLoops(into: LoopSummary, from: LoopSummary): void {
  mergeMaps(into.loops, from.loops, mergeLoop);
  into.sampledNs += from.sampledNs;
  into.decodedNs += from.decodedNs;
  into.inLoopsNs += from.inLoopsNs;
}
