import { join } from 'node:path';
import { DEBIAN_OPEN_MPI } from '../support/mpi.js';
import { ROOT } from '../support/ranklens.js';
import type { Example } from './example.js';

const SCRIPT = [`MPIRUN=${DEBIAN_OPEN_MPI.launcher}`, join(ROOT, 'examples/serial-step.sh')];

export const SERIAL_STEP: Example = {
  source: 'serial-step.c',
  faulty: { prefix: ['env', ...SCRIPT] },
  fixed: { prefix: ['env', 'FIXED=1', ...SCRIPT] },
  finding: 'serial-step',
  culpritRanks: [],
  hasLine: false,
  isPredicted: true,
};
