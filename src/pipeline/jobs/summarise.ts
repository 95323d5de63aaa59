/** Reads some ranks one at a time, and keeps only what analyses or the page need. */
import { serialize } from 'node:v8';
import { closeUpsOf, type DetailPlan } from '../../analysis/detail/plan.js';
import { detailOfRank } from '../../analysis/detail/rank.js';
import type { RankDetail } from '../../analysis/detail/rank-detail.js';
import { nameProfile } from '../../analysis/named-profile.js';
import { isRankSelected, type SelectedProfile, type Selection, select } from '../../analysis/selection.js';
import { emptySummary, mergeSummaries, summariseRank } from '../../analysis/summary.js';
import { type Dictionary, DictionaryBuilder, describeSource } from '../../analysis/waits/source.js';
import type { Names } from '../../model/names.js';
import type { ProcessInfo } from '../../model/process.js';
import type { CloseUps } from '../../model/profile.js';
import type { Rank } from '../../model/units.js';
import type { Depth } from '../../sources/recording/measurements.js';
import { readAfterScan } from '../../sources/recording/process-file.js';
import type { TimelineIndex } from '../../sources/recording/timeline-index.js';
import { type NameTable, namesIn } from '../name-table.js';
import { compress } from '../work/compression.js';
import { packSummary } from './packing.js';
import { pack } from './trace-index.js';

export interface Reading {
  names: Names;
  /** Of the run. */
  startEpochNs: bigint;
  selection: Selection;
  depth: Depth;
}

export function readProcess(
  header: ProcessInfo,
  rank: Rank,
  { names, startEpochNs, selection, depth }: Reading,
  closeUps?: CloseUps,
): { profile: SelectedProfile; index: TimelineIndex } {
  const { profile, index } = readAfterScan(header, depth, closeUps);
  const offset = Number(header.startEpochNs - startEpochNs);
  return { profile: select(nameProfile(profile, names, rank, offset), selection), index };
}

export interface Summarising {
  table: NameTable;
  startEpochNs: bigint;
  selection: Selection;
}

export interface RankShard {
  /** A PackedSummary. It stays serialised and compressed until it is merged, which `reduce` never does. */
  summary: Uint8Array;
  hasSelectedThread: boolean;
  dictionary: Dictionary;
  /** Of the processes whose place in MPI is known, or a serial program's. `row` counts through all of the shard's. */
  traceIndexes: { row: number; numbers: Float64Array }[];
}

export function depthFor({ from, to }: Selection): Depth {
  return from === null && to === null ? 'sums' : 'timeline';
}

/** A program without MPI has a critical path too. Of a script's programs, that is the one which computes most. */
function serialProgram(headers: readonly ProcessInfo[]): ProcessInfo | undefined {
  return headers.some(({ world }) => world !== null)
    ? undefined
    : headers.toSorted((a, b) => b.cpuNs - a.cpuNs)[0];
}

/** Every rank is read whatever the selection, since any of them may have kept a selected one waiting. */
export function summariseRanks(
  { table, startEpochNs, selection, isOneRank }: Summarising & { isOneRank: boolean },
  ranks: readonly [Rank, ProcessInfo[]][],
): RankShard {
  const reading: Reading = { names: namesIn(table), startEpochNs, selection, depth: depthFor(selection) };
  const summary = emptySummary();
  const builder = new DictionaryBuilder();
  const traceIndexes: RankShard['traceIndexes'] = [];
  let hasSelectedThread = false;
  let row = -1;

  for (const [rank, headers] of ranks) {
    const isSelected = isRankSelected(selection, rank);
    const processes = headers.map((header) => readProcess(header, rank, reading));
    const serial = isOneRank ? serialProgram(headers) : undefined;
    for (const [at, { profile, index }] of processes.entries()) {
      row++;
      if (!profile.info.world?.place && headers[at] !== serial) continue;
      const source = describeSource(profile, index.threads.keys(), isSelected, builder);
      traceIndexes.push({ row, numbers: pack({ source, index }) });
    }
    if (!isSelected) continue;
    const profiles = processes.map(({ profile }) => profile);
    mergeSummaries(summary, summariseRank(profiles, rank, summary));
    hasSelectedThread ||= profiles.some(({ isThreadSelected }) => isThreadSelected.includes(true));
  }
  return {
    summary: compress(serialize(packSummary(summary))),
    hasSelectedThread,
    dictionary: builder.dictionary,
    traceIndexes,
  };
}

export function detailRanks(
  { table, startEpochNs, selection, plan }: Summarising & { plan: DetailPlan },
  ranks: readonly [Rank, ProcessInfo[]][],
): RankDetail[] {
  const reading: Reading = { names: namesIn(table), startEpochNs, selection, depth: 'timeline' };
  return ranks.map(([rank, headers]) => {
    const profiles = headers.map((header) => {
      const offset = Number(header.startEpochNs - startEpochNs);
      // Totals for a part of the run are summed from its calls.
      const closeUps =
        depthFor(selection) === 'sums' ? closeUpsOf(plan, rank, header.host, offset) : undefined;
      return readProcess(header, rank, reading, closeUps).profile;
    });
    return detailOfRank(profiles, rank, plan);
  });
}
