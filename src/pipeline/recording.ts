/** A recording as a Source. Its ranks are read in shards, in threads or tasks, and their summaries are cached. */

import { endingNotes } from '../analysis/endings.js';
import { memoryNotes } from '../analysis/memory/notes.js';
import { completenessNotes, qualityNotes, unsampledNotes } from '../analysis/notes.js';
import { isFiltered, isRankSelected, type Selection } from '../analysis/selection.js';
import { samplingNotes } from '../findings/mpi/remarks.js';
import { sumOf } from '../model/collections.js';
import { describeFileError, InputError } from '../model/errors.js';
import { type Job, nothingStated } from '../model/job.js';
import { NOTE_IDS } from '../model/note.js';
import { elapsedSeconds, processesOf, type Run } from '../model/process.js';
import { toNanoseconds } from '../model/units.js';
import { type Reading, readProcess } from './jobs/summarise.js';
import { measure, rankShards } from './measure.js';
import type { OpenRun } from './open-run.js';
import type { AnalysisRequest, Source } from './source.js';
import type { Step } from './work/runner.js';

export function recordedJob(run: Run): Job {
  const processes = processesOf(run);
  return {
    source: 'ranklens',
    run,
    programs: [...new Set(processes.map(({ program }) => program))],
    mpiLibrary: processes.find(({ world }) => world?.library)?.world?.library ?? null,
    elapsedNs: toNanoseconds(elapsedSeconds(processes)),
    startEpochNs: run.startEpochNs,
    foundRanks: run.ranks.size,
    isOneJob: true,
    hasOneClock: true,
    collectorCpuNs: sumOf(processes, ({ collectorCpuNs }) => collectorCpuNs),
    stated: nothingStated(),
  };
}

/** Serial steps that share their tables begin with one that is also analysed alone. */
export function slotOf({ view }: OpenRun, selection: Selection): string {
  return `${view.shown.length > 1 ? 'steps-' : ''}${isFiltered(selection) ? 'part' : 'whole'}`;
}

/** Another step of the same job, without the notes that are about the folder. */
export function openStep(opened: OpenRun, run: Run): OpenRun {
  return { ...opened, run, notes: [], view: { ...opened.view, shown: [], scope: 'step' } };
}

export function recordingSource(
  opened: OpenRun,
  { selection, allMessages = false }: Pick<AnalysisRequest, 'selection' | 'allMessages'>,
): Source {
  const { run, names, table, runner } = opened;
  const { startEpochNs } = run;
  const ranks = new Map([...run.ranks].filter(([rank]) => isRankSelected(selection, rank)));
  const slot = slotOf(opened, selection);
  return {
    job: recordedJob(run),
    selection,
    ranks: [...ranks.keys()].sort((a, b) => a - b),
    steps: {
      view: opened.view,
      open: (other) => recordingSource(openStep(opened, other), { selection, allMessages }),
    },
    measure: (part) =>
      measure(opened, part ?? selection, { allMessages, slot: part ? `${slot}-judged` : slot }),

    caveats({ summary, waits }) {
      const gaps = [...completenessNotes(run, summary)];
      const notesOn = (id: string) => opened.notes.filter((note) => note.id === id);
      return {
        isComplete: gaps.length === 0,
        leading: [
          ...endingNotes(run),
          ...notesOn(NOTE_IDS.unreadableFile),
          ...gaps,
          ...memoryNotes(summary.ranks),
          ...notesOn(NOTE_IDS.otherRuns),
          ...notesOn(NOTE_IDS.stepShown),
        ],
        trailing: [
          ...samplingNotes(waits.slices),
          ...qualityNotes(run, summary, names),
          ...(isFiltered(selection) ? [] : unsampledNotes(run, summary)),
          ...notesOn(NOTE_IDS.betweenSteps),
          ...notesOn(NOTE_IDS.namesNotSaved),
        ],
      };
    },

    profiles(rank, wanted) {
      const depth = selection.from === null && selection.to === null ? wanted : 'timeline';
      const reading: Reading = { names, startEpochNs, selection, depth };
      try {
        return (ranks.get(rank) ?? []).map((info) => readProcess(info, rank, reading).profile);
      } catch (error) {
        // Without this, a file that has gone would read as a failure to write the export.
        throw new InputError(
          `can't read rank ${rank} again: ${describeFileError(error)}. Was the recording moved?`,
        );
      }
    },

    async details(plan, use) {
      const step: Step<'detail'> = {
        job: 'detail',
        slot: null,
        doing: 'drawing ranks',
        shared: { table, startEpochNs, selection, plan },
        shards: rankShards({ ...opened, run: { ...run, ranks } }),
      };
      await runner.forEach(step, (details) => details.forEach(use));
      await runner.rest();
    },
  };
}
