import { DEBIAN_OPEN_MPI, launch } from '../support/mpi.js';
import type { Example } from './example.js';

/** The finding is the one that the source is named after. */
function example(source: string, rest: Partial<Example>): Example {
  const run = { prefix: rest.compiler === undefined ? launch(DEBIAN_OPEN_MPI, 2, []) : [] };
  const finding = source.replace(/\..*/, '');
  const expected = { finding, culpritRanks: [0], hasLine: true, isPredicted: true, percentOff: 25 };
  return { source, faulty: run, fixed: run, ...expected, ...rest };
}

/** memory-leak.c is killed, so it leaves no whole recording. test/memory-report has it. */
export const MEMORY_EXAMPLES: Example[] = [
  example('page-faults.c', { compiler: 'gcc' }),
  example('page-faults.F90', { culpritRanks: [0, 1] }),
  example('allocation-churn.c', { compiler: 'gcc' }),
  example('allocation-churn.F90', { compiler: 'gfortran' }),
  example('memory-leak.F90', { compiler: 'gfortran', isPredicted: false }),
];
