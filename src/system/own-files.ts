/**
 * Files that the user did not name, such as report.html in a run's folder. One is replaced or deleted only if
 * ranklens wrote it, which is told from its content: the user may have a file of the same name.
 */
import { closeSync, fstatSync, lstatSync, openSync, readSync, statSync } from 'node:fs';
import { format, parse } from 'node:path';
import { orNull } from './machine/host.js';

/** Says whether ranklens wrote the regular file at this path. */
export type IsOurs = (path: string) => boolean;

const MARK_BYTES = 4096;

/** Up to `bytes` from the start of a regular file, or from its end if negative; a character for each byte. */
export function peek(path: string, bytes = MARK_BYTES): string {
  const descriptor = openSync(path, 'r');
  try {
    const buffer = Buffer.alloc(Math.abs(bytes));
    const position = bytes < 0 ? Math.max(0, fstatSync(descriptor).size + bytes) : 0;
    return buffer.toString('latin1', 0, readSync(descriptor, buffer, { position }));
  } finally {
    closeSync(descriptor);
  }
}

export function isSameFile(a: string, b: string): boolean {
  const [first, second] = [a, b].map((path) => orNull(() => statSync(path, { bigint: true })));
  return first != null && first.dev === second?.dev && first.ino === second.ino;
}

/** For a kind of file that is told by its first 4 kB. */
export function startsLike(mark: RegExp): IsOurs {
  return (path) => mark.test(peek(path));
}

/** True if nothing has this name, or a file that ranklens wrote. A link is the user's, wherever it leads. */
export function isFreeOrOurs(path: string, isOurs: IsOurs): boolean {
  const status = orNull(() => lstatSync(path));
  return status === null || (status.isFile() && orNull(() => isOurs(path)) === true);
}

/** `report.html`, then `report.ranklens.html`, `report.ranklens-2.html` and so on. */
export function nthName(path: string, index: number): string {
  if (index === 0) return path;
  const { dir, name, ext } = parse(path);
  return format({ dir, name: `${name}.ranklens${index === 1 ? '' : `-${index}`}`, ext });
}

/** `path`, or if the user has a file of that name, the first other name that may be written. */
export function ownPath(path: string, isOurs: IsOurs): string {
  let index = 0;
  while (!isFreeOrOurs(nthName(path, index), isOurs)) index++;
  return nthName(path, index);
}
