/** Says how a run, or the command that started it, failed. */
import { groupBy } from '../model/collections.js';
import { FAILURE_NOTES, type Note } from '../model/note.js';
import {
  describeDate,
  describeEnding,
  hasSucceeded,
  type ProcessInfo,
  type Run,
  withoutReplaced,
} from '../model/process.js';
import { rangesOf } from '../model/ranges.js';
import { capitalise, describeRanks } from '../model/wording.js';

/** A rank's helpers, such as a script's commands, may fail in a good run. Its MPI program, or else its longest, may not. */
function mainProcesses(ofRank: readonly ProcessInfo[]): ProcessInfo[] {
  const processes = withoutReplaced(ofRank);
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
  if (launch && !hasSucceeded(launch)) {
    const id = launch.ending === null ? 'command-unfinished' : FAILURE_NOTES.commandFailed;
    yield { id, message: `The command ${describeEnding(launch)}.` };
  }
}
