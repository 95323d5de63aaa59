/** The last release, built from this repository's history, to measure against. */
import { existsSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { mustRun, ROOT, tempDir } from '../../test/support/ranklens.js';
import type { JobSize } from '../generate/job.js';

export const RELEASE_COMMIT = '03f6875';

/** Returns its `bin/ranklens`. */
export async function buildRelease(): Promise<string> {
  const folder = tempDir('release');
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  const steps = 'git -C "$1" archive "$2" | tar x && sh scripts/prepare.sh && sh collector/build.sh';
  await mustRun(['sh', '-c', steps, 'sh', ROOT, RELEASE_COMMIT], { cwd: folder, timeoutSeconds: 600 });
  return join(folder, 'bin/ranklens');
}

/** The same job as `generated` gives, in the release's own format. `program` is from `buildRelease`. */
export async function generatedByRelease(program: string, { ranks, seconds }: JobSize): Promise<string> {
  const root = dirname(dirname(program));
  const folder = join(process.env.BENCH_RECORDINGS ?? root, `release-${ranks}x${seconds}`);
  // The generator writes this last.
  if (existsSync(join(folder, 'names.json'))) return folder;
  const size = ['--ranks', String(ranks), '--seconds', String(seconds)];
  await mustRun(['node_modules/.bin/tsx', 'bench/generate/main.ts', folder, ...size], {
    cwd: root,
    timeoutSeconds: 3600,
  });
  await mustRun(['sync', '--file-system', folder], { timeoutSeconds: 600 });
  return folder;
}
