/** What a sample's time is, whoever's line caused it. code-kinds.ts says which code does what. */
import type { ThreadPart } from './budget.js';

/** With the words that reports use, and the part of the budget that has the time. */
export const ACTIVITIES = {
  'own-code': { words: 'own code', part: 'own-code' },
  /** Turning numbers into text and back, for a file or a string. The system calls below it are `io`. */
  'formatted-io': { words: 'formatted I/O', part: 'io' },
  io: { words: 'I/O', part: 'io' },
  compression: { words: 'compression', part: 'io' },
  allocation: { words: 'allocation', part: 'memory-management' },
  /** memcpy, memmove and memset. */
  copy: { words: 'memory copies', part: 'memory-management' },
  /** A Fortran runtime that copies an array, for a call or for an intrinsic such as RESHAPE. */
  packing: { words: 'array packing', part: 'memory-management' },
  libm: { words: 'maths functions', part: 'math-library' },
  blas: { words: 'BLAS/LAPACK', part: 'math-library' },
  fft: { words: 'FFT', part: 'math-library' },
  /** A library's threads that wait for work or for one another, on a CPU. */
  spinning: { words: 'spinning', part: 'spinning' },
  interpreter: { words: 'interpreter', part: 'interpreter' },
  /** Python's `import`, with all that a library does meanwhile. */
  imports: { words: 'importing modules', part: 'imports' },
  'start-and-end': { words: 'start and end', part: 'start-and-end' },
  library: { words: 'library', part: 'other-libraries' },
  /** System calls that neither move data nor manage memory. */
  kernel: { words: 'system calls', part: 'kernel' },
  /** The budget has these three from the runtimes' own clocks, and not from samples. */
  gpu: { words: 'GPU runtime', part: null },
  mpi: { words: 'MPI', part: null },
  openmp: { words: 'OpenMP runtime', part: null },
} as const satisfies Record<string, { words: string; part: ThreadPart | null }>;

export type Activity = keyof typeof ACTIVITIES;
