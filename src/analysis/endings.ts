/** Says how a run, or the command that started it, failed. */
import { groupBy } from '../model/collections.js';
import { FAILURE_NOTES, type Note } from '../model/note.js';
import {
  describeDate,
  describeEnding,
  hasSucceeded,
  type ProcessInfo,
  processesOf,
  type Run,
  withoutReplaced,
} from '../model/process.js';
import { rangesOf } from '../model/ranges.js';
import { capitalise, describeList, describeRanks, plural } from '../model/wording.js';

/** A rank's helpers, such as a script's commands, may fail in a good run. Its MPI program, or else its longest, may not. */
function mainProcesses(ofRank: readonly ProcessInfo[]): ProcessInfo[] {
  const processes = withoutReplaced(ofRank).filter(({ pool }) => pool?.role !== 'worker');
  const withMpi = processes.filter(({ world }) => world !== null);
  return withMpi.length > 0 ? withMpi : processes.toSorted((a, b) => b.duration - a.duration).slice(0, 1);
}

function* exitNotes({ ranks }: Run): Generator<Note> {
  const failed = [...ranks].flatMap(([rank, processes]) =>
    mainProcesses(processes).flatMap(({ ending }) =>
      ending?.kind === 'exit' && ending.status !== 0 ? { rank, status: ending.status } : [],
    ),
  );
  for (const [status, group] of groupBy(failed, (each) => each.status)) {
    const who = capitalise(describeRanks(rangesOf(group.map(({ rank }) => rank))));
    yield { id: FAILURE_NOTES.exitStatus, message: `${who} exited with status ${status}.` };
  }
}

/** It is for the parent to say whether that is a failure: a child may return its result as its status. */
function* workerExitNotes(run: Run): Generator<Note> {
  const statuses = processesOf(run).flatMap(({ pool, ending }) =>
    pool?.role === 'worker' && ending?.kind === 'exit' && ending.status !== 0 ? ending.status : [],
  );
  if (statuses.length === 0) return;
  const listed = describeList([...new Set(statuses)].sort((a, b) => a - b).map(String));
  yield {
    id: 'worker-exit-status',
    message: `${plural(statuses.length, 'worker')} exited with status ${listed}.`,
  };
}

/** None of these makes a run partial: all that it did may have been recorded. */
export function* endingNotes(run: Run): Generator<Note> {
  const { launch, laterLaunch } = run;
  if (laterLaunch) {
    yield {
      id: FAILURE_NOTES.newestNotRecorded,
      message:
        `This is an older run. The newest command here, of ${describeDate(laterLaunch.startEpochNs)}, recorded ` +
        `nothing, and ${describeEnding(laterLaunch)}. Look at its output, and record it again.`,
    };
  }
  yield* exitNotes(run);
  yield* workerExitNotes(run);
  if (launch && !hasSucceeded(launch)) {
    const id = launch.ending === null ? 'command-unfinished' : FAILURE_NOTES.commandFailed;
    yield { id, message: `The command ${describeEnding(launch)}.` };
  }
}
