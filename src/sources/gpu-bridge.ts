/** Serves the code that still reads an import's GPU work as a GpuActivity. It goes with the last of that. */
import type { GpuActivity } from '../model/gpu.js';
import { GpuBuilder } from '../model/gpu-builder.js';
import { DEVICE_WORK, type GpuEntry, isDeviceWork, NO_STREAM } from '../model/gpu-profile.js';
import { sumGpu } from '../model/gpu-sums.js';
import type { ImportedProfile, Measurements } from '../model/imported.js';

const builders = new WeakMap<GpuActivity, GpuBuilder>();

export function gpuOf({ gpu }: Measurements): GpuBuilder {
  if (!builders.has(gpu)) builders.set(gpu, new GpuBuilder());
  return builders.get(gpu) as GpuBuilder;
}

export function fillActivities({ processes, job }: ImportedProfile, isOnToolClock = false): void {
  for (const measured of [...processes, job]) {
    const { gpu } = measured;
    const { profile, start } = gpuOf(measured);
    const { timeline, entries } = profile;
    const { startEpochNs = null } = measured as { startEpochNs?: bigint | null };
    if (gpu.labels.length > 0) continue;
    const origin = isOnToolClock ? start : 0;
    Object.assign(gpu, sumGpu(profile, null), { timelines: new Map(), timelineStart: origin });
    gpu.originEpochNs = startEpochNs === null ? null : startEpochNs - BigInt(Math.round(origin));
    for (let row = 0; row < timeline.entry.length; row++) {
      const entry = entries[timeline.entry.get(row)] as GpuEntry;
      const [start, stream] = [timeline.start.get(row) + origin, timeline.stream.get(row)];
      const end = start + timeline.ns.get(row);
      if (!isDeviceWork(entry) || Number.isNaN(end)) continue;
      gpu.addInterval(DEVICE_WORK[entry.kind] === 'kernel' ? 'kernels' : 'copies', entry.device, start, end, {
        kind: entry.kind === 'graph' ? 'kernel' : entry.kind,
        name: entry.name,
        stream: stream === NO_STREAM ? null : stream,
        bytes: timeline.bytes.get(row) || null,
      });
    }
  }
}
