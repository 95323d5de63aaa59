/** The report of another profiler's files. It has the shape of a recording's, with null for what they lack. */
import { devicesByRank } from '../../analysis/gpu/summary.js';
import type { RankedTime } from '../../analysis/imported/code.js';
import type { ImportedRankFacts } from '../../analysis/imported/ranks.js';
import type { ImportResult } from '../../analysis/result.js';
import { mergeSpreads, spreadOf } from '../../analysis/spread.js';
import { sumOf } from '../../model/collections.js';
import { rangesOf } from '../../model/ranges.js';
import { knownSeconds, toSeconds } from '../../model/units.js';
import { describeGpu } from '../gpu/section.js';
import { describeFilter, describeTree, ranked, spreadFormatter, type TreeDirection } from '../report.js';
import type { Report, ReportSpread } from '../schema.js';
import { listBudget } from '../verdict.js';

function describeRun({ run, selection, judgedSeconds, notes }: ImportResult): Report['run'] {
  return {
    source: run.source,
    programs: run.programs,
    mpiLibrary: run.mpiLibrary,
    elapsedSeconds: knownSeconds(run.elapsedNs),
    judgedSeconds,
    ranksExpected: run.expectedRanks,
    ranksFound: run.foundRanks,
    complete: run.isComplete,
    samples: { count: run.sampleCount, complete: null, lost: null },
    ...(run.unlistedCpuNs === null ? {} : { unlistedCpuSeconds: toSeconds(run.unlistedCpuNs) }),
    collectorSeconds: null,
    filter: describeFilter(selection),
    notes,
  };
}

function rankRow(facts: ImportedRankFacts, { run }: ImportResult, gpus: string[]): Report['ranks'][number] {
  const { rank, host, cpus, elapsedNs, mpiNs, startAndEndNs, peakMemoryBytes } = facts;
  const threads = facts.threads ?? run.threadsPerRank;
  const isDivisible = threads === 1 && elapsedNs !== null && mpiNs !== null;
  return {
    rank,
    host,
    cpus,
    threads,
    elapsedSeconds: knownSeconds(elapsedNs),
    spanSeconds: elapsedNs === null ? null : toSeconds(Math.max(0, elapsedNs - startAndEndNs)),
    usefulSeconds: isDivisible ? toSeconds(Math.max(0, elapsedNs - mpiNs - startAndEndNs)) : null,
    mpiSeconds: knownSeconds(mpiNs),
    waitSeconds: knownSeconds(facts.mpiImbalanceNs),
    peakMemoryBytes,
    gpus,
  };
}

function untimedRows({ code: { untimedFunctions } }: ImportResult): Report['functions'] {
  const total = sumOf(untimedFunctions.values(), ({ weight }) => weight);
  return ranked(untimedFunctions, ({ weight }) => weight).map(({ name, module, weight }) => ({
    name,
    module,
    selfSeconds: null,
    selfShare: total > 0 ? weight / total : 0,
    totalSeconds: null,
    spread: null,
  }));
}

export function buildImportReport(result: ImportResult, direction: TreeDirection | null): Report {
  const { run, code } = result;
  const devices = devicesByRank(result.gpu);
  const format = spreadFormatter(rangesOf(run.ranks.map(({ rank }) => rank)));
  const spread = ({ byRank }: RankedTime): ReportSpread | null => {
    const [first, ...others] = [...(byRank ?? [])].map(([rank, ns]) => spreadOf(rank, ns));
    if (first === undefined) return null;
    for (const other of others) mergeSpreads(first, other);
    return format(first);
  };

  return {
    schemaVersion: 1,
    run: describeRun(result),
    budget: listBudget(result.budget.mean),
    findings: result.findings,
    efficiency: {
      ...result.efficiency,
      gpu: result.gpuEfficiency,
    },
    functions: [
      ...ranked(code.functions, ({ self }) => self.ns).map(({ name, module, self, totalNs }) => ({
        name,
        module,
        selfSeconds: toSeconds(self.ns),
        totalSeconds: knownSeconds(totalNs),
        spread: spread(self),
      })),
      ...untimedRows(result),
    ],
    lines: ranked(code.lines, ({ self }) => self.ns).map(({ module, location, self }) => ({
      name: location.function ?? '',
      module,
      location,
      selfSeconds: toSeconds(self.ns),
      spread: spread(self),
    })),
    ranks: result.ranks.map((facts) => rankRow(facts, result, devices.get(facts.rank) ?? [])),
    mpi: {
      calls: ranked(code.mpiCalls, ({ time }) => time.ns).map(({ name, count, time, bytesSent }) => ({
        name,
        count,
        seconds: toSeconds(time.ns),
        bytesSent,
        bytesFetched: null,
        spread: spread(time),
      })),
      sites: [],
      peers: run.peers.toSorted((a, b) => a.from - b.from || a.to - b.to),
      waits: [],
      clocks: [],
    },
    openmp: { runtimes: [], regions: [], ranks: [] },
    placement: {
      launcher: 'other',
      nodes: [],
      threads: [],
      blocked: [],
      counters: { unavailable: "they are not read from other profilers' files", ranks: [] },
    },
    standing: [],
    gpu: describeGpu(result.gpu),
    figures: run.figures,
    tree: describeTree(code.tree, direction),
  };
}
