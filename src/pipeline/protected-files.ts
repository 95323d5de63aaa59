/** What -o must never replace: an input, a part of one, any profiler's data, or a program. */
import { readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { profilerOfFile, profilerOfFolder } from '../sources/recognise.js';
import { isRecording, isRecordingFile } from '../sources/recording/find-files.js';
import { isLaunchFile } from '../sources/recording/launch-files.js';
import { isOurNames } from '../sources/recording/names-file.js';
import { isShortProgramsFile } from '../sources/recording/short-programs.js';
import { orNull } from '../system/machine/host.js';
import { isSameFile, peek, startsLike } from '../system/own-files.js';
import { isOurPage } from './save-page.js';
import { readManifest } from './sweep/folder.js';

/** The files of a VTune or uProf result lie at most this far below its folder. */
const RESULT_DEPTH = 4;
const PROGRAM_MARKS = ['\x7fELF', '#!'];

const isOurJson = startsLike(/^\{\n {2}"schemaVersion": \d+,\n/);

function foldersAbove(path: string): string[] {
  const folders = [dirname(path)];
  while (folders.length < RESULT_DEPTH) folders.push(dirname(folders.at(-1) as string));
  return folders;
}

/** A hard link does not say where its other names are, so they are looked for among the inputs. */
function otherNames(path: string, inputs: readonly string[]): string[] {
  if (statSync(path).nlink === 1) return [];
  return inputs
    .flatMap((input) =>
      (orNull(() => readdirSync(input, { recursive: true, encoding: 'utf8' })) ?? []).map((name) =>
        join(input, name),
      ),
    )
    .filter((other) => isSameFile(other, path));
}

/** For a file that its place makes part of a profile, even if it is damaged or its content has no mark. */
function wholeOf(path: string): string | null {
  const [folder, name] = [dirname(path), basename(path)];
  if (isRecordingFile(name) || isLaunchFile(name) || isShortProgramsFile(name)) return 'a ranklens recording';
  if (name === 'sweep.json' && orNull(() => readManifest(folder)) !== null) return 'a sweep';
  for (const above of foldersAbove(path)) {
    const result = orNull(() => profilerOfFolder(above));
    if (result !== null) return `${result}, ${above}`;
  }
  return null;
}

/** Why the regular file at this path must stay, in words that follow its name; null if it may be replaced. */
export function whyProtected(path: string, inputs: readonly string[]): string | null {
  if (inputs.some((input) => isSameFile(input, path))) return 'is an input of this command';
  const head = peek(path);
  if (PROGRAM_MARKS.some((mark) => head.startsWith(mark))) return 'is a program';
  if (isRecording(path) || isOurNames(path)) return 'is part of a ranklens recording';
  if (isOurPage(path) || isOurJson(path)) return null;
  const whole = [path, ...otherNames(path, inputs)]
    .map((name) => wholeOf(realpathSync.native(name)))
    .find((found) => found !== null);
  if (whole !== undefined) return `is part of ${whole}`;
  const data = profilerOfFile(path);
  return data === null ? null : `holds a profiler's data (${data})`;
}
