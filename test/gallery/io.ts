import { DEBIAN_OPEN_MPI } from '../support/mpi.js';
import type { Example } from './example.js';

function example(source: string, finding: string, compiler?: string): Example {
  const run = { prefix: compiler === undefined ? [DEBIAN_OPEN_MPI.launcher, '-np', '2'] : [] };
  return {
    source,
    compiler,
    faulty: run,
    fixed: run,
    finding,
    culpritRanks: [0],
    hasLine: true,
    isPredicted: true,
    percentOff: 25,
  };
}

export const IO_EXAMPLES: Example[] = [
  example('small-io.c', 'small-io', 'gcc'),
  example('small-io.F90', 'small-io'),
  example('file-metadata.c', 'file-metadata', 'gcc'),
  example('file-metadata.F90', 'file-metadata', 'gfortran'),
  example('serial-io.c', 'serial-io'),
  example('serial-io.F90', 'serial-io'),
];
