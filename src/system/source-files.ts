/**
 * Reads the lines round some places in the program's source. The paths come from a recording, which anyone may have
 * made, and the text goes into a page that is passed on. So only regular files that are named like source are read.
 */
import { closeSync, constants, openSync, readSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { describeFileError } from '../model/errors.js';
import { addRange, type Ranges } from '../model/ranges.js';
import type { SourceText } from '../model/source.js';
import { describeBytes } from '../model/wording.js';

const SOURCE_NAME =
  /\.(c|cc|cpp|cxx|c\+\+|h|hh|hpp|hxx|h\+\+|inc|inl|ipp|tcc|tpp|cu|cuh|hip|cl|f|for|ftn|fpp|fypp|f\d\d|cuf|s|rs|pyx)$/i;
const MAX_FILE_BYTES = 8_000_000;
const MAX_LINE_LENGTH = 200;
const LINES_EACH_SIDE = 6;

function withoutText(caveat: string): SourceText {
  return { excerpts: [], caveat };
}

function readStart(path: string, size: number): string {
  // O_NONBLOCK is for a named pipe that has taken the file's place since it was looked at.
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  try {
    const bytes = new Uint8Array(size);
    return new TextDecoder().decode(bytes.subarray(0, readSync(descriptor, bytes)));
  } finally {
    closeSync(descriptor);
  }
}

function excerptsOf(text: string, wanted: readonly number[]): SourceText['excerpts'] {
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
  const ranges: Ranges = [];
  for (const line of wanted.filter((each) => each <= lines.length))
    addRange(ranges, Math.max(1, line - LINES_EACH_SIDE), line + LINES_EACH_SIDE);
  return ranges.map(({ first, last }) => ({
    firstLine: first,
    lines: lines
      .slice(first - 1, last)
      .map((line) => (line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line)),
  }));
}

/** `runEpochMs` is when the run began, where that is known. */
export function readSource(path: string, lines: readonly number[], runEpochMs: number | null): SourceText {
  if (!isAbsolute(path) || path.includes('\0'))
    return withoutText('Its text is missing, since the profile does not say which folder it is in.');
  try {
    const target = realpathSync(path);
    const status = statSync(target);
    if (!status.isFile() || !SOURCE_NAME.test(target))
      return withoutText('It was not read, since it is not a regular file that is named like source code.');
    if (status.size > MAX_FILE_BYTES)
      return withoutText(`It was not read, since it is over ${describeBytes(MAX_FILE_BYTES)}.`);
    const isNewer = runEpochMs !== null && status.mtimeMs > runEpochMs;
    return {
      excerpts: excerptsOf(readStart(target, status.size), lines),
      caveat: isNewer ? 'This file is newer than the run, so its lines may have moved.' : null,
    };
  } catch (error) {
    return withoutText(
      `Its text could not be read: ${describeFileError(error)}. Write the page on a machine that has the source.`,
    );
  }
}
