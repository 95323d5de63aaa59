/** Ranks wait for each other in turn: in a chain, in a pipeline that never fills, or in a manager's queue. */
import type { OrderSummary } from '../../analysis/order/summary.js';
import { OwnCodeTally, type OwnFunction } from '../../analysis/own-code.js';
import type { WaitRow } from '../../analysis/waits/summary.js';
import { addTo, groupBy, maxOf, sumOf } from '../../model/collections.js';
import { NOWHERE } from '../../model/finding.js';
import { rangesOf } from '../../model/ranges.js';
import { type Nanoseconds, type Rank, toSeconds } from '../../model/units.js';
import { capitalise, describeCode, describeNs, describeRanks, describeShare } from '../../model/wording.js';
import type { Claim, Rule, RunFacts } from '../rule.js';
import { describePlace, SHARED_CORE_SHARE, workersOf } from './shared.js';

type Serialisation = Claim<'serialisation'>;

/** Of all the waiting in a job that has a manager: what is in its queue. */
const MIN_QUEUE_SHARE = 0.6;
/** Of the critical path, on a manager that is the bottleneck. */
const MIN_MANAGER_SHARE = 0.7;
/** Of its workers' time outside MPI. The middle rank of a chain of three has as much as they do. */
const MAX_SERVING_SHARE = 0.8;
/** Of the largest: a rank with less of the path is not named. */
const NAMED_SHARE = 0.2;

function pathByRank({ path }: OrderSummary): Map<Rank, Nanoseconds> {
  const byRank = new Map<Rank, Nanoseconds>();
  for (const { site, byRank: times } of path)
    for (const [rank, ns] of site === null ? times : []) addTo(byRank, rank, ns);
  return byRank;
}

/** What the late ranks ran during these waits. */
function awaitedCode(rows: readonly WaitRow[]): OwnFunction | undefined {
  const byName = groupBy(
    rows.flatMap(({ meanwhile }) => meanwhile),
    ({ name }) => name,
  );
  const total = (uses: OwnFunction[]): Nanoseconds => sumOf(uses, ({ ns }) => ns);
  return [...byName.values()].sort((a, b) => total(b) - total(a))[0]?.[0];
}

/** The same where they slept, and so left no samples of their own. */
function hottestOnPath({ path }: OrderSummary, isWanted: (rank: Rank) => boolean): OwnFunction | undefined {
  const tally = new OwnCodeTally();
  for (const { code, byRank } of path)
    if (code !== null)
      tally.add(
        code,
        sumOf(byRank, ([rank, ns]) => (isWanted(rank) ? ns : 0)),
      );
  return tally.ranked()[0];
}

function describeWaits(rows: readonly WaitRow[], forWhom: string): string[] {
  const total = (atSite: WaitRow[]): Nanoseconds => sumOf(atSite, ({ ns }) => ns);
  const [worst] = [...groupBy(rows, ({ site }) => site)].sort(([, a], [, b]) => total(b) - total(a));
  if (worst === undefined) return [];
  const [site, atSite] = worst;
  const waiting = new Set(atSite.flatMap(({ waitingRanks }) => waitingRanks));
  const howLong = describeNs(total(atSite) / waiting.size);
  const waits = waiting.size === 1 ? `waits ${howLong}` : `wait ${howLong} on average`;
  const who = capitalise(describeRanks(rangesOf(waiting)));
  return [`${who} ${waits} in ${site.name} (${describePlace(site.location)}) for ${forWhom}.`];
}

function crowdingAdvice({ summary: { ranks }, elapsedNs }: RunFacts): string {
  const queuedNs = sumOf(ranks, ({ placement }) => placement.main.runQueueNs) / ranks.length;
  return queuedNs > SHARED_CORE_SHARE * (elapsedNs ?? 0)
    ? ' The saving shows once each rank has a core.'
    : '';
}

/** The rank that the others exchange their messages with, and that answers them one at a time. */
function findManager(facts: RunFacts, order: OrderSummary): Rank | null {
  const [longest] = [...order.queues].sort(([, a], [, b]) => b - a);
  const idlest = facts.summary.ranks.reduce((a, b) => (b.time.outsideNs < a.time.outsideNs ? b : a));
  const candidates = [longest?.[0], idlest.rank];
  return candidates.find((rank) => rank !== undefined && workersOf(facts, rank).length >= 2) ?? null;
}

/** Most of its workers' waiting is in its queue. */
function isQueuedFor({ waits }: RunFacts, order: OrderSummary, manager: Rank): boolean {
  const waitedNs = sumOf(waits.waitedByRank, ([rank, ns]) => (rank === manager ? 0 : ns));
  return order.queues.has(manager) && (order.queues.get(manager) as number) >= MIN_QUEUE_SHARE * waitedNs;
}

