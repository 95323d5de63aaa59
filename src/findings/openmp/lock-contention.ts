/** Threads queue for a critical section or a lock. */
import { type Region, type RegionWait, rankedWaits, wallNs } from '../../analysis/openmp/regions.js';
import { sumOf } from '../../model/collections.js';
import type { WaitKind } from '../../model/openmp.js';
import { describeCode, describeNs, plural } from '../../model/wording.js';
import type { Rule } from '../rule.js';
import { gainInRegions, rankLines } from './gain.js';

/** Taking a free lock, with the two clock readings around it, lasts up to about this long. */
const FREE_LOCK_NS = 50;

const ADVICE: Record<Exclude<WaitKind, 'barrier'>, { name: string; fix: string }> = {
  critical: {
    name: 'the critical section',
    fix: 'Do the work before entering the section, or give each thread its own result and combine them with a reduction.',
  },
  lock: {
    name: 'the lock',
    fix: 'Hold the lock for less work, or split the data so that each part has a lock of its own.',
  },
  atomic: {
    name: 'the lock behind the atomic update',
    fix: 'The processor has no atomic instruction for this update. Use a reduction, or a private sum for each thread.',
  },
  ordered: {
    name: 'their turn at the ordered block',
    fix: 'Store the results and handle them in order after the loop, or use schedule(static, 1) and a shorter ordered block.',
  },
};

const isLock = (wait: RegionWait): wait is RegionWait & { kind: keyof typeof ADVICE } =>
  wait.kind !== 'barrier';
const queuedNs = ({ ns, count }: RegionWait): number => Math.max(0, ns - count * FREE_LOCK_NS);

function lossOf(region: Region): number {
  const locks = [...region.waits.values()].filter(isLock);
  const totalNs = sumOf(locks, ({ ns }) => ns);
  if (region.teamSize < 2 || totalNs === 0) return 0;
  return (region.perThread.lockWaitNs * sumOf(locks, queuedNs)) / totalNs;
}

export const lockContention: Rule<'lock-contention'> = ({ summary: { ranks } }) => {
  const gain = gainInRegions(ranks, lossOf);
  if (gain === null) return [];
  const [region] = gain.regions;
  const [worst] = rankedWaits(region)
    .filter(isLock)
    .sort((a, b) => queuedNs(b) - queuedNs(a));
  if (worst === undefined) return [];
  const { name, fix } = ADVICE[worst.kind];
  const evidence = [
    `${plural(region.teamSize, 'thread')} wait ${describeNs(worst.ns)} in all for ${name} in ` +
      `${describeCode(worst.location)}, which they reach ${plural(worst.count, 'time')}.`,
    `It is in the region of ${describeCode(region.location)}, which takes ${describeNs(wallNs(region))}.`,
    ...rankLines(gain, ranks),
  ];
  return [
    {
      id: 'lock-contention',
      title: 'OpenMP threads queue for a lock',
      evidence: evidence.join('\n'),
      fix,
      recoverableSeconds: gain.seconds,
      culpritRanks: gain.culpritRanks,
      location: worst.location,
    },
  ];
};
