/** Runs the rules on another profiler's figures. */
import { gpuBudget, type RunBudget } from '../../analysis/budget.js';
import { busyNs } from '../../analysis/gpu/summary.js';
import { maxOf } from '../../model/collections.js';
import type { Finding } from '../../model/finding.js';
import { NOTE_IDS, type Note } from '../../model/note.js';
import { toSeconds } from '../../model/units.js';
import { describeSeconds } from '../../model/wording.js';
import { arbitrate, type Conclusions } from '../arbiter.js';
import { GPU_RULES } from '../diagnose.js';
import { gpuRemarks } from '../gpu/remarks.js';
import { reportedCommunication, reportedImbalance } from '../reported/mpi.js';
import { reportedOpenMpImbalance, reportedSerialTime } from '../reported/openmp.js';
import { reportedOversubscription } from '../reported/oversubscribed.js';
import type { ImportFacts, ImportRule } from '../rule.js';
import { communicationBound } from './communication-bound.js';
import { loadImbalance } from './load-imbalance.js';

const IMPORT_RULES: ImportRule[] = [
  ...GPU_RULES,
  loadImbalance,
  communicationBound,
  reportedOversubscription,
  reportedImbalance,
  reportedCommunication,
  reportedOpenMpImbalance,
  reportedSerialTime,
];

/** Without this, a kernel that runs on one thread would pass as healthy. */
function launchSizeNotes({ gpu }: ImportFacts, findings: readonly Finding[]): Note[] {
  const timed = gpu.total.kernels.rows.filter(({ ns }) => ns !== null);
  if (findings.length > 0 || timed.length === 0 || timed.some(({ blocks }) => blocks !== null)) return [];
  const message =
    "A summary has no launch sizes, so it can't show a kernel that runs on one thread. The tool's database or GPU trace can.";
  return [{ id: NOTE_IDS.noLaunchSizes, message }];
}

export function diagnoseImport(facts: ImportFacts & { budget: RunBudget }): Conclusions {
  const { elapsedNs, gpu } = facts;
  const gpuNs = Math.max(
    0,
    maxOf(
      gpu.users.flatMap(({ uses }) => uses),
      busyNs,
    ),
  );
  const { findings, notes } = arbitrate(
    IMPORT_RULES.flatMap((rule) => rule(facts)),
    { threads: facts.budget.mean, gpus: gpuBudget(gpu, elapsedNs, facts.rankCount) },
    toSeconds(elapsedNs ?? gpuNs),
  );
  const message = `The input has no elapsed time, so losses are weighed against the GPU's ${describeSeconds(toSeconds(gpuNs))} of work.`;
  const basis: Note[] = elapsedNs === null && gpuNs > 0 ? [{ id: 'no-elapsed-time', message }] : [];
  return {
    findings,
    notes: [...notes, ...gpuRemarks(facts, findings), ...launchSizeNotes(facts, findings), ...basis],
  };
}
