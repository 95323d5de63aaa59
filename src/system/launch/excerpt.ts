/** Reads a job's output after its end, from the files that the starter names (collector/starter/run.h). */
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { orNull } from '../machine/host.js';

/** The first error is most often the cause, and the last one ended the job. This much of each end is read. */
export const END_BYTES = 2 ** 20;

const NEWLINE = 0x0a;
const STDOUT = 1;

/** Whole lines from a job's output. */
export interface Output {
  name: string;
  start: Buffer;
  /** Null when `start` is all of it. */
  end: Buffer | null;
}

function readBytes(file: number, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  return bytes.subarray(0, readSync(file, bytes, 0, length, position));
}

function readOutput(descriptor: number, offset: number): Output {
  const name = descriptor === STDOUT ? 'output' : 'error output';
  // Through a descriptor of its own, since the job's is for writing.
  const file = openSync(`/proc/self/fd/${descriptor}`, 'r');
  try {
    const { size } = fstatSync(file);
    // `>/dev/stderr` in a script empties the file.
    const from = offset <= size ? offset : 0;
    if (size - from <= 2 * END_BYTES) return { name, start: readBytes(file, from, size - from), end: null };
    const [start, end] = [readBytes(file, from, END_BYTES), readBytes(file, size - END_BYTES, END_BYTES)];
    return {
      name,
      start: start.subarray(0, start.lastIndexOf(NEWLINE) + 1),
      end: end.subarray(end.indexOf(NEWLINE) + 1),
    };
  } finally {
    closeSync(file);
  }
}

/** `list` has DESCRIPTOR:OFFSET for each file. One that can't be read is left out. */
export function readOutputs(list: string): Output[] {
  return [...list.matchAll(/(\d+):(\d+)/g)].flatMap(
    ([, descriptor, offset]) => orNull(() => readOutput(Number(descriptor), Number(offset))) ?? [],
  );
}
