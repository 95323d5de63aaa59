/** Time by parallel directive, for one rank or merged over many. */
import { compareText, getOrCreate, maxOf, mergeMaps } from '../../model/collections.js';
import type { SourceLocation } from '../../model/names.js';
import {
  addSums,
  emptySums,
  presentNs,
  type RegionShare,
  SHARE_TIMES,
  type ShareSums,
  type WaitKind,
} from '../../model/openmp.js';
import type { FrameIndex } from '../../model/profile.js';
import type { Nanoseconds } from '../../model/units.js';
import { type CodePlace, locationKey } from '../code-places.js';
import { ownLocation } from '../own-code.js';
import type { SelectedProfile } from '../selection.js';
import { isInRuntime } from './runtimes.js';
import { placeTotals, shareTotals } from './totals.js';

export interface RegionWait {
  kind: WaitKind;
  location: SourceLocation;
  count: number;
  /** Over threads. For a barrier, the waiting that unequal work caused. */
  ns: Nanoseconds;
}

export interface Region {
  /** The same on every rank. */
  key: string;
  module: string;
  location: SourceLocation;
  isNested: boolean;
  /** The largest. */
  teamSize: number;
  /** By number in the team. */
  threads: ShareSums[];
  /** Times alone, for the mean thread of all that run the region at once: what each adds to the wall time. */
  perThread: ShareSums;
  waits: Map<string, RegionWait>;
}

function placeOf(profile: SelectedProfile, frame: FrameIndex): CodePlace {
  return profile.places[frame] as CodePlace;
}

/** A body's first instruction has the directive's line. In a stripped library only its caller may have a name. */
function locate(profile: SelectedProfile, { frame, caller }: RegionShare): SourceLocation {
  const [body, call] = [placeOf(profile, frame), placeOf(profile, caller)];
  if (frame === caller) return ownLocation(call);
  const useCaller = !body.named && call.named && call.module === body.module;
  return { function: (useCaller ? call : body).function, file: body.file, line: body.line };
}

function newRegion(profile: SelectedProfile, share: RegionShare): Region {
  const { module } = placeOf(profile, share.frame);
  const location = locate(profile, share);
  const frame = profile.frames[share.frame];
  // Without lines, only the address tells two regions of one function apart.
  const address = location.line === null && frame?.kind === 'code' ? frame.address : '';
  const isNested = share.outerThreads > 0;
  const key = [module, locationKey(location), address, isNested].join('\n');
  return {
    key,
    module,
    location,
    isNested,
    teamSize: 0,
    threads: [],
    perThread: emptySums(),
    waits: new Map(),
  };
}

function addThread({ threads }: Region, number: number, sums: ShareSums): void {
  while (threads.length <= number) threads.push(emptySums());
  addSums(threads[number] as ShareSums, sums);
}

/** A call that ends a body becomes a jump, and seems to come from whatever ran the body. */
function locateWait(profile: SelectedProfile, frame: FrameIndex, region: Region): SourceLocation {
  const place = placeOf(profile, frame);
  const isLost = place.identity === null || place.kind === 'profiler' || isInRuntime(profile, place);
  return isLost ? region.location : ownLocation(place);
}

function addProfile(regions: Map<string, Region>, profile: SelectedProfile): void {
  const byShare = new Map<RegionShare, Region>();
  const regionOf = (share: RegionShare): Region =>
    getOrCreate(byShare, share, () => {
      const region = newRegion(profile, share);
      return getOrCreate(regions, region.key, () => region);
    });

  for (const { share, sums } of shareTotals(profile)) {
    const region = regionOf(share);
    region.teamSize = Math.max(region.teamSize, share.teamSize);
    addThread(region, share.number, sums);
    const atOnce = share.teamSize * Math.max(1, share.outerThreads);
    for (const name of SHARE_TIMES) region.perThread[name] += Math.round(sums[name] / atOnce);
  }
  for (const { share, place, count, ns } of placeTotals(profile)) {
    const region = regionOf(share);
    const location = locateWait(profile, place.frame, region);
    const key = `${place.kind}\n${locationKey(location)}`;
    const wait = getOrCreate(region.waits, key, () => ({ kind: place.kind, location, count: 0, ns: 0 }));
    wait.count += count;
    wait.ns += ns;
  }
}

export function sumRegions(profiles: readonly SelectedProfile[]): Region[] {
  const regions = new Map<string, Region>();
  for (const profile of profiles) addProfile(regions, profile);
  return [...regions.values()].filter(({ threads }) => threads.length > 0);
}

/** Adds up the regions that have one key, and leaves its input alone. Longest first. */
export function mergeRegions(regions: readonly Region[]): Region[] {
  const merged = new Map<string, Region>();
  for (const region of regions) {
    const empty = (): Region => ({ ...region, threads: [], perThread: emptySums(), waits: new Map() });
    const into = getOrCreate(merged, region.key, empty);
    into.teamSize = Math.max(into.teamSize, region.teamSize);
    for (const [number, sums] of region.threads.entries()) addThread(into, number, sums);
    addSums(into.perThread, region.perThread);
    mergeMaps(into.waits, structuredClone(region.waits), (total, wait) => {
      total.count += wait.count;
      total.ns += wait.ns;
    });
  }
  return [...merged.values()].sort((a, b) => wallNs(b) - wallNs(a) || compareText(a.key, b.key));
}

/** Over the team's threads. */
export function regionSums({ threads }: Region): ShareSums {
  const total = emptySums();
  for (const sums of threads) addSums(total, sums);
  return total;
}

// The first thread is in every instance from start to end, but a selection may leave it out.
export const wallNs = ({ threads }: Region): Nanoseconds => maxOf(threads, presentNs);
export const instancesOf = ({ threads }: Region): number => maxOf(threads, (sums) => sums.instances);
export const barriersOf = ({ threads }: Region): number => maxOf(threads, (sums) => sums.barriers);

/** Longest first. */
export function rankedWaits({ waits }: Region): RegionWait[] {
  return [...waits]
    .sort(([keyA, a], [keyB, b]) => b.ns - a.ns || compareText(keyA, keyB))
    .map(([, wait]) => wait);
}
