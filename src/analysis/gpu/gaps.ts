/** What is missing from a process's CUDA work. */
import { sumOf } from '../../model/collections.js';
import { type GpuGap, isLaunchCall } from '../../model/gpu.js';
import type { CollectorFacts } from '../../model/gpu-profile.js';
import { stackTimes } from '../call-tree.js';
import { placeOfStack } from '../named-profile.js';
import type { SelectedProfile } from '../selection.js';

const DRIVER = /^libcuda\.so/;
const COLLECTOR = /\/libranklens\.so$/;

const LONGEST_LOADING_NS = 50e6;

function gap(reason: GpuGap['reason'], detail = '', count = 0): GpuGap {
  return { reason, detail, count };
}

/** A GPU-aware MPI loads the driver into any program. Only time in it, outside MPI's calls, shows the program's use. */
function wasDriverUsed(profile: SelectedProfile): boolean {
  const driverNs = sumOf(stackTimes(profile).self.entries(), ([stack, ns]) =>
    ns > 0 && DRIVER.test(placeOfStack(profile, stack).module) ? ns : 0,
  );
  return driverNs > LONGEST_LOADING_NS;
}

function whyUncalled(profile: SelectedProfile, drivers: readonly string[]): GpuGap | null {
  const libraries = [...drivers, ...profile.places.map(({ module }) => module)];
  if (!libraries.some((name) => DRIVER.test(name))) return null;
  const { variables } = profile.info;
  const injection = variables.get('CUDA_INJECTION64_PATH') ?? '';
  if (variables.get('RANKLENS_CUPTI') === 'off') return gap('turned-off');
  if (injection === '') return gap('not-attached');
  if (!COLLECTOR.test(injection)) return gap('taken', `CUDA_INJECTION64_PATH=${injection}`);
  return wasDriverUsed(profile) ? gap('never-started') : null;
}

/** Why nothing of the devices' work is known; null when it was traced, or there was no sign of CUDA. */
export function whyUntraced(profile: SelectedProfile, { drivers, status }: CollectorFacts): GpuGap | null {
  if (status === null) return whyUncalled(profile, drivers);
  if (status.refusal !== null) return { ...status.refusal, wasStartedByMpi: status.wasStartedByMpi };
  const { entries, losses } = profile.gpu;
  const isSilent =
    losses.hadLastFlush &&
    entries.some(({ kind, name }) => kind === 'call' && isLaunchCall({ name })) &&
    !entries.some(({ kind }) => kind === 'kernel' || kind === 'copy' || kind === 'memset');
  return isSilent ? gap('no-records', status.library) : null;
}

/** Of a process that was traced, over its whole life. */
export function tracingLosses({ gpu: { losses, entries }, info }: SelectedProfile): GpuGap[] {
  const { untimed, unifiedError } = losses;
  const hasManagedMemory = entries.some(
    ({ kind, call }) => kind === 'allocation' && call?.name.endsWith('Managed'),
  );
  const hasWork = entries.some(({ kind }) => kind === 'context' || kind === 'kernel');
  return [
    losses.droppedRecords > 0 && gap('dropped', '', losses.droppedRecords),
    untimed > 0 && gap('untimed', '', untimed),
    hasWork && !losses.hadLastFlush && info.ending?.kind === 'exit' && gap('not-flushed'),
    hasManagedMemory && unifiedError !== null && gap('no-unified-memory', unifiedError),
    Number.isFinite(losses.wholeUntil) && gap('thinned'),
  ].filter((found) => found !== false);
}
