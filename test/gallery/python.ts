import { DEBIAN_OPEN_MPI, launch } from '../support/mpi.js';
import { DEBIAN_PYTHON } from '../support/pythons.js';
import type { Example } from './example.js';

const PYTHON = ['env', 'OMP_NUM_THREADS=1', DEBIAN_PYTHON.path];

function example(finding: string, prefix: string[], culpritRanks: number[]): Example {
  const expected = { finding, culpritRanks, hasLine: true, isPredicted: true, percentOff: 25 };
  return { source: `${finding}.py`, faulty: { prefix }, fixed: { prefix }, ...expected };
}

export const PYTHON_EXAMPLES: Example[] = [
  example('interpreter-bound', PYTHON, [0]),
  { ...example('pickled-messages', launch(DEBIAN_OPEN_MPI, 2, PYTHON), [0, 1]), isInLockStep: true },
];
