/** What the MPI rules share. */

import type { SiteTally } from '../../analysis/mpi-calls.js';
import { sumOf } from '../../model/collections.js';
import type { FindingLocation } from '../../model/finding.js';
import { isStartOrEnd } from '../../model/profile.js';
import type { Nanoseconds, Rank } from '../../model/units.js';
import { describeLine } from '../../model/wording.js';
import type { RunFacts } from '../rule.js';

/** Ranks share cores when they wait for one this much of the time. */
export const SHARED_CORE_SHARE = 0.25;

/** `solve, solver.f90:210`. */
export function describePlace(location: FindingLocation): string {
  return [location.function, describeLine(location)].filter(Boolean).join(', ');
}

/** Of a job's messages. A manager's workers may exchange a few among themselves. */
const MAX_OTHER_MESSAGES = 0.1;

/** The ranks that exchange messages with this one, if nearly all of the job's messages are such. */
export function workersOf({ summary }: RunFacts, manager: Rank): Rank[] {
  const { peers } = summary.mpi;
  const others = sumOf(peers, ({ from, to, count }) => (from === manager || to === manager ? 0 : count));
  if (others > MAX_OTHER_MESSAGES * sumOf(peers, ({ count }) => count)) return [];
  const sentTo = new Set(peers.flatMap(({ from, to }) => (from === manager ? to : [])));
  return peers.flatMap(({ from, to }) => (to === manager && sentTo.has(from) ? from : []));
}

/** A site that makes or frees communicators this often on the mean rank is in a loop, and not part of the set-up. */
const MIN_CHURN_CALLS = 20;

/** From the matcher's sums over ranks to the mean thread's time in the budget. */
function transferScale({ budget, waits }: RunFacts): number {
  const { smallNs, largeNs } = waits.communication;
  return (budget.mean['mpi-transfer'] ?? 0) / (smallNs + largeNs || 1);
}

/**
 * What the job gains for each second of the mean thread's transfers, by the replay on an ideal network: less where they
 * are off the critical path, and more where one follows another.
 */
export function transferGain({ order, waits, summary }: RunFacts): number {
  if (!order) return 1;
  const { smallNs, largeNs, pollingNs } = waits.communication;
  const meanNs =
    (smallNs + largeNs + pollingNs) / sumOf(summary.ranks, ({ time }) => Math.max(1, time.mpiThreads));
  const exactNs = sumOf(summary.ranks, ({ time }) => time.mpiNs - time.mpiFileNs);
  const areAllOnPath = summary.ranks.every(({ time }) => time.mpiThreads <= 1);
  const correction = areAllOnPath ? exactNs / (order.networkNs || 1) : 1;
  return (correction * order.idealNetworkGainNs) / (meanNs || 1);
}

/** Whether it makes or frees a communicator or a window, and so moves none of the program's data. */
export function isBookkeeping({ family }: { family: string }): boolean {
  return family === 'create' || family === 'free';
}

/** The mean thread's time at each site that makes or frees communicators or windows in a loop, longest first. */
export function churnCosts(facts: RunFacts): { site: SiteTally; ns: Nanoseconds }[] {
  const { summary, waits } = facts;
  const ranks = summary.ranks.length;
  const costs = [...waits.communicationBySite].flatMap(([{ key }, ns]) => {
    const site = summary.mpi.sites.get(key);
    if (site === undefined || !isBookkeeping(site) || site.count < MIN_CHURN_CALLS * ranks) return [];
    // Freeing can wait for a late rank, which the matcher does not see. The quickest rank's time has none of that.
    const ownNs = site.family === 'free' ? Math.min(ns, site.time.min.ns * ranks) : ns;
    return [{ site, ns: ownNs * transferScale(facts) }];
  });
  return costs.sort((a, b) => b.ns - a.ns);
}

/** The mean thread's time in moving data, by the size of the messages. */
export function transferCost(facts: RunFacts): { smallNs: Nanoseconds; largeNs: Nanoseconds } {
  const { communication, communicationBySite } = facts.waits;
  const bookkeepingNs = sumOf(communicationBySite, ([site, ns]) => (isBookkeeping(site) ? ns : 0));
  const scale = transferScale(facts);
  return {
    smallNs: Math.max(0, communication.smallNs - bookkeepingNs) * scale,
    largeNs: communication.largeNs * scale,
  };
}

/** The MPI function with the most time, apart from starting and ending. */
export function costliestCall({ summary }: RunFacts): string | undefined {
  const calls = [...summary.mpi.calls.values()].filter((call) => !isStartOrEnd(call));
  return calls.sort((a, b) => b.time.sum - a.time.sum)[0]?.name;
}

export function describeCostliestCall(facts: RunFacts): string {
  const name = costliestCall(facts);
  return name === undefined ? '' : ` The costliest call is ${name}.`;
}
