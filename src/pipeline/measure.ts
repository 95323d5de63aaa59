/** The order in which a run is measured: summarise each rank, fit the clocks, match messages slice by slice, merge. */

import { deserialize } from 'node:v8';
import type { ExaminedStretch, SliceOrder } from '../analysis/order/slice-order.js';
import { summariseOrder } from '../analysis/order/summary.js';
import type { Measured } from '../analysis/result.js';
import type { Selection } from '../analysis/selection.js';
import { emptySummary, mergeSummaries, type Summary } from '../analysis/summary.js';
import { DictionaryBuilder, renumber } from '../analysis/waits/source.js';
import { summariseWaits } from '../analysis/waits/summary.js';
import { WaitTally } from '../analysis/waits/sums.js';
import { addShortfall } from '../analysis/waits/weights.js';
import { sumOf } from '../model/collections.js';
import { InputError } from '../model/errors.js';
import { elapsedSeconds, type ProcessInfo, processesOf, type Run } from '../model/process.js';
import { formatRanges, rangesInclude, rangesOf } from '../model/ranges.js';
import { toNanoseconds, toSeconds } from '../model/units.js';
import { describeSeconds } from '../model/wording.js';
import { unpackSummary } from './jobs/packing.js';
import type { RankShard } from './jobs/summarise.js';
import { inSharedMemory, type PackedTraceIndex, unpack } from './jobs/trace-index.js';
import type { OpenRun } from './open-run.js';
import { type Matching, planWaits } from './plan-waits.js';
import { replayChanges } from './replay.js';
import { fingerprint } from './work/cache.js';
import { decompress } from './work/compression.js';
import { cutIntoShards, type Shard, type Step } from './work/runner.js';

function checkSelection(run: Run, { ranks, from }: Selection): void {
  if (ranks !== null && ![...run.ranks.keys()].some((rank) => rangesInclude(ranks, rank))) {
    throw new InputError(
      `no rank matches --rank. The recording has ${formatRanges(rangesOf(run.ranks.keys()), 8)}.`,
    );
  }
  const elapsed = elapsedSeconds(processesOf(run));
  if (from !== null && toSeconds(from) > elapsed)
    throw new InputError(`--from is after the end of the run, which took ${describeSeconds(elapsed)}.`);
}

export interface Measuring {
  /** Match all of a long run's slices, and not a sample of them. */
  allMessages: boolean;
  /** Names its place in the run's cache, where it replaces the last measurement with that name. */
  slot: string;
}

export function rankShards({ run, files, namesKey }: OpenRun, ...settings: unknown[]): Shard<'summary'>[] {
  const bytesOf = ({ path }: ProcessInfo): number => files.get(path)?.bytes ?? 0;
  return cutIntoShards(run.ranks, ([, processes]) => sumOf(processes, bytesOf)).map(({ items, bytes }) => {
    const stamps = items.map(([rank, processes]) => [
      rank,
      processes.map(({ path, numbering }) => [files.get(path)?.stamp, numbering]),
    ]);
    return { input: items, key: fingerprint(stamps, namesKey, run.startEpochNs, settings), bytes };
  });
}

/** Gives `use` each shard, and returns what matching its messages needs. */
export async function summariseAll(
  opened: OpenRun,
  selection: Selection,
  slotInRun: Measuring['slot'],
  use: (shard: RankShard) => void,
): Promise<Matching> {
  const { run, table, runner } = opened;
  const slot = `${fingerprint(run.id, run.startEpochNs).slice(0, 8)}-${slotInRun}`;
  const isOneRank = run.ranks.size === 1;
  const step: Step<'summary'> = {
    job: 'summary',
    slot: `ranks-${slot}`,
    doing: 'summarising ranks',
    shared: { table, startEpochNs: run.startEpochNs, selection, isOneRank },
    shards: rankShards(opened, selection, isOneRank),
  };
  const builder = new DictionaryBuilder();
  const processes: PackedTraceIndex[] = [];
  await runner.forEach(step, (output, { input }) => {
    use(output);
    const headers = input.flatMap(([, ofRank]) => ofRank);
    const renumbering = builder.adopt(output.dictionary);
    const shared = inSharedMemory(output.traceIndexes.map(({ numbers }) => numbers));
    for (const [index, { row }] of output.traceIndexes.entries()) {
      const { host, path } = headers[row] as ProcessInfo;
      const packed = { numbers: shared[index] as Float64Array, host, path };
      renumber(unpack(packed).source, renumbering);
      processes.push(packed);
    }
  });
  const elapsedNs = toNanoseconds(elapsedSeconds(processesOf(run)));
  return {
    processes,
    dictionary: builder.dictionary,
    elapsedNs,
    wanted: { start: selection.from ?? 0, end: Math.min(selection.to ?? elapsedNs, elapsedNs) },
    summarising: step,
    slot,
    key: fingerprint(step.shards.map(({ key }) => key)),
  };
}

/** A cached summary has the paths of its day. Damage inside a timeline shows only when messages are matched. */
function updateProcesses(summary: Summary, run: Run, damageByPath: Map<string, string>): void {
  for (const { rank, processes } of summary.ranks) {
    for (const [row, process] of processes.entries()) {
      process.path = run.ranks.get(rank)?.[row]?.path ?? process.path;
      const damage = damageByPath.get(process.path);
      if (damage !== undefined && process.damage === null) Object.assign(process, { damage, ending: null });
    }
  }
}

export async function measure(
  opened: OpenRun,
  selection: Selection,
  { allMessages, slot }: Measuring,
): Promise<Measured> {
  const { run, runner } = opened;
  checkSelection(run, selection);
  const summaries: Uint8Array[] = [];
  let hasThread = selection.threads === null;
  const matching = await summariseAll(opened, selection, slot, (shard) => {
    summaries.push(new Uint8Array(shard.summary));
    hasThread ||= shard.hasSelectedThread;
  });
  if (!hasThread) throw new InputError('no thread matches --thread. See --view threads for their numbers.');

  const plan = await planWaits(matching, allMessages, runner);
  const tally = new WaitTally();
  addShortfall(tally.shortfall, plan.shortfall);
  const damageByPath = new Map<string, string>();
  const slices: SliceOrder<ExaminedStretch>[] = [];
  await runner.forEach(plan.step, ({ sums, order, damage }) => {
    tally.add(sums);
    if (order !== null) slices.push(order);
    for (const [row, why] of damage)
      damageByPath.set((matching.processes[row] as PackedTraceIndex).path, why);
  });
  await runner.rest();

  // Only now, so that the threads and the summary don't need their memory at once.
  const summary = emptySummary();
  for (const bytes of summaries.splice(0))
    mergeSummaries(summary, unpackSummary(deserialize(decompress(bytes))));
  updateProcesses(summary, run, damageByPath);
  const ranks = matching.processes.map((packed) => unpack(packed).source.rank);
  const hasMpi = processesOf(run).some(({ world }) => world?.place);
  return {
    summary,
    waits: summariseWaits(tally.toSums(), matching.dictionary, {
      ...plan,
      clocks: hasMpi ? plan.clocks : [],
    }),
    order: summariseOrder(slices, ranks, matching.dictionary, matching.wanted),
    replay: (changes, purpose) => replayChanges({ runner, matching, plan, hasMpi }, changes, purpose),
  };
}
