/** Every finding of a report: what it claims, what it causes, how it ranks, and where the page shows it. */
import type { GpuPart, ThreadPart } from './budget.js';

export interface FindingRow<Id extends string> {
  /** The parts of one budget that the loss comes out of, in order. None for a loss that is no time of this run. */
  parts: readonly ThreadPart[] | readonly GpuPart[];
  /** Findings that describe the same time from the side of those who waited for it. They are further down. */
  causeOf?: readonly Id[];
  /**
   * Without it, a finding ranks by its seconds and is shown from a tenth of the run. `always` is shown however
   * small, as this run hides its cost. `first` leads, as it makes the run's other figures mean little.
   */
  precedence?: 'first' | 'always';
  /** The page's views that prove it, the most telling first. A slash is followed by a tab or a measure. */
  views: readonly string[];
}

interface Entry<Id extends string> extends FindingRow<Id> {
  /** Cases that a rule tells apart, with what differs for each. */
  variants?: Record<string, Partial<FindingRow<Id>>>;
}

/** Checks that `causeOf` names only ids of the table. */
function table<const Table extends Record<string, Entry<keyof Table & string>>>(entries: Table): Table {
  return entries;
}

/** Threads that take turns on a CPU also spin for one another, and the rules for these would report that again. */
const SHARING = {
  parts: ['cpu-wait', 'openmp-runtime', 'mpi-transfer', 'mpi-polling'],
  causeOf: [
    'openmp-imbalance',
    'openmp-overhead',
    'lock-contention',
    'communication-bound',
    'many-small-messages',
    'too-much-polling',
  ],
  views: ['placement', 'threads'],
} as const;

