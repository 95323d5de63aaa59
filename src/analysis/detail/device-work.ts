/** A process's work on each of its GPUs, for the page. */
import { getOrCreate } from '../../model/collections.js';
import type { TimeAxis } from '../../model/detail.js';
import { DEVICE_WORK, type GpuEntry, isDeviceWork } from '../../model/gpu-profile.js';
import { describeLine } from '../../model/wording.js';
import { callLocation } from '../gpu/call-sites.js';
import { selectedEntries } from '../gpu/events.js';
import type { SelectedProfile } from '../selection.js';
import { type DeviceWork, emptyWork } from './gpu.js';
import type { ProcessClock } from './plan.js';
import { type Activities, lifeOn } from './track.js';

function nameOf({ kind, name }: GpuEntry): string {
  if (kind === 'copy') return `copy ${name}`;
  return kind === 'unified' ? `migration ${name}` : name;
}

export function deviceWork(
  profile: SelectedProfile,
  clock: ProcessClock,
  axis: TimeAxis,
  activities: Activities,
): DeviceWork[] {
  const { gpu, span, info, timeline } = profile;
  const { wholeUntil } = gpu.losses;
  const devices = new Map<number, DeviceWork>();
  const isSelected = selectedEntries(profile);
  const entries = gpu.entries.map((entry, row) => {
    if (!isDeviceWork(entry) || !isSelected[row]) return null;
    const { device } = entry;
    const state = DEVICE_WORK[entry.kind];
    const location = callLocation(profile, entry);
    const place =
      location.function === null ? '' : `from ${location.function} ${describeLine(location)}`.trim();
    const work = getOrCreate(devices, device, () => ({
      ...emptyWork(device, lifeOn(axis, clock.span(0, info.duration, span))),
      wholeUntil: clock.time(wholeUntil),
      hasWindows: timeline.thinning.windows.length > 0,
    }));
    return { work, state, activity: activities.row(state, nameOf(entry), place) };
  });

  for (let row = 0; row < gpu.timeline.entry.length; row++) {
    const entry = entries[gpu.timeline.entry.get(row)];
    if (!entry || Number.isNaN(gpu.timeline.ns.get(row))) continue;
    const { events } = entry.work;
    const start = gpu.timeline.start.get(row);
    events.start.push(clock.time(start));
    events.end.push(clock.time(start + gpu.timeline.ns.get(row)));
    events.activity.push(entry.activity);
    events.stream.push(gpu.timeline.stream.get(row));
  }

  const { totals } = gpu;
  for (let row = 0; wholeUntil < span.end && row < totals.entry.length; row++) {
    const entry = entries[totals.entry.get(row)];
    const period = { start: clock.time(totals.start.get(row)), end: clock.time(totals.end.get(row)) };
    entry?.work.sums.push({ ...period, state: entry.state, ns: totals.ns.get(row) || 0 });
  }
  return [...devices.values()]
    .filter(({ events, sums }) => events.start.length + sums.length > 0)
    .sort((a, b) => a.device - b.device);
}
