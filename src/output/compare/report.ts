/** Turns a comparison into what JSON prints whole and the other formats print parts of. */
import type { Comparison, Match, Regression } from '../../analysis/compare/compare.js';
import { ASSUMED_MARGIN } from '../../analysis/compare/noise.js';
import { type Contender, secondsPerUnit } from '../../analysis/compare/typical.js';
import { explain } from '../../findings/compare/explain.js';
import type { Measure, WorkUnit } from '../../model/comparison.js';
import type { Note } from '../../model/note.js';
import { describeShare } from '../../model/wording.js';
import type { ComparedPair, ComparedRun, ComparisonReport } from './schema.js';

/** What is known of a configuration beside its times. */
export type RunDetails = Pick<
  ComparedRun,
  'path' | 'threads' | 'efficiency' | 'command' | 'placementProblem'
>;

export interface ComparisonContext {
  measure: Measure;
  workUnit: WorkUnit;
  /** By label. */
  details: ReadonlyMap<string, RunDetails>;
  notes: Note[];
}

const MEASURE_NOTES: Partial<Record<Measure, string>> = {
  gpu: "An input has no elapsed time, so these are the GPUs' seconds in kernels and copies.",
  cpu: 'An input has no elapsed time, so these are CPU seconds, summed over ranks and threads.',
};

function runRow(
  contender: Contender,
  { contenders, tied }: Comparison,
  context: ComparisonContext,
): ComparedRun {
  const { label, ranks, cores, typical, trials, units } = contender;
  const { path, threads, efficiency, command, placementProblem } = context.details.get(label) as RunDetails;
  const elapsedSeconds = context.measure === 'wall' ? typical.seconds : null;
  return {
    label,
    path,
    ranks,
    threads,
    cores,
    elapsedSeconds,
    seconds: typical.seconds,
    repeatSeconds: trials.map(({ seconds }) => seconds),
    coreSeconds: elapsedSeconds === null || cores === null ? null : elapsedSeconds * cores,
    throughput: units / typical.seconds,
    slowdown: secondsPerUnit(contender) / secondsPerUnit(contenders[0] as Contender),
    tiesWithFastest: tied.includes(contender),
    efficiency,
    parts: typical.parts,
    command,
    placementProblem,
  };
}

function pairRow({
  kind,
  subject,
  reference,
  seconds,
  isTie,
  margin,
  causes,
  functions,
  kernels,
}: Match): ComparedPair {
  const labels = { run: subject.label, reference: reference.label };
  return { kind, ...labels, seconds, tie: isTie, noiseMargin: margin, causes, functions, kernels };
}

/** The note on each row of `undecided`. */
export const UNDECIDED_NOTE = 'regression-within-noise';

function doubtfulRegression({ subject, baseline, slowdown, margin }: Regression): Note {
  return {
    id: UNDECIDED_NOTE,
    message:
      `Can't tell whether ${subject.label} is within --fail-above. Its median is ${(1 + slowdown).toFixed(2)}× that of ` +
      `${baseline.label}, and these runs can't show a difference of less than ${describeShare(margin ?? 0)}. ` +
      'Record more runs into both folders, on a quiet machine, or raise --fail-above.',
  };
}

function regressionRow({ subject, baseline, slowdown }: Regression): ComparisonReport['regressions'][number] {
  return { run: subject.label, baseline: baseline.label, slowdown };
}

function* notesOn({ matches, regressions }: Comparison, { measure }: ComparisonContext): Generator<Note> {
  const message = MEASURE_NOTES[measure];
  if (message !== undefined) yield { id: 'no-elapsed-time', message };
  if (matches.some(({ margin }) => margin === null)) {
    yield {
      id: 'noise-unknown',
      message:
        `With one run a side, ranklens can't know the noise. It takes up to ${describeShare(ASSUMED_MARGIN)} for a ` +
        "tie, or --fail-above's figure if that is less. For repeats, record into each folder several times.",
    };
  }
  yield* regressions.filter(({ isTie }) => isTie).map(doubtfulRegression);
}

export function buildComparisonReport(comparison: Comparison, context: ComparisonContext): ComparisonReport {
  const runs = comparison.contenders.map((contender) => runRow(contender, comparison, context));
  const findings = comparison.matches.flatMap((match) =>
    explain(match).map((finding) => ({ ...finding, run: match.subject.label })),
  );
  const misplaced = runs.flatMap(({ label, placementProblem }) =>
    placementProblem === null
      ? []
      : [{ id: 'placement-not-applied', message: `${label}: ${placementProblem}` }],
  );
  return {
    schemaVersion: 1,
    measure: context.measure,
    workUnit: context.workUnit,
    runs,
    findings: findings.sort((a, b) => (b.recoverableSeconds ?? 0) - (a.recoverableSeconds ?? 0)),
    differences: comparison.matches.map(pairRow),
    scaling: comparison.scaling.map(({ best, ...step }) => ({ ...step, run: best.label })),
    regressions: comparison.regressions.filter(({ isTie }) => !isTie).map(regressionRow),
    undecided: comparison.regressions.filter(({ isTie }) => isTie).map(regressionRow),
    launchLine: runs[0]?.command ?? null,
    notes: [...context.notes, ...misplaced, ...notesOn(comparison, context)],
  };
}
