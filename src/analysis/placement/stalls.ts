/** Time that threads spent blocked in I/O or sleep, and the user's code that did it. */
import { hasTrait } from '../../model/code-kinds.js';
import { compareText, getOrCreate, groupBy, sumOf } from '../../model/collections.js';
import type { SourceLocation } from '../../model/names.js';
import { NO_STACK, type Thread } from '../../model/profile.js';
import { BLOCK_REASONS, type BlockReason } from '../../model/standing.js';
import type { Nanoseconds, TimeSpan } from '../../model/units.js';
import { type CodePlace, locationKey } from '../code-places.js';
import { type NamedProfile, placeOfStack } from '../named-profile.js';
import { ownLocation } from '../own-code.js';
import { shareIn } from '../selection.js';
import { splitTime } from './readings.js';

export const STALL_REASONS = [
  'sleep',
  'file-read',
  'file-write',
  'file-sync',
  'file-metadata',
  'output',
] as const;
export type StallReason = (typeof STALL_REASONS)[number];

export interface Stall {
  reason: StallReason;
  /** Null when the thread woke before its stack was read. */
  location: SourceLocation | null;
  ns: Nanoseconds;
}

export interface BlockedSample {
  reason: BlockReason;
  stack: number;
  ns: Nanoseconds;
}

interface Placed {
  place: CodePlace | 'runtime' | null;
  ns: Nanoseconds;
}

/** Time that a hypervisor took also reads as blocked, so a few samples may not claim any amount of it. */
const MAX_SCALE = 2;

/** By row of the profile's threads. */
export function blockedSamples(
  { scheduler: { blocked } }: NamedProfile,
  span: TimeSpan,
): Map<number, BlockedSample[]> {
  const byThread = new Map<number, BlockedSample[]>();
  for (let row = 0; row < blocked.ns.length; row++) {
    const ns = blocked.ns.get(row) * shareIn(span, blocked.start.get(row), blocked.end.get(row));
    const reason = BLOCK_REASONS[blocked.reason.get(row)] ?? 'other';
    if (ns > 0)
      getOrCreate(byThread, blocked.thread.get(row), () => []).push({
        reason,
        stack: blocked.stack.get(row),
        ns,
      });
  }
  return byThread;
}

function scaleOf(samples: readonly BlockedSample[], blockedNs: Nanoseconds): number {
  return Math.min(MAX_SCALE, blockedNs / sumOf(samples, ({ ns }) => ns));
}

/** One thread's samples with this reason, scaled to the time that its clocks say it was blocked. */
export function blockedNsOn(
  reason: BlockReason,
  samples: readonly BlockedSample[],
  blockedNs: Nanoseconds,
): Nanoseconds {
  const ns = sumOf(samples, (sample) => (sample.reason === reason ? sample.ns : 0));
  return ns > 0 && blockedNs > 0 ? Math.round(ns * scaleOf(samples, blockedNs)) : 0;
}

/** By thread row: what makes its blocked samples add up to the time that its clocks say it was blocked. */
export function blockedScales(profile: NamedProfile, span: TimeSpan): Map<number, number> {
  const scales = new Map<number, number>();
  for (const [row, samples] of blockedSamples(profile, span)) {
    const thread = profile.threads[row] as Thread;
    const start = Math.max(thread.start, span.start);
    const life = { start, end: Math.max(start, Math.min(thread.end, span.end)) };
    const { runningNs, blockedNs } = splitTime(thread, life);
    scales.set(row, scaleOf(samples, blockedNs ?? life.end - life.start - runningNs));
  }
  return scales;
}

function ownPlace(profile: NamedProfile, ownStacks: Int32Array, stack: number): Placed['place'] {
  if (stack === NO_STACK) return null;
  const own = ownStacks[stack] as number;
  if (own < 0) return 'runtime';
  for (let at = stack; at >= own; at = profile.stacks.parent.get(at))
    if (hasTrait(placeOfStack(profile, at).kind, 'waits')) return 'runtime';
  const place = placeOfStack(profile, own);
  return place.kind === 'unknown' ? null : place;
}

/** Joins those with the same reason and place. Longest first. */
export function sumStalls(stalls: readonly Stall[]): Stall[] {
  const groups = groupBy(stalls, ({ reason, location }) => `${reason}\n${location && locationKey(location)}`);
  return [...groups]
    .map(([key, same]) => ({
      key,
      stall: { ...(same[0] as Stall), ns: Math.round(sumOf(same, ({ ns }) => ns)) },
    }))
    .sort((a, b) => b.stall.ns - a.stall.ns || compareText(a.key, b.key))
    .map(({ stall }) => stall);
}

/**
 * A thread that woke before its stack was read may have slept in a runtime, which is no stall of the program's. Its
 * other samples say how often. Without any, the short sleeps of a process with GPU work are taken for the runtime's.
 */
function ownShareOfUnplaced(profile: NamedProfile, reason: StallReason, alike: readonly Placed[]): number {
  const placed = alike.filter(({ place }) => place !== null);
  if (placed.length === 0) return reason === 'sleep' && profile.gpu.entries.length > 0 ? 0 : 1;
  return sumOf(placed, ({ place, ns }) => (place === 'runtime' ? 0 : ns)) / sumOf(placed, ({ ns }) => ns);
}

/** One thread's samples, scaled to the time that its clocks say it was blocked. */
export function findStalls(
  profile: NamedProfile,
  ownStacks: Int32Array,
  samples: readonly BlockedSample[],
  blockedNs: Nanoseconds,
): Stall[] {
  if (blockedNs <= 0) return [];
  const scale = scaleOf(samples, blockedNs);
  const stalls = STALL_REASONS.flatMap((reason) => {
    const alike = samples
      .filter((sample) => sample.reason === reason)
      .map(({ stack, ns }) => ({ place: ownPlace(profile, ownStacks, stack), ns: ns * scale }));
    const ownShare = ownShareOfUnplaced(profile, reason, alike);
    return alike.flatMap(({ place, ns }): Stall[] => {
      if (place === 'runtime') return [];
      return [{ reason, location: place && ownLocation(place), ns: place === null ? ns * ownShare : ns }];
    });
  });
  return sumStalls(stalls).filter(({ ns }) => ns > 0);
}
