import { mkdirSync } from 'node:fs';
import { describeFileError, InputError } from '../model/errors.js';

/** By local time, such as `ranklens-20260314-092653`. */
export function datedName(prefix: string): string {
  const now = new Date();
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000);
  return `${prefix}-${local.toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-')}`;
}

/** Makes the folder. Of two commands that start in one second, the second gets `-2` after the name. */
export function createDatedFolder(prefix: string): string {
  const name = datedName(prefix);
  for (let number = 1; ; number++) {
    const path = number === 1 ? name : `${name}-${number}`;
    try {
      mkdirSync(path);
      return path;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST')
        throw new InputError(`can't make ${path}: ${describeFileError(error)}. Choose a folder with -o.`);
    }
  }
}
