/** Runs the rules on another profiler's figures. */
import type { RunBudget } from '../../analysis/budget.js';
import { busyNs } from '../../analysis/gpu/summary.js';
import { getOrCreate, maxOf } from '../../model/collections.js';
import type { Finding } from '../../model/finding.js';
import type { Note } from '../../model/note.js';
import { toSeconds } from '../../model/units.js';
import { describeSeconds } from '../../model/wording.js';
import { type Conclusions, weigh } from '../diagnose.js';
import { gpuRemarks } from '../gpu/remarks.js';
import type { Diagnosis, ImportFacts } from '../rule.js';
import { IMPORT_RULES } from './index.js';

function diagnoses(facts: ImportFacts): Diagnosis[] {
  const byId = new Map<string, Diagnosis>();
  for (const found of IMPORT_RULES.flatMap((rule) => rule(facts))) getOrCreate(byId, found.id, () => found);
  return [...byId.values()];
}

/** Without this, a kernel that runs on one thread would pass as healthy. */
function launchSizeNotes({ gpu }: ImportFacts, findings: readonly Finding[]): Note[] {
  const timed = gpu.total.kernels.rows.filter(({ ns }) => ns !== null);
  if (findings.length > 0 || timed.length === 0 || timed.some(({ blocks }) => blocks !== null)) return [];
  const message =
    "A summary has no launch sizes, so it can't show a kernel that runs on one thread. The tool's database or GPU trace can.";
  return [{ id: 'no-launch-sizes', message }];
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
  const { findings, notes } = weigh(diagnoses(facts), toSeconds(elapsedNs ?? gpuNs));
  const message = `The input has no elapsed time, so losses are weighed against the GPU's ${describeSeconds(toSeconds(gpuNs))} of work.`;
  const basis: Note[] = elapsedNs === null && gpuNs > 0 ? [{ id: 'no-elapsed-time', message }] : [];
  return {
    findings,
    notes: [...notes, ...gpuRemarks(facts, findings), ...launchSizeNotes(facts, findings), ...basis],
  };
}
