/** Some ranks work longer than others, which spend the difference in MPI. From each rank's totals alone. */
import type { FunctionSum } from '../../analysis/imported/code.js';
import { mpiSplit } from '../../analysis/imported/ranks.js';
import { maxOf, minOf, sumOf } from '../../model/collections.js';
import { NOWHERE } from '../../model/finding.js';
import { rangesOf } from '../../model/ranges.js';
import { type Rank, toSeconds } from '../../model/units.js';
import { capitalise, describeRanks } from '../../model/wording.js';
import { balancingGainNs } from '../job-gain.js';
import { describeNs } from '../mpi/shared.js';
import type { ImportFacts, ImportRule } from '../rule.js';

/** The function in which `rank` spends most beyond the mean rank, if that explains half of `excessNs`. */
function culpritCode({ code, ranks }: ImportFacts, rank: Rank, excessNs: number): FunctionSum | undefined {
  const excess = ({ self }: FunctionSum): number => (self.byRank?.get(rank) ?? 0) - self.ns / ranks.length;
  const [most] = [...code.functions.values()].sort((a, b) => excess(b) - excess(a));
  return most !== undefined && excess(most) >= excessNs / 2 ? most : undefined;
}

export const loadImbalance: ImportRule = (facts) => {
  const split = mpiSplit(facts.ranks);
  if (split === null || !facts.isOneJob) return [];
  const meanWorkNs = sumOf(split, ({ outsideNs }) => outsideNs) / split.length;
  const meanMpiNs = sumOf(split, ({ mpiNs }) => mpiNs) / split.length;
  const excessNs = balancingGainNs(split.map(({ outsideNs }) => outsideNs));
  // A rank that only lives longer keeps nobody waiting.
  const gainNs = Math.min(excessNs, meanMpiNs - minOf(split, ({ mpiNs }) => mpiNs));
  if (gainNs <= 0) return [];

  const busiest = split.filter(({ outsideNs }) => outsideNs - meanWorkNs >= excessNs / 2);
  const culprits = busiest.map(({ rank }) => rank);
  const worst = busiest.reduce((a, b) => (b.outsideNs > a.outsideNs ? b : a));
  const code = culpritCode(facts, worst.rank, excessNs);
  const who = `${capitalise(describeRanks(rangesOf(culprits)))} ${culprits.length === 1 ? 'spends' : 'spend up to'}`;
  const evidence = [
    `${who} ${describeNs(worst.outsideNs)} outside MPI, and the mean rank ${describeNs(meanWorkNs)}.`,
    `The others make up the difference in MPI calls, for up to ${describeNs(maxOf(split, ({ mpiNs }) => mpiNs))}.`,
    ...(code ? [`Most of the extra work is in ${code.name}.`] : []),
  ];
  return [
    {
      id: 'load-imbalance',
      title: 'Load imbalance',
      evidence: evidence.join(' '),
      fix: `Share the work${code ? ` of ${code.name}` : ''} evenly between the ranks.`,
      recoverableSeconds: toSeconds(gainNs),
      culpritRanks: culprits,
      location: { ...NOWHERE, function: code?.name ?? null },
    },
  ];
};
