/** From paths to one run and its names. No measurement is read. */
import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { isFiltered } from '../analysis/selection.js';
import { InputError } from '../model/errors.js';
import type { Names } from '../model/names.js';
import { NOTE_IDS, type Note } from '../model/note.js';
import { type ProcessInfo, processesOf, type Run } from '../model/process.js';
import type { Script } from '../model/script.js';
import { describeList } from '../model/wording.js';
import { findRecordingFiles } from '../sources/recording/find-files.js';
import { readLaunches } from '../sources/recording/launch-files.js';
import { commandIdOf, groupIntoRuns } from '../sources/recording/runs.js';
import { describeScript } from '../sources/recording/script.js';
import { readShortPrograms } from '../sources/recording/short-programs.js';
import { splitIntoSteps } from '../sources/recording/steps.js';
import { type Attempts, chooseRun, matchLaunches } from './choose-run.js';
import { chooseSteps, type ScriptView } from './choose-steps.js';
import {
  fingerprintOfNames,
  mergeWanted,
  type NameTable,
  namesIn,
  nothingWanted,
  type WantedNames,
} from './name-table.js';
import { NameResolver } from './names.js';
import type { AnalysisRequest } from './source.js';
import { Cache, type FileState, fingerprint, stateOf } from './work/cache.js';
import { cutIntoShards, Runner, type Step } from './work/runner.js';

/** What is in some files, of all runs. */
export interface HeaderScan {
  /** By path, from before it was read. */
  files: Map<string, FileState>;
  processes: ProcessInfo[];
  wanted: WantedNames;
  /** The files that gave nothing. */
  unreadable: { path: string; why: string }[];
}

export interface OpenRun {
  /** The steps that the tables are of. */
  run: Run;
  view: ScriptView;
  names: Names;
  /** On files that gave nothing, other runs in the folder, and names that could not be saved. */
  notes: Note[];
  runner: Runner;
  files: Map<string, FileState>;
  table: NameTable;
  namesKey: string;
}

/** Only a whole folder has a cache. */
function runnerFor({ paths, onProgress }: Pick<AnalysisRequest, 'paths' | 'onProgress'>): Runner {
  const [path = ''] = paths;
  const isFolder = paths.length === 1 && statSync(path).isDirectory();
  return new Runner(isFolder ? new Cache(path) : null, onProgress);
}

export function describeUnreadable({ unreadable }: Pick<HeaderScan, 'unreadable'>, most?: number): string {
  return describeList(
    unreadable.map(({ path, why }) => `${path} (${why})`),
    most,
  );
}

/** There are files, and none gave anything. */
export class NothingReadable extends InputError {}

export async function scanHeaders(paths: readonly string[], runner: Runner): Promise<HeaderScan> {
  const files = new Map(paths.map((path) => [path, stateOf(path)]));
  const step: Step<'headers'> = {
    job: 'headers',
    slot: 'headers',
    doing: 'opening files',
    shared: null,
    shards: cutIntoShards(files, ([, { bytes }]) => bytes).map(({ items, bytes }) => ({
      input: items.map(([path]) => path),
      key: fingerprint(items.map(([, { stamp }]) => stamp)),
      bytes,
    })),
    isLasting: (output) => !output.files.some((file) => 'why' in file && file.mayPass),
  };

  const found: HeaderScan = { files, processes: [], wanted: nothingWanted(), unreadable: [] };
  let refusal: string | null = null;
  await runner.forEach(step, (output, { input }) => {
    mergeWanted(found.wanted, output.wanted);
    for (const [row, file] of output.files.entries()) {
      // The folder may have had another name when this was cached.
      const path = input[row] as string;
      if ('why' in file) {
        found.unreadable.push({ path, why: file.why });
        refusal = file.refusal ?? refusal;
      } else found.processes.push({ ...file, path });
    }
  });
  if (found.processes.length > 0) return found;
  throw new NothingReadable(
    refusal ?? `can't read ${describeUnreadable(found, 1)}. Copy the recording again, or record again.`,
  );
}

function foldersOf({ files }: HeaderScan): string[] {
  return [...new Set([...files.keys()].map((file) => dirname(file)))];
}

function attemptsIn(found: HeaderScan): Attempts {
  return matchLaunches(groupIntoRuns(found.processes), foldersOf(found).flatMap(readLaunches));
}

export async function listRuns(
  paths: readonly string[],
  { onProgress }: Pick<AnalysisRequest, 'onProgress'>,
): Promise<Attempts & Pick<HeaderScan, 'unreadable'>> {
  const files = findRecordingFiles(paths);
  const runner = runnerFor({ paths, onProgress });
  const found = await scanHeaders(files, runner);
  await runner.rest();
  return { ...attemptsIn(found), unreadable: found.unreadable };
}

/** `whyNotSaved` is null when the recording has them all. */
export async function findNames(
  found: HeaderScan,
  binaries?: readonly string[],
): Promise<{ table: NameTable; whyNotSaved: string | null }> {
  const resolver = new NameResolver(found.wanted, binaries);
  const whyNotSaved = await resolver.load(foldersOf(found));
  return { table: resolver.table, whyNotSaved };
}

function scriptOf(command: readonly Run[], found: HeaderScan): Script {
  const ids = new Set(command.flatMap(processesOf).flatMap((process) => commandIdOf(process) ?? []));
  const shortPrograms = foldersOf(found).flatMap((folder) => readShortPrograms(folder, ids));
  return describeScript(splitIntoSteps(command), shortPrograms, command[0]?.launch);
}

export function withNames(
  found: HeaderScan,
  request: Pick<AnalysisRequest, 'run' | 'step' | 'selection'>,
  table: NameTable,
  runner: Runner,
): OpenRun {
  const chosen = chooseRun(attemptsIn(found), request.run);
  const steps = chooseSteps(scriptOf(chosen.command, found), chosen.run, {
    step: request.step ?? null,
    named: request.run !== null && 'number' in request.run ? chosen.run : null,
    isFiltered: isFiltered(request.selection),
  });
  const { run, view } = steps;
  const notes = [...chosen.notes, ...steps.notes];
  if (found.unreadable.length > 0) {
    const message = `Nothing could be read from ${describeUnreadable(found)}.`;
    notes.unshift({ id: NOTE_IDS.unreadableFile, message });
  }
  const namesKey = fingerprintOfNames(table, found.wanted);
  return { run, view, names: namesIn(table), notes, runner, files: found.files, table, namesKey };
}

export async function openRun(request: AnalysisRequest): Promise<OpenRun> {
  const files = findRecordingFiles(request.paths);
  const runner = runnerFor(request);
  const found = await scanHeaders(files, runner);
  request.onProgress('finding function names');
  const { table, whyNotSaved } = await findNames(found, request.binaries);
  const opened = withNames(found, request, table, runner);
  // Whoever names files has chosen the run.
  if (request.paths.some((path) => found.files.has(path))) opened.run.laterLaunch = undefined;
  if (whyNotSaved !== null) {
    const message = `Names could not be saved in the recording (${whyNotSaved}), so it still needs its binaries to open.`;
    opened.notes.push({ id: NOTE_IDS.namesNotSaved, message });
  }
  return opened;
}
