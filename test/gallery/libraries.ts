import { DEBIAN_OPEN_MPI, launch } from '../support/mpi.js';
import type { Example } from './example.js';

const LIBRARIES = `/usr/lib/${process.arch === 'x64' ? 'x86_64' : 'aarch64'}-linux-gnu`;
const OPENBLAS = `${LIBRARIES}/openblas-pthread`;
const REFERENCE = `${LIBRARIES}/lapack:${LIBRARIES}/blas`;

const TWO_RANKS = launch(DEBIAN_OPEN_MPI, 2, []);
const UNBOUND = ['taskset', '-c', '0,1', DEBIAN_OPEN_MPI.launcher, '-np', '2', '--bind-to', 'none'];

function withLibraries(path: string, ...rest: string[]): string[] {
  return ['env', '-u', 'OMP_NUM_THREADS', `LD_LIBRARY_PATH=${path}`, ...rest];
}

/** The finding is the one that the source is named after. */
function example(source: string, flags: string[], rest: Partial<Example>): Example {
  const variant = { flags, prefix: rest.compiler === undefined ? TWO_RANKS : [] };
  const finding = source.replace(/\..*/, '');
  const expected = { finding, culpritRanks: [0], hasLine: true, isPredicted: true, percentOff: 25 };
  return { source, faulty: variant, fixed: variant, ...expected, ...rest };
}

const [BLAS, LAPACK] = [['-l:libblas.so.3'], ['-l:liblapack.so.3']];
const tuned = { optionalFile: `${OPENBLAS}/libblas.so.3` };

export const LIBRARY_EXAMPLES: Example[] = [
  example('formatted-io.c', [], { compiler: 'gcc' }),
  example('formatted-io.F90', [], {}),
  example('compression.c', ['-lz'], { compiler: 'gcc' }),
  example('compression.F90', ['-I/usr/include', '-lnetcdff'], {
    compiler: 'gfortran',
    optionalFile: '/usr/include/netcdf.mod',
  }),
  example('math-calls.c', [], { compiler: 'gcc' }),
  example('math-calls.F90', [], { compiler: 'gfortran' }),
  example('array-temporaries.F90', [], { compiler: 'gfortran' }),
  example('communicator-churn.c', [], { culpritRanks: [] }),
  example('communicator-churn.F90', [], { culpritRanks: [] }),
  example('reference-blas.f90', [], {
    ...tuned,
    compiler: 'gfortran',
    faulty: { flags: LAPACK, prefix: withLibraries(REFERENCE) },
    fixed: { flags: LAPACK, prefix: withLibraries(OPENBLAS, 'OMP_NUM_THREADS=1') },
  }),
  example('reference-blas.c', [], {
    ...tuned,
    faulty: { flags: BLAS, prefix: withLibraries(REFERENCE, ...TWO_RANKS) },
    fixed: { flags: BLAS, prefix: withLibraries(OPENBLAS, 'OMP_NUM_THREADS=1', ...TWO_RANKS) },
    culpritRanks: [0, 1],
  }),
  example('blas-threads.c', [], {
    ...tuned,
    faulty: { flags: LAPACK, prefix: withLibraries(OPENBLAS, ...UNBOUND) },
    fixed: { flags: LAPACK, prefix: withLibraries(OPENBLAS, 'OMP_NUM_THREADS=1', ...UNBOUND) },
    finding: 'oversubscribed',
    culpritRanks: [0, 1],
    hasLine: false,
  }),
];
