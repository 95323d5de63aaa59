/** Some ranks wait because others have more to compute. Balanced, each would finish its mean wait sooner. */

import type { FunctionTime } from '../../analysis/functions.js';
import type { OwnFunction } from '../../analysis/own-code.js';
import type { RankFacts } from '../../analysis/rank-facts.js';
import { meanRank, mpiSplit } from '../../analysis/rank-totals.js';
import { hasThreadFacts } from '../../analysis/summary.js';
import type { WaitRow } from '../../analysis/waits/summary.js';
import { timeOfParts } from '../../model/budget.js';
import { addTo, groupBy, maxOf, minOf, sumOf } from '../../model/collections.js';
import { NOWHERE } from '../../model/finding.js';
import { rangesOf } from '../../model/ranges.js';
import { type Nanoseconds, type Rank, toSeconds } from '../../model/units.js';
import { capitalise, describeNs, describeRanks } from '../../model/wording.js';
import { balancingGainNs } from '../job-gain.js';
import { describeLoss, RECORD_IT } from '../losses.js';
import type { Rule, RunFacts } from '../rule.js';
import { describeCostliestCall, describePlace, SHARED_CORE_SHARE, workersOf } from './shared.js';

/** On shared cores, a rank stands out when it has this much more work than the mean, and more than sampling can explain. */
const STANDOUT_RATIO = 1.25;

/** Of the gain: a function or a wait that accounts for less is no evidence. */
const SUPPORTING_SHARE = 0.1;

interface Blamed {
  culprits: Rank[];
  code: OwnFunction | undefined;
  evidence: string;
}

interface RankWork extends RankFacts {
  workNs: Nanoseconds;
}

/**
 * Waiting for a core, a disk or the rank's other threads is not work, and has its own findings. Of threads that are
 * not OpenMP's, nobody knows which waits for which, so the main one speaks for the rank.
 */
function withWork(facts: RankFacts, budgetedNs: Nanoseconds = 0): RankWork {
  const { time, placement } = facts;
  const workNs =
    time.idle === null
      ? Math.max(
          Math.min(time.outsideNs, time.mainCpuNs),
          time.outsideNs - placement.main.runQueueNs - placement.main.blockedNs,
        )
      : budgetedNs;
  return { ...facts, workNs };
}

const workOf = ({ workNs }: RankWork): Nanoseconds => workNs;

/** The waiting that each rank caused by computing, less what its time without work can explain. */
function waitsCaused({ waits }: RunFacts, ranks: readonly RankWork[]): Map<Rank, Nanoseconds> {
  const caused = new Map<Rank, Nanoseconds>();
  for (const { culprit, computeNs } of waits.rows) addTo(caused, culprit, computeNs);
  const others = ranks.length - 1;
  return new Map(
    ranks.map((rank) => [
      rank.rank,
      Math.max(0, (caused.get(rank.rank) ?? 0) - others * (rank.time.outsideNs - workOf(rank))),
    ]),
  );
}

function timeIn({ ownCode }: RankFacts, code: OwnFunction): Nanoseconds {
  return ownCode.find(({ name, module }) => name === code.name && module === code.module)?.ns ?? 0;
}

/** The same ranks have more work throughout: blame the function in which the busiest most exceeds the rest. */
function blameBusiest(ranks: readonly RankWork[], meanWork: Nanoseconds): Blamed {
  const byWork = ranks.toSorted((a, b) => workOf(b) - workOf(a));
  const [busiest, idlest] = [byWork[0], byWork.at(-1)] as [RankWork, RankWork];
  const culprits = byWork
    .filter((rank) => workOf(rank) >= (meanWork + workOf(busiest)) / 2)
    .map(({ rank }) => rank);
  const excess = (code: OwnFunction): number =>
    code.ns - sumOf(ranks, (rank) => timeIn(rank, code)) / ranks.length;
  const [top] = busiest.ownCode.map((code) => ({ code, ns: excess(code) })).sort((a, b) => b.ns - a.ns);
  const code =
    top !== undefined && top.ns >= SUPPORTING_SHARE * (workOf(busiest) - meanWork) ? top.code : undefined;
  const calledFrom = code?.callers.length ? ` It is called from ${code.callers.join(', from ')}.` : '';
  const evidence = code
    ? `Rank ${busiest.rank} spends ${describeNs(code.ns)} in ${describePlace(code.location)}; rank ${idlest.rank} spends ${describeNs(timeIn(idlest, code))} there.${calledFrom}`
    : `Rank ${busiest.rank} computes for ${describeNs(workOf(busiest))}, and rank ${idlest.rank} for ${describeNs(workOf(idlest))}.`;
  return { culprits, code, evidence };
}

