/** So many blocks are allocated and freed that the allocator itself takes the time. */
import type { ChurningLine } from '../../analysis/memory/churn.js';
import { lineKey } from '../../analysis/waits/summary.js';
import { sumOf } from '../../model/collections.js';
import type { SourceLocation } from '../../model/names.js';
import { describeBytes, describeCode, describeNs } from '../../model/wording.js';
import { languageOf } from '../language.js';
import { wastesOf } from '../libraries/shared.js';
import type { Rule } from '../rule.js';
import { predicted, type Waste, type WasteSite, weighWaste } from '../waste.js';

/** Of the worst line's time, for a further line to be named. */
const MIN_NAMED_SHARE = 0.2;
const MAX_NAMED_LINES = 3;

/** Samples charge these to the caller: passing through the collector, and the two calls themselves. */
const NS_AROUND_A_BLOCK = 6;

type Row = Waste & Pick<ChurningLine, 'blocks'>;

function describeSite({ location, ns, rows: [{ blocks }] }: WasteSite<Row>): string {
  const count = blocks && Number(blocks.count.toPrecision(2)).toLocaleString('en-US');
  const what = blocks === null ? '' : `, for about ${count} blocks of ${describeBytes(blocks.bytes)}`;
  return `${describeNs(ns)} in ${describeCode(location)}${what}`;
}

function adviceFor(location: SourceLocation): string {
  const language = languageOf(location);
  if (language === 'Fortran')
    return 'Allocate the work arrays once, outside the loop, and pass them in or save them. Automatic arrays and temporaries go on the stack with -fstack-arrays (gfortran), or without -heap-arrays (Intel).';
  if (language === 'C++')
    return 'Declare the container or object outside the loop and reuse it: clear() keeps its memory. Call reserve() before filling it, pass it by reference, and use std::array for a small fixed size.';
  return 'Allocate the block once, outside the loop, and reuse it. A small one can be a local array.';
}

export const allocationChurn: Rule<'allocation-churn'> = (facts) => {
  const rows = facts.summary.ranks.flatMap(({ rank, memory }) =>
    memory.churn.flatMap(({ location, times, blocks }) => {
      const aroundShare = (NS_AROUND_A_BLOCK * (blocks?.count ?? 0)) / (sumOf(times, ({ ns }) => ns) || 1);
      return times.map(
        ({ thread, ns }): Row => ({ rank, thread, location, ns, savedNs: ns * (1 + aroundShare), blocks }),
      );
    }),
  );
  // `array-temporaries` has the allocator's time at the lines that copy.
  const copies = wastesOf(facts, 'array-temporaries', () => 1).filter(({ use }) => use.isCopy);
  const temporaries = new Set(copies.map(({ location }) => lineKey(location)));
  const weighed = weighWaste(
    facts,
    rows.filter(({ location }) => !temporaries.has(lineKey(location))),
  );
  if (weighed === null) return [];
  const [worst, ...rest] = weighed.sites;
  const others = rest.filter(({ ns }) => ns >= MIN_NAMED_SHARE * worst.ns).slice(0, MAX_NAMED_LINES - 1);
  return [
    {
      id: 'allocation-churn',
      title: 'Memory is allocated and freed too often',
      ...weighed.claim,
      evidence: [
        `${weighed.who} is in the allocator for ${describeSite(worst)}.`,
        ...others.map((site) => `So it is for ${describeSite(site)}.`),
        ...weighed.others,
        predicted(
          'no time in the allocator remains. It errs low, as the code around each call also gets faster',
        ),
      ].join('\n'),
      fix: adviceFor(worst.location),
    },
  ];
};
