/** Runs every rule, and keeps one finding for each cause that matters. */
import type { Finding } from '../model/finding.js';
import type { Note } from '../model/note.js';
import type { Seconds } from '../model/units.js';
import { describeSeconds, describeShare } from '../model/wording.js';
import { RECORDED_GPU_REMARKS, withGpuDiagnoses } from './gpu/recorded.js';
import { describeDeadlock } from './mpi/deadlock.js';
import { MPI_REMARKS, MPI_RULES } from './mpi/index.js';
import { OPENMP_REMARKS, OPENMP_RULES } from './openmp/index.js';
import { PLACEMENT_REMARKS, PLACEMENT_RULES } from './placement/index.js';
import type { Diagnosis, RunFacts } from './rule.js';

const RULES = [...PLACEMENT_RULES, ...MPI_RULES, ...OPENMP_RULES];
const REMARKS = [...PLACEMENT_REMARKS, ...MPI_REMARKS, ...OPENMP_REMARKS, ...RECORDED_GPU_REMARKS];

/** Shares of the elapsed time from which a loss is a finding, and a note. */
const FINDING_SHARE = 0.1;
const NOTE_SHARE = 0.03;

export interface Conclusions {
  findings: Finding[];
  notes: Note[];
}

function smallLossNote({ id, title, recoverableSeconds }: Diagnosis, elapsedSeconds: Seconds): Note {
  const seconds = recoverableSeconds ?? 0;
  return {
    id,
    message: `A small loss, ${describeSeconds(seconds)} (${describeShare(seconds / elapsedSeconds)}): ${title}.`,
  };
}

/** Measured losses come before those with no model, unless one of those spoils the whole run. */
function importance({ recoverableSeconds, spoilsRun }: Diagnosis): number {
  return spoilsRun ? Number.MAX_VALUE : (recoverableSeconds ?? -1);
}

/** Orders the diagnoses, drops those that another explains, and makes notes of the small ones. */
export function weigh(diagnoses: readonly Diagnosis[], elapsedSeconds: Seconds): Conclusions {
  const reaches = ({ recoverableSeconds, isAlwaysShown }: Diagnosis, share: number): boolean =>
    isAlwaysShown === true || recoverableSeconds === null || recoverableSeconds >= share * elapsedSeconds;
  const all = diagnoses.toSorted((a, b) => importance(b) - importance(a));
  const explained = new Set(
    all.flatMap((found) => (reaches(found, FINDING_SHARE) ? (found.explains ?? []) : [])),
  );
  const causes = all.filter(({ id }) => !explained.has(id));

  const findings = causes
    .filter((cause) => reaches(cause, FINDING_SHARE))
    .map(({ isAlwaysShown, spoilsRun, explains, ...finding }) => finding);
  const small = causes.filter((cause) => reaches(cause, NOTE_SHARE) && !reaches(cause, FINDING_SHARE));
  return { findings, notes: small.map((loss) => smallLossNote(loss, elapsedSeconds)) };
}

/** All that can be said of a run whose ranks can't be compared. */
export function diagnoseHang({ hang }: Pick<RunFacts, 'hang'>): Finding[] {
  return hang === null ? [] : [describeDeadlock(hang.deadlock, hang.stalls)];
}

export function diagnose(facts: RunFacts): Conclusions {
  const { findings, notes } = weigh(
    withGpuDiagnoses(
      facts,
      RULES.flatMap((rule) => rule(facts)),
    ),
    facts.elapsedSeconds,
  );
  return {
    findings: [...diagnoseHang(facts), ...findings],
    notes: [...notes, ...REMARKS.flatMap((remark) => remark(facts, findings))],
  };
}
