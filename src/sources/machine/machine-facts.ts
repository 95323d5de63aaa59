/** Turns what the probes of a machine found into the facts that pasted commands would give. */
import { describeMpi } from '../../model/binary.js';
import { type Evidence, type Origin, THIS_MACHINE } from '../../model/evidence.js';
import {
  describeLimit,
  type Gpus,
  type Limit,
  type Memory,
  type MpiLauncher,
  type NvidiaDriver,
  startsGpuProfiler,
  ULIMIT_FLAGS,
} from '../../model/inventory.js';
import { showVariable } from '../../model/quoting.js';
import { describeCapacity } from '../../model/wording.js';

export function here(text: string): Origin {
  return { file: THIS_MACHINE, line: null, text };
}

export function addVariables(evidence: Evidence, env: NodeJS.ProcessEnv): void {
  for (const [name, value = ''] of Object.entries(env))
    if (startsGpuProfiler(name, value))
      evidence.add('variable', { name, value }, here(showVariable(name, value)));
}

export function launcherOrigin(launcher: MpiLauncher): Origin {
  return here(`${launcher.path} is the launcher of ${describeMpi(launcher)}`);
}

export function addLauncher(evidence: Evidence, launcher: MpiLauncher): void {
  const { family, version } = launcher;
  if (family !== null) evidence.add('mpi', { role: 'launcher', family, version }, launcherOrigin(launcher));
}

export function addLimits(evidence: Evidence, limits: readonly Limit[]): void {
  for (const { name, soft, hard } of limits) {
    const limit = soft ?? hard;
    const value = limit === 'unlimited' ? Number.POSITIVE_INFINITY : limit;
    const text = `ulimit ${ULIMIT_FLAGS[name]} is ${describeLimit(name, limit)}; the hard limit is ${describeLimit(name, hard)}`;
    evidence.add('limit', { name, value }, here(text));
  }
}

export function addSharedMemory(evidence: Evidence, { shared }: Memory): void {
  if (shared === null) return;
  const text = `/dev/shm has ${describeCapacity(shared.bytes)}, of which ${describeCapacity(shared.freeBytes)} is free`;
  evidence.add('sharedMemory', shared, here(text));
}

export function addDriver(evidence: Evidence, { version: module, libraries }: NvidiaDriver): void {
  if (module !== null)
    evidence.add('driver', { part: 'module', version: module }, here(`NVIDIA's kernel module is ${module}`));
  for (const { name, path, version, isStub } of libraries) {
    if (isStub) evidence.add('stub', { name, path }, here(`${name} is found at ${path}, which is a stub`));
    // A libcuda newer than the module is how NVIDIA's forward-compatibility package works.
    const isCompatible =
      name.startsWith('libcuda') &&
      Number.parseInt(version ?? '', 10) > Number.parseInt(module ?? '', 10) &&
      path.includes('compat');
    if (version !== null && version !== module && !isCompatible)
      evidence.add('driver', { part: 'library', version }, here(`${path} is of driver ${version}`));
  }
}

export function addDevices(evidence: Evidence, { devices, driverCuda }: Gpus): void {
  for (const { index, name, capability, computeMode } of devices) {
    const gpu = {
      index,
      name,
      capability: capability === null ? null : Number(capability.replace('.', '')),
      isExclusive: computeMode === null ? null : /exclusive/i.test(computeMode),
    };
    const text = `GPU ${index} is ${name}${capability === null ? '' : `, of compute capability ${capability}`}`;
    evidence.add('gpu', gpu, here(text));
  }
  if (driverCuda !== null)
    evidence.add(
      'cuda',
      { part: 'driver', version: driverCuda },
      here(`the driver runs CUDA up to ${driverCuda}`),
    );
}
