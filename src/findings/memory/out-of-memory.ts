/** The run ended for lack of memory, and no leak is to blame. */
import { findMemoryEnding, isMemoryLikely, type MemoryEnding } from '../../analysis/memory/ending.js';
import { limitsByRank } from '../../analysis/memory/limits.js';
import { describeCause, describeHolding, describeStop } from '../../analysis/memory/wording.js';
import { NOWHERE } from '../../model/finding.js';
import { describeBytes, describeNs, plural } from '../../model/wording.js';
import type { Claim, RunFacts } from '../rule.js';
import { leakerBehind } from './memory-leak.js';

function adviceFor({ limit, atEnd: { refused }, sign }: MemoryEnding): string {
  const smaller = 'Or make the largest arrays smaller: `--view memory` lists them.';
  if (
    sign === 'refused' &&
    refused !== null &&
    refused.bytes > 100 * (limit?.bytes ?? Number.POSITIVE_INFINITY)
  )
    return 'That size is far beyond the limit. Check how it is worked out, for an integer overflow or a bad input.';
  if (limit?.source === 'address-space' || limit?.source === 'data-size')
    return `Put \`ulimit -${limit.source === 'data-size' ? 'd' : 'v'} unlimited\` before the launch. ${smaller}`;
  if (limit?.source === 'node') return `Put fewer ranks on each node, on more nodes. ${smaller}`;
  return `Ask for more memory (Slurm: --mem; PBS: mem=; LSF: -M), or put fewer ranks on each node. ${smaller}`;
}

export function outOfMemory({ summary: { ranks } }: Pick<RunFacts, 'summary'>): Claim<'out-of-memory'>[] {
  const ending = findMemoryEnding(ranks, limitsByRank(ranks));
  if (ending === null || !isMemoryLikely(ending) || leakerBehind(ending, ranks)) return [];
  const { rank, atEnd, limit, sign } = ending;
  const { held, residentGrowth: growth, refused } = atEnd;
  const who = ranks.length === 1 ? 'the program' : `rank ${rank}`;
  const evidence = [
    `When ${who} ${describeStop(ending)}, it held ${describeHolding(held)}.`,
    describeCause(ending),
    limit !== null &&
      limit.ranks.length > 1 &&
      `Those ${plural(limit.ranks.length, 'rank')} held ${describeBytes(limit.heldBytes)} together.`,
    growth !== null &&
      `It had grown by ${describeBytes(growth.bytesPerSecond)} a second for ${describeNs(growth.ns)}.`,
  ];
  return [
    {
      id: 'out-of-memory',
      title: 'The job ran out of memory',
      evidence: evidence.filter(Boolean).join('\n'),
      fix: adviceFor(ending),
      recoverableSeconds: null,
      culpritRanks: [rank],
      location:
        (sign === 'refused' ? refused : held.lines.find(({ isOwnCode }) => isOwnCode))?.location ?? NOWHERE,
    },
  ];
}
