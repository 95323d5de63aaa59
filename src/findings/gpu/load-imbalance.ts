/** Some ranks give their GPU far more work than others. The saving is the busiest one's excess over the mean. */
import { busyNs } from '../../analysis/gpu/summary.js';
import { groupBy, maxOf, minOf, sumOf } from '../../model/collections.js';
import { NOWHERE } from '../../model/finding.js';
import { rangesOf } from '../../model/ranges.js';
import { toSeconds } from '../../model/units.js';
import { capitalise, describeRanks } from '../../model/wording.js';
import { balancingGainNs } from '../job-gain.js';
import type { Rule } from '../rule.js';
import { describeGpuNs } from './shared.js';

/** Of the elapsed time. A smaller loss is left to the rules that judge the ranks by their time in MPI. */
const SMALLEST_SHARE = 0.1;

export const gpuLoadImbalance: Rule<'load-imbalance', 'gpu'> = ({ gpu, elapsedNs, job }) => {
  const isTimed = gpu.users.every(({ uses }) => uses.every(({ time }) => time !== null));
  if (elapsedNs === null || !job.isOneJob || !isTimed) return [];
  const loads = [...groupBy(gpu.users, ({ rank }) => rank)].flatMap(([rank, users]) =>
    rank === null ? [] : [{ rank, ns: sumOf(users, ({ uses }) => maxOf(uses, busyNs)) }],
  );
  const meanNs = sumOf(loads, ({ ns }) => ns) / loads.length;
  const [leastNs, mostNs] = [minOf(loads, ({ ns }) => ns), maxOf(loads, ({ ns }) => ns)];
  const gainNs = balancingGainNs(loads.map(({ ns }) => ns));
  if (!(gainNs > SMALLEST_SHARE * elapsedNs)) return [];

  const culpritRanks = loads.filter(({ ns }) => ns >= (meanNs + mostNs) / 2).map(({ rank }) => rank);
  const who = capitalise(describeRanks(rangesOf(culpritRanks)));
  const keep = culpritRanks.length === 1 ? 'keeps its GPU busy for' : 'keep their GPUs busy for up to';
  return [
    {
      id: 'load-imbalance',
      variant: 'gpu',
      title: 'Load imbalance between GPUs',
      evidence: `${who} ${keep} ${describeGpuNs(mostNs)}; the mean is ${describeGpuNs(meanNs)}, and the least ${describeGpuNs(leastNs)}.`,
      fix: "Share the kernels' work evenly between the ranks. --view gpus has each one's time.",
      recoverableSeconds: toSeconds(gainNs),
      culpritRanks,
      location: NOWHERE,
    },
  ];
};