/** The extra work moves from rank to rank: blame what they ran while the others waited. */
function blameLatecomers(rows: readonly WaitRow[], caused: Map<Rank, Nanoseconds>): Blamed {
  const most = maxOf(caused.values(), (ns) => ns);
  const culprits = [...caused].filter(([, ns]) => ns >= most / 2).map(([rank]) => rank);
  const byName = groupBy(
    rows.flatMap(({ meanwhile }) => meanwhile),
    ({ name }) => name,
  );
  const total = (uses: OwnFunction[]): number => sumOf(uses, ({ ns }) => ns);
  const code = [...byName.values()].sort((a, b) => total(b) - total(a))[0]?.[0];
  const meanwhile = code ? `, mostly while it runs ${describePlace(code.location)}` : '';
  return {
    culprits,
    code,
    evidence: `The extra work moves between ranks, so their totals hide much of it. A different one is late each time${meanwhile}.`,
  };
}

function describeWorstWait(rows: readonly WaitRow[], culprits: Rank[], gainNs: Nanoseconds): string[] {
  const theirs = new Set(culprits);
  const bySite = [
    ...groupBy(
      rows.filter(({ culprit }) => theirs.has(culprit)),
      ({ site }) => site,
    ),
  ];
  const total = (atSite: WaitRow[]): number => sumOf(atSite, ({ computeNs }) => computeNs);
  const [worst] = bySite.sort(([, a], [, b]) => total(b) - total(a));
  if (worst === undefined || total(worst[1]) < SUPPORTING_SHARE * gainNs) return [];
  const [site, atSite] = worst;
  const waiting = new Set(atSite.flatMap(({ waitingRanks }) => waitingRanks));
  const who = capitalise(describeRanks(rangesOf(waiting)));
  const howLong =
    waiting.size === 1
      ? `waits ${describeNs(total(atSite))}`
      : `wait ${describeNs(total(atSite) / waiting.size)} on average`;
  const late = new Set(atSite.map(({ culprit }) => culprit));
  const isMutual = late.size > Math.max(1, waiting.size / 2) && [...late].every((rank) => waiting.has(rank));
  const forWhom = isMutual ? 'one another' : describeRanks(rangesOf(late));
  return [`${who} ${howLong} in ${site.name} (${describePlace(site.location)}) for ${forWhom}.`];
}

function standsOut({ summary }: RunFacts, meanWork: Nanoseconds, mostWork: Nanoseconds): boolean {
  const sampleNs = summary.tree.totalNs / Math.max(1, summary.coverage.samples);
  const deviationNs = Math.sqrt((meanWork + sampleNs) * sampleNs);
  // The more ranks there are, the further the highest strays by chance.
  const deviations = 3 + Math.log10(summary.ranks.length);
  return mostWork >= STANDOUT_RATIO * meanWork && mostWork - meanWork > deviations * deviationNs;
}

/** Even work would leave the critical path with the mean rank's time outside MPI, so only its excess can be gained. */
function pathExcessNs({ order, summary: { ranks } }: RunFacts): Nanoseconds {
  if (!order) return Number.POSITIVE_INFINITY;
  const pathNs = sumOf(order.path, ({ site, byRank }) =>
    site === null ? sumOf(byRank.values(), Number) : 0,
  );
  return pathNs - sumOf(ranks, ({ time }) => time.outsideNs) / ranks.length;
}

/** A manager with little to do, whose workers have even shares. Null for any other imbalance. */
function findIdleManager(facts: RunFacts, ranks: readonly RankWork[], gainNs: Nanoseconds): Rank | null {
  const idlest = ranks.reduce((a, b) => (workOf(b) < workOf(a) ? b : a));
  const othersNs = ranks.flatMap((rank) => (rank === idlest ? [] : workOf(rank)));
  const isAlone = balancingGainNs(othersNs) < gainNs / 4 && workOf(idlest) < minOf(othersNs, Number) / 2;
  return isAlone && workersOf(facts, idlest.rank).length >= Math.max(2, othersNs.length) ? idlest.rank : null;
}

