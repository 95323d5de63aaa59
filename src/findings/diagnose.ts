/** The list of rules, and running them on a recording. */
import { gpuBudget } from '../analysis/budget.js';
import { layOutJob } from '../analysis/placement/layout.js';
import type { Finding } from '../model/finding.js';
import { launcherOf } from '../model/launcher.js';
import { processesOf } from '../model/process.js';
import { toNanoseconds } from '../model/units.js';
import { arbitrate, type Conclusions } from './arbiter.js';
import { gpuIdle } from './gpu/gpu-idle.js';
import { gpuNotUsed, unusedAllocation } from './gpu/gpu-not-used.js';
import { hostFallback } from './gpu/host-fallback.js';
import { launchBound } from './gpu/launch-bound.js';
import { gpuLoadImbalance } from './gpu/load-imbalance.js';
import { profilerConflict } from './gpu/profiler-conflict.js';
import { ranksShareGpu } from './gpu/ranks-share-gpu.js';
import { gpuRemarks } from './gpu/remarks.js';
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
import { oversubscribed } from './placement/oversubscribed.js';
import { placementRemark } from './placement/remarks.js';
import { threadsShareCore } from './placement/threads-share-core.js';
import { unoptimisedBuild } from './placement/unoptimised-build.js';
import type { GpuFacts, GpuRule, Remark, Rule, RunFacts } from './rule.js';

export const LAYOUT_RULES: LayoutRule[] = [threadsShareCore, oversubscribed, idleCores];

export const GPU_RULES: GpuRule[] = [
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

const layoutRules: Rule = ({ run, summary }) => {
  const job = layOutJob(run, summary.ranks);
  return job === null ? [] : LAYOUT_RULES.flatMap((rule) => rule(job));
};

/** Their order does not matter: the table of findings has the one that does. */
const RULES: Rule[] = [
  deadlock,
  notOneMpiJob,
  layoutRules,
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
  ...GPU_RULES,
];

const REMARKS: Remark[] = [placementRemark, waitRemarks, unmeasuredRuntimes, gpuRemarks];

function gpuFactsOf({ run, summary, elapsedSeconds }: RunFacts): GpuFacts {
  const [process] = processesOf(run);
  return {
    gpu: summary.gpu,
    elapsedNs: toNanoseconds(elapsedSeconds),
    rankCount: run.ranks.size,
    isOneJob: true,
    ...(process && {
      launch: { launcher: launcherOf(process), hasDeviceList: process.variables.has('CUDA_VISIBLE_DEVICES') },
    }),
  };
}

/** All that can be said of a run whose ranks can't be compared. */
export function diagnoseHang(facts: Pick<RunFacts, 'hang'>): Finding[] {
  return arbitrate(deadlock(facts), { threads: {}, gpus: {} }, 0).findings;
}

export function diagnose(runFacts: RunFacts): Conclusions {
  const facts = { ...runFacts, ...gpuFactsOf(runFacts) };
  const { findings, notes } = arbitrate(
    RULES.flatMap((rule) => rule(facts)),
    { threads: facts.budget.mean, gpus: gpuBudget(facts.gpu, facts.elapsedNs, facts.rankCount) },
    facts.elapsedSeconds,
  );
  return { findings, notes: [...notes, ...REMARKS.flatMap((remark) => remark(facts, findings))] };
}
