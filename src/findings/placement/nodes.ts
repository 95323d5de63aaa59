/** What the rules about CPUs ask of a node's layout. */
import { busyThreadsOf, cpusOf, findSharedCpuSets } from '../../analysis/placement/shared-cpus.js';
import { maxOf, sumOf } from '../../model/collections.js';
import type { BusyThread, JobLayout, NodeLayout, ThreadTimes } from '../../model/layout.js';
import { coresOf } from '../../model/machine.js';
import { formatRanges, rangesOf } from '../../model/ranges.js';
import type { Seconds } from '../../model/units.js';
import { plural } from '../../model/wording.js';
import type { Claim, RunFacts } from '../rule.js';

/** A rule that needs only the layout, so that a job's log can feed it as well as a recording. */
export type LayoutRule<Id extends string, Variant extends string = never> = (
  facts: Pick<RunFacts, 'layout'>,
) => Claim<Id, Variant>[];

const MAX_RUNS_LISTED = 4;

/** Those that were measured. */
export function timesOf(threads: readonly BusyThread[]): ThreadTimes[] {
  return threads.flatMap(({ times }) => times ?? []);
}

/** Of the time that the node's busy threads were ready to run, the share in which they had no CPU. */
export function waitingShare(node: NodeLayout): number {
  const times = timesOf(busyThreadsOf(node));
  return (
    sumOf(times, ({ waiting }) => waiting) / sumOf(times, ({ running, waiting }) => running + waiting) || 0
  );
}

/** Each second that a thread waits for a CPU can hold up the others for as long, in a barrier or in MPI. */
export function heldUpSeconds(nodes: readonly NodeLayout[]): Seconds {
  return sumOf(timesOf(nodes.flatMap(busyThreadsOf)), ({ waiting }) => waiting);
}

/** Whether some of its busy threads have fewer CPUs between them than their number. */
export function hasSharedCpus(node: NodeLayout): boolean {
  return findSharedCpuSets(busyThreadsOf(node), (cpus) => cpus).length > 0;
}

export function cpusPerCore({ usableCpus, topology }: NodeLayout): number {
  return usableCpus.length / coresOf(usableCpus, topology).length;
}

/** How many CPUs and cores the job has on the node. Slurm's count holds unless the threads got past it. */
export function roomOn(node: NodeLayout): { cpus: number; cores: number } {
  const reached = cpusOf(node.ranks);
  const allotted = Math.min(node.usableCpus.length, node.allottedCpus ?? Number.POSITIVE_INFINITY);
  return {
    cpus: Math.max(allotted, reached.length),
    cores: Math.max(Math.round(allotted / cpusPerCore(node)), coresOf(reached, node.topology).length),
  };
}

/** The least time that the job's work could take: no thread's work is split, and no node has more CPUs. */
export function shortestWall({ nodes }: JobLayout): Seconds {
  return maxOf(nodes, (node) => {
    const times = timesOf(busyThreadsOf(node));
    const spread = sumOf(times, ({ working }) => working) / roomOn(node).cpus;
    return Math.max(
      spread,
      maxOf(times, ({ working, stalled }) => working + stalled),
      maxOf(node.ranks, ({ stalledSeconds }) => stalledSeconds ?? 0),
    );
  });
}

/** `CPU 3` or `CPUs 0-3,8`. */
export function describeCpus(cpus: readonly number[]): string {
  return `${cpus.length === 1 ? 'CPU' : 'CPUs'} ${formatRanges(rangesOf(cpus), MAX_RUNS_LISTED)}`;
}

/** A sentence, with a space in front, for the nodes other than the one that was described. */
export function describeOtherNodes(affected: number): string {
  return affected > 1 ? ` The same holds on ${plural(affected - 1, 'more node')}.` : '';
}
