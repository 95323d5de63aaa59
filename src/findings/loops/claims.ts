/** What the rules for loops share: which loops a user can change, and the step from their verdicts to a claim. */
import { isLibraryTemplate } from '../../analysis/code-places.js';
import { isInstalled } from '../../model/code-kinds.js';
import { sumOf } from '../../model/collections.js';
import type { Limit } from '../../model/loop-limits.js';
import type { HotLoop } from '../../model/loops.js';
import {
  describeBytes,
  describeCapacity,
  describeLine,
  describeNs,
  describeSeconds,
  inCode,
  plural,
} from '../../model/wording.js';
import type { Rule, RunFacts } from '../rule.js';
import { type Waste, type WeighedWaste, weighWaste } from '../waste.js';
import { FAULTS, type Fault, type Modelled } from './faults.js';
import { lastCacheBytes, type Surroundings } from './node.js';
import { judgeLoops, type LoopVerdict } from './verdict.js';

export type ModelledVerdict = LoopVerdict & { model: Modelled };

/** A program that lies beside its sources, or in a build folder among them, is the user's wherever that is. */
function isPackaged({ modulePath, location: { file } }: HotLoop): boolean {
  const top = modulePath.replace(/(\/build[^/]*)?\/[^/]*$/, '');
  return isInstalled(modulePath) && !file?.startsWith(`${top}/`);
}

/** Not a library's, a template's from its headers, nor a packaged program's. */
function canBeChanged(loop: HotLoop): boolean {
  const { kind, module, location } = loop;
  const isLibraryWithoutLines = /\.so(\.|$)/.test(module) && location.file === null;
  return kind === 'own' && !isPackaged(loop) && !isLibraryTemplate(location) && !isLibraryWithoutLines;
}

/** Unoptimised code has a finding of its own, and its loops will be different ones once that is mended. */
function isUnoptimised({ module, measuredRank, times }: HotLoop, { ranks }: RunFacts['summary']): boolean {
  const slow = ranks.find(({ rank }) => rank === measuredRank)?.placement.unoptimised;
  const ownNs = times.find(({ rank }) => rank === measuredRank)?.busiestThreadNs ?? 0;
  return slow?.hottest.module === module && slow.ns >= ownNs / 2;
}

function changeableLoops({ summary }: Pick<RunFacts, 'summary'>): ModelledVerdict[] {
  return judgeLoops(summary).filter(
    (verdict): verdict is ModelledVerdict =>
      verdict.model !== null && canBeChanged(verdict.loop) && !isUnoptimised(verdict.loop, summary),
  );
}

export function loopsLimitedBy(facts: Pick<RunFacts, 'summary'>, limit: Limit): ModelledVerdict[] {
  return changeableLoops(facts).filter((verdict) => verdict.limit === limit);
}

export type LoopWaste = Waste & { verdict: ModelledVerdict };

/** Each thread's time is known for one rank. In the others, the busiest is taken to be the main one. */
export function wastesOf(verdict: ModelledVerdict, savedShare = verdict.savedShare): LoopWaste[] {
  const { location, times, measuredRank, threadNs } = verdict.loop;
  return times.flatMap(({ rank, ns, threads }) => {
    const shares = rank === measuredRank ? threadNs : [{ thread: threads > 1 ? null : 0, ns }];
    return shares.map((share) => ({ ...share, rank, location, savedNs: savedShare * share.ns, verdict }));
  });
}

const MAX_LISTED = 3;
/** Of the gain. */
const NAMED_SHARE = 0.1;

/** `Rank 0 spends 1.2 s in a loop in f (a.c:7)`, and a sentence on the loops like it. */
export function describeSites({ who, sites }: WeighedWaste<LoopWaste>): { opening: string; alike: string[] } {
  const [first, ...rest] = sites;
  const opening = `${who} spends ${describeNs(first.ns)} in a loop${inCode(first.location)}`;
  if (rest.length === 0) return { opening, alike: [] };
  const places = rest.slice(0, MAX_LISTED).map(({ location }) => describeLine(location) || location.function);
  const more = rest.length > MAX_LISTED ? ', and others that `--view loops` lists' : '';
  const time = describeNs(sumOf(rest, ({ ns }) => ns));
  return {
    opening,
    alike: [`So it is with ${plural(rest.length, 'more loop')}, of ${time}: ${places.join(', ')}${more}.`],
  };
}

export function describeRate(bytesPerSecond: number): string {
  return `${(bytesPerSecond / 1e9).toFixed(bytesPerSecond < 1e10 ? 1 : 0)} GB/s`;
}

