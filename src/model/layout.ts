/** Where a job's threads may run. A recording gives all of it, and a launcher's log all but the times. */
import type { Launcher } from './launcher.js';
import type { Topology } from './machine.js';
import type { Rank, Seconds } from './units.js';

export interface ThreadTimes {
  running: Seconds;
  /** Ready to run, but without a CPU. */
  waiting: Seconds;
  /** The part of `running` that is outside MPI, the OpenMP runtime and a library's pool, which all spin while they wait. */
  working: Seconds;
  /** Blocked in I/O or sleep, which no placement changes. */
  stalled: Seconds;
}

/** A thread that wants a CPU of its own. */
export interface BusyThread {
  rank: Rank;
  number: number;
  /** Made by a BLAS or an FFT library. A log does not say. */
  isPoolWorker?: boolean;
  cpus: readonly number[];
  times: ThreadTimes | null;
}

export interface RankLayout {
  rank: Rank;
  /** All that its threads may use, and the most threads that it had at once, busy or not. */
  cpus: readonly number[];
  threadCount: number;
  busyThreads: BusyThread[];
  /** Wall time in OpenMP's parallel regions; null when none was measured. */
  parallelSeconds: Seconds | null;
  /** Of its main thread, which is not busy if it mostly sleeps. */
  stalledSeconds?: Seconds;
}

export interface NodeLayout {
  host: string;
  topology: Topology | null;
  /** The CPUs that a binding could name. */
  usableCpus: readonly number[];
  /** How many of those the batch system gave the job. */
  allottedCpus: number | null;
  /** Every rank that ran on it. */
  ranks: RankLayout[];
}

export interface JobLayout {
  launcher: Launcher;
  usesMpi: boolean;
  /** Its ranks are the workers of a pool. */
  hasWorkers?: boolean;
  /** The job's environment, as far as it is known. */
  variables: ReadonlyMap<string, string>;
  /** From MPI_Init to MPI_Finalize. */
  wallSeconds: Seconds | null;
  nodes: NodeLayout[];
}
