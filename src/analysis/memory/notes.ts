/** What a stopped rank held, where no finding says so, and what is not known of memory. */
import { groupBy } from '../../model/collections.js';
import type { Note } from '../../model/note.js';
import { rangesOf } from '../../model/ranges.js';
import { describeBytes, describeNs, describeRanks } from '../../model/wording.js';
import type { RankFacts } from '../rank-facts.js';
import { findMemoryEnding, isMemoryLikely } from './ending.js';
import { limitsByRank } from './limits.js';
import { describeCause, describeHolding, describeStop, UNSAMPLED_WORDS } from './wording.js';

export function* memoryNotes(ranks: readonly RankFacts[]): Generator<Note> {
  const ending = findMemoryEnding(ranks, limitsByRank(ranks));
  if (ending !== null && !isMemoryLikely(ending) && ending.atEnd.leak === null) {
    const held = `When rank ${ending.rank} ${describeStop(ending)}, it held ${describeHolding(ending.atEnd.held)}.`;
    yield { id: 'memory-at-end', message: `${held} ${describeCause(ending)}` };
  }
  for (const [reason, group] of groupBy(ranks, ({ memory }) => memory.unsampled)) {
    if (reason === null || reason === 'not-recorded') continue;
    const who =
      group.length === ranks.length ? '' : ` on ${describeRanks(rangesOf(group.map(({ rank }) => rank)))}`;
    const [grower] = group.flatMap(({ rank, memory }) =>
      memory.atEnd?.residentGrowth ? { rank, ...memory.atEnd.residentGrowth } : [],
    );
    const growth = grower
      ? ` Rank ${grower.rank} grew by ${describeBytes(grower.bytesPerSecond)} a second for its last ${describeNs(grower.ns)}, which may be a leak.`
      : '';
    yield {
      id: 'allocations-not-sampled',
      message: `Allocations were not sampled${who}: ${UNSAMPLED_WORDS[reason]}. So memory has no lines.${growth}`,
    };
  }
}
