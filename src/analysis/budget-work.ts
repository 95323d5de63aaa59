/** Divides the time in which a rank ran, outside MPI and the OpenMP runtime, by what its samples found it doing. */
import { ACTIVITIES, type Activity } from '../model/activities.js';
import { type Budget, COMPUTING_PARTS, partsOf } from '../model/budget.js';
import { sumOf } from '../model/collections.js';
import type { Nanoseconds } from '../model/units.js';

/** Time that samples charge to the wrong part. */
export interface Corrections {
  /** Summed over threads. The budget has this already, and the GPU's runtime spins all through it. */
  gpuWaitNs: Nanoseconds;
  /** Of the time outside system calls: repeated page faults, which a sample charges to the code that touched the page. */
  pageFaultShare: number;
}

/** Which code took the faults is not known, so all the parts that compute give up the same share. */
function movePageFaults(sampled: Budget, share: number): void {
  for (const part of COMPUTING_PARTS) {
    if (part === 'memory-management' || part === 'kernel') continue;
    const movedNs = share * (sampled[part] ?? 0);
    sampled[part] = (sampled[part] ?? 0) - movedNs;
    sampled['memory-management'] = (sampled['memory-management'] ?? 0) + movedNs;
  }
}

/** The clocks give `workNs`, and the samples only its shares. Without samples it is all own code. */
export function splitWork(
  workNs: Nanoseconds,
  sampledNs: Budget<Activity>,
  { gpuWaitNs, pageFaultShare }: Corrections,
): Budget {
  const sampled: Budget = { 'other-libraries': Math.max(0, (sampledNs.gpu ?? 0) - gpuWaitNs) };
  for (const [activity, ns] of partsOf(sampledNs)) {
    const { part } = ACTIVITIES[activity];
    if (part !== null) sampled[part] = (sampled[part] ?? 0) + ns;
  }
  movePageFaults(sampled, pageFaultShare);
  const parts = partsOf(sampled).filter(([, ns]) => ns > 0);
  const allNs = sumOf(parts, ([, ns]) => ns);
  if (allNs === 0) return { 'own-code': workNs };
  return Object.fromEntries(parts.map(([part, ns]) => [part, workNs * (ns / allNs)]));
}
