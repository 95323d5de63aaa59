/** CUPTI's numbers, which recordings and NVIDIA's own files share. Their readers decode them. */
import type { UnifiedEvents } from '../../model/gpu.js';

/** By CUPTI's copyKind. */
export const CUPTI_DIRECTIONS = [
  'unknown',
  'HtoD',
  'DtoH',
  'HtoA',
  'AtoH',
  'AtoA',
  'AtoD',
  'DtoA',
  'DtoD',
  'HtoH',
  'PtoP',
];

/** By CUPTI's counterKind. */
export const CUPTI_UNIFIED_KINDS: Record<number, UnifiedEvents['kind']> = {
  1: 'HtoD',
  2: 'DtoH',
  3: 'cpu-fault',
  4: 'gpu-fault',
  5: 'thrashing',
  6: 'throttling',
  7: 'remote-map',
  8: 'DtoD',
};

/** As nvidia-smi prints it. Null for anything but 32 hex digits, not all 0. */
export function formatUuid(text: string | null): string | null {
  const digits = (text ?? '').replace(/^GPU|-/g, '').toLowerCase();
  const parts = /^(\w{8})(\w{4})(\w{4})(\w{4})(\w{12})$/.exec(digits);
  return parts === null || /^0+$/.test(digits) ? null : `GPU-${parts.slice(1).join('-')}`;
}
