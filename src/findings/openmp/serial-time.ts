/** One thread works while the rest of its rank's team has nothing to do. */
import type { SerialTime } from '../../analysis/openmp/serial.js';
import type { RankFacts } from '../../analysis/rank-facts.js';
import type { Nanoseconds } from '../../model/units.js';
import { describeList, plural } from '../../model/wording.js';
import type { Rule } from '../rule.js';
import { describeCode, describeNs, gainInRanks, rankLines } from './gain.js';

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

export const serialTime: Rule = ({ summary: { ranks } }) => {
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
