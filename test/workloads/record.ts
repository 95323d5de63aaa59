import { join } from 'node:path';
import { DEBIAN_OPEN_MPI, launch, SPINNING_OPEN_MPI } from '../support/mpi.js';
import { jsonReport, mustRun, RANKLENS, tempDir } from '../support/ranklens.js';

/** Debian builds its MPI programs with Open MPI. */
export const LAUNCHER = DEBIAN_OPEN_MPI.launcher;

/** `ranklens run` of a packaged program on two ranks, which must succeed. */
export async function recordOnTwoRanks(command: string[], cwd = tempDir()) {
  const recording = join(cwd, 'recording');
  const argv = [RANKLENS, 'run', '-o', recording, '--', ...launch(DEBIAN_OPEN_MPI, 2, command)];
  const outcome = await mustRun(argv, { cwd, env: { ...SPINNING_OPEN_MPI.env, OMP_NUM_THREADS: '1' } });
  return { ...outcome, recording, report: await jsonReport(recording) };
}

export type Recorded = Awaited<ReturnType<typeof recordOnTwoRanks>>;
