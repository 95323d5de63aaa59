/** For the rules that have only another tool's totals to go by. */
import type { Nanoseconds } from '../model/units.js';
import { describeNs, describeShare } from '../model/wording.js';
import { FINDING_SHARE, type RunFacts } from './rule.js';

export const RECORD_IT = "record the job with 'ranklens run'";

/** `32.4 s (19% of the run)`. */
export function describeLoss(ns: Nanoseconds, { elapsedNs }: RunFacts): string {
  return elapsedNs ? `${describeNs(ns)} (${describeShare(ns / elapsedNs)} of the run)` : describeNs(ns);
}

/** The arbiter shows every claim that has no figure, so its rule must judge the size. */
export function isLarge(ns: Nanoseconds, { elapsedNs }: RunFacts): boolean {
  return elapsedNs !== null && ns >= FINDING_SHARE * elapsedNs;
}