/** `130.0 MB, where the cache holds 32 MiB`. */
export function againstTheCache(bytes: number, node: Surroundings): string {
  const share = node.busyCores > 1 ? "a core's share of the cache is" : 'the cache holds';
  return `${describeBytes(bytes)}, where ${share} ${describeCapacity(lastCacheBytes(node))}`;
}

export const MEASURE_BANDWIDTH = 'Run `ranklens bandwidth` once on such a node';

/** Whether a gain that memory bandwidth caps is a prediction or a ceiling. */
function describeCap(models: readonly Modelled[]): string {
  const { node } = models.find(({ traffic }) => traffic.memoryBytes > 0) ?? {};
  if (node === undefined)
    return 'The gain is a prediction, from the instructions of a loop whose data is in the cache.';
  const rate = `${describeRate(node.bandwidth)} a core`;
  if (node.bandwidthSource === 'measured')
    return `The gain is a prediction, capped by the node's bandwidth of ${rate}.`;
  const source =
    node.bandwidthSource === 'seen' ? "which this run's other loops reach" : 'as is usual for this processor';
  return `The gain is a ceiling: it takes memory to give ${rate}, ${source}. ${MEASURE_BANDWIDTH} for a prediction.`;
}

export interface Explanation {
  title: string;
  /** Goes on from "Rank 0 spends 1.2 s in a loop in f (a.c:7)", to the end of a sentence or more. */
  symptom: string;
  fix: string;
  /** How the gain is reckoned, where the bandwidth is not what decides it. */
  gain?: string;
  /** Of the fault, if it is not the loop's costliest line. */
  line?: number | null | undefined;
}

/**
 * `explain` is given the loop with the largest gain, and then all that have the fault. `alsoSaved` is the share that
 * the same fix saves of another loop.
 */
export function loopRule<Id extends Fault>(
  id: Id,
  explain: (worst: Modelled, all: readonly Modelled[]) => Explanation,
  alsoSaved: (other: Modelled, worst: Modelled) => number = () => 0,
): Rule<Id> {
  return (facts) => {
    const verdicts = loopsLimitedBy(facts, id);
    const wastes = verdicts.flatMap((verdict) => wastesOf(verdict));
    const waste = weighWaste(facts, wastes);
    if (waste === null) return [];
    const models = waste.sites.map(({ rows }) => rows[0].verdict.model);
    const { title, symptom, fix, gain, line } = explain(models[0] as Modelled, models);
    const besides = changeableLoops(facts)
      .filter(({ limit }) => !FAULTS.some((fault) => fault.id === limit))
      .flatMap((verdict) => wastesOf(verdict, alsoSaved(verdict.model, models[0] as Modelled)));
    const { claim } = weighWaste(facts, [...wastes, ...besides]) ?? waste;
    const more = Number(claim.recoverableSeconds) - Number(waste.claim.recoverableSeconds);
    const location = { ...waste.sites[0].location, line: line ?? waste.sites[0].location.line };
    waste.sites[0].location = location;
    const { opening, alike } = describeSites(waste);
    const evidence = [
      opening + symptom,
      ...alike,
      ...(more >= NAMED_SHARE * Number(claim.recoverableSeconds)
        ? [`Other loops each gain a little, and ${describeSeconds(more)} together.`]
        : []),
      ...waste.others,
      ...describeCounters(facts, waste.rank, models[0] as Modelled),
      gain ?? describeCap(models),
    ];
    return [{ id, title, fix, ...claim, location, evidence: evidence.join('\n') }];
  };
}

/** Counters cover a whole rank, so they speak for a loop only if it has most of the rank's time. */
export function describeCounters({ summary }: RunFacts, rank: number, { loop }: Modelled): string[] {
  const { counters, threads = [] } = summary.ranks.find((facts) => facts.rank === rank)?.placement ?? {};
  const loopNs = loop.times.find((time) => time.rank === rank)?.ns ?? 0;
  if (
    !counters?.cycles ||
    !counters.instructions ||
    loopNs < sumOf(threads, ({ runningNs }) => runningNs) / 2
  )
    return [];
  const { cycles, instructions, cacheMisses } = counters;
  const misses =
    cacheMisses === null
      ? ''
      : `, and ${((1000 * cacheMisses) / instructions).toFixed(1)} cache misses in 1,000 instructions`;
  return [
    `The rank's hardware counters show ${(instructions / cycles).toFixed(2)} instructions a cycle${misses}.`,
  ];
}
