/** The `memory` section of a report. */
import { limitsByRank, type SharedLimit, tightest } from '../../analysis/memory/limits.js';
import type { Result } from '../../analysis/result.js';
import { sumOf } from '../../model/collections.js';
import { NO_RANK } from '../../model/profile.js';
import { knownSeconds } from '../../model/units.js';
import type { Report } from '../schema.js';

type Memory = Report['memory'];

const NOT_MEASURED: Memory = {
  peakBytes: null,
  peakRank: null,
  peakSeconds: null,
  limit: null,
  allocator: null,
  unsampled: 'not-recorded',
  missesNew: false,
  droppedSamples: 0,
  sites: [],
  otherSitesBytes: null,
  sharedBytes: null,
  unaccountedBytes: null,
  ranks: [],
};

function describeLimit(limits: readonly SharedLimit[] = []): Memory['limit'] {
  const limit = tightest(limits);
  return limit && { source: limit.source, bytes: limit.bytes, sharedByRanks: limit.ranks.length };
}

/** Another profiler may give each rank's peak, and no more. */
function statedPeak({ summary }: Result): Memory {
  const [largest] = summary.rankTotals
    .filter(({ peakMemoryBytes }) => peakMemoryBytes !== null)
    .sort((a, b) => (b.peakMemoryBytes ?? 0) - (a.peakMemoryBytes ?? 0) || a.rank - b.rank);
  if (largest === undefined) return NOT_MEASURED;
  return {
    ...NOT_MEASURED,
    peakBytes: largest.peakMemoryBytes,
    peakRank: largest.rank === NO_RANK ? null : largest.rank,
  };
}

export function describeMemory(result: Result): Memory {
  const ranks = result.summary.ranks.toSorted((a, b) => a.rank - b.rank);
  if (ranks.length === 0) return statedPeak(result);
  const largest = ranks.reduce((a, b) => (b.memory.peak.bytes > a.memory.peak.bytes ? b : a));
  const { peak, allocator, unsampled, missesNew, droppedSamples } = largest.memory;
  const limits = limitsByRank(ranks);
  return {
    peakBytes: peak.bytes || null,
    peakRank: peak.bytes > 0 ? largest.rank : null,
    peakSeconds: knownSeconds(peak.time),
    limit: describeLimit(limits.get(largest.rank)),
    allocator,
    unsampled,
    missesNew,
    droppedSamples,
    sites: peak.lines.map(({ isOwnCode, ...site }) => site),
    otherSitesBytes: peak.heapBytes && Math.max(0, peak.heapBytes - sumOf(peak.lines, ({ bytes }) => bytes)),
    sharedBytes: peak.sharedBytes,
    unaccountedBytes:
      peak.heapBytes === null ? null : Math.max(0, peak.bytes - peak.heapBytes - (peak.sharedBytes ?? 0)),
    ranks: ranks.map(({ rank, memory: { peak, atEnd, faults } }) => ({
      rank,
      peakBytes: peak.bytes,
      limit: describeLimit(limits.get(rank)),
      leakBytesPerSecond: atEnd?.leak ? Math.round(atEnd.leak.bytesPerSecond) : null,
      pageFaults: faults?.count ?? null,
      pageFaultSeconds: knownSeconds(faults?.ns ?? null),
      repeatedFaultSeconds: knownSeconds(faults?.repeatedNs ?? null),
    })),
  };
}
