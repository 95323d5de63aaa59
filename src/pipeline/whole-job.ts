/** Analyses a job step by step, and judges it as a whole. */
import { endingNotes } from '../analysis/endings.js';
import type { Result, WholeJob } from '../analysis/result.js';
import { findActivities, type StandIn } from '../analysis/steps/activity.js';
import { budgetOfJob } from '../analysis/steps/budget.js';
import { failuresOfSteps, gapNotes, startUpNotes } from '../analysis/steps/notes.js';
import { coresOfJob, profileOfStep, type StepProfile } from '../analysis/steps/profile.js';
import { chooseStandIns } from '../analysis/steps/sample.js';
import { Schedule } from '../analysis/steps/schedule.js';
import { diagnoseJob } from '../findings/steps/rank-findings.js';
import { isFindingId } from '../findings/table.js';
import { isFailureNote, NOTE_IDS, type Note } from '../model/note.js';
import type { Run } from '../model/process.js';
import { type JobStep, lengthOf } from '../model/script.js';
import { describeOwnCode } from '../output/own-code/section.js';
import type { ScriptView } from './choose-steps.js';
import { analyse } from './judge.js';
import type { Source } from './source.js';

/** For a caller that wants more of each step's result than the job keeps. */
export type OnStep = (step: JobStep, result: Result) => void;

/** Of the job. The small losses of a step with less are too small to mention. */
const MAIN_SHARE = 0.5;

const OF_THE_FOLDER: readonly string[] = [NOTE_IDS.unreadableFile, NOTE_IDS.otherRuns, NOTE_IDS.stepShown];

/** The runs that a report of the whole job reads, beside the one that it shows. */
export function stepsToAnalyse({ script, shown, scope }: ScriptView): JobStep[] {
  if (scope !== 'job') return [];
  const analysed = new Set(chooseStandIns(script, shown).values());
  return script.steps.filter((step) => analysed.has(step) && !(shown.length === 1 && step === shown[0]));
}

function profileOf(source: Source, result: Result, ofCommand: readonly Note[]): StepProfile {
  const isOwn = ({ id }: Note): boolean =>
    !OF_THE_FOLDER.includes(id) && !ofCommand.some((note) => note.id === id);
  return profileOfStep(result.summary, {
    budget: result.budget.mean,
    findings: result.findings,
    isComplete: result.isComplete,
    failures: source.caveats(result).leading.filter(isOwn),
    hottest: describeOwnCode(result).functions[0]?.location ?? null,
  });
}

/** Those on the tables: what they lack, and for one step, what was fine or a small loss. */
function notesOnTables(source: Source, result: Result, { shown }: ScriptView, schedule: Schedule): Note[] {
  const { leading, trailing } = source.caveats(result);
  const [step] = shown;
  if (step === undefined) return [];
  const isMain = shown.length === 1 && (schedule.wallNs.get(step) ?? 0) >= MAIN_SHARE * schedule.elapsedNs;
  const ofVerdict = result.notes.slice(leading.length, result.notes.length - trailing.length);
  const kept = ofVerdict.filter(
    ({ id }) => isMain || (shown.length === 1 && !isFindingId(id) && id !== NOTE_IDS.placementFine),
  );
  const lead = shown.length === 1 ? `In step ${step.number}: ` : '';
  return [...kept.map(({ id, message }) => ({ id, message: lead + message })), ...trailing];
}

function sampleNotes(standIns: ReadonlyMap<JobStep, JobStep>): Note[] {
  const analysed = new Set(standIns.values()).size;
  const message = `${analysed} of ${standIns.size} steps were analysed. The budget and the findings take each of the others to be like a run of the same program, of like length.`;
  return analysed < standIns.size ? [{ id: 'steps-sampled', message }] : [];
}

async function judgeJob(source: Source, result: Result, onStep: OnStep): Promise<WholeJob> {
  const { view, open } = source.steps as NonNullable<Source['steps']>;
  const { script, shown } = view;
  const ofCommand = [...endingNotes({ ...source.job.run, ranks: new Map() })];
  const profiles = new Map<JobStep, StepProfile>();
  const keep = (step: JobStep, from: Source, analysed: Result): void => {
    profiles.set(step, profileOf(from, analysed, ofCommand));
    onStep(step, analysed);
  };
  if (shown.length === 1) keep(shown[0] as JobStep, source, result);
  for (const step of stepsToAnalyse(view)) {
    const ofStep = open(step.run as Run);
    keep(step, ofStep, await analyse(ofStep));
  }

  const chosen = chooseStandIns(script, shown);
  const standIns = new Map<JobStep, StandIn>();
  for (const [step, analysed] of chosen) {
    const scale = step === analysed ? 1 : lengthOf(step) / (lengthOf(analysed) || 1);
    standIns.set(step, { analysed, profile: profiles.get(analysed) as StepProfile, scale });
  }
  const standInOf = (step: JobStep): StandIn | undefined => standIns.get(step);
  const schedule = new Schedule(findActivities(script.steps, standInOf), script.elapsedNs);
  const seen = [profileOf(source, result, ofCommand), ...profiles.values()].flatMap(({ nodes }) => nodes);
  const cores = coresOfJob(seen, script.allocation);
  const verdict = diagnoseJob({ script, schedule, cores, standInOf });
  const failures = failuresOfSteps(schedule, profiles);
  const leading = [...failures.notes, ...ofCommand];
  return {
    schedule,
    standIns,
    cores,
    budget: budgetOfJob(schedule, standInOf),
    findings: verdict.findings,
    isComplete: failures.isComplete,
    notes: [
      ...leading.filter(isFailureNote),
      ...leading.filter((note) => !isFailureNote(note)),
      ...result.notes.filter(({ id }) => OF_THE_FOLDER.includes(id)),
      ...verdict.notes,
      ...gapNotes(script, schedule.gaps),
      ...startUpNotes(script),
      ...sampleNotes(chosen),
      ...notesOnTables(source, result, view, schedule),
    ],
  };
}

/** As `analyse`, with the job's steps, and where they are several, the verdict on them all. */
export async function analyseJob(source: Source, onStep: OnStep = () => {}): Promise<Result> {
  const result = await analyse(source);
  if (source.steps === undefined) return result;
  const { script, shown, scope } = source.steps.view;
  const whole = scope === 'job' ? await judgeJob(source, result, onStep) : null;
  return { ...result, steps: { script, shown, whole } };
}
