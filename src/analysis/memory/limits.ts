/** The limits on a job's memory, each with the ranks that share it and how full it was at the end. */
import { getOrCreate } from '../../model/collections.js';
import type { LimitSource } from '../../model/memory.js';
import type { Rank } from '../../model/units.js';
import type { RankFacts } from '../rank-facts.js';

export interface SharedLimit {
  source: LimitSource;
  bytes: number;
  host: string;
  ranks: Rank[];
  /** By all who share it, recorded or not: the most that any rank saw at its last reading. */
  usedBytes: number;
  /** The part of that which these ranks held when their records end. */
  heldBytes: number;
  /** Of those of its ranks that leak or grow steadily. */
  bytesPerSecond: number;
  /** Of its ranks' resident memory, between their last readings. */
  lastBytesPerSecond: number;
  /** Kills by the kernel's OOM killer while the ranks were recorded. */
  oomKills: number;
  /** Whether a rank that recorded its own ending read that count, so that a count of 0 means something. */
  hasWitness: boolean;
}

/** Each rank's limits. Ranks that share one have the same object. */
export function limitsByRank(ranks: readonly RankFacts[]): Map<Rank, SharedLimit[]> {
  const all = new Map<string, SharedLimit>();
  const sharedPages = new Map<SharedLimit, number>();
  const byRank = new Map<Rank, SharedLimit[]>();
  for (const { rank, memory } of ranks.toSorted((a, b) => a.rank - b.rank)) {
    if (memory.atEnd === null) continue;
    const { process, held, limits, leak, residentGrowth, lastBytesPerSecond } = memory.atEnd;
    const own = limits.map(({ source, bytes, sharedBy, usedBytes, oomKills }) => {
      const key = [process.host, source, bytes, sharedBy ?? `rank ${rank}`].join('\n');
      const limit = getOrCreate(all, key, (): SharedLimit => {
        const sums = {
          usedBytes: 0,
          heldBytes: 0,
          bytesPerSecond: 0,
          lastBytesPerSecond: 0,
          oomKills: 0,
          hasWitness: false,
        };
        return { source, bytes, host: process.host, ranks: [], ...sums };
      });
      // Ranks map the same libraries and shared memory, so those count once.
      const [sharedBytes, counted] = [held.sharedBytes ?? 0, sharedPages.get(limit) ?? 0];
      sharedPages.set(limit, Math.max(counted, sharedBytes));
      limit.ranks.push(rank);
      limit.heldBytes += held.bytes - sharedBytes + Math.max(0, sharedBytes - counted);
      limit.usedBytes = Math.max(limit.usedBytes, limit.heldBytes, usedBytes ?? 0);
      limit.bytesPerSecond += Math.max(leak?.bytesPerSecond ?? 0, residentGrowth?.bytesPerSecond ?? 0);
      limit.oomKills = Math.max(limit.oomKills, oomKills ?? 0);
      limit.lastBytesPerSecond += lastBytesPerSecond;
      limit.hasWitness ||= oomKills !== null && process.ending !== null;
      return limit;
    });
    byRank.set(rank, own);
  }
  return byRank;
}

export function freeBytes({ bytes, usedBytes }: SharedLimit): number {
  return Math.max(0, bytes - usedBytes);
}

/** The one that is reached first if all its ranks grow alike. */
export function tightest(limits: readonly SharedLimit[]): SharedLimit | null {
  const room = (limit: SharedLimit): number => freeBytes(limit) / limit.ranks.length;
  return limits.toSorted((a, b) => room(a) - room(b))[0] ?? null;
}
