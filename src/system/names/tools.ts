import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { getOrCreate } from '../../model/collections.js';
import { orNull } from '../machine/host.js';

/** A file can send a tool into a loop, or name a FIFO for it to read. Real work grows with the file and the lines. */
const TIME_LIMIT_MS = { base: 30_000, perMegabyte: 2000, perLine: 10, max: 300_000 };
const MAX_OUTPUT_BYTES = 2 ** 28;

/** Paths of `name` on PATH, then of versioned copies such as `name-18`, newest first. Searches lazily. */
export function* findTools(name: string): Generator<string> {
  const versioned: { path: string; version: number }[] = [];
  // A relative entry would run whatever lies in the folder that the report happens to be made in.
  const folders = new Set((process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder)));
  for (const folder of folders) {
    for (const file of listFolder(folder)) {
      if (file === name) yield join(folder, file);
      else if (file.startsWith(name) && /^-\d+$/.test(file.slice(name.length))) {
        versioned.push({ path: join(folder, file), version: Number(file.slice(name.length + 1)) });
      }
    }
  }
  yield* versioned.sort((a, b) => b.version - a.version).map(({ path }) => path);
}

const listings = new Map<string, string[]>();

/** Listed once a process: a cluster's PATH is long and lies on network storage. */
function listFolder(folder: string): string[] {
  return getOrCreate(listings, folder, () => orNull(() => readdirSync(folder)) ?? []);
}

/** Feeds lines to a program, with no shell and no debuginfod. Gives its output's lines, or null if it failed. */
export function runFilter(
  program: string,
  args: readonly string[],
  lines: readonly string[],
  fileBytes = 0,
): Promise<string[] | null> {
  const env = { ...process.env, DEBUGINFOD_URLS: '', LLVM_SYMBOLIZER_OPTS: '', LC_ALL: 'C' };
  const { base, perMegabyte, perLine, max } = TIME_LIMIT_MS;
  const timeout = Math.min(max, base + perMegabyte * Math.ceil(fileBytes / 1e6) + perLine * lines.length);
  const options = { env, timeout, maxBuffer: MAX_OUTPUT_BYTES };
  return new Promise<string[] | null>((resolve) => {
    const child = execFile(program, args, options, (error, output) =>
      resolve(error ? null : output.split('\n').slice(0, -1)),
    );
    // A program that exits early breaks the pipe; its status or its short answer reports the failure.
    child.stdin?.on('error', () => {});
    child.stdin?.end(lines.map((line) => `${line}\n`).join(''));
  }).catch(() => null); // some failures to start are thrown rather than passed to the callback
}
