/** A process's GPU work in the selected threads and time, with what its threads and call stacks add to the sums. */

import { addTo } from '../../model/collections.js';
import type { GpuActivity } from '../../model/gpu.js';
import type { GpuEntry, GpuKind, GpuProfile } from '../../model/gpu-profile.js';
import {
  type GpuSum,
  hasWholeTimeline,
  isPresent,
  sumEntries,
  sumGpu,
  transferOf,
} from '../../model/gpu-sums.js';
import { NO_RANK } from '../../model/profile.js';
import type { Nanoseconds, Rank } from '../../model/units.js';
import type { SelectedProfile } from '../selection.js';
import { callLocation, enclosingMpiCall, isByOffloadRuntime } from './call-sites.js';
import { selectedEntries } from './events.js';
import { tracingLosses, whyUntraced } from './gaps.js';
import { addOffload } from './offload.js';
import { type GpuSummary, summariseGpu } from './summary.js';

/** These allocate on the current device. Managed memory moves, and pools and mappings name their own device. */
const PLACED_ALLOCATION = /^cu(daMalloc(Pitch|3D|Array|3DArray)?|MemAlloc(Pitch)?|Array(3D)?Create)$/;

const COUNTED_AS: Partial<Record<GpuKind, string>> = {
  kernel: 'launches',
  copy: 'copies',
  allocation: 'allocations',
  context: 'contexts',
};

/** Which thread did what on which device. */
function addThreadDevices(
  activity: GpuActivity,
  { threads }: SelectedProfile,
  sums: readonly GpuSum[],
): void {
  const choosers = new Set(sums.filter(({ name }) => name === 'cudaSetDevice').map(({ thread }) => thread));
  const isMemoryPlaced = sums.every(
    ({ kind, call }) => kind !== 'allocation' || PLACED_ALLOCATION.test(call?.name ?? ''),
  );
  for (const sum of sums) {
    const { kind, device, count, location } = sum;
    const field = COUNTED_AS[kind];
    if (device === null || field === undefined || (kind === 'allocation' && !isMemoryPlaced)) continue;
    const thread = threads[sum.thread ?? -1];
    activity.threadDevices.add({
      thread: thread === undefined || thread.isHelper ? null : thread.number,
      device,
      location,
      hasChosen: choosers.has(sum.thread),
      [field]: count,
    });
  }
}

/** A GPU-aware MPI starts the driver in any program, also one that has no use for a GPU. */
function callsGpuItself(profile: SelectedProfile): boolean {
  const isOwnCall = (call: GpuEntry): boolean =>
    call.kind === 'call' &&
    profile.threads[call.thread ?? -1]?.isHelper === false &&
    enclosingMpiCall(profile, { ...call, call }) === null;
  return profile.gpu.entries.some(isOwnCall);
}

/** By entry, the events between the first kernel and the last, which leaves out loading input in many pieces. */
function countAmongKernels({ timeline, entries }: GpuProfile): Map<number, number> {
  let [first, last] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (let row = 0; row < timeline.entry.length; row++) {
    if (entries[timeline.entry.get(row)]?.kind !== 'kernel') continue;
    first = Math.min(first, timeline.start.get(row));
    last = Math.max(last, timeline.start.get(row));
  }
  const counts = new Map<number, number>();
  for (let row = 0; row < timeline.entry.length; row++)
    if (timeline.start.get(row) > first && timeline.start.get(row) < last)
      addTo(counts, timeline.entry.get(row), 1);
  return counts;
}

/** The calls that made copies. Those of an OpenACC or OpenMP runtime are left to its directives, where they are known. */
function addCallSites(
  activity: GpuActivity,
  profile: SelectedProfile,
  sums: readonly (GpuSum | null)[],
): void {
  const { gpu, span } = profile;
  const hasDirectives = activity.transferSites.size > 0;
  const executions = hasWholeTimeline(gpu, span) ? countAmongKernels(gpu) : null;
  for (const [entry, sum] of sums.entries()) {
    if (sum?.kind !== 'copy' || sum.count === 0 || sum.call === null) continue;
    if (hasDirectives && isByOffloadRuntime(profile, sum)) continue;
    activity.transferSites.add({
      ...transferOf(sum),
      location: sum.location,
      call: enclosingMpiCall(profile, sum) ?? sum.call.name,
      executions: executions && (executions.get(entry) ?? 0),
    });
  }
}

export function gpuActivity(profile: SelectedProfile): GpuActivity {
  const { gpu, info } = profile;
  const span = profile.span.start <= 0 && profile.span.end > info.duration ? null : profile.span;
  const isSelected = selectedEntries(profile);
  const sums = sumEntries(gpu, span).map((sum, entry) =>
    isSelected[entry] ? { ...sum, location: callLocation(profile, sum) } : null,
  );
  const activity = sumGpu(gpu, span, sums);
  if (gpu.collector === null) return activity;

  const { drivers, status } = gpu.collector;
  activity.hasDriver = drivers.length > 0 || status !== null;
  const untraced = whyUntraced(profile, gpu.collector);
  if (untraced !== null) activity.gaps.push(untraced);
  else if (status !== null) {
    activity.gaps.push(...tracingLosses(profile));
    // A run that was stopped may end before its first kernel.
    activity.wasTraced =
      span === null && info.ending?.kind === 'exit' && (!status.wasStartedByMpi || callsGpuItself(profile));
    addThreadDevices(activity, profile, sums.filter((sum) => sum !== null).filter(isPresent));
  }
  // Where the driver gave kernels and copies they are all there, and these two only say where they came from.
  addOffload(activity, profile);
  addCallSites(activity, profile, sums);
  return activity;
}

export function summariseRankGpu(
  profiles: readonly SelectedProfile[],
  rank: Rank,
  mpiNsOf: (profile: SelectedProfile) => Nanoseconds | null,
): GpuSummary {
  const processes = profiles.map((profile) => ({
    rank: rank === NO_RANK ? null : rank,
    mpiNs: mpiNsOf(profile),
    activity: gpuActivity(profile),
  }));
  const summary = summariseGpu(processes);
  // Memory must not grow with every rank's kernels.
  for (const { activity } of processes) activity.timelines.clear();
  return summary;
}
