/** Several ranks run kernels on one device. Only UUIDs show it, as each process numbers its devices from 0. */

import type { DeviceUse } from '../../analysis/gpu/summary.js';
import { groupBy, sumOf } from '../../model/collections.js';
import { NOWHERE } from '../../model/finding.js';
import type { Run } from '../../model/process.js';
import { rangesOf } from '../../model/ranges.js';
import { type Rank, toSeconds } from '../../model/units.js';
import { capitalise, describeRanks, plural } from '../../model/wording.js';
import type { Rule } from '../rule.js';
import { oneGpuEach } from './device-advice.js';
import { describeGpuNs } from './shared.js';

/** With no GPU to spare, ranks whose kernels fill less of the run than this hardly meet. */
const MIN_KERNEL_SHARE = 0.1;

type RankUse = DeviceUse & { rank: Rank };

const ranksIn = (uses: readonly RankUse[]): Rank[] => [...new Set(uses.map(({ rank }) => rank))];
const kernelNsIn = (uses: readonly RankUse[]): number => sumOf(uses, ({ time }) => time?.kernelNs ?? 0);

export function adviseOnSharedGpu(hasSpare: boolean, run?: Run, devices = 1): string {
  return hasSpare
    ? `Give each rank its own: ${oneGpuEach(run, devices)}`
    : "Start one rank for each GPU, or run NVIDIA's MPS (nvidia-cuda-mps-control -d) so that their kernels overlap rather than take turns.";
}

export const ranksShareGpu: Rule<'ranks-share-gpu'> = ({ gpu: { users }, elapsedNs, job }) => {
  const all = users.flatMap(({ rank, uses }) => (rank === null ? [] : uses.map((use) => ({ ...use, rank }))));
  const byDevice = groupBy(
    all.filter(({ launches, device }) => launches > 0 && device?.uuid),
    ({ device }) => device?.uuid,
  );
  const sharedGpus = [...byDevice.values()].filter((uses) => ranksIn(uses).length > 1);
  const [worst] = sharedGpus.sort((a, b) => kernelNsIn(b) - kernelNsIn(a));
  if (worst === undefined || !job.isOneJob) return [];

  const ranks = new Set(ranksIn(worst));
  const visible = users.flatMap(({ rank, activity }) => (ranks.has(rank ?? -1) ? activity.devices.rows : []));
  const spare = new Set(visible.flatMap(({ uuid }) => (uuid === null || byDevice.has(uuid) ? [] : [uuid])));
  if (spare.size === 0 && kernelNsIn(worst) < MIN_KERNEL_SHARE * (elapsedNs ?? 0)) return [];

  const { device } = worst[0] as RankUse;
  const name = [device?.name, device?.uuid].filter(Boolean).join(', ');
  const evidence = [
    `${capitalise(describeRanks(rangesOf(ranks)))} run kernels on the same GPU (${name}), for ${describeGpuNs(kernelNsIn(worst))} together.`,
    ...(spare.size > 0 ? [`They can see ${plural(spare.size, 'other GPU')} that no rank uses.`] : []),
    ...(sharedGpus.length > 1 ? [`Ranks share ${plural(sharedGpus.length, 'GPU')} in all.`] : []),
  ];
  return [
    {
      id: 'ranks-share-gpu',
      title: 'Ranks share a GPU',
      evidence: evidence.join('\n'),
      fix: adviseOnSharedGpu(spare.size > 0, job.run, new Set(visible.map(({ uuid }) => uuid)).size),
      recoverableSeconds: null,
      culpritRanks: ranksIn(sharedGpus.flat()).sort((a, b) => a - b),
      location: NOWHERE,
      // A rank's share of the GPU stands still while the others' kernels run.
      explainedSeconds: toSeconds(kernelNsIn(worst)),
    },
  ];
};
