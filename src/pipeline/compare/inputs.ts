/** From a path to the repeats of one configuration. */
import { EVERYTHING } from '../../analysis/selection.js';
import { maxOf, sumOf } from '../../model/collections.js';
import type { Measure, Trial } from '../../model/comparison.js';
import type { Launcher } from '../../model/launcher.js';
import { NOTE_IDS, type Note } from '../../model/note.js';
import type { Report } from '../../output/schema.js';
import { printable } from '../../output/terminal.js';
import { openReport } from '../open.js';
import type { AnalysisRequest } from '../source.js';
import { candidatesAt } from './candidates.js';
import { trialsOf } from './trial.js';

/** What a comparison keeps of a report. */
export interface Repeat {
  programs: string[];
  ranks: number;
  /** The most that a rank had, and the sum over ranks. */
  threads: number | null;
  cores: number | null;
  launcher: Launcher;
  efficiency: Report['efficiency'];
  placement: Pick<Report['ranks'][number], 'rank' | 'host' | 'cpus'>[];
  trials: Record<Measure, Trial>;
  /** With libraries' time left in their own functions, as a profile without callers has it. Null for such a profile. */
  flatTrials: Record<Measure, Trial> | null;
  notes: Note[];
}

export interface Repeats {
  repeats: Repeat[];
  /** On the runs that were left out. */
  notes: Note[];
  /** A sweep that is interrupted is no failure of the run. */
  hasFailures: boolean;
  /** The newest run's name and what is wrong with it; null when it is whole. */
  newestFailure: string | null;
}

export type Reading = Pick<AnalysisRequest, 'allMessages' | 'onProgress'>;

function repeatOf(report: Report): Repeat {
  const { run, ranks } = report;
  const hasCallers = report.ownCode.functions.length > 0;
  const knowsThreads = ranks.length > 0 && ranks.every(({ threads }) => threads !== null);
  return {
    programs: run.programs,
    ranks: run.ranksExpected,
    threads: knowsThreads ? maxOf(ranks, ({ threads }) => threads ?? 0) : null,
    cores: knowsThreads ? sumOf(ranks, ({ threads }) => threads ?? 0) : null,
    launcher: report.placement.launcher,
    efficiency: report.efficiency,
    placement: ranks.map(({ rank, host, cpus }) => ({ rank, host, cpus })),
    trials: trialsOf(report, hasCallers),
    flatTrials: hasCallers ? trialsOf(report, false) : null,
    notes: run.notes,
  };
}

/** Or else why the run is not whole. */
async function readRepeat(request: AnalysisRequest): Promise<Repeat | string> {
  const report = await openReport(request, null);
  if (report.run.complete) return repeatOf(report);
  return `it is partial. ${report.run.notes[0]?.message ?? ''}`.trim();
}

function shapeOf({ programs, ranks, threads }: Repeat): string {
  return JSON.stringify([programs, ranks, threads]);
}

/**
 * Every run in a recording's folder is a repeat, and so is every recording directly inside another folder. A run
 * that stopped early would look fast, so it is left out; so is one that differs from the newest whole one.
 */
export async function readRepeats(path: string, { allMessages, onProgress }: Reading): Promise<Repeats> {
  const found: [string, Repeat][] = [];
  const leftOut: string[] = [];
  let hasFailures = false;
  let newestFailure: string | null = null;
  for (const candidate of await candidatesAt(path, onProgress)) {
    const { name } = candidate;
    const outcome =
      'failure' in candidate
        ? candidate.failure
        : await readRepeat({
            paths: [candidate.path],
            run: candidate.run,
            selection: EVERYTHING,
            allMessages,
            onProgress: (step) => onProgress(`${printable(name)}: ${step}`),
          });
    newestFailure = typeof outcome === 'string' ? `${name}: ${outcome}` : null;
    if (typeof outcome !== 'string') found.push([name, outcome]);
    else {
      leftOut.push(`${name}: ${outcome}`);
      hasFailures ||= !('failure' in candidate && candidate.wasInterrupted);
    }
  }
  const last = found.at(-1)?.[1];
  const repeats = found.flatMap(([name, repeat]) => {
    if (last === undefined || shapeOf(repeat) === shapeOf(last)) return [repeat];
    leftOut.push(`${name}: its program, ranks or threads differ from those of the last run there.`);
    return [];
  });
  const notes = leftOut.map((why) => ({ id: NOTE_IDS.runLeftOut, message: `Left out ${why}` }));
  return { repeats, notes, hasFailures, newestFailure };
}
