/** Works out the efficiency and the findings of an imported run, as far as its figures allow. */

import { type RunBudget, reportedBudget } from '../analysis/budget.js';
import { type Efficiency, NO_EFFICIENCY } from '../analysis/efficiency.js';
import { gpuEfficiency } from '../analysis/gpu/efficiency.js';
import { meanRank, serialIdleNs, withMeanFactors } from '../analysis/imported/mean-rank.js';
import { type ImportedRankFacts, mpiSplit } from '../analysis/imported/ranks.js';
import type { Verdict } from '../analysis/result.js';
import { diagnoseImport } from '../findings/imported/diagnose.js';
import type { ImportFacts } from '../findings/rule.js';
import { maxOf, sumOf } from '../model/collections.js';
import { knownSeconds } from '../model/units.js';

function mpiEfficiency(ranks: readonly ImportedRankFacts[]): Efficiency {
  const split = mpiSplit(ranks) ?? [];
  const mostNs = maxOf(split, ({ outsideNs }) => outsideNs);
  if (!(mostNs > 0)) return NO_EFFICIENCY;
  const loadBalance = Math.min(1, sumOf(split, ({ outsideNs }) => outsideNs) / split.length / mostNs);
  const communication = mostNs / maxOf(split, ({ outsideNs, mpiNs }) => outsideNs + mpiNs);
  const total = loadBalance * communication;
  const parallel = split.every(({ threads }) => threads === 1) ? total : null;
  return { ...NO_EFFICIENCY, parallel, mpi: { total, loadBalance, communication } };
}

/** The tool's own means are of all ranks, so they are left out when only some were selected. */
function budgetOf({ run, ranks, gpu, elapsedNs, rankCount }: ImportFacts, isWhole: boolean): RunBudget {
  const meanTimes = { mpiNs: null, mpiImbalanceNs: null, openmpImbalanceNs: null, serialNs: null };
  const mean = meanRank(isWhole ? run : { ...run, meanTimes }, ranks);
  const times = {
    elapsedNs,
    startAndEndNs: sumOf(ranks, ({ startAndEndNs }) => startAndEndNs / ranks.length),
    mpiNs: mean.mpiNs,
    mpiWaitNs: mean.mpiImbalanceNs,
    idleThreadsNs: (serialIdleNs(mean) ?? 0) + (mean.openmpImbalanceNs ?? 0),
  };
  return reportedBudget(times, gpu, isWhole ? rankCount : ranks.length);
}

/** `isWhole` is false when only some ranks were selected. */
export function judgeImport(facts: ImportFacts, isWhole: boolean): Verdict {
  const { elapsedNs, gpu, ranks } = facts;
  const figures = {
    budget: budgetOf(facts, isWhole),
    efficiency: isWhole
      ? withMeanFactors(mpiEfficiency(ranks), meanRank(facts.run, ranks), elapsedNs)
      : mpiEfficiency(ranks),
    gpuEfficiency: gpuEfficiency(gpu, elapsedNs),
  };
  if (!isWhole) return { ...figures, judgedSeconds: null, findings: [], notes: [] };

  const conclusions = diagnoseImport({ ...facts, budget: figures.budget });
  return { ...figures, judgedSeconds: knownSeconds(elapsedNs), ...conclusions };
}
