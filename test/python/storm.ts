/** The storm of Python frames, for the test and the soak. */
import { rmSync } from 'node:fs';
import { findRecordingFiles } from '../../src/sources/recording/find-files.js';
import { readProfile } from '../../src/sources/recording/process-file.js';
import { build } from '../support/programs.js';
import type { Python } from '../support/pythons.js';
import { RANKLENS, run, tempDir } from '../support/ranklens.js';
import { source } from './support.js';

const SECONDS = 0.12;
const HANG_SECONDS = 30;

/** Builds the program that forbids process_vm_readv. */
export const preparePythonStorm = (): Promise<string> => build(source('forbid_reads.c'));

/** Returns what went wrong, or null. Every second round runs where process_vm_readv is forbidden. */
export async function pythonStormOnce(
  python: Python,
  forbidReads: string,
  round: number,
): Promise<string | null> {
  const folder = tempDir('storm');
  const command = [
    ...(round % 2 === 1 ? [forbidReads] : []),
    python.path,
    source('storm.py'),
    String(SECONDS),
  ];
  const argv = [RANKLENS, 'record', '-o', folder, '--rate', '1000', '--', ...command];
  const outcome = await run(argv, { timeoutSeconds: HANG_SECONDS }).catch(() => null);
  if (outcome === null) return 'it hung';
  if (outcome.status !== 0 || outcome.stdout !== '0 failures\n' || outcome.stderr !== '')
    return JSON.stringify(outcome);

  const profiles = findRecordingFiles([folder]).map(readProfile);
  const hasFrames = profiles.some(({ frames }) => frames.some((frame) => frame.kind === 'named'));
  if (!hasFrames || profiles.some(({ info }) => info.ending === null)) return `${folder} is incomplete`;
  rmSync(folder, { recursive: true });
  return null;
}
