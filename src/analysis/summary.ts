/** All that a report needs from some ranks. Its size follows the number of call paths, not of samples. */
import { emptyLoopSummary, type LoopSummary } from '../model/loops.js';
import type { Rank } from '../model/units.js';
import { emptyTree } from './call-tree.js';
import { type CodeSums, mergeCodeSums, sumByCode } from './code-sums.js';
import { addCoverage, type Coverage, emptyCoverage, mergeCoverage } from './coverage.js';
import { sumFlatRows } from './functions.js';
import { summariseRankGpu } from './gpu/activity.js';
import { type GpuSummary, mergeGpu, summariseGpu } from './gpu/summary.js';
import { mergeLoops } from './loops/merge.js';
import { summariseLoops } from './loops/summarise.js';
import { type MpiCalls, mergeMpiCalls, sumMpiCalls } from './mpi-calls.js';
import { describeRank, type RankFacts } from './rank-facts.js';
import { measuredTotals, type RankTotals, statedTotals, timeInMpi } from './rank-totals.js';
import type { SelectedProfile } from './selection.js';

export interface Summary extends CodeSums {
  /** What every source may know of a rank. */
  rankTotals: RankTotals[];
  /** Of the ranks whose threads were watched from start to end, as in a recording. */
  ranks: RankFacts[];
  mpi: MpiCalls;
  gpu: GpuSummary;
  loops: LoopSummary;
  coverage: Coverage;
}

export function emptySummary(): Summary {
  return {
    ...sumByCode([], 0),
    rankTotals: [],
    ranks: [],
    mpi: { calls: new Map(), sites: new Map(), peers: [] },
    gpu: summariseGpu([]),
    loops: emptyLoopSummary(),
    coverage: emptyCoverage(),
  };
}

/** A tool's own flat profile takes the place of the samples' sums, and a flat profile makes no tree. */
function sumStatedCode(profiles: readonly SelectedProfile[], rank: Rank): CodeSums {
  const sums = sumByCode(profiles, rank);
  const rows = profiles.flatMap(({ stated }) => stated?.functions ?? []);
  if (profiles.some(({ stated }) => stated?.hasCallers === false)) {
    sums.tree = emptyTree();
    for (const time of sums.functions.values()) time.totalNs = Number.NaN;
  }
  const { functions, lines } = rows.length > 0 ? sumFlatRows(rows, rank) : sums;
  const placed = [...lines].filter(([, { location }]) => location.file !== null || location.line !== null);
  return { ...sums, functions, lines: new Map(placed) };
}

/** `profiles` are all of the rank's processes. Knowing the summary that it will be merged `into` saves work. */
export function summariseRank(profiles: readonly SelectedProfile[], rank: Rank, into?: Summary): Summary {
  const coverage = emptyCoverage();
  for (const profile of profiles) addCoverage(coverage, profile);
  const facts = profiles.some(({ stated }) => stated) ? null : describeRank(profiles, rank);
  const mpiNsOf = (profile: SelectedProfile): number | null => {
    if (facts === null) return timeInMpi(profile).mpiNs;
    return profile.info.world && facts.time.mpiNs / Math.max(1, facts.time.mpiThreads);
  };
  return {
    ...(facts ? sumByCode(profiles, rank) : sumStatedCode(profiles, rank)),
    rankTotals: [facts ? measuredTotals(facts) : statedTotals(profiles, rank)],
    ranks: facts ? [facts] : [],
    mpi: sumMpiCalls(profiles, rank),
    gpu: summariseRankGpu(profiles, rank, mpiNsOf),
    loops: summariseLoops(profiles, rank, into?.loops),
    coverage,
  };
}

/** Whether the source watched each thread, so that the rules have more than totals to go by. */
export function hasThreadFacts({ ranks }: Pick<Summary, 'ranks'>): boolean {
  return ranks.length > 0;
}

/** Associative, for summaries of different ranks. `from` must not be used afterwards. */
export function mergeSummaries(into: Summary, from: Summary): Summary {
  for (const rank of from.ranks) into.ranks.push(rank);
  for (const totals of from.rankTotals) into.rankTotals.push(totals);
  mergeCodeSums(into, from);
  mergeMpiCalls(into.mpi, from.mpi);
  mergeGpu(into.gpu, from.gpu);
  mergeLoops(into.loops, from.loops);
  mergeCoverage(into.coverage, from.coverage);
  return into;
}
