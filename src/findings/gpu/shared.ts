/** What the GPU rules share. */
import type { GpuUser } from '../../analysis/gpu/summary.js';
import { sumOf } from '../../model/collections.js';
import type { Finding } from '../../model/finding.js';
import { type Nanoseconds, toSeconds } from '../../model/units.js';
import { describeNs } from '../../model/wording.js';
import { jobGain, ranksOf } from '../job-gain.js';
import type { RunFacts } from '../rule.js';

/** Finer than `describeNs`, as a kernel or a copy may take microseconds. */
export function describeGpuNs(ns: Nanoseconds): string {
  if (ns > 0 && ns < 100_000) return `${(ns / 1000).toFixed(1)} µs`;
  if (ns >= 10_000_000 && ns < 100_000_000) return `${(ns / 1_000_000).toFixed(1)} ms`;
  return describeNs(ns);
}

export function kernelNsOf({ uses }: GpuUser): Nanoseconds {
  return sumOf(uses, ({ time }) => time?.kernelNs ?? 0);
}

export function launchesOf({ uses }: GpuUser): number {
  return sumOf(uses, ({ launches }) => launches);
}

export interface WorstLoss<Loss> {
  loss: Loss;
  user: GpuUser;
  /** `On rank 3, ` in a job of several ranks; else nothing. */
  where: string;
  verdict: Pick<Finding, 'recoverableSeconds' | 'culpritRanks'>;
}

/** The job's gain, with the process that loses most. One that stands for all ranks has the sum of their losses. */
export function worstLoss<Loss extends { ns: Nanoseconds }>(
  { gpu, job }: RunFacts,
  lossOf: (user: GpuUser) => Loss | null,
): WorstLoss<Loss> | null {
  const gain = jobGain(
    gpu.users.flatMap((user) => {
      const { rank } = user;
      const loss = lossOf(user);
      return loss !== null && loss.ns > 0
        ? [{ rank, user, loss, ns: loss.ns / (rank === null ? job.foundRanks : 1) }]
        : [];
    }),
  );
  if (gain === null) return null;
  const [{ user, loss }] = gain.culprits;
  const scope = user.rank === null ? 'Over all ranks, ' : `On rank ${user.rank}, `;
  return {
    loss,
    user,
    where: job.foundRanks > 1 ? scope : '',
    verdict: { recoverableSeconds: toSeconds(gain.ns), culpritRanks: ranksOf(gain.culprits) },
  };
}
