/** Reads the `START.RUN.launch` file that `ranklens run` leaves for each command that it starts (docs/format.md). */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describeFileError, InputError } from '../../model/errors.js';
import type { RecordedLaunch } from '../../model/process.js';

const NAME = /^(\d{1,19})\.(.+)\.launch$/;
const ENDING = /^(exit|signal) (\d{1,3})$/;
const MAX_BYTES = 64;

export function isLaunchFile(name: string): boolean {
  return NAME.test(name);
}

/** Anything but the one line counts as no ending, so that damage never reads as success. */
function endingIn(path: string): RecordedLaunch['ending'] {
  try {
    const status = statSync(path);
    const text = status.isFile() && status.size <= MAX_BYTES ? readFileSync(path, 'utf8') : '';
    const [, kind, number] = ENDING.exec(text.trim()) ?? [];
    return kind === 'exit' || kind === 'signal' ? { kind, status: Number(number) } : null;
  } catch (error) {
    throw new InputError(`can't read ${path}: ${describeFileError(error)}. Check its permissions.`);
  }
}

/** Oldest first. */
export function readLaunches(folder: string): RecordedLaunch[] {
  return readdirSync(folder)
    .flatMap((name): RecordedLaunch[] => {
      const [, start, runId] = NAME.exec(name) ?? [];
      if (start === undefined || runId === undefined) return [];
      return [{ runId, startEpochNs: BigInt(start), ending: endingIn(join(folder, name)) }];
    })
    .sort((a, b) => Number(a.startEpochNs - b.startEpochNs));
}
