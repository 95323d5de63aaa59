/** Turns a result into the report that JSON prints whole and the views print parts of. */

import { invertTree, type TreeNode, walkTree } from '../analysis/call-tree.js';
import { endingNotes } from '../analysis/endings.js';
import { devicesByRank } from '../analysis/gpu/summary.js';
import type { CallTally } from '../analysis/mpi-calls.js';
import { wasMpiMissed } from '../analysis/notes.js';
import type { RankFacts } from '../analysis/rank-facts.js';
import type { Result } from '../analysis/result.js';
import type { Selection } from '../analysis/selection.js';
import { type Spread, spreadStatistics } from '../analysis/spread.js';
import { compareText, maxOf, sumOf } from '../model/collections.js';
import { NOWHERE } from '../model/finding.js';
import { elapsedSeconds, processesOf } from '../model/process.js';
import { formatRanges, type Ranges, rangesOf } from '../model/ranges.js';
import { knownSeconds, toSeconds } from '../model/units.js';
import { describeGpu } from './gpu/section.js';
import { describeOpenMp } from './openmp/section.js';
import { describePlacement } from './placement/section.js';
import type { Report, ReportSpread } from './schema.js';
import { describeStanding } from './standing/section.js';
import { listBudget } from './verdict.js';

export type TreeDirection = 'top-down' | 'bottom-up';

type SpreadFormatter = (spread: Spread) => ReportSpread;

/** Longest first. Ties go by key, so that the same recording always gives the same report. */
export function ranked<Value>(entries: Map<string, Value>, timeOf: (value: Value) => number): Value[] {
  return [...entries]
    .sort(([keyA, a], [keyB, b]) => timeOf(b) - timeOf(a) || compareText(keyA, keyB))
    .map(([, value]) => value);
}

export function describeFilter({ ranks, threads, from, to }: Selection): Report['run']['filter'] {
  return {
    ranks: ranks && formatRanges(ranks),
    threads: threads && formatRanges(threads),
    fromSeconds: knownSeconds(from),
    toSeconds: knownSeconds(to),
  };
}

function describeRun({ run, selection, summary, isComplete, judgedSeconds, notes }: Result): Report['run'] {
  const processes = processesOf(run);
  const { samples, completeSamples, droppedSamples } = summary.coverage;
  return {
    source: 'ranklens',
    programs: [...new Set(processes.map(({ program }) => program))],
    mpiLibrary: processes.find(({ world }) => world?.library)?.world?.library ?? null,
    elapsedSeconds: elapsedSeconds(processes),
    judgedSeconds,
    ranksExpected: run.expectedRanks,
    ranksFound: run.ranks.size,
    complete: isComplete,
    samples: { count: samples, complete: completeSamples, lost: droppedSamples },
    collectorSeconds: toSeconds(sumOf(processes, ({ collectorCpuNs }) => collectorCpuNs)),
    filter: describeFilter(selection),
    notes: [...endingNotes(run), ...notes],
  };
}

function rankRow(
  { rank, processes, cpus, threadCount, time }: RankFacts,
  { waits }: Result,
  gpus: string[],
): Report['ranks'][number] {
  const waitedNs = waits.waitedByRank.get(rank) ?? (processes.some(({ world }) => world?.place) ? 0 : null);
  return {
    rank,
    host: processes[0]?.host ?? '',
    cpus,
    threads: threadCount,
    elapsedSeconds: elapsedSeconds(processes),
    spanSeconds: toSeconds(time.spanNs),
    usefulSeconds: toSeconds(time.usefulNs),
    mpiSeconds: processes.every(wasMpiMissed) ? null : toSeconds(time.mpiNs),
    waitSeconds: waitedNs === null ? null : toSeconds(waitedNs),
    peakMemoryBytes: maxOf(processes, ({ peakResidentBytes }) => peakResidentBytes),
    gpus,
  };
}

