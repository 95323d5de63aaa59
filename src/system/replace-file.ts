/**
 * The one writer. It writes a draft beside the file and renames it, so the file is always whole: the old one or the
 * new one. It replaces whatever has the name. Whether it may is decided by own-files.ts, or for -o by
 * pipeline/destination.ts.
 */
import { randomUUID } from 'node:crypto';
import {
  chmodSync,
  chownSync,
  createWriteStream,
  lstatSync,
  openSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { orNull } from './machine/host.js';
import { withCleanUp } from './scratch.js';

/** Text, or a function that writes to the stream and ends it. */
export type Content = string | ((stream: Writable) => Promise<void>);

export function writeContent(content: Content, stream: Writable): Promise<void> {
  return typeof content === 'string' ? pipeline([content], stream) : content(stream);
}

function draftFor(path: string): string {
  return `${dirname(path)}/.ranklens-${randomUUID()}`;
}

/** The draft of a private file is private too. */
function draftMode(path: string): number {
  return lstatSync(path, { throwIfNoEntry: false })?.mode ?? 0o666;
}

/** The new file gets the old one's owner, group and permissions, as far as this user and file system allow. */
export function putInPlace(draft: string, path: string): void {
  const old = lstatSync(path, { throwIfNoEntry: false });
  if (old?.isFile()) {
    orNull(() => chownSync(draft, -1, old.gid));
    orNull(() => chmodSync(draft, old.mode));
    orNull(() => chownSync(draft, old.uid, -1));
  }
  renameSync(draft, path);
}

export function replaceFile(path: string, content: Content): Promise<void> {
  const draft = draftFor(path);
  return withCleanUp(
    () => rmSync(draft, { force: true }),
    async () => {
      // A network file system may report a full disk only when the data is flushed.
      const stream = createWriteStream(draft, { fd: openSync(draft, 'wx', draftMode(path)), flush: true });
      await writeContent(content, stream);
      putInPlace(draft, path);
    },
  );
}

/** For small files that are written in the middle of other work. */
export function replaceFileSync(path: string, content: string | Uint8Array): void {
  const draft = draftFor(path);
  try {
    writeFileSync(draft, content, { flag: 'wx', mode: draftMode(path) });
    putInPlace(draft, path);
  } catch (error) {
    orNull(() => rmSync(draft));
    throw error;
  }
}
