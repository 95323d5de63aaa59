/** One thread works while the rest of its rank's team has nothing to do. */

import type { SerialTime } from '../../analysis/openmp/serial.js';
import type { RankFacts } from '../../analysis/rank-facts.js';
import { meanRank } from '../../analysis/rank-totals.js';
import { hasThreadFacts } from '../../analysis/summary.js';
import { NOWHERE } from '../../model/finding.js';
import { knownSeconds, type Nanoseconds } from '../../model/units.js';
import { describeCode, describeList, describeNs, plural } from '../../model/wording.js';
import { describeLoss, isLarge } from '../losses.js';
import type { Rule } from '../rule.js';
import { gainInRanks, rankLines } from './gain.js';

/** Threads beyond the rank's CPUs would speed nothing up. */
function usableThreads({ openmp, cpus }: RankFacts): number {
  return Math.min(openmp.parallel?.threads ?? 1, cpus.length || Number.POSITIVE_INFINITY);
}

/** The idle cores' time, shared by all. Cores that another pool of threads kept busy were not idle. */
function gainOf(facts: RankFacts): Nanoseconds {
  const { serial } = facts.openmp;
  const threads = usableThreads(facts);
  return serial === null ? 0 : (serial.workNs * (threads - 1) - serial.otherThreadsNs) / threads;
}

const fromRegions: Rule<'serial-time'> = ({ summary: { ranks } }) => {
  const gain = gainInRanks(ranks, gainOf);
  const [first] = gain?.worst.openmp.serial?.functions ?? [];
  if (gain === null || first === undefined) return [];
  const { workNs, functions } = gain.worst.openmp.serial as SerialTime;
  const longest = functions
    .filter(({ ns }) => ns >= first.ns / 5)
    .slice(0, 3)
    .map(({ location, ns }) => `${describeCode(location)} for ${describeNs(Math.min(ns, workNs))}`);
  const idle = plural(
    (gain.worst.openmp.parallel?.threads ?? 1) - 1,
    'other thread has',
    'other threads have',
  );
  const evidence = [
    `The main thread computes for ${describeNs(workNs)} outside parallel regions, while ${idle} nothing to do.`,
    `It runs ${describeList(longest)}.`,
    ...rankLines(gain, ranks),
  ];
  const isConcentrated = first.ns >= workNs / 3;
  return [
    {
      id: 'serial-time',
      title: 'Serial code leaves OpenMP threads idle',
      evidence: evidence.join('\n'),
      fix: isConcentrated
        ? `Share the work of ${first.name} among the threads, or run with fewer threads and more ranks.`
        : 'The serial time is spread over many functions, so run with fewer threads and more ranks.',
      recoverableSeconds: gain.seconds,
      culpritRanks: gain.culpritRanks,
      location: first.location,
    },
  ];
};

/** The saving depends on the number of threads, which a summary of several ranks may lack. */
const fromMeanRank: Rule<'serial-time'> = (facts) => {
  const mean = meanRank(facts.job.stated, facts.summary.rankTotals);
  const { serialNs, threads } = mean;
  if (!serialNs || threads === 1 || facts.elapsedNs === null) return [];
  if (threads === null && !isLarge(serialNs, facts)) return [];
  const code = facts.job.stated.culprits.serial;
  const others =
    threads === null ? 'any others have' : plural(threads - 1, 'other thread has', 'other threads have');
  const where = code === null ? '' : ` It runs longest there in ${describeCode(code)}.`;
  return [
    {
      id: 'serial-time',
      title: 'Serial code leaves OpenMP threads idle',
      evidence: `The main thread spends ${describeLoss(serialNs, facts)} outside parallel regions, while ${others} nothing to do.${where}`,
      fix: 'Share the serial work among the threads, or run with fewer threads and more ranks.',
      recoverableSeconds: knownSeconds(mean.serialIdleNs),
      culpritRanks: [],
      location: code ?? NOWHERE,
    },
  ];
};

export const serialTime: Rule<'serial-time'> = (facts) =>
  hasThreadFacts(facts.summary) ? fromRegions(facts) : fromMeanRank(facts);
