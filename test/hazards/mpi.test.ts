/** The rest of these two kinds is in ../mpi/conformance.test.ts, for every MPI. */
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { noteIds } from '../report/fixture.js';
import {
  CONDA_OPEN_MPI,
  compile,
  DEBIAN_MPICH,
  DEBIAN_OPEN_MPI,
  launch,
  needsMpi,
  SPINNING_OPEN_MPI,
} from '../support/mpi.js';
import { jsonReport, mustRun, RANKLENS, run, tempDir } from '../support/ranklens.js';
import { program, source } from './harness.js';

const countOf = (report, name) => report.mpi.calls.find((call) => call.name === name)?.count;

/** `line` makes the launcher's command from the words that record a program, which a plain run lacks. */
async function compare(mpi, line) {
  const folder = tempDir('recording');
  const recorded = await run(line([RANKLENS, 'record', '-o', folder, '--']), { env: mpi.env });
  const plain = await run(line([]), { env: mpi.env });
  const seen = ({ status, stdout }) => ({ status, lines: stdout.split('\n').sort() });
  expect(seen(recorded)).toEqual(seen(plain));
  return { ...plain, report: await jsonReport(folder) };
}

for (const mpi of [DEBIAN_OPEN_MPI, DEBIAN_MPICH]) {
  describe.skipIf(!needsMpi(mpi))(`Fortran MPI and MPI in the wild, under ${mpi.name}`, () => {
    const exchange = () => compile(mpi, source('exchange.c'));

    it('a program that sends a strided section, and mixes Fortran with C', async () => {
      const object = await compile(mpi, source('mixed_c.c'), ['-c']);
      const mixed = await compile(mpi, source('mixed.f90'), ['-x', 'none', object]);
      const { stdout, report } = await compare(mpi, (record) => launch(mpi, 2, [...record, mixed]));
      expect(stdout).toContain('  0  1  0  3');
      expect(report.mpi.calls).toContainEqual(
        expect.objectContaining({ name: 'MPI_Send', count: 1, bytesSent: 40 }),
      );
      expect(countOf(report, 'MPI_Allreduce')).toBe(2);
    });

    it('a program that loads MPI by dlopen', async () => {
      const solver = await compile(mpi, source('exchange.c'), ['-shared', '-fPIC']);
      const command = [await program('loader.c'), 'loads_mpi_late', solver];
      const { report } = await compare(mpi, (record) => launch(mpi, 1, [...record, ...command]));
      expect(countOf(report, 'MPI_Allreduce')).toBe(10);
    });

    it('a second PMPI tool', async () => {
      const tool = await compile(mpi, source('pmpi_tool.c'), ['-shared', '-fPIC']);
      const app = await exchange();
      const { stdout, report } = await compare(mpi, (record) =>
        launch(mpi, 2, ['env', `LD_PRELOAD=${tool}`, ...record, app]),
      );
      expect(stdout).toContain('the tool saw 10');
      expect(countOf(report, 'MPI_Allreduce')).toBe(20);
    });

    it('a job with only some ranks recorded', async () => {
      const app = await exchange();
      const { report } = await compare(mpi, (record) =>
        launch(mpi, 1, [app, ':', '-n', '1', ...record, app]),
      );
      expect(report.run).toMatchObject({ ranksExpected: 2, ranksFound: 1, complete: false });
      expect(countOf(report, 'MPI_Allreduce')).toBe(10);
    });
  });
}

// Not Open MPI 4.1, whose mpirun now and then deadlocks after it has ended a job's ranks, recorded or not.
for (const mpi of [CONDA_OPEN_MPI, DEBIAN_MPICH]) {
  it.skipIf(!needsMpi(mpi))(`a job that ends with MPI_Abort, under ${mpi.name}`, async () => {
    const app = await compile(mpi, source('exchange.c'));
    const { status, report } = await compare(mpi, (record) => launch(mpi, 2, [...record, app, 'abort']));
    expect(status).toBe(5);
    expect(report.run.complete).toBe(false);
    expect(report.standing).toContainEqual(
      expect.objectContaining({ ranks: [1], ending: 'mpi-abort', status: 5 }),
    );
  });
}

it.skipIf(!needsMpi(DEBIAN_OPEN_MPI))('MPI that is linked into the program reads as not seen', async () => {
  const stub = join(import.meta.dirname, '../collector/programs/stub_mpi.c');
  const library = await compile(DEBIAN_OPEN_MPI, stub, ['-DLIBRARY', '-c']);
  const app = await compile(DEBIAN_OPEN_MPI, stub, ['-x', 'none', library]);
  const folder = tempDir('recording');
  await mustRun(launch(DEBIAN_OPEN_MPI, 2, [RANKLENS, 'record', '-o', folder, '--', app]), {
    env: DEBIAN_OPEN_MPI.env,
  });
  const report = await jsonReport(folder);
  expect(noteIds(report)).toContain('mpi-not-seen');
  expect(report.ranks.map(({ mpiSeconds }) => mpiSeconds)).toEqual([null, null]);
});

it.skipIf(!needsMpi(DEBIAN_OPEN_MPI))(
  'ten times the run length takes no more memory, and keeps to the budget',
  async () => {
    const chatter = await compile(
      DEBIAN_OPEN_MPI,
      join(import.meta.dirname, '../collector/programs/chatter.c'),
    );
    const measure = async (trips) => {
      const folder = tempDir('recording');
      const command = [
        RANKLENS,
        'record',
        '-o',
        folder,
        '--budget',
        '1',
        '--rate',
        '1000',
        chatter,
        String(trips),
      ];
      await mustRun(launch(DEBIAN_OPEN_MPI, 2, command), { env: SPINNING_OPEN_MPI.env });
      const sizes = readdirSync(folder).map((name) => statSync(join(folder, name)).size);
      const report = await jsonReport(folder);
      expect(countOf(report, 'MPI_Send')).toBe(trips);
      return {
        bytes: Math.max(...sizes),
        memory: Math.max(...report.ranks.map((rank) => rank.peakMemoryBytes)),
      };
    };
    const [short, long] = [await measure(70_000), await measure(700_000)];
    // Totals and definitions lie outside the budget. Two bytes kept for each call would add over 3 MB.
    expect(long.bytes).toBeLessThan(1_100_000);
    expect(long.memory - short.memory).toBeLessThan(2_000_000);
  },
);
