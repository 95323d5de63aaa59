/**
 * Keeps the results of a recording's shards. An entry is replaced by a rename, so it is whole or absent, and any
 * number of processes may write without locks. It is used only while its key and its checksum are right.
 */
import { createHash } from 'node:crypto';
import {
  accessSync,
  constants,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { describeFileError } from '../../model/errors.js';
import { orNull, realPath } from '../../system/machine/host.js';
import { isFreeOrOurs, peek } from '../../system/own-files.js';
import { replaceFileSync } from '../../system/replace-file.js';
import { ROOT } from '../../system/root.js';
import { compress, decompress, LARGEST_RESULT } from './compression.js';

const CACHE_FOLDER = 'cache';
const EXTENSION = '.shard';
/** An entry is a digest, a tag and its compressed content. No text file has that byte there. */
const DIGEST_BYTES = 20;
const TAG = 0xff;
const KEPT_MS = 30 * 86_400_000;

/** A short name for some plain values. It guards against accidents, not attacks. */
export function fingerprint(...values: unknown[]): string {
  const text = JSON.stringify(values, (_, value) => (typeof value === 'bigint' ? String(value) : value));
  return createHash('sha1').update(text).digest('hex');
}

export interface FileState {
  bytes: number;
  /** Changes whenever the file does, and not when its folder is moved or named another way. */
  stamp: string;
}

export function stateOf(path: string): FileState {
  const status = orNull(() => statSync(path));
  // The cache may have been made by a user who can read more.
  const isReadable = orNull(() => accessSync(path, constants.R_OK)) !== null;
  return {
    bytes: status?.size ?? 0,
    stamp: `${basename(path)} ${status?.size} ${status?.mtimeMs} ${status?.ctimeMs} ${isReadable}`,
  };
}

/** It changes with any of the code. */
function thisBuild(): string {
  return fingerprint(orNull(() => readFileSync(join(ROOT, 'dist/cli/build-id'), 'utf8')));
}

function userCaches(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'ranklens', 'reports');
}

/** Nothing else would ever remove those of recordings that are gone. */
function removeOldUserCaches(): void {
  for (const name of readdirSync(userCaches())) {
    const folder = join(userCaches(), name);
    if (Date.now() - lstatSync(folder).mtimeMs > KEPT_MS) rmSync(folder, { recursive: true, force: true });
  }
}

function isOurEntry(path: string): boolean {
  return peek(path, DIGEST_BYTES + 1).charCodeAt(DIGEST_BYTES) === TAG;
}

export class Cache {
  private readonly build = thisBuild();
  private readonly beside: string;
  private readonly users: string;
  /** Why the last entry could be written nowhere. */
  trouble: string | null = null;

  constructor(recording: string) {
    this.beside = join(recording, CACHE_FOLDER);
    this.users = join(userCaches(), fingerprint(realPath(recording)));
  }

  read(slot: string, key: string): Uint8Array | null {
    const compressed = this.find(slot, key);
    return compressed && orNull(() => decompress(compressed));
  }

  has(slot: string, key: string): boolean {
    return this.find(slot, key) !== null;
  }

  /** Beside the recording, or else in the user's cache. A report does without, so failing is no error. */
  write(slot: string, key: string, content: Uint8Array): void {
    const compressed = compress(content);
    const entry = Buffer.concat([this.digest(key, compressed), Uint8Array.of(TAG), compressed]);
    const whyNot = this.writeIn(this.beside, slot, entry);
    if (whyNot === null) return;
    const isNew = orNull(() => statSync(this.users)) === null;
    if (this.writeIn(this.users, slot, entry) !== null) this.trouble = whyNot;
    else if (isNew) orNull(removeOldUserCaches);
  }

  private digest(key: string, content: Uint8Array): Buffer {
    return createHash('sha1').update(`${this.build} ${key}`).update(content).digest();
  }

  private find(slot: string, key: string): Uint8Array | null {
    return this.readIn(this.beside, slot, key) ?? this.readIn(this.users, slot, key);
  }

  private readIn(folder: string, slot: string, key: string): Uint8Array | null {
    const path = join(folder, slot + EXTENSION);
    const status = orNull(() => statSync(path));
    if (!status?.isFile() || status.size <= DIGEST_BYTES || status.size > LARGEST_RESULT) return null;
    const entry = orNull(() => readFileSync(path));
    const content = entry?.subarray(DIGEST_BYTES + 1);
    return content && entry?.subarray(0, DIGEST_BYTES).equals(this.digest(key, content)) ? content : null;
  }

  /** Returns why it could not, or null. */
  private writeIn(folder: string, slot: string, entry: Uint8Array): string | null {
    const path = join(folder, slot + EXTENSION);
    try {
      mkdirSync(folder, { recursive: true });
      // A recording from elsewhere must not make us write elsewhere.
      if (!lstatSync(folder).isDirectory()) return `${folder} is a link`;
      if (!isFreeOrOurs(path, isOurEntry)) return `${path} was not written by ranklens`;
      replaceFileSync(path, entry);
      return null;
    } catch (error) {
      return describeFileError(error);
    }
  }
}