const fromWaits: Rule<'load-imbalance', 'shared-cores'> = (facts) => {
  const ranks = facts.summary.ranks.map((each) => withWork(each, facts.budget.workByRank.get(each.rank)));
  if (ranks.length < 2 || facts.waits.waitedByRank.size + facts.waits.rows.length === 0) return [];
  const mean = (valueFor: (rank: RankWork) => number): number => sumOf(ranks, valueFor) / ranks.length;
  const [meanWork, mostWork] = [mean(workOf), maxOf(ranks, workOf)];
  const elapsedNs = maxOf(ranks, ({ time }) => time.spanNs);

  // On shared cores, who waits for whom is the scheduler's doing, so only CPU time counts.
  const sharesCores = mean(({ placement }) => placement.main.runQueueNs) > SHARED_CORE_SHARE * elapsedNs;
  if (sharesCores && !standsOut(facts, meanWork, mostWork)) return [];
  const caused = waitsCaused(facts, ranks);
  const waitingNs = sharesCores
    ? 0
    : sumOf(caused.values(), (ns) => ns) / sumOf(ranks, ({ time }) => Math.max(1, time.mpiThreads));
  const steadyNs = Math.min(
    balancingGainNs(ranks.map(workOf)),
    elapsedNs - mean(({ time }) => time.outsideNs),
  );
  const gainNs = Math.max(steadyNs, Math.min(waitingNs, pathExcessNs(facts)));
  if (gainNs <= 0) return [];

  const isSteady = steadyNs >= gainNs / 2;
  const { culprits, code, evidence } = isSteady
    ? blameBusiest(ranks, meanWork)
    : blameLatecomers(facts.waits.rows, caused);
  const communicationNs = timeOfParts(facts.budget.mean, ['mpi-transfer', 'mpi-polling']);
  const work = code ? `the work of ${code.name}` : 'the work';
  const manager = findIdleManager(facts, ranks, gainNs);
  const share =
    manager === null
      ? `Share ${work} evenly between the ranks.`
      : `Rank ${manager} only serves the others, whose shares are even. Give it some of ${work}, or start one more rank on its core.`;
  const advice = [
    isSteady
      ? share
      : `Even out ${work} within each step, or overlap steps so that ranks need not wait at each one.`,
    ...(sharesCores ? ['The saving shows once each rank has a core.'] : []),
    ...(!sharesCores && communicationNs < gainNs / 2 ? ['The network is not the cause.'] : []),
  ];
  return [
    {
      id: 'load-imbalance',
      variant: sharesCores ? 'shared-cores' : undefined,
      title: 'Load imbalance',
      evidence: [
        ...(sharesCores ? [] : describeWorstWait(facts.waits.rows, culprits, gainNs)),
        evidence,
      ].join('\n'),
      fix: advice.join(' '),
      recoverableSeconds: toSeconds(gainNs),
      culpritRanks: culprits,
      location: code?.location ?? NOWHERE,
    },
  ];
};

/** The function in which a culprit spends most beyond the mean rank, if that explains half of `excessNs`. */
function culpritCode(
  { summary }: RunFacts,
  culprits: Rank[],
  excessNs: Nanoseconds,
): FunctionTime | undefined {
  const excess = ({ self }: FunctionTime): number => self.max.ns - self.sum / summary.rankTotals.length;
  const theirs = [...summary.functions.values()].filter(({ self }) => culprits.includes(self.max.rank));
  const [most] = theirs.sort((a, b) => excess(b) - excess(a));
  return most !== undefined && excess(most) >= excessNs / 2 ? most : undefined;
}

/** Some ranks work longer than others, which spend the difference in MPI. */
const fromRankTotals: Rule<'load-imbalance'> = (facts) => {
  const split = mpiSplit(facts.summary.rankTotals);
  if (split === null || !facts.job.isOneJob) return [];
  const meanWorkNs = sumOf(split, ({ outsideNs }) => outsideNs) / split.length;
  const meanMpiNs = sumOf(split, ({ mpiNs }) => mpiNs) / split.length;
  const excessNs = balancingGainNs(split.map(({ outsideNs }) => outsideNs));
  // A rank that only lives longer keeps nobody waiting.
  const gainNs = Math.min(excessNs, meanMpiNs - minOf(split, ({ mpiNs }) => mpiNs));
  if (gainNs <= 0) return [];

  const busiest = split.filter(({ outsideNs }) => outsideNs - meanWorkNs >= excessNs / 2);
  const culprits = busiest.map(({ rank }) => rank);
  const worst = busiest.reduce((a, b) => (b.outsideNs > a.outsideNs ? b : a));
  const code = culpritCode(facts, culprits, excessNs);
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

const fromMeanWait: Rule<'load-imbalance'> = (facts) => {
  const { mpiImbalanceNs } = meanRank(facts.job.stated, facts.summary.rankTotals);
  if (!mpiImbalanceNs || facts.elapsedNs === null) return [];
  return [
    {
      id: 'load-imbalance',
      title: 'Load imbalance',
      evidence: `The mean rank waits ${describeLoss(mpiImbalanceNs, facts)} in MPI for ranks that are late.${describeCostliestCall(facts)}`,
      fix: `Share the work evenly between the ranks. To see which are late, and in what code, ${RECORD_IT}.`,
      recoverableSeconds: toSeconds(mpiImbalanceNs),
      culpritRanks: [],
      location: NOWHERE,
    },
  ];
};

export const loadImbalance: Rule<'load-imbalance', 'shared-cores'> = (facts) => {
  if (hasThreadFacts(facts.summary)) return fromWaits(facts);
  // The ranks' own totals say more than their mean: which are late, and in what code.
  const claims = fromRankTotals(facts);
  return claims.length > 0 ? claims : fromMeanWait(facts);
};
