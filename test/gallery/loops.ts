import type { Example, Variant } from './example.js';

const NATIVE = ['-O3', '-march=native'];

/** `denormals` is not here: it costs time only on some processors. test/loops has it. */
const FINDINGS = [
  'strided-access',
  'random-access',
  'not-vectorised',
  'memory-bound',
  'slow-division',
  'false-sharing',
  'contended-atomic',
];
const THREADED = ['false-sharing', 'contended-atomic'];

/** The finding is the one that the source is named after. */
function example(finding: string, compiler: string, flags: string[]): Example {
  const faulty: Variant = THREADED.includes(finding)
    ? { flags: [...flags, '-fopenmp'], prefix: ['env', 'OMP_NUM_THREADS=2'] }
    : { flags, prefix: [] };
  const label = [...(compiler === 'clang' ? [compiler] : []), ...flags].join(' ');
  return {
    source: `${finding}.${compiler === 'gfortran' ? 'F90' : 'c'}`,
    ...(label ? { label } : {}),
    compiler,
    faulty,
    fixed: finding === 'not-vectorised' ? { flags: [...NATIVE, '-fopenmp-simd'], prefix: [] } : faulty,
    finding,
    culpritRanks: [0],
    hasLine: true,
    isPredicted: true,
    percentOff: 25,
  };
}

const builtBy = (compiler: string, flags: string[]): Example[] =>
  FINDINGS.map((finding) => example(finding, compiler, flags));

export const LOOP_EXAMPLES: Example[] = [...builtBy('gcc', []), ...builtBy('gfortran', [])];

/** The same faults in other machine code, for benchmarks. `-O3` is the fix of not-vectorised.F90. */
export const OTHER_LOOP_BUILDS: Example[] = [
  ...builtBy('clang', []),
  ...builtBy('gcc', NATIVE),
  ...builtBy('clang', NATIVE),
  ...builtBy('gfortran', NATIVE).filter(({ finding }) => finding !== 'not-vectorised'),
];
