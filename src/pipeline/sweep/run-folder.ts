/** The folder of one run of a sweep: a recording, the program's output, and a mark until it has succeeded. */
import { lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Split, splitLabel } from '../../model/comparison.js';
import { describeFileError, InputError } from '../../model/errors.js';
import { isRecording } from '../../sources/recording/find-files.js';
import { isLaunchFile } from '../../sources/recording/launch-files.js';
import { isShortProgramsFile } from '../../sources/recording/short-programs.js';
import { orNull } from '../../system/machine/host.js';
import { isFreeOrOurs, ownPath, startsLike } from '../../system/own-files.js';
import { replaceFileSync } from '../../system/replace-file.js';

const MARK = 'unfinished';
const OUTPUTS = ['stdout.txt', 'stderr.txt'];
const PROCESS_FILE = /\.\d+\.\d+\.rlens$/;
export const INTERRUPTED = 'was interrupted';

export interface Mark {
  /** What follows the run's name in a sentence. */
  reason: string;
  /** False when the sweep itself was interrupted or killed. */
  hasFailed: boolean;
  epochMs: number;
}

export function runFolder(directory: string, split: Split, repeat: number): string {
  return join(directory, splitLabel(split), String(repeat));
}

/** The folders that a split has, in order. */
export function runFoldersOf(directory: string, split: Split): string[] {
  const names = orNull(() => readdirSync(join(directory, splitLabel(split)))) ?? [];
  const repeats = names.filter((name) => /^[1-9]\d*$/.test(name)).map(Number);
  return repeats.sort((a, b) => a - b).map((repeat) => runFolder(directory, split, repeat));
}

export function readMark(folder: string): Mark | null {
  const path = join(folder, MARK);
  const status = orNull(() => lstatSync(path));
  if (status === null) return null;
  const reason = status.isFile() ? orNull(() => readFileSync(path, 'utf8').trim()) : null;
  const hasFailed = reason !== '' && reason !== INTERRUPTED;
  return { reason: reason || 'did not finish', hasFailed, epochMs: status.mtimeMs };
}

export function isFinished(folder: string): boolean {
  return isRecording(folder) && readMark(folder) === null;
}

/** Those that only a run writes, and no later report. */
export function filesOfRun(folder: string): string[] {
  const names = orNull(() => readdirSync(folder)) ?? [];
  return names
    .filter((name) => PROCESS_FILE.test(name) || isLaunchFile(name) || isShortProgramsFile(name))
    .map((name) => join(folder, name));
}

function writing(folder: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    throw new InputError(
      `can't write in ${folder}: ${describeFileError(error)}. Choose another folder with -o.`,
    );
  }
}

/** Throws if a run into this folder would replace a user's file. Only a marked folder has had a run's output. */
export function checkRunFolder(folder: string): void {
  const isMarked = readMark(folder) !== null;
  const isOurMark = startsLike(/^$|^(failed|was|left|could) .*\n$/);
  const taken = isMarked
    ? [MARK].find((name) => !isFreeOrOurs(join(folder, name), isOurMark))
    : OUTPUTS.find((name) => !isFreeOrOurs(join(folder, name), () => false));
  if (taken !== undefined)
    throw new InputError(
      `sweep would replace ${join(folder, taken)}, which it did not write. Move that, or choose another folder with -o.`,
    );
}

/**
 * Marks the folder, so that any kind of death leaves the mark, and deletes the recording of an earlier try. That
 * try's output is renamed, since nothing tells it from a file of the user's.
 */
export function beginRun(folder: string): void {
  writing(folder, () => {
    mkdirSync(folder, { recursive: true });
    replaceFileSync(join(folder, MARK), '');
    for (const path of filesOfRun(folder)) if (lstatSync(path).isFile()) rmSync(path);
    for (const path of OUTPUTS.map((name) => join(folder, name))) {
      const unused = ownPath(path, () => false);
      if (unused !== path) renameSync(path, unused);
    }
  });
}

export function endRun(folder: string, failure: string | null): void {
  const path = join(folder, MARK);
  writing(folder, () => (failure === null ? rmSync(path) : replaceFileSync(path, `${failure}\n`)));
}
