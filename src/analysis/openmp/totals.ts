/** The OpenMP totals that a selection keeps. They have no timeline, so a period that is cut is shared out evenly. */
import {
  emptySums,
  type RegionShare,
  SHARE_SUMS,
  type ShareSums,
  type WaitPlace,
} from '../../model/openmp.js';
import type { Nanoseconds } from '../../model/units.js';
import { type SelectedProfile, selectedPart } from '../selection.js';

export interface ShareTotal {
  /** A row of the profile's threads. */
  thread: number;
  share: RegionShare;
  sums: ShareSums;
}

export interface PlaceTotal {
  share: RegionShare;
  place: WaitPlace;
  count: number;
  ns: Nanoseconds;
}

export function* shareTotals(profile: SelectedProfile): Generator<ShareTotal> {
  const { shareTotals: table, shares } = profile.openmp;
  for (let row = 0; row < table.share.length; row++) {
    const part = selectedPart(profile, table, row);
    if (part === 0) continue;
    const sums = emptySums();
    for (const name of SHARE_SUMS) sums[name] = Math.round(table[name].get(row) * part);
    yield { thread: table.thread.get(row), share: shares[table.share.get(row)] as RegionShare, sums };
  }
}

export function* placeTotals(profile: SelectedProfile): Generator<PlaceTotal> {
  const { placeTotals: table, places, shares } = profile.openmp;
  for (let row = 0; row < table.place.length; row++) {
    const part = selectedPart(profile, table, row);
    if (part === 0) continue;
    const place = places[table.place.get(row)] as WaitPlace;
    yield {
      share: shares[place.share] as RegionShare,
      place,
      count: Math.round(table.count.get(row) * part),
      ns: Math.round(table.ns.get(row) * part),
    };
  }
}
