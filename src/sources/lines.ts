import { closeSync, openSync, readSync } from 'node:fs';
import type { TextFile } from './format.js';

const BLOCK_BYTES = 2 ** 16;

/** The rest of a longer line is dropped. */
const LONGEST_LINE = 2 ** 21;

/**
 * Cuts UTF-8 bytes into lines, without a byte-order mark or line ends, in constant memory. A lone carriage return
 * ends a line too, as progress meters write them.
 */
export class LineSplitter {
  private readonly decoder = new TextDecoder();
  private unfinished = '';
  private endedInReturn = false;

  /** The lines that these bytes complete. */
  write(bytes: Uint8Array): string[] {
    const text = this.decoder.decode(bytes, { stream: true });
    const pieces = text.slice(this.endedInReturn && text.startsWith('\n') ? 1 : 0).split(/\r\n?|\n/);
    this.endedInReturn = text.endsWith('\r');
    pieces[0] = this.unfinished.length < LONGEST_LINE ? this.unfinished + pieces[0] : this.unfinished;
    this.unfinished = pieces.pop() ?? '';
    return pieces;
  }

  /** The last line, if it had no end. */
  end(): string[] {
    return this.unfinished === '' ? [] : [this.unfinished];
  }
}

export function* readLines(path: string): Generator<string> {
  const descriptor = openSync(path, 'r');
  try {
    const splitter = new LineSplitter();
    const block = Buffer.allocUnsafe(BLOCK_BYTES);
    for (let size = readSync(descriptor, block); size > 0; size = readSync(descriptor, block))
      yield* splitter.write(block.subarray(0, size));
    yield* splitter.end();
  } finally {
    closeSync(descriptor);
  }
}

export function textFile(path: string): TextFile {
  return { path, lines: () => readLines(path) };
}
