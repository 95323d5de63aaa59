import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import type { Report } from '../../src/output/schema.js';
import { frozenReport } from '../support/frozen.js';
import {
  CONDA_OPEN_MPI,
  compile,
  DEBIAN_MPICH,
  DEBIAN_OPEN_MPI,
  type Mpi,
  needsMpi,
} from '../support/mpi.js';
import { record } from '../support/programs.js';
import { jsonReport, ROOT } from '../support/ranklens.js';

const PARTICLES = join(ROOT, 'examples/particles.c');
const FLAGS = ['-O2', '-fopenmp', '-lm'];

async function recordParticles(
  mpi: Mpi,
  threads: number,
  options: string[],
  builtWith = mpi,
): Promise<string> {
  const program = await compile(builtWith, PARTICLES, FLAGS);
  const env = { ...builtWith.env, ...mpi.env, OMP_NUM_THREADS: String(threads) };
  return record([mpi.launcher, ...options, program], { env });
}

const idsOf = ({ findings }: Report): string[] => findings.map(({ id }) => id);

for (const { mpi, launcher, binding } of [
  { mpi: DEBIAN_OPEN_MPI, launcher: 'open-mpi-4', binding: [] },
  { mpi: CONDA_OPEN_MPI, launcher: 'open-mpi-5', binding: ['--map-by', 'core', '--bind-to', 'core'] },
  { mpi: DEBIAN_MPICH, launcher: 'hydra', binding: ['-bind-to', 'core'] },
]) {
  describe(`two threads that ${mpi.name} binds to one core`, () => {
    const frozenRun = () =>
      frozenReport(`shared-core/${launcher}`, () => recordParticles(mpi, 2, ['-n', '1', ...binding]));

    it('are the one finding of a frozen run', async () => {
      expect(idsOf(await frozenRun())).toEqual(['threads-share-core']);
    });

    it.skipIf(availableParallelism() < 2 || !needsMpi(mpi))(
      'get two cores from the flag in its fix',
      async () => {
        const flags = /`(.+?)`/.exec((await frozenRun()).findings[0]?.fix ?? '')?.[1]?.split(' ') ?? [];
        expect(flags).not.toEqual([]);
        const { placement } = await jsonReport<Report>(await recordParticles(mpi, 2, ['-n', '1', ...flags]));
        expect(placement.launcher).toBe(launcher);
        expect(placement.threads.map(({ shares }) => shares)).toEqual(['nothing', 'nothing']);
        expect(new Set(placement.threads.flatMap(({ allowedCpus }) => allowedCpus)).size).toBeGreaterThan(1);
      },
    );
  });
}

it('finds nothing in a frozen run of one single-threaded rank on a larger machine', async () => {
  const report = await frozenReport('one-rank', () => recordParticles(DEBIAN_OPEN_MPI, 1, ['-n', '1']));
  expect(idsOf(report)).toEqual([]);
});

describe.skipIf(!needsMpi(DEBIAN_OPEN_MPI))('under Open MPI', () => {
  it.skipIf(!needsMpi(DEBIAN_MPICH))("says that an MPICH program's processes each ran alone", async () => {
    const folder = await recordParticles(DEBIAN_OPEN_MPI, 1, ['-n', '2'], DEBIAN_MPICH);
    const [first] = (await jsonReport(folder)).findings;
    expect(first).toMatchObject({ id: 'not-one-mpi-job', culpritRanks: [0, 1], recoverableSeconds: null });
    expect(first?.fix).toContain('mpiexec.mpich');
  });
});
