/**
 * A session that the Visual Profiler or PGPROF saved: XML round whole databases, each in gzipped base64 pieces.
 * Nearly all of it is those pieces, so they are cut out of the bytes, which an XML parser would take one by one.
 */
import { appendFileSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { BrokenInput, describeFileError } from '../../model/errors.js';
import { peek } from '../../system/own-files.js';
import type { FileFormat } from '../format.js';
import type { ImportedProfile } from '../imported.js';
import { SQLITE_MAGIC, withDatabase } from '../sqlite.js';
import { readNvprofDatabase } from './database.js';

const LARGEST_SESSION_BYTES = 2 ** 31 - 1;

/** The tool writes pieces of 1 MiB. */
const LARGEST_PIECE_BYTES = 2 ** 28;

const CUT_SHORT = 'is a Visual Profiler session that is truncated or damaged. Copy or save it again.';
const USE_THE_PROFILE = "Name the file that 'nvprof -o' wrote instead.";

/** The content of each element with this tag. */
function* elements(xml: Buffer, tag: string): Generator<Buffer> {
  for (let at = xml.indexOf(`<${tag}`); at >= 0; at = xml.indexOf(`<${tag}`, at + 1)) {
    const start = xml.indexOf('>', at) + 1;
    if (xml.toString('latin1', start - 2, start) === '/>') continue;
    at = xml.indexOf(`</${tag}>`, at);
    if (at < 0) throw new BrokenInput(CUT_SHORT);
    yield xml.subarray(start, at);
  }
}

function unpack(piece: Buffer): Buffer {
  try {
    return gunzipSync(Buffer.from(piece.toString('latin1'), 'base64'), {
      maxOutputLength: LARGEST_PIECE_BYTES,
    });
  } catch {
    throw new BrokenInput(CUT_SHORT);
  }
}

async function readEmbedded(
  databases: readonly Buffer[],
  folder: string,
  profile: ImportedProfile,
): Promise<void> {
  const path = join(folder, 'database');
  for (const pieces of databases) {
    writeFileSync(path, '');
    for (const piece of elements(pieces, 'split')) appendFileSync(path, unpack(piece));
    if (peek(path, SQLITE_MAGIC.length) !== SQLITE_MAGIC)
      throw new BrokenInput(
        "is a Visual Profiler session from before CUDA 7, or one with no data. Export its timeline as CSV there, or record again with 'ranklens run'.",
      );
    await withDatabase(path, (database) => readNvprofDatabase(database, profile));
  }
}

async function read(path: string, profile: ImportedProfile): Promise<void> {
  if (statSync(path).size > LARGEST_SESSION_BYTES)
    throw new BrokenInput(
      `is a Visual Profiler session of over 2 GB, which is too large. ${USE_THE_PROFILE}`,
    );
  const xml = readFileSync(path);
  const databasesIn = (tag: string): Buffer[] =>
    [...elements(xml, tag)].flatMap((part) => [...elements(part, 'pdm')]);
  // The analysis ran the same kernels again, so adding it to the timeline would count them twice.
  const timeline = databasesIn('timelinepdm');
  const databases = timeline.length > 0 ? timeline : databasesIn('analysispdm').slice(0, 1);
  if (databases.length === 0)
    throw new BrokenInput(
      xml.includes('</session>')
        ? `is a Visual Profiler session that holds no profile. ${USE_THE_PROFILE}`
        : CUT_SHORT,
    );

  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(tmpdir(), 'ranklens-'));
    await readEmbedded(databases, folder, profile);
  } catch (error) {
    const cause = describeFileError(error);
    throw new BrokenInput(`can't be unpacked in ${tmpdir()}: ${cause}. Set TMPDIR to a folder with room.`);
  } finally {
    if (folder !== undefined) rmSync(folder, { recursive: true });
  }
}

export const visualProfilerSession: FileFormat = {
  kind: 'file',
  source: 'nvprof',
  name: 'a Visual Profiler session',
  recognises: (head) => /^(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<session\s[^>]*\bversion="\d+"/.test(head),
  read,
};
