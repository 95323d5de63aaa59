/**
 * The files that a command may read: those that it names, those that they name, and all in its working folder.
 * Paths are kept as bytes, a Latin-1 character for each, since a name need not be UTF-8.
 */
import { fstatSync, readdirSync, readFileSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { FILE_EXTENSION } from '../../sources/recording/format.js';
import { bytesOf } from '../../system/launch/raw-words.js';
import { orNull } from '../../system/machine/host.js';

/** Entries of folders, nearest first. A parallel file system takes about a millisecond for each. */
const MAX_ENTRIES = 10_000;
const MAX_SCRIPT_BYTES = 100_000;
const MAX_WORDS_OF_SCRIPTS = 5000;

/** Slurm's, PBS's and LSF's default names. They grow after the sweep has stopped. */
const SCHEDULER_LOG = /^(slurm-.*\.(out|err)|.*\.[oe]\d+)$/;
const SEPARATORS = /[\s=,;:|&<>()'"`]+/;
const KERNEL_FILES = /^\/(proc|sys)\//;

export interface WatchedFile {
  /** Relative to the working folder, unless the command names it in full. */
  key: string;
  path: Buffer;
  status: Stats;
  /** For a message. A name that is among the program's arguments is not in it. */
  description: string;
  isNamed: boolean;
}

export interface WatchedFiles {
  files: WatchedFile[];
  /** False when there were too many to list. */
  isWhole: boolean;
}

const asKey = (word: string): string => bytesOf(word).toString('latin1');
const asPath = (key: string): Buffer => Buffer.from(key, 'latin1');
const identityOf = (status: Stats | null): string => `${status?.dev} ${status?.ino}`;

function statusOf(key: string): Stats | null {
  return key.includes('\0') || KERNEL_FILES.test(key) ? null : orNull(() => statSync(asPath(key)));
}

/** Any part of a word, or of shell text, that could be a path. A wrong guess names no file and costs nothing. */
function pathsIn(text: string): string[] {
  const quoted = [...text.matchAll(/'([^']*)'|"([^"]*)"/g)].map(
    ([, single, double]) => single ?? double ?? '',
  );
  const parts = [text, text.slice(text.indexOf('=') + 1), ...quoted, ...text.split(SEPARATORS)];
  return parts.flatMap((part) => [part, part.replace(/^(-\w|@)/, '')]).filter((part) => /[^/]/.test(part));
}

function expand(word: string): string {
  return word.replace(
    /(?<=^|[\s=])~(?=\/)|\$\{?(\w+)\}?/g,
    (whole, name = 'HOME') => process.env[name] ?? whole,
  );
}

/** With each path, the number of the first word that names it. */
function namedPaths(commands: readonly (readonly string[])[]): Map<string, number> {
  const folders = (process.env.PATH ?? '').split(':').map(asKey);
  const isFile = (key: string): boolean => statusOf(key)?.isFile() === true;
  const seen = new Set<string>();
  const named = new Map<string, number>();
  for (const [at, word] of commands.flatMap((command) => [...command.entries()])) {
    for (const part of [word, expand(word)].map(asKey).flatMap(pathsIn)) {
      if (seen.has(part)) continue;
      seen.add(part);
      const program = part.includes('/')
        ? []
        : (folders.map((folder) => join(folder, part)).find(isFile) ?? []);
      for (const key of [join(part), program].flat()) if (!named.has(key)) named.set(key, at + 1);
    }
  }
  return named;
}

/** What a script runs, or a deck includes. */
function pathsInside({ path, status }: WatchedFile): string[] {
  if (!status.isFile() || status.size > MAX_SCRIPT_BYTES) return [];
  const text = orNull(() => readFileSync(path, 'latin1')) ?? '';
  return text.includes('\0') ? [] : text.split(SEPARATORS).filter((word) => word.includes('/'));
}

/** `directory` is the sweep's own folder. */
export function watchedFiles(commands: readonly (readonly string[])[], directory: string): WatchedFiles {
  const own = [
    statusOf(asKey(directory)),
    ...[0, 1, 2].map((descriptor) => orNull(() => fstatSync(descriptor))),
  ];
  const skipped = new Set(own.map(identityOf));
  const files = new Map<string, WatchedFile>();
  const folders: { key: string; description: string | null }[] = [];
  const add = (key: string, description: string | null, isNamed: boolean): void => {
    const status = statusOf(key);
    if (status === null || skipped.has(identityOf(status)) || files.has(key)) return;
    if (status.isDirectory()) {
      skipped.add(identityOf(status));
      folders.push({ key, description });
    } else if (status.isFile() || (isNamed && status.isFIFO())) {
      const path = asPath(key);
      files.set(key, { key, path, status, isNamed, description: description ?? path.toString() });
    }
  };

  add('.', null, false);
  for (const [key, number] of namedPaths(commands))
    add(key, `a file that word ${number} of the command names`, true);
  const mentioned = [...new Set([...files.values()].flatMap(pathsInside))].slice(0, MAX_WORDS_OF_SCRIPTS);
  for (const key of mentioned)
    if (statusOf(key)?.isFile()) add(join(key), "a file that the command's script or input names", false);

  let room = MAX_ENTRIES;
  for (const { key, description } of folders) {
    const entries = orNull(() => readdirSync(asPath(key), { encoding: 'latin1', withFileTypes: true })) ?? [];
    if (key !== '.' && entries.some(({ name }) => name.endsWith(FILE_EXTENSION) || name === 'sweep.json'))
      continue;
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (room-- === 0) return { files: [...files.values()], isWhole: false };
      const isHiddenFolder = entry.name.startsWith('.') && entry.isDirectory();
      if (!isHiddenFolder && !SCHEDULER_LOG.test(entry.name)) add(join(key, entry.name), description, false);
    }
  }
  return { files: [...files.values()], isWhole: true };
}
