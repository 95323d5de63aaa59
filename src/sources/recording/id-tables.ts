/** From the ids in a file's measurements to the rows of a profile. */
import { countAtOrBelow } from '../../model/collections.js';
import { NO_STACK } from '../../model/profile.js';
import { type Numbering, rankInJob } from '../../model/spawn.js';
import type { Rank } from '../../model/units.js';
import { BUCKET_COUNT, Damage } from './format.js';

/** What turns the ids and sample periods in a file's measurements into a profile's rows and times. */
export interface IdTables {
  samplePeriodNs: number;
  stackCount: number;
  /** The file's ids of call sites, in rising order, and their rows of the profile. */
  siteIds: Float64Array;
  siteRows: Float64Array;
  /** Empty in a job with one world. */
  numbering: Numbering[];
}

/** NO_RANK stays that, and so does a process of another world that was not recorded. */
export function peerRank({ numbering }: IdTables, stored: number): Rank {
  return numbering.length === 0 ? stored : rankInJob(numbering, stored);
}

export function stackRow({ stackCount }: IdTables, node: number): number {
  if (node < 1 || node > stackCount) throw new Damage('a sample names a stack that does not exist');
  return node - 1;
}

/** Node 0 means that the stack was not read. */
export function optionalStackRow(ids: IdTables, node: number): number {
  return node === 0 ? NO_STACK : stackRow(ids, node);
}

/** The collector's ids have no gaps, so the first guess is nearly always right. */
export function siteRow({ siteIds, siteRows }: IdTables, id: number): number {
  const guess = id - (siteIds[0] ?? 0);
  const isRight = guess >= 0 && guess < siteIds.length && siteIds[guess] === id;
  const at = isRight ? guess : countAtOrBelow(siteIds, id) - 1;
  if (siteIds[at] !== id) throw new Damage('a call names a call site that does not exist');
  return (siteRows[at] as number) | 0;
}

export function bucketOf(ticks: number): number {
  const bits = ticks < 2 ** 32 ? 32 - Math.clz32(ticks | 1) : 64 - Math.clz32(ticks / 2 ** 32);
  return Math.min(bits, BUCKET_COUNT - 1);
}
