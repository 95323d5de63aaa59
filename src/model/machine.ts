/** The node that a process ran on, and its hardware counters. */
import type { Processor } from './processor.js';

/** A core or a package is numbered by its lowest CPU. */
export interface CpuPlace {
  core: number;
  package: number | null;
  numaNode: number | null;
}

/** By online CPU. */
export type Topology = ReadonlyMap<number, CpuPlace>;

/** In user mode, scaled up where the kernel shared the counter with other events. Null for one that it lacks. */
export interface CounterValues {
  cycles: number | null;
  instructions: number | null;
  cacheMisses: number | null;
}

/** A thread's CPU time in its program and in the kernel, and its page faults. Major ones waited for storage. */
export interface ThreadUsage {
  userNs: number;
  systemNs: number;
  minorFaults: number;
  majorFaults: number;
}

export const COUNTER_REFUSALS = [
  'absent',
  'forbidden',
  'turned-off',
  'left-to-program',
  'no-descriptors',
] as const;

export interface CountersRefusal {
  reason: (typeof COUNTER_REFUSALS)[number];
  /** The kernel's perf_event_paranoid. */
  paranoid: number;
}

/** Above this the kernel forbids a user to count even their own threads. */
export const HIGHEST_PERMITTING_PARANOID = 2;

export function explainRefusal(refusal: CountersRefusal | null): string {
  switch (refusal?.reason) {
    case 'absent':
      return 'the kernel offers none, as in most virtual machines';
    case 'forbidden':
      return refusal.paranoid > HIGHEST_PERMITTING_PARANOID
        ? `kernel.perf_event_paranoid is ${refusal.paranoid}, and must be ${HIGHEST_PERMITTING_PARANOID} or less`
        : "a security policy, such as a container's, forbids perf_event_open";
    case 'turned-off':
      return 'RANKLENS_COUNTERS=0 turned them off';
    case 'left-to-program':
      return 'the program uses them itself, through PAPI or LIKWID';
    case 'no-descriptors':
      return "the collector could not keep their descriptors apart from the program's";
    default:
      return 'the recording has none';
  }
}

export interface Machine {
  topology: Topology | null;
  /** The CPUs that a binding could name: the job's cpuset, or the whole node. */
  usableCpus: number[] | null;
  countersRefusal: CountersRefusal | null;
  /** Absent from imports and older recordings. */
  processor?: Processor;
}

/** The cores that some CPUs belong to. Without a topology, each CPU is a core. */
export function coresOf(cpus: readonly number[], topology: Topology | null): number[] {
  return [...new Set(cpus.map((cpu) => topology?.get(cpu)?.core ?? cpu))];
}

/** Null when the topology does not say. */
export function numaNodesOf(cpus: readonly number[], topology: Topology | null): number[] | null {
  const nodes = new Set(cpus.flatMap((cpu) => topology?.get(cpu)?.numaNode ?? []));
  return nodes.size === 0 ? null : [...nodes].sort((a, b) => a - b);
}
