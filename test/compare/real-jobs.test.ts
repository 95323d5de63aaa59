import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { faultLines } from '../gallery/example.js';
import { CONDA_OPEN_MPI, compile, DEBIAN_MPICH, DEBIAN_OPEN_MPI, launch, needsMpi } from '../support/mpi.js';
import { needs, needsShared, sharedPath } from '../support/needs.js';
import { record } from '../support/programs.js';
import { mustRun, RANKLENS, ROOT, run, tempDir } from '../support/ranklens.js';
import { needsSlurm, startSlurm } from '../support/slurm.js';

async function sweep(mpi, source, launcher = [mpi.launcher], start = run) {
  const program = await compile(mpi, join(ROOT, 'examples', source), ['-O2', '-fopenmp', '-lm']);
  const options = ['--cores', '2', '--repeat', '1', '--format', 'json', '-o', tempDir('sweep')];
  const { status, stdout, stderr } = await start(
    [RANKLENS, 'sweep', ...options, '--', ...launcher, program],
    { env: mpi.env },
  );
  expect(status, stderr).toBe(0);
  const report = JSON.parse(stdout);
  expect(
    report.notes.map(({ id }) => id).filter((id) => /^(placement|split|run)-/.test(id)),
    JSON.stringify(report.notes),
  ).toEqual([]);
  return report;
}

function expectThreadsPicked({ runs, findings, launchLine }) {
  expect(runs).toMatchObject([
    { label: '1x2', ranks: 1, threads: 2 },
    { label: '2x1', ranks: 2, threads: 1 },
  ]);
  expect(findings[0]).toMatchObject({
    id: 'load-imbalance',
    culpritRanks: [0],
    location: { function: 'react' },
  });
  expect(launchLine).toMatch(/^OMP_NUM_THREADS=2 \S+ -n 1 /);
}

// A burst of other load on the machine can reverse a result.
describe.skipIf(availableParallelism() < 2)('on two cores', { retry: 4 }, () => {
  it.skipIf(!needsMpi(DEBIAN_OPEN_MPI))('a sweep picks ranks for a serial part, and names it', async () => {
    const source = 'hybrid-serial.c';
    const { runs, findings } = await sweep(DEBIAN_OPEN_MPI, source);
    expect(runs.map(({ label }) => label)).toEqual(['2x1', '1x2']);
    expect(findings[0]).toMatchObject({
      id: 'serial-time',
      run: '1x2',
      location: { function: 'potential_energy' },
    });
    expect(faultLines({ source })).toContain(findings[0].location.line);
  });

  for (const mpi of [CONDA_OPEN_MPI, DEBIAN_MPICH]) {
    it.skipIf(!needsMpi(mpi))(`a sweep under ${mpi.name} picks threads for unequal ranks`, async () => {
      expectThreadsPicked(await sweep(mpi, 'hybrid-imbalance.c'));
    });
  }

  it.skipIf(!needsSlurm() || !needsMpi(DEBIAN_OPEN_MPI))('so does one under srun', async () => {
    const slurm = await startSlurm(2);
    expectThreadsPicked(
      await sweep(DEBIAN_OPEN_MPI, 'hybrid-imbalance.c', ['srun', '--mpi=pmix'], slurm.run).finally(
        slurm.stop,
      ),
    );
  });

  it.skipIf(!needsMpi(DEBIAN_OPEN_MPI) || !needs('lmp') || !needsShared('workloads/half-empty.lmp'))(
    "LAMMPS's half-empty box differs from its cure by load balance",
    async () => {
      const lammps = launch(DEBIAN_OPEN_MPI, 2, [
        'lmp',
        '-log',
        'none',
        '-in',
        sharedPath('workloads/half-empty.lmp'),
      ]);
      const slow = await record(lammps, { env: DEBIAN_OPEN_MPI.env });
      const cured = await record([...lammps, '-var', 'bal', '1'], { env: DEBIAN_OPEN_MPI.env });
      const { runs, findings } = JSON.parse(
        (await mustRun([RANKLENS, 'compare', '--format', 'json', slow, cured])).stdout,
      );
      expect(runs.map(({ path }) => path)).toEqual([cured, slow]);
      expect(findings[0]).toMatchObject({ id: 'load-imbalance', culpritRanks: [0] });
    },
  );
});
