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
];