const busyNsOf = ({ summary }: RunFacts, rank: Rank): Nanoseconds =>
  summary.ranks.find((each) => each.rank === rank)?.time.outsideNs ?? 0;

/** The middle rank of a chain of three also exchanges messages with all the others. */
function isInChain(facts: RunFacts, manager: Rank): boolean {
  const workers = workersOf(facts, manager);
  const worksAsMuch = (rank: Rank): boolean =>
    busyNsOf(facts, manager) > MAX_SERVING_SHARE * busyNsOf(facts, rank);
  return workers.length === 2 && workers.some(worksAsMuch);
}

/** Null where its own work is not why the workers wait, as when it only passes the turn from one to the next. */
function blameManager(facts: RunFacts, order: OrderSummary, manager: Rank): Serialisation | null {
  const { summary, waits, replays, elapsedNs } = facts;
  const onPath = pathByRank(order);
  const onPathNs = onPath.get(manager) ?? 0;
  const isBottleneck = onPathNs >= MIN_MANAGER_SHARE * sumOf(onPath.values(), Number);
  if (!isBottleneck && (isInChain(facts, manager) || onPathNs <= order.sideBySideGainNs / 2)) return null;
  const busyNs = busyNsOf(facts, manager);
  const queuedNs = (order.queues.get(manager) as number) / (summary.ranks.length - 1);
  const gainNs = replays?.gainOf({ instantRank: manager }, [busyNs]) ?? Math.min(queuedNs, onPathNs);
  const rows = waits.rows.filter(({ culprit }) => culprit === manager);
  const code = hottestOnPath(order, (rank) => rank === manager);
  const inCode = code ? `, mostly in ${describeCode(code.location)}` : '';
  const work = code?.name ?? 'its own work';
  const fix = isBottleneck
    ? `Move ${code?.name ?? "the manager's work"} to the workers, or hand out larger tasks. More workers will not help.`
    : `Have rank ${manager} answer before it runs ${work}, give each worker its next task ahead of time, or hand out larger tasks.`;
  return {
    id: 'serialisation',
    title: isBottleneck ? 'Workers queue for their manager' : 'Workers wait for their manager',
    evidence: [
      `Rank ${manager} serves the others one at a time, and is busy for ${describeShare(busyNs / (elapsedNs ?? busyNs))} of the run${inCode}.`,
      ...describeWaits(rows, 'it'),
      'The gain is a ceiling: it takes a manager that answers at once.',
    ].join('\n'),
    fix: fix + crowdingAdvice(facts),
    recoverableSeconds: toSeconds(gainNs),
    culpritRanks: [manager],
    location: code?.location ?? NOWHERE,
  };
}

function blameTurns(facts: RunFacts, order: OrderSummary): Serialisation {
  const { summary, waits, elapsedNs } = facts;
  const rows = waits.rows.filter(({ site }) => order.turnSites.has(site));
  const onPath = pathByRank(order);
  const leastNs = NAMED_SHARE * maxOf(onPath.values(), Number);
  const culprits = [...onPath].flatMap(([rank, ns]) => (ns >= leastNs ? rank : [])).sort((a, b) => a - b);
  const code = awaitedCode(rows) ?? hottestOnPath(order, () => true);
  const atWork = sumOf(summary.ranks, ({ time }) => time.outsideNs) / (elapsedNs ?? 1);
  const work = code ? describeCode(code.location) : 'their work';
  return {
    id: 'serialisation',
    title: 'Ranks take turns',
    evidence: [
      `The ranks run ${work} one after another, each once another has finished. On average ${atWork.toFixed(1)} of ${summary.ranks.length} are at work.`,
      ...describeWaits(rows, 'a turn'),
      'The gain is that of a replay in which they work at the same time.',
    ].join('\n'),
    fix: `Let a rank start before the one ahead of it has finished: send what it needs first, pass the data on in smaller pieces, or use the last step's values. For a running sum, use MPI_Scan.${crowdingAdvice(facts)}`,
    recoverableSeconds: toSeconds(order.sideBySideGainNs),
    culpritRanks: culprits,
    location: code?.location ?? NOWHERE,
  };
}

export const serialisation: Rule<'serialisation'> = (facts) => {
  const { order } = facts;
  if (!order || facts.summary.ranks.length < 2) return [];
  const manager = findManager(facts, order);
  const claim = manager !== null && isQueuedFor(facts, order, manager) && blameManager(facts, order, manager);
  if (claim) return [claim];
  return order.sideBySideGainNs > 0 ? [blameTurns(facts, order)] : [];
};
