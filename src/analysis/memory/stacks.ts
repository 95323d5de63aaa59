/** A process's memory as the exports give it: whole, by call path and over time. */
import { NO_STACK, type StackIndex } from '../../model/frames.js';
import type { ProcessTime } from '../../model/units.js';
import type { SelectedProfile } from '../selection.js';
import { peakOf } from './holdings.js';
import { sumBySite } from './traffic.js';

export interface StackAllocations {
  stack: StackIndex;
  /** Live and touched, at the process's peak. */
  peakBytes: number;
  allocatedBytes: number;
  count: number;
}

export function allocationsByStack(profile: SelectedProfile): StackAllocations[] {
  const { heap } = profile.memory;
  if (heap === null) return [];
  const { bySite } = peakOf(profile);
  const [bytes, counts] = [
    sumBySite(heap, 'allocatedBytes', profile.span),
    sumBySite(heap, 'allocations', profile.span),
  ];
  return heap.sites
    .map(({ stack }, site) => ({
      stack,
      peakBytes: Math.round(bySite[site] ?? 0),
      allocatedBytes: Math.round(bytes[site] ?? 0),
      count: Math.round(counts[site] ?? 0),
    }))
    .filter(({ stack, peakBytes, allocatedBytes }) => stack !== NO_STACK && peakBytes + allocatedBytes > 0);
}

export interface ResidentReading {
  time: ProcessTime;
  bytes: number;
  sharedBytes: number;
}

export function* residentReadings({
  memory: { resident },
  span,
}: SelectedProfile): Generator<ResidentReading> {
  for (let row = 0; row < resident.time.length; row++) {
    const time = resident.time.get(row);
    if (time >= span.start && time <= span.end)
      yield { time, bytes: resident.bytes.get(row), sharedBytes: resident.sharedBytes.get(row) };
  }
}
