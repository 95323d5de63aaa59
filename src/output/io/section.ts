import { isMpiIo } from '../../analysis/io/calls.js';
import { lineOf, sumUses } from '../../analysis/io/rank.js';
import { findSeries } from '../../analysis/io/series.js';
import { type FileUse, isLibraryWork, timeOf } from '../../analysis/io/uses.js';
import type { RankFacts } from '../../analysis/rank-facts.js';
import type { Result } from '../../analysis/result.js';
import { addTo, compareText, groupBy, maxOf, sumOf } from '../../model/collections.js';
import { NOWHERE } from '../../model/finding.js';
import { type Direction, FILE_OPERATIONS, UNKNOWN_FILE } from '../../model/io.js';
import { type Nanoseconds, type Rank, toSeconds } from '../../model/units.js';
import type { Report } from '../schema.js';
import { asList } from '../views/table.js';

type Section = Report['io'];
type Amounts = Omit<Section['sites'][number], 'location' | 'call'>;
type RankUse = FileUse & { rank: Rank; path: string };

const inSeconds = (ns: Nanoseconds): number => toSeconds(Math.round(ns));

function amountsOf(uses: readonly RankUse[]): Amounts {
  const calls = uses.filter(({ operation }) => !isLibraryWork(operation));
  const byRank = new Map<Rank, Nanoseconds>();
  for (const use of uses) addTo(byRank, use.rank, timeOf(use));
  const [maxRank, maxNs] = [...byRank].reduce((top, each) => (each[1] > top[1] ? each : top));
  const bytes = (direction: Direction): number | null => {
    const moved = uses.flatMap((use) => (use.operation === direction ? (use.moved ?? []) : []));
    return moved.length === 0 ? null : Math.round(sumOf(moved, (each) => each.bytes));
  };
  const byOperation = FILE_OPERATIONS.map((name) => [
    name,
    inSeconds(sumOf(calls, (use) => (use.operation === name ? timeOf(use) : 0))),
  ]);
  return {
    path: (uses[0] as RankUse).path,
    seconds: inSeconds(sumOf(uses, timeOf)),
    kernelSeconds: inSeconds(sumOf(calls, ({ cpuNs }) => cpuNs)),
    blockedSeconds: inSeconds(sumOf(calls, ({ blockedNs }) => blockedNs)),
    librarySeconds: inSeconds(sumOf(uses, ({ operation, cpuNs }) => (isLibraryWork(operation) ? cpuNs : 0))),
    operationSeconds: Object.fromEntries(byOperation),
    bytesRead: bytes('read'),
    bytesWritten: bytes('write'),
    requestBytes: Math.round(sumUses(uses).requestBytes) || null,
    ranks: asList(byRank.keys()),
    maxSeconds: inSeconds(maxNs),
    maxRank,
  };
}

/** Longest first. */
function rankedBy(uses: readonly RankUse[], keyOf: (use: RankUse) => string): RankUse[][] {
  return [...groupBy(uses, keyOf)]
    .map(([key, same]) => ({ key, same, ns: sumOf(same, timeOf) }))
    .sort((a, b) => b.ns - a.ns || compareText(a.key, b.key))
    .map(({ same }) => same);
}

/** Each rank may take the whole size of a file that they wrote together for its own. */
function countSharedFilesOnce(uses: readonly RankUse[]): void {
  const writes = uses.filter(({ operation, entry }) => operation === 'write' && isMpiIo(entry));
  for (const same of groupBy(writes, ({ path }) => path).values()) {
    const sizeBytes = maxOf(same, (use) => (use.moved?.isExact ? (use.sizeBytes ?? 0) : 0));
    const share = sizeBytes / sumOf(same, ({ moved }) => moved?.bytes ?? 0);
    if (share > 0 && share < 1)
      for (const use of same) use.moved &&= { ...use.moved, bytes: use.moved.bytes * share };
  }
}

function explainGaps(ranks: readonly RankFacts[]): string | null {
  if (ranks.length === 0) return "file I/O is not read from other profilers' files";
  if (ranks.every(({ io }) => io === null)) return 'the recording was made by an older ranklens';
  return ranks.some(({ processes }) => processes.some(({ architecture }) => architecture === 'aarch64'))
    ? `on Arm, a sample does not show which file a read or write was for, so CPU time is under ${UNKNOWN_FILE} unless the same line also blocked on a file`
    : null;
}

export function describeIo({ summary }: Result): Section {
  const ranks = summary.ranks.toSorted((a, b) => a.rank - b.rank);
  const placed = ranks.flatMap(({ rank, io }) =>
    (io?.uses ?? []).flatMap(({ path, ...use }): RankUse[] =>
      path === null ? [] : [{ ...use, rank, path }],
    ),
  );
  countSharedFilesOnce(placed);
  const series = findSeries(placed.map(({ path }) => path));
  for (const use of placed) use.path = series.get(use.path) ?? use.path;
  const counts = ranks.flatMap(({ io }) => io?.counted ?? []);
  const total = (direction: Direction, amount: 'bytes' | 'calls'): number | null =>
    counts.length === 0 ? null : sumOf(counts, (counted) => counted[direction][amount]);
  return {
    unavailable: explainGaps(ranks),
    bytesRead: total('read', 'bytes'),
    bytesWritten: total('write', 'bytes'),
    reads: total('read', 'calls'),
    writes: total('write', 'calls'),
    files: rankedBy(placed, ({ path }) => path).map((uses) => ({
      ...amountsOf(uses),
      bytesAreExact: sumUses(uses).moved?.isExact ?? false,
      location: rankedBy(uses, lineOf)[0]?.[0]?.location ?? NOWHERE,
    })),
    sites: rankedBy(placed, (use) => `${use.path}\n${lineOf(use)}`).map((uses) => {
      const { location, entry } = sumUses(uses);
      return { ...amountsOf(uses), location: location ?? NOWHERE, call: entry };
    }),
  };
}
