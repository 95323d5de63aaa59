import { hostOf, layOutJob } from '../../analysis/placement/layout.js';
import { busyThreadsOf, findSharedCpuSets } from '../../analysis/placement/shared-cpus.js';
import type { RankFacts } from '../../analysis/rank-facts.js';
import type { Result } from '../../analysis/result.js';
import { hasThreadFacts } from '../../analysis/summary.js';
import { groupBy } from '../../model/collections.js';
import { NOWHERE } from '../../model/finding.js';
import { launcherOf, slurmCpusOnNode } from '../../model/launcher.js';
import type { JobLayout } from '../../model/layout.js';
import { type CpuPlace, coresOf, explainRefusal, numaNodesOf } from '../../model/machine.js';
import { toSeconds } from '../../model/units.js';
import type { Report } from '../schema.js';

type Section = Report['placement'];
type Shares = Section['threads'][number]['shares'];

const NOT_MEASURED: Section = {
  launcher: 'other',
  nodes: [],
  threads: [],
  blocked: [],
  counters: { unavailable: "they are not read from other profilers' files", ranks: [] },
};

function nodeRow(host: string, [first]: RankFacts[]): Section['nodes'][number] {
  const { topology = null, usableCpus = null } = first?.placement.machine ?? {};
  const distinct = (level: keyof CpuPlace): number | null =>
    new Set([...(topology?.values() ?? [])].flatMap((place) => place[level] ?? [])).size || null;
  const process = first?.processes[0];
  return {
    host,
    cpus: topology?.size ?? null,
    cores: distinct('core'),
    packages: distinct('package'),
    numaNodes: distinct('numaNode'),
    usableCpus,
    allottedCpus: process === undefined ? null : slurmCpusOnNode(process),
  };
}

function sharingFinder(job: JobLayout | null): (rank: number, thread: number) => Shares {
  const shares = new Map<string, Shares>();
  for (const node of job?.nodes ?? []) {
    const busy = busyThreadsOf(node);
    const sets = {
      core: findSharedCpuSets(busy, (cpus) => coresOf(cpus, node.topology)),
      cpu: findSharedCpuSets(busy, (cpus) => cpus),
    };
    for (const level of ['core', 'cpu'] as const) {
      for (const { rank, number } of sets[level].flatMap(({ threads }) => threads))
        shares.set(`${rank} ${number}`, level);
    }
  }
  return (rank, thread) => (job === null ? null : (shares.get(`${rank} ${thread}`) ?? 'nothing'));
}

function threadRows(
  facts: RankFacts,
  sharesOf: (rank: number, thread: number) => Shares,
): Section['threads'] {
  const { rank, placement } = facts;
  return placement.threads.map(
    ({ number, allowedCpus, usedCpus, runningNs, runQueueNs, blockedNs, usage }) => ({
      rank,
      thread: number,
      host: hostOf(facts),
      allowedCpus,
      usedCpus,
      numaNodes: numaNodesOf(usedCpus ?? [], placement.machine.topology),
      shares: sharesOf(rank, number),
      runningSeconds: toSeconds(runningNs),
      waitingSeconds: runQueueNs === null ? null : toSeconds(runQueueNs),
      blockedSeconds: blockedNs === null ? null : toSeconds(blockedNs),
      userSeconds: usage ? toSeconds(usage.userNs) : null,
      systemSeconds: usage ? toSeconds(usage.systemNs) : null,
      minorFaults: usage?.minorFaults ?? null,
      majorFaults: usage?.majorFaults ?? null,
    }),
  );
}

function blockedRows({ rank, placement }: RankFacts): Section['blocked'] {
  return placement.threads.flatMap(({ number, stalls }) =>
    stalls.map(({ reason, ns, location }) => ({
      rank,
      thread: number,
      reason,
      seconds: toSeconds(ns),
      location: location ?? NOWHERE,
    })),
  );
}

function counterRows({ rank, placement: { counters } }: RankFacts): Section['counters']['ranks'] {
  if (counters === null) return [];
  const { cycles, instructions } = counters;
  return [
    {
      rank,
      ...counters,
      instructionsPerCycle: cycles && instructions !== null ? instructions / cycles : null,
    },
  ];
}

export function describePlacement({ job, summary }: Result): Section {
  if (!hasThreadFacts(summary)) return NOT_MEASURED;
  const ranks = summary.ranks.toSorted((a, b) => a.rank - b.rank);
  const process = ranks[0]?.processes[0];
  const sharesOf = sharingFinder(layOutJob(job.run, ranks));
  const uncounted = ranks.find(({ placement }) => placement.counters === null);
  return {
    launcher: process === undefined ? 'none' : launcherOf(process),
    nodes: [...groupBy(ranks, hostOf)].map(([host, onHost]) => nodeRow(host, onHost)),
    threads: ranks.flatMap((facts) => threadRows(facts, sharesOf)),
    blocked: ranks.flatMap(blockedRows).sort((a, b) => b.seconds - a.seconds),
    counters: {
      unavailable:
        uncounted === undefined ? null : explainRefusal(uncounted.placement.machine.countersRefusal),
      ranks: ranks.flatMap(counterRows),
    },
  };
}
