/** A line whose blocks pile up at a steady rate. It costs no seconds, but it ends the run in time. */
import {
  findMemoryEnding,
  isMemoryLikely,
  type MemoryEnding,
  wasKilled,
} from '../../analysis/memory/ending.js';
import type { Leak, LeakingLine } from '../../analysis/memory/growth.js';
import { freeBytes, limitsByRank, type SharedLimit } from '../../analysis/memory/limits.js';
import type { MemoryAtEnd } from '../../analysis/memory/rank.js';
import { describeCause, describeLimit, describePlace, describeStop } from '../../analysis/memory/wording.js';
import type { RankFacts } from '../../analysis/rank-facts.js';
import { maxOf } from '../../model/collections.js';
import { rangesOf } from '../../model/ranges.js';
import { type Rank, type Seconds, toSeconds } from '../../model/units.js';
import {
  describeBytes,
  describeCode,
  describeNs,
  describeRanks,
  describeSeconds,
  plural,
} from '../../model/wording.js';
import { ranksOf } from '../job-gain.js';
import { languageOf } from '../language.js';
import type { Claim, RunFacts } from '../rule.js';

/** A job that is still running may last this much longer. */
const LONG_JOB_SECONDS = 24 * 3600;

interface Leaker {
  rank: Rank;
  atEnd: MemoryAtEnd;
  leak: Leak;
  /** In first touches of the leaked memory, which make the rank late. */
  faultSeconds: Seconds;
}

function leakersOf(ranks: readonly RankFacts[]): Leaker[] {
  return ranks
    .flatMap(({ rank, memory: { atEnd, faults, peak } }) => {
      if (!atEnd?.leak) return [];
      const share = Math.min(1, atEnd.leak.bytes / peak.bytes);
      const faultSeconds = faults === null ? 0 : toSeconds(share * (faults.ns - faults.repeatedNs));
      return [{ rank, atEnd, leak: atEnd.leak, faultSeconds }];
    })
    .sort((a, b) => b.leak.bytesPerSecond - a.leak.bytesPerSecond || a.rank - b.rank);
}

/** The leaker that a stop may be due to: the stopped rank, or one that filled the limit which they share. */
export function leakerBehind(ending: MemoryEnding | null, ranks: readonly RankFacts[]): Leaker | undefined {
  if (ending === null) return undefined;
  const sharers = new Set(isMemoryLikely(ending) ? ending.limit?.ranks : []);
  const leakers = leakersOf(ranks);
  const own = leakers.find(({ rank }) => rank === ending.rank);
  return own ?? leakers.find(({ rank }) => sharers.has(rank));
}

function describeWait(seconds: Seconds): string {
  const [unit, length] =
    (
      [
        ['day', 86_400],
        ['hour', 3600],
        ['minute', 60],
      ] as const
    ).find(([, each]) => seconds >= 2 * each) ?? [];
  return unit === undefined ? describeSeconds(seconds) : plural(Math.round(seconds / length), unit);
}

function describeLine(line: LeakingLine): string {
  const caller = line.calledFrom === null ? '' : `, called from ${describeCode(line.calledFrom)}`;
  return `${describeBytes(line.bytesPerSecond)} a second in ${describePlace(line)}${caller}`;
}

function adviceFor({ location, through, isOwnCode }: LeakingLine): string {
  const bound = 'If all of it is needed, write it to a file as the run goes, or keep only the newest.';
  const inLists = `Look for a list or cache that gains an entry at every step. ${bound}`;
  if (!isOwnCode) return inLists;
  if (through?.startsWith('MPI_'))
    return `Release what ${through} makes at that line: complete each request with MPI_Wait, and free each communicator, group, datatype and window.`;
  if (languageOf(location) === 'Python') return inLists;
  if (languageOf(location) === 'Fortran')
    return `Deallocate what that line allocates, or make the array allocatable: a pointer's target is not freed on return. ${bound}`;
  if (languageOf(location) === 'C++')
    return `Erase the entries that are no longer needed, and let a std::unique_ptr own what comes from new. ${bound}`;
  return `Free what that line allocates once it has been used, or allocate it once and reuse it. ${bound}`;
}

function firstReached(limits: readonly SharedLimit[]): { limit: SharedLimit; seconds: Seconds } | undefined {
  return limits
    .map((limit) => ({ limit, seconds: freeBytes(limit) / limit.bytesPerSecond }))
    .sort((a, b) => a.seconds - b.seconds)[0];
}

export function memoryLeak({
  summary: { ranks },
}: Pick<RunFacts, 'summary'>): Claim<'memory-leak', 'fatal'>[] {
  const leakers = leakersOf(ranks);
  if (leakers.length === 0) return [];
  const limits = limitsByRank(ranks);
  const ending = findMemoryEnding(ranks, limits);
  const behind = leakerBehind(ending, ranks);
  const { rank, atEnd, leak } = behind ?? (leakers[0] as Leaker);
  const [line, ...otherLines] = leak.lines;
  const reached = firstReached(limits.get(rank) ?? []);
  const who = ranks.length === 1 ? 'The program' : `Rank ${rank}`;
  const others = rangesOf(leakers.flatMap((each) => (each.rank === rank ? [] : each.rank)));

  const evidence = [
    `${who} keeps ${describeLine(line)}. That went on for its last ${describeNs(line.ns)}, and the line came to hold ${describeBytes(line.bytes)}.`,
    ...otherLines.map((other) => `It also keeps ${describeLine(other)}.`),
    ...(others.length > 0 ? [`Memory leaks on ${describeRanks(others)} too.`] : []),
  ];
  const stop = behind && ending;
  if (stop) {
    const held = `When ${ranks.length === 1 ? 'it' : `rank ${stop.rank}`} ${describeStop(stop)}, it held ${describeBytes(stop.atEnd.held.bytes)}.`;
    const isUnexplained = wasKilled(stop.atEnd.process) && stop.sign !== 'rising' && !isMemoryLikely(stop);
    const unseen =
      'No limit that ranklens can see was reached, so either another applies or the kill had another cause.';
    evidence.push(`${held} ${isUnexplained ? unseen : describeCause(stop)}`);
  }
  if (reached && !(stop && isMemoryLikely(stop)))
    evidence.push(
      `At this rate it would reach ${describeLimit(reached.limit)}, after another ${describeWait(reached.seconds)}.`,
    );

  const { process } = atEnd;
  const secondsToCome = process.isRunning ? LONG_JOB_SECONDS : toSeconds(process.duration);
  const wasFatal = stop && (isMemoryLikely(stop) || wasKilled(stop.atEnd.process));
  const isFatal = wasFatal || (reached !== undefined && reached.seconds <= secondsToCome);
  return [
    {
      id: 'memory-leak',
      variant: isFatal ? 'fatal' : undefined,
      title: stop && isMemoryLikely(stop) ? 'Memory leaked until there was none left' : 'Memory leaks',
      evidence: evidence.join('\n'),
      fix: adviceFor(line),
      recoverableSeconds: null,
      explainedSeconds: maxOf(leakers, ({ faultSeconds }) => faultSeconds),
      culpritRanks: ranksOf(leakers),
      location: line.location,
    },
  ];
}