function describeMpi({ run, summary, waits }: Result, spreadOf: SpreadFormatter): Report['mpi'] {
  const knowsBytes = processesOf(run).every(({ world }) => world?.abi !== null);
  const callRow = ({
    name,
    count,
    time,
    bytesSent,
    bytesFetched,
  }: CallTally): Report['mpi']['calls'][number] => ({
    name,
    count,
    seconds: toSeconds(time.sum),
    bytesSent: knowsBytes ? bytesSent : null,
    bytesFetched: knowsBytes ? bytesFetched : null,
    spread: spreadOf(time),
  });
  const { calls, sites, peers } = summary.mpi;
  return {
    calls: ranked(calls, ({ time }) => time.sum).map(callRow),
    sites: ranked(sites, ({ time }) => time.sum).map((site) => ({
      ...callRow(site),
      module: site.module,
      location: site.location,
    })),
    peers: peers.toSorted((a, b) => a.from - b.from || a.to - b.to),
    waits: waits.rows.map(({ kind, ns, culprit, meanwhile, site, waitingRanks }) => ({
      kind,
      seconds: toSeconds(ns),
      causedByRank: culprit,
      causedIn: meanwhile[0]?.location ?? NOWHERE,
      call: site.name,
      location: site.location,
      waitingRanks,
    })),
    clocks: waits.clocks.map(({ host, offsetNs, drift, uncertaintyNs }) => ({
      host,
      offsetSeconds: toSeconds(offsetNs),
      driftPpm: drift * 1e6,
      uncertaintySeconds: Number.isFinite(uncertaintyNs) ? toSeconds(uncertaintyNs) : null,
    })),
  };
}

export function describeTree(root: TreeNode, direction: TreeDirection | null): Report['tree'] {
  if (direction === null) return [];
  const rows: Report['tree'] = [];
  walkTree(
    direction === 'top-down' ? root : invertTree(root),
    ({ name, module, kind, selfNs, totalNs }, path) => {
      rows.push({
        depth: path.length - 1,
        name,
        module,
        kind,
        selfSeconds: toSeconds(selfNs),
        totalSeconds: toSeconds(totalNs),
      });
    },
    (children) =>
      children.sort(
        (a, b) =>
          b.totalNs - a.totalNs || compareText(a.name + a.module + a.kind, b.name + b.module + b.kind),
      ),
  );
  return rows;
}

export function spreadFormatter(ranks: Ranges): SpreadFormatter {
  return (spread) => {
    const { min, meanNs, max, outlier } = spreadStatistics(spread, ranks);
    const seconds = {
      minSeconds: toSeconds(min.ns),
      meanSeconds: toSeconds(meanNs),
      maxSeconds: toSeconds(max.ns),
    };
    return { ...seconds, minRank: min.rank, maxRank: max.rank, outlierRank: outlier };
  };
}

export function buildReport(result: Result, direction: TreeDirection | null): Report {
  const { summary } = result;
  const devices = devicesByRank(summary.gpu);
  const spreadOf = spreadFormatter(rangesOf(summary.ranks.map(({ rank }) => rank)));
  return {
    schemaVersion: 1,
    run: describeRun(result),
    budget: listBudget(result.budget.mean),
    findings: result.findings,
    efficiency: {
      ...result.efficiency,
      gpu: result.gpuEfficiency,
    },
    functions: ranked(summary.functions, ({ self }) => self.sum).map(({ name, module, self, totalNs }) => ({
      name,
      module,
      selfSeconds: toSeconds(self.sum),
      totalSeconds: toSeconds(totalNs),
      spread: spreadOf(self),
    })),
    lines: ranked(summary.lines, ({ self }) => self.sum).map(({ holder, module, location, self }) => ({
      name: holder,
      module,
      location,
      selfSeconds: toSeconds(self.sum),
      spread: spreadOf(self),
    })),
    ranks: summary.ranks
      .toSorted((a, b) => a.rank - b.rank)
      .map((facts) => rankRow(facts, result, devices.get(facts.rank) ?? [])),
    mpi: describeMpi(result, spreadOf),
    openmp: describeOpenMp(result),
    placement: describePlacement(result),
    standing: describeStanding(result),
    gpu: describeGpu(summary.gpu),
    figures: [],
    tree: describeTree(summary.tree, direction),
  };
}
