/** The list of rules, and running them. */
import { gpuBudget } from '../analysis/budget.js';
import { busyNs } from '../analysis/gpu/summary.js';
import { layOutJob } from '../analysis/placement/layout.js';
import { maxOf } from '../model/collections.js';
import type { Finding } from '../model/finding.js';
import { toSeconds } from '../model/units.js';
import { describeSeconds } from '../model/wording.js';
import { arbitrate, type Conclusions } from './arbiter.js';
import { gpuIdle } from './gpu/gpu-idle.js';
import { gpuNotUsed, unusedAllocation } from './gpu/gpu-not-used.js';
import { hostFallback } from './gpu/host-fallback.js';
import { launchBound } from './gpu/launch-bound.js';
import { gpuLoadImbalance } from './gpu/load-imbalance.js';
import { profilerConflict } from './gpu/profiler-conflict.js';
import { ranksShareGpu } from './gpu/ranks-share-gpu.js';
import { gpuRemarks, launchSizeRemarks } from './gpu/remarks.js';
import { repeatedTransfers } from './gpu/repeated-transfers.js';
import { serialKernel } from './gpu/serial-kernel.js';
import { smallTransfers } from './gpu/small-transfers.js';
import { unifiedMemory } from './gpu/unified-memory.js';
import { wrongDevice } from './gpu/wrong-device.js';
import { communicationBound } from './mpi/communication-bound.js';
import { deadlock } from './mpi/deadlock.js';
import { loadImbalance } from './mpi/load-imbalance.js';
import { manySmallMessages } from './mpi/many-small-messages.js';
import { mpiFileIo } from './mpi/mpi-file-io.js';
import { waitRemarks } from './mpi/remarks.js';
import { tooMuchPolling } from './mpi/too-much-polling.js';
import { openMpImbalance } from './openmp/imbalance.js';
import { lockContention } from './openmp/lock-contention.js';
import { openMpOverhead } from './openmp/overhead.js';
import { serialTime } from './openmp/serial-time.js';
import { twoOpenMpRuntimes } from './openmp/two-runtimes.js';
import { unmeasuredRuntimes } from './openmp/unmeasured.js';
import { blockedTime } from './placement/blocked-time.js';
import { idleCores } from './placement/idle-cores.js';
import type { LayoutRule } from './placement/nodes.js';
import { notOneMpiJob } from './placement/not-one-mpi-job.js';
import { oversubscribed, statedOversubscription } from './placement/oversubscribed.js';
import { placementRemark } from './placement/remarks.js';
import { threadsShareCore } from './placement/threads-share-core.js';
import { unoptimisedBuild } from './placement/unoptimised-build.js';
import type { Remark, Rule, RunFacts } from './rule.js';

export const LAYOUT_RULES: LayoutRule[] = [threadsShareCore, oversubscribed, idleCores];

const layoutRules: Rule = ({ job, summary }) => {
  const layout = layOutJob(job.run, summary.ranks);
  return layout === null ? [] : LAYOUT_RULES.flatMap((rule) => rule(layout));
};

/** Their order does not matter: the table of findings has the one that does. */
const RULES: Rule[] = [
  deadlock,
  notOneMpiJob,
  layoutRules,
  statedOversubscription,
  unoptimisedBuild,
  blockedTime,
  loadImbalance,
  manySmallMessages,
  communicationBound,
  tooMuchPolling,
  mpiFileIo,
  openMpImbalance,
  serialTime,
  openMpOverhead,
  lockContention,
  twoOpenMpRuntimes,
  unusedAllocation,
  repeatedTransfers,
  smallTransfers,
  serialKernel,
  gpuLoadImbalance,
  gpuNotUsed,
  hostFallback,
  wrongDevice,
  ranksShareGpu,
  profilerConflict,
  gpuIdle,
  launchBound,
  unifiedMemory,
];

const REMARKS: Remark[] = [placementRemark, waitRemarks, unmeasuredRuntimes, gpuRemarks, launchSizeRemarks];

/** All that can be said of a run whose ranks can't be compared. */
export function diagnoseHang(facts: Pick<RunFacts, 'hang'>): Finding[] {
  return arbitrate(deadlock(facts), { threads: {}, gpus: {} }, 0).findings;
}

export function diagnose(facts: RunFacts): Conclusions {
  const { job, gpu, budget, elapsedNs } = facts;
  const gpuNs = Math.max(
    0,
    maxOf(
      gpu.users.flatMap(({ uses }) => uses),
      busyNs,
    ),
  );
  const { findings, notes } = arbitrate(
    RULES.flatMap((rule) => rule(facts)),
    { threads: budget.mean, gpus: gpuBudget(gpu, elapsedNs, job.foundRanks) },
    toSeconds(elapsedNs ?? gpuNs),
  );
  notes.push(...REMARKS.flatMap((remark) => remark(facts, findings)));
  if (elapsedNs === null && gpuNs > 0) {
    const message = `The input has no elapsed time, so losses are weighed against the GPU's ${describeSeconds(toSeconds(gpuNs))} of work.`;
    notes.push({ id: 'no-elapsed-time', message });
  }
  return { findings, notes };
}