/** The order matters: where two claim the same seconds, the one further up has them. */
export const FINDINGS = table({
  deadlock: { parts: [], precedence: 'first', views: ['timeline', 'mpi'] },
  'not-one-mpi-job': { parts: [], precedence: 'first', views: ['ranks'] },

  'threads-share-core': {
    ...SHARING,
    // Hyperthreads slow all the work alike, and leave its imbalance as it was.
    variants: { hyperthreads: { parts: ['own-code'], causeOf: [] } },
  },
  oversubscribed: {
    ...SHARING,
    precedence: 'always',
    // Another profiler's header does not say how much of the other losses is due to it.
    variants: { reported: { precedence: 'first', causeOf: [] } },
  },
  'unoptimised-build': { parts: ['own-code'], views: ['functions'] },
  'idle-cores': {
    parts: ['own-code'],
    views: ['placement', 'threads'],
    // An allocation is paid for, whether or not the program could use it.
    variants: { allocated: { precedence: 'always' } },
  },
  'blocked-time': {
    parts: ['sleep', 'io'],
    views: ['threads/blocked', 'heatmap/off-cpu'],
    variants: {
      'outside-regions': { causeOf: ['serial-time'] },
      'in-regions': {
        parts: ['sleep', 'io', 'openmp-runtime'],
        causeOf: ['openmp-imbalance', 'lock-contention'],
      },
    },
  },

  'load-imbalance': {
    parts: ['mpi-wait'],
    views: ['heatmap', 'flame', 'waits', 'ranks', 'functions'],
    variants: {
      gpu: {
        parts: ['gpu-idle'],
        causeOf: ['load-imbalance', 'gpu-idle'],
        views: ['kernels', 'heatmap/gpu', 'placement', 'timeline'],
      },
      // The saving shows only once each rank has a core.
      'shared-cores': { parts: [], precedence: 'always' },
    },
  },
  'many-small-messages': { parts: ['mpi-transfer'], views: ['mpi', 'matrix', 'timeline'] },
  'communication-bound': {
    parts: ['mpi-transfer'],
    views: ['mpi', 'matrix', 'timeline', 'figures', 'ranks'],
  },
  'too-much-polling': { parts: ['mpi-polling'], views: ['mpi', 'flame'] },
  'mpi-file-io': { parts: ['io'], views: ['mpi', 'heatmap'] },

  // Threads that lose their core to the other runtime's pool look slow.
  'two-openmp-runtimes': {
    parts: [],
    causeOf: ['openmp-imbalance', 'openmp-overhead'],
    views: ['threads', 'functions'],
  },
  'serial-time': { parts: ['idle-threads'], views: ['openmp/serial', 'timeline', 'flame'] },
  'lock-contention': { parts: ['openmp-runtime'], views: ['openmp/losses', 'flame'] },
  'openmp-overhead': { parts: ['openmp-runtime'], views: ['openmp/losses', 'flame'] },
  // Threads that find no task to run wait inside the runtime.
  'openmp-imbalance': { parts: ['idle-threads', 'openmp-runtime'], views: ['openmp', 'timeline', 'flame'] },

  'repeated-transfers': {
    parts: ['gpu-copies'],
    // The GPU pauses while the host prepares each copy.
    causeOf: ['gpu-idle', 'launch-bound'],
    views: ['transfers/sites', 'timeline'],
    variants: {
      underestimated: { precedence: 'always' },
      modelled: { parts: [] },
      'modelled-large': { parts: [], precedence: 'always' },
      'modelled-whole-run': { parts: [], precedence: 'first' },
    },
  },
  'gpu-not-used': {
    parts: [],
    views: ['flame', 'gpu-host', 'functions'],
    variants: { 'whole-run': { precedence: 'first' } },
  },
  'wrong-device': {
    parts: [],
    views: ['placement', 'ranks'],
    variants: { 'stray-thread': { causeOf: ['ranks-share-gpu'] } },
  },
  'ranks-share-gpu': { parts: [], causeOf: ['gpu-idle'], views: ['placement', 'timeline'] },
  'profiler-conflict': { parts: [], views: ['kernels', 'ranks'] },
  'small-transfers': { parts: ['gpu-copies'], views: ['transfers', 'timeline'] },
  'serial-kernel': { parts: ['gpu-kernels'], views: ['kernels', 'timeline'] },
  'unified-memory-thrashing': {
    parts: ['gpu-kernels', 'gpu-copies'],
    causeOf: ['gpu-idle'],
    views: ['transfers', 'timeline'],
  },
  'unified-memory-faults': { parts: ['gpu-kernels', 'gpu-copies'], views: ['transfers', 'timeline'] },
  'launch-bound': { parts: ['gpu-idle'], views: ['kernels', 'timeline', 'gpu-host'] },
  'gpu-idle': { parts: ['gpu-idle'], views: ['timeline', 'placement', 'flame'] },
});

export type FindingId = keyof typeof FINDINGS;

export type VariantOf<Id extends FindingId> = (typeof FINDINGS)[Id] extends { variants: infer Variants }
  ? keyof Variants
  : never;

/** An id, with one of its own variants or none. */
export type FindingKind = { [Id in FindingId]: { id: Id; variant?: VariantOf<Id> } }[FindingId];

export function rowOf({
  id,
  variant,
}: FindingKind | { id: FindingId; variant?: never }): FindingRow<FindingId> {
  const entry: Entry<FindingId> = FINDINGS[id];
  return { ...entry, ...(variant && entry.variants?.[variant]) };
}

/** In the table's order, with an id's variants before the id itself. */
export const FINDING_KINDS = Object.entries<Entry<FindingId>>(FINDINGS).flatMap(([id, { variants = {} }]) =>
  [...Object.keys(variants), undefined].map((variant) => ({ id, variant }) as FindingKind),
);

/** For ids that come as text, from JSON, `compare` or `doctor`. */
export function isFindingId(id: string): id is FindingId {
  return Object.hasOwn(FINDINGS, id);
}

export function hasFinding(findings: readonly { id: string }[], ...ids: FindingId[]): boolean {
  return findings.some(({ id }) => isFindingId(id) && ids.includes(id));
}
