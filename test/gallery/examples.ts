import { IO_EXAMPLES } from './io.js';
import { LIBRARY_EXAMPLES } from './libraries.js';
import { LOOP_EXAMPLES } from './loops.js';
import { MEMORY_EXAMPLES } from './memory.js';
import { MPI_EXAMPLES } from './mpi.js';
import { OFFLOAD_EXAMPLES } from './offload.js';
import { OPENMP_EXAMPLES } from './openmp.js';
import { PLACEMENT_EXAMPLES } from './placement.js';
import { PYTHON_EXAMPLES } from './python.js';
import { SERIAL_STEP } from './steps.js';
import { WORKER_EXAMPLES } from './workers.js';

export const EXAMPLES = [
  ...MPI_EXAMPLES,
  ...WORKER_EXAMPLES,
  ...OPENMP_EXAMPLES,
  ...PLACEMENT_EXAMPLES,
  ...OFFLOAD_EXAMPLES,
  ...IO_EXAMPLES,
  ...LIBRARY_EXAMPLES,
  ...PYTHON_EXAMPLES,
  ...MEMORY_EXAMPLES,
  ...LOOP_EXAMPLES,
  SERIAL_STEP,
];
