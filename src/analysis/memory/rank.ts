/** A rank's memory, in a bounded size. */
import { sumOf } from '../../model/collections.js';
import type { Allocator, MemoryLimit, UnsampledReason } from '../../model/memory.js';
import { type ProcessInfo, wasCutOff, withoutReplaced } from '../../model/process.js';
import type { RunTime } from '../../model/units.js';
import type { SelectedProfile } from '../selection.js';
import { type ChurningLine, findChurn } from './churn.js';
import { findPageFaults, type PageFaults } from './faults.js';
import { findLeak, findResidentGrowth, type Growth, type Leak, lastRate } from './growth.js';
import { curveOf, type Holding, heldAtEnd, heldAtPeak, type MemoryCurve, peakOf } from './holdings.js';
import { type AllocationPlace, placeOfAllocation } from './lines.js';

/** Of the process that was cut off or refused memory, or else of the largest. No selection changes it. */
export interface MemoryAtEnd {
  process: ProcessInfo;
  held: Holding;
  limits: MemoryLimit[];
  leak: Leak | null;
  residentGrowth: Growth | null;
  lastBytesPerSecond: number;
  refused: (AllocationPlace & { bytes: number; time: RunTime }) | null;
}

export interface RankMemory {
  /** These six are of the rank's largest process. */
  peak: Holding;
  curve: MemoryCurve;
  allocator: Allocator | null;
  unsampled: UnsampledReason | null;
  missesNew: boolean;
  droppedSamples: number;
  /** Null in a recording that has only the peak. */
  atEnd: MemoryAtEnd | null;
  /** Of the process that loses most by them. Null when faults were not counted. */
  faults: PageFaults | null;
  churn: ChurningLine[];
}

function largestBy<Item>(items: readonly Item[], sizeOf: (item: Item) => number): Item | undefined {
  return items.toSorted((a, b) => sizeOf(b) - sizeOf(a))[0];
}

function describeEnd(profiles: readonly SelectedProfile[]): MemoryAtEnd | null {
  const last = new Set(withoutReplaced(profiles.map(({ info }) => info)));
  const ended = profiles.filter(({ info }) => last.has(info));
  const failed = ended.filter(({ info, memory }) => wasCutOff(info) || memory.heap?.failure);
  const profile = largestBy(failed.length > 0 ? failed : ended, ({ memory }) => memory.peak?.bytes ?? 0);
  const held = profile && heldAtEnd(profile);
  if (!held) return null;
  const failure = profile.memory.heap?.failure ?? null;
  return {
    process: profile.info,
    held,
    limits: profile.memory.limits,
    leak: findLeak(profile),
    residentGrowth: findResidentGrowth(profile),
    lastBytesPerSecond: lastRate(profile),
    refused: failure && {
      ...placeOfAllocation(profile, failure.stack),
      bytes: failure.bytes,
      time: failure.time + profile.offset,
    },
  };
}

/** `profiles` are all of the rank's processes, and there is at least one. */
export function analyseMemory(profiles: readonly SelectedProfile[]): RankMemory {
  const largest = largestBy(profiles, (profile) => peakOf(profile).bytes) as SelectedProfile;
  const { allocator, unsampled, heap } = largest.memory;
  const faults = profiles.map(findPageFaults);
  const churn = profiles.map((profile, at) => findChurn(profile, faults[at]?.share ?? 0));
  return {
    peak: heldAtPeak(largest),
    curve: curveOf(largest),
    allocator,
    unsampled,
    missesNew: heap?.missesNew ?? false,
    droppedSamples: heap?.droppedSamples ?? 0,
    atEnd: describeEnd(profiles),
    faults: largestBy(faults, (each) => (each ? each.repeatedNs || each.share : -1)) ?? null,
    churn:
      largestBy(churn, (lines) =>
        sumOf(
          lines.flatMap(({ times }) => times),
          ({ ns }) => ns,
        ),
      ) ?? [],
  };
}
