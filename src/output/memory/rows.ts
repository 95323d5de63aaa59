/** The parts of the peak and the words about it, for the text and the page alike. */
import { LIMIT_NAMES, NEW_IS_MISSED, UNSAMPLED_WORDS } from '../../analysis/memory/wording.js';
import { NOWHERE } from '../../model/finding.js';
import { describeBytes, describeSeconds, plural } from '../../model/wording.js';
import type { Report } from '../schema.js';

type Memory = Omit<Report['memory'], 'ranks'>;

export type MemoryRow = Memory['sites'][number] & {
  /** What it is, if it is no site. */
  rest: string | null;
};

/** The sites, and then the rest of the peak. */
export function memoryRows({
  sites,
  otherSitesBytes,
  sharedBytes,
  unaccountedBytes,
  unsampled,
  missesNew,
}: Memory): MemoryRow[] {
  if (unsampled !== null) return [];
  const rests: [string, number | null][] = [
    ['other lines', otherSitesBytes],
    ['code, mapped files and shared memory', sharedBytes],
    [
      `${missesNew ? 'operator new, ' : ''}static arrays, stacks, mmap, and what the allocator keeps`,
      unaccountedBytes,
    ],
  ];
  const nowhere = { location: NOWHERE, module: '', through: null, calledFrom: null };
  return [
    ...sites.map((site) => ({ ...site, rest: null })),
    ...rests.flatMap(([rest, bytes]) => (bytes ? { ...nowhere, bytes, rest } : [])),
  ];
}

/** Whole sentences. */
export function describePeak(memory: Memory): string[] {
  const { peakBytes, peakRank, peakSeconds, limit, unsampled, missesNew, droppedSamples } = memory;
  if (peakBytes === null) return ['Memory was not measured.'];
  const sentences = [
    `The peak is ${describeBytes(peakBytes)}${peakRank === null ? '' : `, on rank ${peakRank}`}${peakSeconds === null ? '' : ` at ${describeSeconds(peakSeconds)}`}.`,
  ];
  if (limit !== null) {
    const { source, bytes, sharedByRanks: ranks } = limit;
    const each =
      ranks > 1 ? `, or ${describeBytes(bytes / ranks)} for each of the ${ranks} ranks that share it` : '';
    sentences.push(`The nearest limit is ${LIMIT_NAMES[source]}: ${describeBytes(bytes)}${each}.`);
  }
  if (unsampled !== null) sentences.push(`Allocations were not sampled: ${UNSAMPLED_WORDS[unsampled]}.`);
  if (missesNew) sentences.push(NEW_IS_MISSED);
  if (droppedSamples > 0)
    sentences.push(`A full table lost ${plural(droppedSamples, 'sample')}, so the lines' bytes are too low.`);
  return sentences;
}
