/** Which of a job's steps a report's tables are of, and whether its verdict is of the whole job. */
import { stoppedEarly } from '../analysis/budget.js';
import { type Activity, activeNs, findActivities, uncovered } from '../analysis/steps/activity.js';
import { describeFailure, gapNotes, isNotableGap } from '../analysis/steps/notes.js';
import { Schedule } from '../analysis/steps/schedule.js';
import { sumOf } from '../model/collections.js';
import { InputError } from '../model/errors.js';
import { launcherPlace } from '../model/launcher.js';
import { NOTE_IDS, type Note } from '../model/note.js';
import { isPool, processesOf, type Run } from '../model/process.js';
import { describeNumbers, describeProgram, type JobStep, type Script, usesMpi } from '../model/script.js';
import { describeList, plural } from '../model/wording.js';

/** Of the job's time, or of the main step's CPU time. With less, the other steps are only its helpers. */
const HELPERS_SHARE = 0.05;
const LEAST_OTHER_NS = 0.1e9;

/** What a launcher and ranklens's own agent may use to start each rank. */
const LAUNCH_CPU_NS = 0.1e9;

export interface ScriptView {
  script: Script;
  /** The steps that the tables are of. */
  shown: JobStep[];
  /** `program` is one program, with at most some helpers. `step` is a step by itself, as `--step` or a filter asks. */
  scope: 'program' | 'job' | 'step';
}

export interface StepChoice {
  step: number | null;
  /** The MPI job that `--run` named. */
  named: Run | null;
  isFiltered: boolean;
}

type Recorded = JobStep & { run: Run };

const isRecorded = (step: JobStep): step is Recorded => step.run !== null;

/** The MPI program in which the job stopped, or else the largest. Without MPI, the largest step. */
function mainStep(activities: readonly Activity[]): Recorded | undefined {
  const recorded = activities.filter(({ step }) => isRecorded(step));
  const withMpi = recorded.filter(({ step }) => usesMpi(step.run));
  const last = withMpi.at(-1)?.step as Recorded | undefined;
  if (last !== undefined && processesOf(last.run).some(stoppedEarly)) return last;
  const size = (activity: Activity): number => activity.step.ranks * activeNs(activity);
  const [largest] = (withMpi.length > 0 ? withMpi : recorded).toSorted((a, b) => size(b) - size(a));
  return largest?.step as Recorded | undefined;
}

function hasOtherWork(script: Script, activities: readonly Activity[], main: JobStep): boolean {
  const others = script.steps.filter((step) => step !== main);
  const isOutside = ({ start, end }: JobStep): boolean => start < main.start || end > main.end;
  if (others.some((step) => usesMpi(step.run) || (isOutside(step) && describeFailure(step) !== null)))
    return true;
  const { wallNs, gapNs } = new Schedule(activities, script.elapsedNs);
  const otherNs = sumOf(others, (step) => wallNs.get(step) ?? 0);
  if (otherNs >= Math.max(LEAST_OTHER_NS, HELPERS_SHARE * script.elapsedNs)) return true;
  if (
    sumOf(others, ({ run, cpuNs }) => (run === null ? 0 : cpuNs)) >=
    Math.max(LEAST_OTHER_NS, HELPERS_SHARE * main.cpuNs)
  )
    return true;
  const outsideNs = Math.min(gapNs, script.elapsedNs - (main.end - main.start));
  if (script.name === null || !isNotableGap(outsideNs, script.elapsedNs)) return false;
  // A launcher may take long to reach its nodes, but it mostly waits. A static program or a shell's loop computes.
  const isLaunched = main.run !== null && processesOf(main.run).some((each) => launcherPlace(each) !== null);
  const unexplainedNs = (script.unrecordedCpuNs ?? 0) - main.ranks * LAUNCH_CPU_NS;
  return !isLaunched || isNotableGap(unexplainedNs, script.elapsedNs);
}

function numberedStep({ steps }: Script, number: number): Recorded {
  const step = steps[number - 1];
  if (step === undefined)
    throw new InputError(
      `there is no step ${number}: the job has ${plural(steps.length, 'step')}. --view steps lists them.`,
    );
  if (isRecorded(step)) return step;
  throw new InputError(
    `step ${number} is ${describeProgram(step)}. A program of under 50 ms is timed but not sampled, so --view steps has all that is known.`,
  );
}

/** A script's serial programs share their tables, as one rank. */
function serialSteps({ steps }: Script, main: Recorded): Recorded[] {
  const isSerial = (step: JobStep): step is Recorded =>
    isRecorded(step) && step.ranks === 1 && !usesMpi(step.run) && !isPool(step.run);
  return isSerial(main) ? steps.filter(isSerial) : [main];
}

function asOneRun(steps: readonly Recorded[]): Run {
  const [{ run }] = steps as [Recorded];
  if (steps.length === 1) return run;
  const runs = steps.map((step) => step.run);
  return {
    ...run,
    ranks: new Map([[0, runs.flatMap(processesOf)]]),
    bystanders: runs.flatMap(({ bystanders }) => bystanders),
    successors: runs.flatMap(({ successors = [] }) => successors),
  };
}

function shownNote({ shown, scope, script }: ScriptView): Note {
  const programs = describeList([...new Set(shown.map(({ program }) => program))]);
  const steps = `${describeNumbers(shown.map(({ number }) => number))} (${programs})`;
  const what =
    scope === 'job'
      ? `Functions, ranks and the other details are those of ${steps}`
      : `This is only ${steps}, of the job's ${script.steps.length}`;
  return {
    id: NOTE_IDS.stepShown,
    message: `${what}. --view steps lists the steps, and --step N opens one.`,
  };
}

/** `chosen` is the run by which the job was chosen. */
export function chooseSteps(
  script: Script,
  chosen: Run,
  choice: StepChoice,
): { run: Run; view: ScriptView; notes: Note[] } {
  const { launch, laterLaunch } = chosen;
  const activities = findActivities(script.steps);
  const main = mainStep(activities);
  const asked = choice.step === null ? null : numberedStep(script, choice.step);
  const isJob = main === undefined ? script.steps.length > 0 : hasOtherWork(script, activities, main);
  if (!isJob && (asked === null || asked === main)) {
    const helpers = script.steps.flatMap(({ run }) =>
      run === null || run === main?.run ? [] : [...processesOf(run), ...run.bystanders],
    );
    const own = main?.run ?? chosen;
    const gaps = uncovered({ start: 0, end: script.elapsedNs }, script.steps);
    const notes =
      script.name === null ? [] : gapNotes(script, gaps).filter(({ id }) => id === NOTE_IDS.betweenSteps);
    const run = {
      ...own,
      launch,
      laterLaunch,
      hasOtherSteps: false,
      bystanders: [...own.bystanders, ...helpers],
    };
    return { run, view: { script, shown: main ? [main] : [], scope: 'program' }, notes };
  }

  const firstOf = (run: Run | null): string | undefined =>
    run === null ? undefined : processesOf(run)[0]?.path;
  const named = usesMpi(choice.named)
    ? script.steps.filter(isRecorded).find(({ run }) => firstOf(run) === firstOf(choice.named))
    : undefined;
  const one = asked ?? named;
  const shown = one ? [one] : main ? serialSteps(script, main) : [];
  const view: ScriptView = { script, shown, scope: asked !== null || choice.isFiltered ? 'step' : 'job' };
  const run = { ...(shown.length > 0 ? asOneRun(shown) : chosen), launch, laterLaunch };
  return { run, view, notes: shown.length > 0 ? [shownNote(view)] : [] };
}
