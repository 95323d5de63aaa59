/** MPI losses, where another profiler gives those of the mean rank. */
import { meanRank } from '../../analysis/imported/mean-rank.js';
import { isStartOrEndCall, mpiSplit } from '../../analysis/imported/ranks.js';
import { NOWHERE } from '../../model/finding.js';
import { toSeconds } from '../../model/units.js';
import { loadImbalance } from '../imported/load-imbalance.js';
import type { ImportFacts, ImportRule } from '../rule.js';
import { describeLoss, isLarge, RECORD_IT } from './shared.js';

function costliestCall({ code }: ImportFacts): string {
  const calls = [...code.mpiCalls.values()].filter((call) => !isStartOrEndCall(call));
  const [costliest] = calls.sort((a, b) => b.time.ns - a.time.ns);
  return costliest === undefined ? '' : ` The costliest call is ${costliest.name}.`;
}

export const reportedImbalance: ImportRule = (facts) => {
  const { mpiImbalanceNs } = meanRank(facts.run, facts.ranks);
  // The ranks' own totals say more: which are late, and in what code.
  if (!mpiImbalanceNs || facts.elapsedNs === null || loadImbalance(facts).length > 0) return [];
  return [
    {
      id: 'load-imbalance',
      title: 'Load imbalance',
      evidence: `The mean rank waits ${describeLoss(mpiImbalanceNs, facts)} in MPI for ranks that are late.${costliestCall(facts)}`,
      fix: `Share the work evenly between the ranks. To see which are late, and in what code, ${RECORD_IT}.`,
      recoverableSeconds: toSeconds(mpiImbalanceNs),
      culpritRanks: [],
      location: NOWHERE,
    },
  ];
};

/** Without a figure for the waiting, the time may as well be imbalance, so no saving is predicted. */
export const reportedCommunication: ImportRule = (facts) => {
  const { mpiNs, mpiImbalanceNs } = facts.run.meanTimes;
  if (mpiNs === null || mpiSplit(facts.ranks) !== null) return [];
  const shared = { id: 'communication-bound' as const, culpritRanks: [], location: NOWHERE };
  if (mpiImbalanceNs === null)
    return isLarge(mpiNs, facts)
      ? [
          {
            ...shared,
            title: 'Much time in MPI',
            evidence: `The mean rank spends ${describeLoss(mpiNs, facts)} in MPI.${costliestCall(facts)} The input does not say whether it moves data or waits for late ranks.`,
            fix: `To tell communication from load imbalance, ${RECORD_IT}.`,
            recoverableSeconds: null,
          },
        ]
      : [];
  const costNs = mpiNs - mpiImbalanceNs;
  if (costNs <= 0) return [];
  return [
    {
      ...shared,
      title: 'Communication',
      evidence: `Apart from waiting for late ranks, the mean rank spends ${describeLoss(costNs, facts)} in MPI.${costliestCall(facts)}`,
      fix: 'Send less, or less often, or overlap the transfer with computing.',
      recoverableSeconds: toSeconds(costNs),
    },
  ];
};
