import { availableParallelism } from 'node:os';
import { DEBIAN_OPEN_MPI } from '../support/mpi.js';
import type { Example } from './example.js';

const CPUS = availableParallelism();
const TWO_CORES_A_RANK = ['--map-by', 'slot:PE=2', '--bind-to', 'core'];
/** What Open MPI does whenever it does not know that it has too few cores. */
const SPINNING = ['--mca', 'mpi_yield_when_idle', '0'];

function mpirun(ranks: number, threads: number, ...options: string[]): string[] {
  return ['env', `OMP_NUM_THREADS=${threads}`, DEBIAN_OPEN_MPI.launcher, '-np', String(ranks), ...options];
}

function hybrid(prefix: string[]): Example['faulty'] {
  return { flags: ['-fopenmp'], prefix };
}

export const PLACEMENT_EXAMPLES: Example[] = [
  {
    source: 'particles.c',
    label: 'default binding',
    faulty: hybrid(mpirun(1, 2)),
    fixed: hybrid(mpirun(1, 2, ...TWO_CORES_A_RANK)),
    finding: 'threads-share-core',
    culpritRanks: [0],
    hasLine: false,
    isPredicted: true,
  },
  {
    source: 'particles.c',
    label: 'ranks on one CPU',
    faulty: hybrid([...mpirun(2, 1, '--bind-to', 'none'), 'taskset', '-c', '0']),
    fixed: hybrid(mpirun(2, 1)),
    finding: 'threads-share-core',
    culpritRanks: [0, 1],
    hasLine: false,
    isPredicted: true,
  },
  {
    source: 'particles.c',
    label: 'idle cores',
    faulty: hybrid(mpirun(1, 1, ...TWO_CORES_A_RANK)),
    fixed: hybrid(mpirun(1, 2, ...TWO_CORES_A_RANK)),
    finding: 'idle-cores',
    culpritRanks: [0],
    hasLine: false,
    isPredicted: true,
  },
  {
    source: 'oversubscribed.f90',
    faulty: { prefix: mpirun(2 * CPUS, 1, '--bind-to', 'none', ...SPINNING) },
    fixed: { prefix: mpirun(CPUS, 1, '--bind-to', 'none', ...SPINNING) },
    finding: 'oversubscribed',
    // Of the frozen run, which had two CPUs.
    culpritRanks: [0, 1, 2, 3],
    hasLine: false,
    isPredicted: true,
  },
  {
    source: 'blocked-time.F90',
    faulty: { prefix: mpirun(2, 1) },
    fixed: { prefix: mpirun(2, 1) },
    finding: 'blocked-time',
    culpritRanks: [0],
    hasLine: true,
    isPredicted: true,
  },
  {
    source: 'unoptimised-build.c',
    compiler: 'gcc',
    faulty: { flags: ['-O0'], prefix: [] },
    fixed: { prefix: [] },
    finding: 'unoptimised-build',
    culpritRanks: [0],
    hasLine: true,
    isPredicted: false,
  },
];
