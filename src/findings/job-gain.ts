/** From the seconds that ranks lose to the seconds that the job would gain. */
import { maxOf, sumOf } from '../model/collections.js';
import type { Nanoseconds, Rank } from '../model/units.js';

export interface RankLoss {
  /** What a fix would take off the rank's time. */
  ns: Nanoseconds;
  /** The rank's time apart from waiting for other ranks, the loss included. Give it for every rank, or for none. */
  busyNs?: Nanoseconds;
}

export interface JobGain<Loss> {
  ns: Nanoseconds;
  /** The ranks that must change for the job to gain that much, largest loss first. */
  culprits: [Loss, ...Loss[]];
}

/**
 * The job lasts as long as its busiest rank, so a rank's gain counts only until another takes its place. Without
 * `busyNs`, the ranks are taken to differ only by their losses: the job gains the largest, and those that lose half
 * as much share the blame. Null when nothing is gained.
 */
export function jobGain<Loss extends RankLoss>(losses: readonly Loss[]): JobGain<Loss> | null {
  const before = ({ ns, busyNs }: Loss): Nanoseconds => busyNs ?? ns;
  const saved = (loss: Loss): Nanoseconds => Math.min(before(loss), Math.max(0, loss.ns));
  const afterNs = maxOf(losses, (loss) => before(loss) - saved(loss));
  const gainNs = maxOf(losses, before) - afterNs;
  const [worst, ...others] = losses
    .filter(({ ns, busyNs }) => (busyNs === undefined ? ns >= gainNs / 2 : busyNs > afterNs))
    .sort((a, b) => saved(b) - saved(a));
  return gainNs > 0 && worst !== undefined ? { ns: gainNs, culprits: [worst, ...others] } : null;
}

/** What the job gains when each rank has the mean of their `workNs`. */
export function balancingGainNs(workNs: readonly Nanoseconds[]): Nanoseconds {
  const meanNs = sumOf(workNs, Number) / workNs.length;
  return jobGain(workNs.map((busyNs) => ({ busyNs, ns: busyNs - meanNs })))?.ns ?? 0;
}

export function ranksOf(owners: readonly { rank: Rank | null }[]): Rank[] {
  return [...new Set(owners.flatMap(({ rank }) => rank ?? []))].sort((a, b) => a - b);
}
