/** What can limit a loop. The first eight are also the ids of findings. */

/** `label` is for a table, and `clause` completes "The loop ...". */
export const LIMIT_WORDS = {
  'strided-access': { label: 'long stride', clause: 'strides across memory' },
  'random-access': { label: 'random access', clause: 'jumps about in memory' },
  'not-vectorised': { label: 'not vectorised', clause: 'could be vectorised, and is not' },
  'memory-bound': {
    label: 'memory',
    clause: 'is limited by memory bandwidth, so only moving fewer bytes will help',
  },
  'slow-division': { label: 'division', clause: 'divides where it could multiply' },
  denormals: { label: 'subnormals', clause: 'computes with subnormal numbers' },
  'false-sharing': { label: 'false sharing', clause: "stores to other threads' cache lines" },
  'contended-atomic': { label: 'atomic', clause: 'waits for an atomic variable that threads share' },
  'narrow-vectors': {
    label: 'narrow vectors',
    clause: 'uses narrower vectors than this processor has: try -march=native',
  },
  divider: { label: 'divider', clause: 'is limited by its divisions and square roots' },
  dependence: {
    label: 'dependence',
    clause: "is limited by each iteration's wait for the last one's result",
  },
  instructions: {
    label: 'instructions',
    clause: 'is limited by the number of its instructions, and not by memory',
  },
} as const;

export type Limit = keyof typeof LIMIT_WORDS;
export const LIMITS = Object.keys(LIMIT_WORDS) as [Limit, ...Limit[]];
