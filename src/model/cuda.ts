/** The former names of gpu-profile.ts, until their last users have moved. */
import type { GpuEntry, GpuKind, GpuProfile } from './gpu-profile.js';

export { kernelSymbols, NO_STREAM } from './gpu-profile.js';

export type RecordedKind = Exclude<GpuKind, 'graph' | 'construct' | 'directive-copy'>;
export type CudaEntry = Omit<GpuEntry, 'kind'> & { kind: RecordedKind | 'set'; detail: string };
export type CudaProfile = Omit<GpuProfile, 'entries'> & {
  entries: (GpuEntry & { kind: RecordedKind; detail: string })[];
};
