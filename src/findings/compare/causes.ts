/** The finding that each cause of a difference becomes. */
import type { Cause } from '../../model/comparison.js';
import type { FindingId } from '../../model/finding-table.js';

/** The ids that only a comparison has. */
type ComparisonId =
  | 'slower-work'
  | 'fewer-cores'
  | 'slower-kernels'
  | 'more-gpu-copies'
  | 'idle-threads'
  | 'mpi-waits'
  | 'waiting-for-core'
  | 'start-and-end';

interface Wording {
  /** The first is the finding's own. A finding of the run's report with any of them supplies the details. */
  ids: [FindingId | ComparisonId, ...FindingId[]];
  /** For when the report has no such finding. */
  fix: string;
}

export const CAUSE_WORDING: Record<Cause, Wording> = {
  work: {
    ids: ['slower-work', 'unoptimised-build'],
    fix:
      'If the code and input are the same, cores are competing for memory bandwidth or caches, or the split adds ' +
      'work such as halos: spread the job over more sockets, or use the faster split. If not, start with the ' +
      'function that gained most.',
  },
  fewerCores: { ids: ['fewer-cores'], fix: 'Use more cores, if the time is worth their cost.' },
  gpuKernels: {
    ids: ['slower-kernels', 'serial-kernel', 'ranks-share-gpu'],
    fix: 'Start with the kernel that gained most.',
  },
  gpuCopies: {
    ids: ['more-gpu-copies', 'repeated-transfers', 'small-transfers', 'unified-memory-thrashing'],
    fix: 'Keep the data on the GPU between kernels.',
  },
  serial: {
    ids: ['serial-time'],
    fix: 'Use more ranks and fewer threads, or share this code among the threads.',
  },
  openmpImbalance: {
    ids: ['openmp-imbalance'],
    fix: 'Use more ranks and fewer threads, or give this loop schedule(dynamic).',
  },
  openmpOverhead: {
    ids: ['openmp-overhead', 'lock-contention'],
    fix: 'Use more ranks and fewer threads, or give the threads more work between barriers and locks.',
  },
  idleThreads: { ids: ['idle-threads'], fix: 'Use more ranks and fewer threads.' },
  loadImbalance: {
    ids: ['load-imbalance'],
    fix: 'Share the work evenly between the ranks, or use fewer ranks and more threads.',
  },
  mpiWaits: {
    ids: ['mpi-waits', 'load-imbalance'],
    fix: 'Ranks take turns to be late. Synchronise less often, or use fewer ranks and more threads.',
  },
  mpiTransfer: {
    ids: ['communication-bound', 'many-small-messages', 'too-much-polling', 'mpi-file-io'],
    fix: 'Use fewer ranks and more threads, so that there are fewer messages.',
  },
  waitingForCore: {
    ids: ['waiting-for-core', 'threads-share-core', 'oversubscribed'],
    fix: 'Other programs or a CPU quota took its cores. Measure again on a node of its own.',
  },
  blocked: { ids: ['blocked-time'], fix: 'Read and write less often, or on a faster file system.' },
  startAndEnd: {
    ids: ['start-and-end'],
    fix: 'This is the time before MPI_Init returns and from MPI_Finalize on. A longer run would make it matter less.',
  },
};
