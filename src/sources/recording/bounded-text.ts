import { readFileSync, statSync } from 'node:fs';
import { describeFileError, InputError } from '../../model/errors.js';

/** Empty for what is not a plain file, or is larger than ranklens would have written it. */
export function readBoundedText(path: string, maxBytes: number): string {
  try {
    const status = statSync(path);
    return status.isFile() && status.size <= maxBytes ? readFileSync(path, 'utf8') : '';
  } catch (error) {
    throw new InputError(`can't read ${path}: ${describeFileError(error)}. Check its permissions.`);
  }
}
