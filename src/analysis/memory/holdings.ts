/** What a process held over the selected time, and which lines held it at the peak and at the end. */
import { sumOf } from '../../model/collections.js';
import type { HeapProfile } from '../../model/memory.js';
import type { ProcessTime, RunTime } from '../../model/units.js';
import type { NamedProfile } from '../named-profile.js';
import type { SelectedProfile } from '../selection.js';
import { type AllocationPlace, placeOnly, sumByLine } from './lines.js';

const MAX_POINTS = 64;
const MAX_LINES_AT_PEAK = 32;
const MAX_LINES_AT_END = 3;

export interface HeldLine extends AllocationPlace {
  bytes: number;
}

export interface Holding {
  /** Resident. */
  bytes: number;
  /** The part in files and shared memory. It and `time` are null in a recording that has only the peak. */
  sharedBytes: number | null;
  time: RunTime | null;
  /** The largest few, and the sum of all; null when allocations were not sampled. */
  lines: HeldLine[];
  heapBytes: number | null;
}

/** The most that was resident since the time before. */
export interface MemoryCurve {
  times: RunTime[];
  bytes: number[];
}

function selectedRows({ memory: { resident }, span }: SelectedProfile): number[] {
  return Array.from({ length: resident.time.length }, (_, row) => row).filter(
    (row) => resident.time.get(row) >= span.start && resident.time.get(row) <= span.end,
  );
}

export function curveOf(profile: SelectedProfile): MemoryCurve {
  const { resident } = profile.memory;
  const rows = selectedRows(profile);
  const curve: MemoryCurve = { times: [], bytes: [] };
  const [first = 0, last = 0] = [rows[0], rows.at(-1)].map((row) => row && resident.time.get(row));
  let highest = 0;
  for (const row of rows) {
    const time = resident.time.get(row);
    highest = Math.max(highest, resident.highestBytes.get(row));
    if (time < last && time < first + (curve.times.length * (last - first)) / (MAX_POINTS - 1)) continue;
    curve.times.push(time + profile.offset);
    curve.bytes.push(highest);
    highest = 0;
  }
  return curve;
}

function liveAt({ live, sites }: HeapProfile, time: ProcessTime): Float64Array {
  const bytes = new Float64Array(sites.length);
  for (let row = 0; row < live.time.length && live.time.get(row) <= time; row++)
    bytes[live.site.get(row)] = live.bytes.get(row);
  return bytes;
}

/** The process's own peak if that is selected, and else the highest reading that is. */
export function peakOf(profile: SelectedProfile): {
  bytes: number;
  time: ProcessTime | null;
  bySite: ArrayLike<number>;
} {
  const { memory, span, info } = profile;
  const { peak, resident, heap } = memory;
  if (peak === null) return { bytes: info.peakResidentBytes, time: null, bySite: [] };
  if (peak.time >= span.start && peak.time <= span.end)
    return { ...peak, bySite: heap?.sites.map(({ peakBytes }) => peakBytes) ?? [] };
  const [first, ...rows] = selectedRows(profile);
  if (first === undefined) return { bytes: 0, time: null, bySite: [] };
  const row = rows.reduce((a, b) => (resident.bytes.get(b) > resident.bytes.get(a) ? b : a), first);
  const time = resident.time.get(row);
  return { bytes: resident.bytes.get(row), time, bySite: heap ? liveAt(heap, time) : [] };
}

function holding(
  profile: NamedProfile,
  { bytes, time, bySite }: ReturnType<typeof peakOf>,
  most: number,
): Holding {
  const { resident, heap } = profile.memory;
  const lines = sumByLine(profile, (site) => bySite[site] ?? 0);
  const row = time === null ? -1 : resident.time.toArray().findIndex((each) => each >= time);
  return {
    bytes,
    sharedBytes: row < 0 ? null : Math.min(bytes, resident.sharedBytes.get(row)),
    time: time === null ? null : time + profile.offset,
    lines: lines.slice(0, most).map((line) => ({ ...placeOnly(line), bytes: Math.round(line.amount) })),
    heapBytes: heap && Math.round(sumOf(lines, ({ amount }) => amount)),
  };
}

export function heldAtPeak(profile: SelectedProfile): Holding {
  return holding(profile, peakOf(profile), MAX_LINES_AT_PEAK);
}

/** At its last reading, whatever is selected. */
export function heldAtEnd(profile: NamedProfile): Holding | null {
  const { resident, heap } = profile.memory;
  const row = resident.time.length - 1;
  if (row < 0) return null;
  const bySite = heap?.sites.map(({ lastBytes }) => lastBytes) ?? [];
  return holding(
    profile,
    { bytes: resident.bytes.get(row), time: resident.time.get(row), bySite },
    MAX_LINES_AT_END,
  );
}
