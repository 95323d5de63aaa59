/**
 * Replaces Node's standard output and error, unless they are terminals. Node's own make a pipe non-blocking, and
 * that setting is shared: every other program that writes to the pipe would then fail with EAGAIN and lose output.
 */
import { writeSync } from 'node:fs';
import { Writable } from 'node:stream';
import { isatty } from 'node:tty';

const RETRY_MS = 10;

function writeAll(descriptor: number, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length; ) {
    try {
      done += writeSync(descriptor, bytes, done);
    } catch (error) {
      // Another program has made the pipe non-blocking.
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
    }
  }
}

function blockingStream(descriptor: number): Writable {
  const write = (bytes: Uint8Array, _: string, done: (error?: Error) => void): void => {
    try {
      writeAll(descriptor, bytes);
    } catch (error) {
      done(error as Error);
      return;
    }
    done();
  };
  // Each worker thread adds listeners.
  return new Writable({ write }).setMaxListeners(0);
}

export function useBlockingStreams(): void {
  for (const [index, name] of ['stdout', 'stderr'].entries()) {
    if (!isatty(index + 1)) Object.defineProperty(process, name, { value: blockingStream(index + 1) });
  }
  // There is nowhere to report it.
  process.stderr.on('error', () => {});
}
