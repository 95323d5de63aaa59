/** Divides the time in which a rank ran, outside MPI and the OpenMP runtime, by what its samples found it doing. */
import { ACTIVITIES, type Activity } from '../model/activities.js';
import { type Budget, COMPUTING_PARTS, partsOf, timeOfParts } from '../model/budget.js';
import { sumOf } from '../model/collections.js';
import type { Nanoseconds } from '../model/units.js';

/** Time that samples charge to the wrong part. Both are summed over the rank's threads. */
export interface Corrections {
  /** The budget has this already, and the GPU's runtime spins all through it. */
  gpuWaitNs: Nanoseconds;
  /** The kernel's time in page faults, which a sample charges to the code that touched the page. */
  pageFaultNs: Nanoseconds;
}

/** Which code took the faults is not known, so all the parts that compute give up the same share. */
function movePageFaults(sampled: Budget, pageFaultNs: Nanoseconds): void {
  const computingNs = timeOfParts(sampled, COMPUTING_PARTS);
  const movedNs = Math.min(pageFaultNs, computingNs);
  if (!(movedNs > 0)) return;
  for (const part of COMPUTING_PARTS) sampled[part] = (sampled[part] ?? 0) * (1 - movedNs / computingNs);
  sampled['memory-management'] = (sampled['memory-management'] ?? 0) + movedNs;
}

/** The clocks give `workNs`, and the samples only its shares. Without samples it is all own code. */
export function splitWork(
  workNs: Nanoseconds,
  sampledNs: Budget<Activity>,
  { gpuWaitNs, pageFaultNs }: Corrections,
): Budget {
  const sampled: Budget = { 'other-libraries': Math.max(0, (sampledNs.gpu ?? 0) - gpuWaitNs) };
  for (const [activity, ns] of partsOf(sampledNs)) {
    const { part } = ACTIVITIES[activity];
    if (part !== null) sampled[part] = (sampled[part] ?? 0) + ns;
  }
  movePageFaults(sampled, pageFaultNs);
  const parts = partsOf(sampled).filter(([, ns]) => ns > 0);
  const allNs = sumOf(parts, ([, ns]) => ns);
  if (allNs === 0) return { 'own-code': workNs };
  return Object.fromEntries(parts.map(([part, ns]) => [part, workNs * (ns / allNs)]));
}
