import { DEBIAN_PYTHON } from '../support/pythons.js';
import type { Example } from './example.js';

export const WORKER_EXAMPLES: Example[] = [
  {
    source: 'worker-imbalance.c',
    compiler: 'gcc',
    faulty: { prefix: [] },
    fixed: { prefix: [] },
    finding: 'worker-imbalance',
    culpritRanks: [2],
    hasLine: true,
    isPredicted: true,
  },
  {
    source: 'worker-imbalance.py',
    compiler: 'python3',
    faulty: { prefix: [DEBIAN_PYTHON.path] },
    fixed: { prefix: [DEBIAN_PYTHON.path] },
    finding: 'worker-imbalance',
    // Of the frozen run: either worker may get the longer chunk.
    culpritRanks: [2],
    hasLine: true,
    isPredicted: true,
  },
];
