/** What more samples cost a report when, as in perf's files, there are no timestamped MPI calls beside them. */
import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { findRecordingFiles } from '../../src/sources/recording/find-files.js';
import { CHUNK_HEADER_SIZE, ChunkKind, FILE_HEADER_SIZE } from '../../src/sources/recording/format.js';
import { NAMES_FILE } from '../../src/sources/recording/names-file.js';
import { tempDir } from '../../test/support/ranklens.js';
import { costOf } from './cost.js';
import { deleteCache, type Generated } from './generated.js';

const ROUNDS = 3;

function withoutCalls(file: Buffer): Buffer {
  const kept = [file.subarray(0, FILE_HEADER_SIZE)];
  for (let at = FILE_HEADER_SIZE; at < file.length; ) {
    const size = CHUNK_HEADER_SIZE + Math.ceil(file.readUInt32LE(at + 4) / 4) * 4;
    if (file.readUInt32LE(at + 8) !== ChunkKind.packedCalls) kept.push(file.subarray(at, at + size));
    at += size;
  }
  return Buffer.concat(kept);
}

async function firstReportSeconds(
  { folder, samples }: Generated,
  prefix: readonly string[],
): Promise<number> {
  const copy = tempDir('samples');
  copyFileSync(join(folder, NAMES_FILE), join(copy, NAMES_FILE));
  for (const path of findRecordingFiles([folder]))
    writeFileSync(join(copy, basename(path)), withoutCalls(readFileSync(path)));
  let best = Number.POSITIVE_INFINITY;
  for (let round = 0; round < ROUNDS; round++) {
    deleteCache(copy);
    const { stdout, seconds } = await costOf(['report', copy], prefix);
    if (!stdout.includes(`${samples.toLocaleString('en')} samples`))
      throw new Error(`Samples are missing:\n${stdout}`);
    best = Math.min(best, seconds);
  }
  rmSync(copy, { recursive: true });
  return best;
}

/** Samples a second. Taking off the smaller recording leaves out start-up. */
export async function rateOfSamplesAlone(
  small: Generated,
  large: Generated,
  prefix: readonly string[],
): Promise<number> {
  const moreSeconds = (await firstReportSeconds(large, prefix)) - (await firstReportSeconds(small, prefix));
  if (moreSeconds <= 0) throw new Error('The larger recording took no longer');
  return (large.samples - small.samples) / moreSeconds;
}
