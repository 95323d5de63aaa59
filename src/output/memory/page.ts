/** The page's data on memory, whose size does not grow with the number of ranks. */
import type { RankFacts } from '../../analysis/rank-facts.js';
import { type Rank, type Seconds, toSeconds } from '../../model/units.js';
import type { Report } from '../schema.js';
import { describePeak, type MemoryRow, memoryRows } from './rows.js';

const MAX_CURVES = 48;

export interface PageCurve {
  rank: Rank;
  seconds: Seconds[];
  bytes: number[];
}

export interface PageMemory extends Pick<Report['memory'], 'peakBytes' | 'peakRank' | 'limit'> {
  about: string[];
  rows: MemoryRow[];
  curves: PageCurve[];
  /** Ranks that have a curve, shown or not. */
  rankCount: number;
}

/** Of many ranks, those at even steps from the largest peak to the smallest, and a few culprits. */
export function buildPageMemory(
  { memory }: Report,
  ranks: readonly RankFacts[],
  culprits: ReadonlySet<Rank | null>,
): PageMemory {
  const bySize = ranks
    .filter((facts) => facts.memory.curve.times.length > 1)
    .sort((a, b) => b.memory.peak.bytes - a.memory.peak.bytes || a.rank - b.rank);
  const count = Math.min(bySize.length, MAX_CURVES);
  const spaced = Array.from({ length: count }, (_, at) =>
    Math.round((at * (bySize.length - 1)) / (count - 1 || 1)),
  );
  const shown = new Set([
    ...spaced.flatMap((place) => bySize[place] ?? []),
    ...bySize.filter(({ rank }) => culprits.has(rank)).slice(0, MAX_CURVES / 6),
  ]);
  const { peakBytes, peakRank, limit } = memory;
  return {
    peakBytes,
    peakRank,
    limit,
    about: describePeak(memory),
    rows: memoryRows(memory),
    curves: [...shown].map(({ rank, memory: { curve } }) => ({
      rank,
      seconds: curve.times.map(toSeconds),
      bytes: curve.bytes,
    })),
    rankCount: bySize.length,
  };
}
