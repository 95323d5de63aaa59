/** Loops that stream through memory as fast as it allows. No instruction matters in them: only the bytes do. */
import { groupBy, maxOf, sumOf } from '../../model/collections.js';
import { nestOf } from '../../model/loops.js';
import { NS_PER_SECOND, toSeconds } from '../../model/units.js';
import { describeList, plural } from '../../model/wording.js';
import { FINDING_SHARE, type Rule } from '../rule.js';
import { predicted, weighWaste } from '../waste.js';
import {
  againstTheCache,
  describeCounters,
  describeRate,
  describeSites,
  loopsLimitedBy,
  MEASURE_BANDWIDTH,
  type ModelledVerdict,
  wastesOf,
} from './claims.js';
import type { Modelled } from './faults.js';
import { outgrowsCaches } from './node.js';
import { movedBytes } from './traffic.js';

/** Of the run. Unless loops can be fused, there is no gain to give, so only what marks the whole run is a finding. */
const LEAST_SHARE = 0.4;
/** Loops whose iterations over the run differ by less than this factor are taken to run equally often. */
const ALIKE = 1.5;
/** Of the node's bandwidth. From here, another core adds next to nothing. */
const SATURATED = 0.75;

/** The loops of one nest that work element by element, with no neighbours, and as often as the longest of them. */
function fusable(verdicts: readonly ModelledVerdict[]): ModelledVerdict[][] {
  const candidates = verdicts.filter(
    ({ model: { loop, streams } }) =>
      loop.dependences.every(({ kind }) => kind === 'possible-alias') &&
      streams.every(
        ({ accesses, kind }) =>
          kind === 'fixed' || (accesses.length === 1 && accesses[0]?.pattern === 'strided'),
      ),
  );
  const nests = groupBy(candidates, ({ loop }) => nestOf(loop));
  // Not every loop has a measured pace, but all move their bytes at about the same rate.
  const iterations = ({ loop, model }: ModelledVerdict): number => loop.ns / model.traffic.ns;
  return [...nests.values()]
    .map((nest) => {
      const usual = iterations(nest[0] as ModelledVerdict);
      return nest.filter((each) => Math.max(iterations(each) / usual, usual / iterations(each)) < ALIKE);
    })
    .filter((nest) => nest.length > 1);
}

/** One loop moves each array once, at the pace that they have now, and runs all their instructions. */
function savedByFusing(nest: readonly ModelledVerdict[]): number {
  const streams = nest.flatMap(({ model }) => model.streams);
  const arrays = groupBy(streams, ({ accesses }) => accesses[0]?.region ?? accesses);
  const bytesLeft = sumOf(arrays.values(), (uses) => maxOf(uses, movedBytes)) / sumOf(streams, movedBytes);
  const coreLeft = sumOf(nest, ({ model }) => model.coreNs) / sumOf(nest, ({ model }) => model.ns);
  return Math.max(0, 1 - Math.max(bytesLeft, coreLeft));
}

function bytesPerSecond({ traffic, ns }: Modelled): number {
  return (NS_PER_SECOND * traffic.memoryBytes) / ns;
}

/** Whether more ranks or threads on a node would help. */
function describeNode(model: Modelled): { evidence: string; fix: string } {
  const { processor, busyCores, nodeCores, numaNodes } = model.node;
  const { bandwidth } = processor;
  if (bandwidth === null || bandwidth.cores < nodeCores) {
    const evidence = `The whole node's bandwidth was not measured. ${MEASURE_BANDWIDTH} to learn whether more ranks a node can help.`;
    return { evidence, fix: '' };
  }
  const drawn = busyCores * bytesPerSecond(model);
  const use = `With ${plural(busyCores, 'core')} in it, that is ${describeRate(drawn)} of the node's ${describeRate(bandwidth.allCores)}`;
  const isSaturated = drawn >= SATURATED * bandwidth.allCores;
  if (!isSaturated && busyCores < nodeCores) {
    const most = (bandwidth.allCores / drawn).toFixed(1);
    return {
      evidence: `${use}, so all its cores together could run it at most ${most} times as fast.`,
      fix: '',
    };
  }
  const mayBeFar = !isSaturated && numaNodes > 1 && model.loop.threadNs.length > 1;
  return {
    evidence: `${use}${isSaturated ? '' : ', and no core is left'}, so more ranks or threads a node won't help.`,
    fix: mayBeFar
      ? " Check that each thread's data is first written by that thread, so that it is in the nearest memory."
      : ' To go faster as it is, use more nodes.',
  };
}

export const memoryBound: Rule<'memory-bound'> = (facts) => {
  const verdicts = loopsLimitedBy(facts, 'memory-bound');
  const whole = weighWaste(
    facts,
    verdicts.flatMap((verdict) => wastesOf(verdict, 1)),
  );
  if (whole === null) return [];
  const nests = fusable(verdicts);
  const fusing = weighWaste(
    facts,
    nests.flatMap((nest) => nest.flatMap((verdict) => wastesOf(verdict, savedByFusing(nest)))),
  );
  const elapsedSeconds = toSeconds(facts.elapsedNs ?? 0);
  const fused =
    fusing && Number(fusing.claim.recoverableSeconds) >= FINDING_SHARE * elapsedSeconds ? fusing : null;
  if (fused === null && Number(whole.claim.recoverableSeconds) < LEAST_SHARE * elapsedSeconds) return [];

  const waste = fused ?? whole;
  // The evidence is a rate that was measured, so the longest loop that has one leads.
  const lead = waste.sites.findIndex(({ rows }) => rows[0].verdict.model.measuredNs !== null);
  if (lead < 0) return [];
  waste.sites.unshift(...waste.sites.splice(lead, 1));
  const { verdict } = waste.sites[0].rows[0];
  const { model, loop } = verdict;
  const lines = (nests.find((nest) => nest.includes(verdict)) ?? []).map(
    (each) => each.loop.headLine ?? each.loop.location.line,
  );
  const { opening, alike } = describeSites(waste);
  const node = describeNode(model);
  const bytes = sumOf(model.streams, ({ workingSetBytes }) => workingSetBytes ?? 0);
  const isLarge = model.streams.some((stream) => outgrowsCaches(stream, model.streams, model.node));
  const data = isLarge
    ? `It covers ${againstTheCache(bytes, model.node)}.`
    : 'The other loops push its data out of the cache.';
  const change = fused
    ? `Fuse the loops${
        lines.includes(null)
          ? ''
          : ` at lines ${describeList(
              lines
                .map(Number)
                .sort((a, b) => a - b)
                .map(String),
              6,
            )}`
      }, which sweep the same arrays, if none needs the whole result of another.`
    : `Move fewer bytes: do more with each element while it is in the cache, by fusing or blocking loops${loop.elementBytes === 8 ? ', or use single precision where it is enough' : ''}.`;
  return [
    {
      id: 'memory-bound',
      title: 'The hot loops are limited by memory bandwidth',
      evidence: [
        `${opening} that moves ${describeRate(bytesPerSecond(model))} to and from memory. ${data}`,
        ...alike,
        node.evidence,
        ...describeCounters(facts, waste.rank, model),
        ...(fused ? [predicted('one loop moves each array once, at the same rate')] : []),
      ].join('\n'),
      fix: `${change} Vectors and compiler flags won't help these loops.${node.fix}`,
      ...(fused?.claim ?? { recoverableSeconds: null, culpritRanks: whole.claim.culpritRanks }),
      location: loop.location,
    },
  ];
};
