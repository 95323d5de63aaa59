import { InputError } from '../model/errors.js';
import { NOTE_IDS, type Note } from '../model/note.js';
import {
  describeDate,
  elapsedSeconds,
  launchedEpochNs,
  processesOf,
  type RecordedLaunch,
  type Run,
} from '../model/process.js';
import { describeList, plural } from '../model/wording.js';

/** By the id that `ranklens run` gave it, or by its number from 1, oldest first. By default, the newest. */
export type RunChoice = { id: string } | { number: number } | null;

const MAX_RUNS_LISTED = 5;

function describeRun(run: Run, number: number): string {
  return `${number} (${processesOf(run)[0]?.program}, ${plural(run.expectedRanks, 'rank')}, ${describeDate(run.startEpochNs)})`;
}

/** One command can start several MPI jobs, as a script with a short step after its solver does. The largest is meant. */
function mainJob(runs: readonly Run[], id = runs.at(-1)?.id): Run | undefined {
  if (id === null) return runs.at(-1);
  const size = (run: Run): number => run.expectedRanks * elapsedSeconds(processesOf(run));
  return runs.filter((run) => run.id === id).sort((a, b) => size(b) - size(a))[0];
}

/** The main job of each command that was recorded, oldest first. */
export function mainJobs(runs: readonly Run[]): Run[] {
  return runs.filter((run) => run.id === null || mainJob(runs, run.id) === run);
}

/** All that was started into some folders. */
export interface Attempts {
  /** Oldest first, as a RunChoice numbers them. */
  runs: Run[];
  /** The commands that left no process that can be read, oldest first. */
  emptyLaunches: RecordedLaunch[];
}

export function matchLaunches(runs: readonly Run[], launches: readonly RecordedLaunch[]): Attempts {
  const byId = new Map<string | null, RecordedLaunch>(launches.map((launch) => [launch.runId, launch]));
  const ids = new Set(runs.map(({ id }) => id));
  const processes = runs.flatMap(processesOf);
  // The processes of `record` have no run id, so its mark stands until one begins after it.
  const hasRecorded = ({ runId, startEpochNs }: RecordedLaunch): boolean =>
    runId.startsWith('attempt-')
      ? processes.some((process) => process.startEpochNs >= startEpochNs)
      : ids.has(runId);
  return {
    runs: runs.map((run) => ({ ...run, launch: byId.get(run.id) })),
    emptyLaunches: launches.filter((launch) => !hasRecorded(launch)),
  };
}

export function chooseRun({ runs, emptyLaunches }: Attempts, choice: RunChoice): { run: Run; notes: Note[] } {
  const run = choice !== null && 'number' in choice ? runs[choice.number - 1] : mainJob(runs, choice?.id);
  if (run === undefined && choice !== null && 'number' in choice) {
    throw new InputError(
      `there is no run ${choice.number}: the recording has ${plural(runs.length, 'run')}. Leave out --run for the newest.`,
    );
  }
  if (run === undefined) throw new NothingRecorded();

  const others = runs
    .flatMap((other, index) => (other === run ? [] : describeRun(other, index + 1)))
    .reverse();
  const message = `This is run ${runs.indexOf(run) + 1} of ${runs.length} here. Open another with --run: ${describeList(others, MAX_RUNS_LISTED)}.`;
  const laterLaunch =
    choice === null
      ? emptyLaunches.findLast(({ startEpochNs }) => startEpochNs > launchedEpochNs(run))
      : undefined;
  return {
    run: { ...run, laterLaunch },
    notes: others.length === 0 ? [] : [{ id: NOTE_IDS.otherRuns, message }],
  };
}

export class NothingRecorded extends InputError {
  constructor() {
    super(
      'no process was recorded. Static and setuid programs are not, nor shells, launchers and programs named like them (see docs/recording.md).',
    );
  }
}
