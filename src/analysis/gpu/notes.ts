/** Says which ranks' GPU work is missing, why, and the remedy. */
import { groupBy, sumOf } from '../../model/collections.js';
import type { GpuGap, PartialReason, UntracedReason } from '../../model/gpu.js';
import type { Note } from '../../model/note.js';
import { rangesOf } from '../../model/ranges.js';
import { describeRanks, plural } from '../../model/wording.js';
import type { Summary } from '../summary.js';

const NAME_ONE = 'Set RANKLENS_CUPTI to the libcupti.so of CUDA 11.8 to 13';

const UNTRACED: Record<UntracedReason, (detail: string) => string> = {
  'turned-off': () => 'RANKLENS_CUPTI is off.',
  'not-attached': () =>
    'the driver was loaded, but CUDA_INJECTION64_PATH did not reach the process. Let it through, or put ranklens record directly before the program.',
  'never-started': () =>
    'the driver ran, but never called the collector, as when it finds no GPU. Check with nvidia-smi that the job has one.',
  absent: (detail) =>
    `CUPTI ${detail ? `could not be loaded (${detail})` : 'was not found'}. Load the CUDA toolkit's module, or set RANKLENS_CUPTI to its extras/CUPTI/lib64/libcupti.so.`,
  'too-old': (detail) => `${detail} is too old. ${NAME_ONE}.`,
  'too-new': (detail) => `${detail} is newer than this ranklens knows. ${NAME_ONE}, or update ranklens.`,
  incompatible: (detail) =>
    `${detail} could not start with this driver. ${NAME_ONE} that is no newer than the CUDA version which nvidia-smi shows.`,
  forbidden: (detail) =>
    `profiling is forbidden to this user (${detail}). An administrator can allow it with the driver's option NVreg_RestrictProfilingToAdminUsers=0, or in a virtual GPU's settings.`,
  failed: (detail) => `${detail}; cupti_result.h explains it. ${NAME_ONE} that supports this GPU.`,
  taken: (detail) => `another tool has CUPTI${detail && ` (${detail})`}. Run without it.`,
  'in-program': (detail) =>
    `the program has loaded CUPTI itself, so it was left alone. If the program does not profile itself, set RANKLENS_CUPTI=${detail}.`,
  'no-resources': () => 'the collector was refused memory or a thread. Raise ulimit -v or -u.',
  'no-records': (detail) =>
    `kernels were launched, but ${detail} reported none. ${NAME_ONE} that supports this GPU.`,
};

const PARTIAL: Record<PartialReason, (gap: GpuGap) => string> = {
  dropped: ({ count }) =>
    `CUPTI dropped ${plural(count, 'record')} of kernels or copies, which are in no figure.`,
  untimed: ({ count }) =>
    `${plural(count, 'kernel or copy is', 'kernels or copies are')} counted without a time, as happens to work in flight at exit. Synchronise before exiting.`,
  'not-flushed': () =>
    'the last kernels and copies may be missing: the process ended without its exit handlers, or CUPTI did not answer.',
  'no-unified-memory': ({ detail }) =>
    `managed memory was used, but CUPTI can't trace its migrations here (${detail}).`,
  thinned: () =>
    "the GPU's timeline was thinned to fit its budget (--budget). Counts, bytes and times are exact, but overlap is estimated and pauses are unknown.",
};

export function* gpuNotes({ gpu }: Summary): Generator<Note> {
  for (const gaps of groupBy(gpu.gaps, ({ reason }) => reason).values()) {
    const gap = { ...(gaps[0] as GpuGap), count: sumOf(gaps, ({ count }) => count) };
    const who = describeRanks(rangesOf(gaps.flatMap(({ rank }) => rank ?? [])));
    if (gap.reason in UNTRACED) {
      const why = UNTRACED[gap.reason as UntracedReason](gap.detail);
      const what = gaps.every(({ wasStartedByMpi }) => wasStartedByMpi)
        ? `MPI started CUDA on ${who}. If the program uses a GPU itself, that work was not recorded`
        : `No CUDA work was recorded for ${who}`;
      yield { id: 'gpu-not-recorded', message: `${what}: ${why}` };
    } else {
      yield { id: 'gpu-partly-recorded', message: `On ${who}, ${PARTIAL[gap.reason as PartialReason](gap)}` };
    }
  }
}
