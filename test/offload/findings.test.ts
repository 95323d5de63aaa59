import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { fixture } from '../fuzz/support.js';
import { textOf } from '../import/support.js';
import { FROZEN_ROOT } from '../support/frozen.js';
import { compile, DEBIAN_OPEN_MPI, launch, needsMpi } from '../support/mpi.js';
import { needs } from '../support/needs.js';
import { build, record } from '../support/programs.js';
import { jsonReport, ROOT } from '../support/ranklens.js';
import {
  expectWithinOnePercent,
  findingIds,
  frozenRun,
  markedLines,
  movedByPlugin,
  OPENACC,
  recorded,
  source,
  WITHOUT_DEVICES,
  withDevices,
} from './support.js';

// A finding must reach a tenth of the run, which load stretches. So live runs are held only to their bytes and lines.
describe.each([
  ['jacobi.c', 'gcc'],
  ['jacobi.F90', 'gfortran'],
])('%s', (name, compiler) => {
  const path = join(ROOT, 'examples', name);
  const buildWith = (...flags) => build(path, [...OPENACC, ...flags], compiler);
  const onDevice = (label, ...flags) =>
    frozenRun(`${name}-${label}`, async () => recorded([await buildWith(...flags)], await withDevices()));
  const withoutDevice = (label, ...flags) =>
    frozenRun(`${name}-${label}`, async () => recorded([await buildWith(...flags)], WITHOUT_DEVICES));

  it.skipIf(!needs(compiler))(
    'has the bytes and lines of its copies, with a device and without',
    async () => {
      const program = await buildWith();
      const real = await recorded([program], await withDevices());
      const modelled = await recorded([program], WITHOUT_DEVICES);
      expectWithinOnePercent(real.report, movedByPlugin(real.stdout), false);
      expectWithinOnePercent(modelled.report, movedByPlugin(real.stdout), true);
      for (const { gpu } of [real.report, modelled.report]) {
        expect(new Set(gpu.transferSites.map(({ location }) => `${location.file}:${location.line}`))).toEqual(
          new Set(markedLines(path, 'FAULT').map((line) => `${path}:${line}`)),
        );
      }
    },
  );

  it('in frozen runs leads with the directive that repeats its copies, with a device and without', async () => {
    const [real, modelled] = [await onDevice('device'), await withoutDevice('host')];
    expect(findingIds(real)).toEqual(['repeated-transfers']);
    expect(findingIds(modelled)).toEqual(['repeated-transfers', 'gpu-not-used']);
    for (const { findings } of [real, modelled]) {
      expect(findings[0].location.file).toBe(join(FROZEN_ROOT, 'examples', name));
      expect(markedLines(path, 'FAULT')).toContain(findings[0].location.line);
    }

    const { gpu, efficiency, ranks } = modelled;
    expect(gpu.transfers[0].seconds).toBeCloseTo(gpu.transfers[0].bytes / 12e9, 6);
    expect([gpu.kernels, gpu.devices, ranks[0].gpus, efficiency.gpu.total]).toEqual([[], [], [], null]);
    const text = textOf(modelled);
    expect(text).toMatch(/would cost \S+ s \(modelled\)/);
    expect(text).toContain('12 GB/s');
  });

  it('with a data region has no finding in a frozen run on a device', async () => {
    expect(findingIds(await onDevice('device-fixed', '-DFIXED'))).toEqual([]);
  });

  it('is found in a frozen run of an unoptimised build, whose regions dwarf the copies on a CPU', async () => {
    const report = await withoutDevice('host-unoptimised', '-O0');
    expect(findingIds(report).slice(0, 2)).toEqual(['repeated-transfers', 'gpu-not-used']);
  });
});

describe('an update in every step, inside a data region', () => {
  const path = source('updates.c');
  const recordUpdates = async () => recorded([await build(path, OPENACC)], WITHOUT_DEVICES);

  it.skipIf(!needs('gcc'))('has the most bytes', async () => {
    const { gpu } = (await recordUpdates()).report;
    expect([gpu.transferSites[0].location.line]).toEqual(markedLines(path, 'FAULT'));
  });

  it('in a frozen run is named alone, and is not told to add a data region', async () => {
    const { findings } = await frozenRun('updates', recordUpdates);
    const { location, evidence, fix } = findings.find(({ id }) => id === 'repeated-transfers');
    expect([location.line]).toEqual(markedLines(path, 'FAULT'));
    expect(evidence.match(/The directive/g)).toHaveLength(1);
    expect(fix).toContain('Update only the part');
    expect(fix).not.toContain('put one data region');
  });
});

describe.skipIf(!needsMpi(DEBIAN_OPEN_MPI))('two ranks with OpenMP and OpenACC', () => {
  it('report all three layers in one run', async () => {
    const path = source('hybrid.c');
    const program = await compile(DEBIAN_OPEN_MPI, path, ['-fopenmp', ...OPENACC]);
    const env = {
      ...DEBIAN_OPEN_MPI.env,
      ...WITHOUT_DEVICES,
      OMP_NUM_THREADS: '2',
      OMP_WAIT_POLICY: 'passive',
    };
    const folder = await record(launch(DEBIAN_OPEN_MPI, 2, [program]), { env });
    const report = await jsonReport(folder);

    expect(report.mpi.calls).toContainEqual(
      expect.objectContaining({ name: 'MPI_Allreduce', count: 2 * 40 }),
    );
    expect(report.ranks.map(({ threads }) => threads)).toEqual([2, 2]);
    expect(report.openmp.regions).toMatchObject([{ location: { line: markedLines(path, 'THREADS')[0] } }]);
    const copies = { count: 2 * 40, bytes: 2 * 40 * 4e6, location: { line: markedLines(path, 'DEVICE')[0] } };
    expect(report.gpu.transferSites).toMatchObject([copies, copies]);
    expect(report.findings).toContainEqual(
      expect.objectContaining({ id: 'gpu-not-used', culpritRanks: [0, 1] }),
    );

    const { gpu } = await jsonReport(folder, '--rank', '1');
    expect(gpu.transfers.map(({ count }) => count)).toEqual([40, 40]);
  });
});

describe('a frozen recording of hybrid.c in which only rank 0 had a device', () => {
  it('blames each rank for its own fault, and keeps modelled copies apart from the real ones', async () => {
    const { findings, gpu, ranks } = await fixture('offload')().report();
    expect(findings).toMatchObject([
      { id: 'repeated-transfers', culpritRanks: [0], location: { line: 17 } },
      { id: 'gpu-not-used', culpritRanks: [1], location: { line: 17 } },
    ]);
    expect(ranks.map(({ gpus }) => gpus)).toEqual([['0'], []]);
    const real = { count: 40, bytes: 160e6, modelled: false };
    expect(gpu.transfers).toMatchObject([real, real]);
    expect(gpu.transferSites.filter(({ modelled }) => modelled)).toHaveLength(2);
  });
});
