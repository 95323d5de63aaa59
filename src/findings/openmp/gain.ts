/** What the timed OpenMP rules share: from each rank's loss to the job's. */
import type { Region } from '../../analysis/openmp/regions.js';
import type { RankFacts } from '../../analysis/rank-facts.js';
import { sumOf } from '../../model/collections.js';
import { rangesOf } from '../../model/ranges.js';
import { type Nanoseconds, type Rank, type Seconds, toSeconds } from '../../model/units.js';
import { describeRanks } from '../../model/wording.js';
import { ranksOf } from '../job-gain.js';
import { rankGain } from '../workers/gain.js';

export interface Gain {
  seconds: Seconds;
  /** The ranks that must change for the job to gain that much. */
  culpritRanks: Rank[];
  /** The culprit that loses most, whose figures serve as evidence. */
  worst: RankFacts;
}

/** A rank is busy while its main thread is outside MPI. Null when nothing is gained. */
export function gainInRanks(
  ranks: readonly RankFacts[],
  lossOf: (rank: RankFacts) => Nanoseconds,
): Gain | null {
  const gain = rankGain(
    ranks,
    ranks.map((facts) => ({ facts, rank: facts.rank, ns: lossOf(facts), busyNs: facts.openmp.outsideMpiNs })),
  );
  if (gain === null) return null;
  const culpritRanks = ranksOf(gain.culprits.map(({ facts }) => facts));
  return { seconds: toSeconds(gain.ns), culpritRanks, worst: gain.culprits[0].facts };
}

/**
 * For a loss that each region adds to. A thread that waits for a core holds up its whole team for as long, which
 * is no fault of the code, so that time comes off.
 */
export function gainInRegions(
  ranks: readonly RankFacts[],
  lossOf: (region: Region) => Nanoseconds,
): (Gain & { regions: [Region, ...Region[]] }) | null {
  const gain = gainInRanks(ranks, ({ openmp: { regions, parallel, runQueueNs, outsideMpiNs } }) => {
    if (parallel === null) return 0;
    const shareInRegions = Math.min(1, parallel.wallNs / Math.max(1, outsideMpiNs));
    return sumOf(regions, lossOf) - runQueueNs * shareInRegions * (1 - 1 / parallel.threads);
  });
  const [first, ...rest] = (gain?.worst.openmp.regions ?? [])
    .filter((region) => lossOf(region) > 0)
    .sort((a, b) => lossOf(b) - lossOf(a));
  if (gain === null || first === undefined) return null;
  const isNotable = (region: Region): boolean => lossOf(region) >= lossOf(first) / 10;
  return { ...gain, regions: [first, ...rest.filter(isNotable)] };
}

/** Says whose figures the evidence gives. No line in a job of one rank. */
export function rankLines({ culpritRanks, worst }: Gain, ranks: readonly RankFacts[]): string[] {
  if (ranks.length === 1) return [];
  const others = rangesOf(culpritRanks.filter((rank) => rank !== worst.rank));
  const also =
    others.length === 0 ? 'which the others wait for' : `and it also slows ${describeRanks(others)}`;
  return [`These figures are of rank ${worst.rank}, ${also}.`];
}
