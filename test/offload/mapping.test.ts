/** Holds the collector's account of the copies against what real runtimes moved. */
import { beforeAll, describe, expect, it } from 'vitest';
import { sumOf } from '../../src/model/collections.js';
import { withParts } from '../collector/support.js';
import { needs } from '../support/needs.js';
import { build } from '../support/programs.js';
import { jsonReport, mustRun, run } from '../support/ranklens.js';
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

const TARGET_CASES = ['clauses', 'nested', 'counted', 'structures'];
const GCC_TARGET = ['-fopenmp', '-foffload=disable'];

describe.skipIf(!needs('gcc', 'gfortran'))("GCC's runtime", () => {
  let devices = {};
  const programs = {};
  beforeAll(async () => {
    devices = await withDevices();
    programs.openacc = await build(source('openacc.c'), OPENACC);
    programs.fortran = await build(source('openacc_calls.f90'), OPENACC, 'gfortran');
    programs.target = await build(source('target.c'), [...GCC_TARGET, source('device_image.c')]);
  });

  it.concurrent.each([
    ...['clauses', 'nested', 'counted', 'calls', 'queues', 'structures', 'declared', 'threads'].map(
      (name) => ['openacc', name],
    ),
    ['fortran', 'bindings'],
    ...TARGET_CASES.map((name) => ['target', name]),
  ])('%s, %s: predicts without a device what is moved with one', async (program, name) => {
    const command = [programs[program], name];
    const plain = await mustRun(command, { env: devices });
    const { report } = await recorded(command, WITHOUT_DEVICES);
    expectWithinOnePercent(report, movedByPlugin(plain.stdout), true);
  });

  it.concurrent.each([
    ['openacc', 'queues'],
    ['openacc', 'calls'],
    ['target', 'counted'],
  ])('%s, %s: on a device changes nothing, and reports real copies', async (program, name) => {
    const command = [programs[program], name];
    const plain = await mustRun(command, { env: devices });
    const { stdout, report } = await recorded(command, devices);
    expect(stdout).toBe(plain.stdout);
    expectWithinOnePercent(report, movedByPlugin(stdout), false);
    expect(report.gpu.transfers[0].seconds).toBeNull();
    expect(report.ranks[0].gpus).toEqual(['0']);
    expect(findingIds(report)).not.toContain('gpu-not-used');
  });

  it("gives a Fortran binding's copies to the line that called it", async () => {
    const { report } = await recorded([programs.fortran], WITHOUT_DEVICES);
    const [line] = markedLines(source('openacc_calls.f90'), 'COPYIN');
    expect(report.gpu.transferSites.filter(({ location }) => location.line === line)).toMatchObject([
      { direction: 'HtoD', count: 12, bytes: 12 * 8 * 40_000 },
    ]);
  });

  it('does not take loading in many pieces for repeating', async () => {
    const { report } = await recorded([programs.openacc, 'pieces'], WITHOUT_DEVICES);
    expect(report.gpu.transferSites).toContainEqual(
      expect.objectContaining({ count: 2000, bytes: 2000 * 8000 }),
    );
    const ids = [...findingIds(report), ...report.run.notes.map(({ id }) => id)];
    expect(ids).not.toContain('repeated-transfers');
  });

  it('says nothing of regions that an if clause keeps on the CPU', async () => {
    const { report } = await recorded([programs.openacc, 'by_choice'], WITHOUT_DEVICES);
    expect(report.gpu.transfers).toEqual([]);
    expect(findingIds(report)).not.toContain('gpu-not-used');
  });

  it('keeps the counts of a killed run, and shares them out over its time', async () => {
    const { folder, report } = await recorded([programs.openacc, 'killed'], WITHOUT_DEVICES);
    const uploads = ({ gpu }) => gpu.transfers.find(({ direction }) => direction === 'HtoD')?.count ?? 0;
    expect(uploads(report)).toBe(24);
    const [early, late] = await Promise.all(
      ['--to', '--from'].map((flag) => jsonReport(folder, flag, '0.6')),
    );
    expect(uploads(early)).toBeLessThan(24);
    expect(Math.abs(uploads(early) + uploads(late) - 24)).toBeLessThanOrEqual(1);
  });

  it('names the thread whose update, on the wrong device, ends the program', async () => {
    const { status, report } = await recorded([programs.openacc, 'stray'], devices);
    const [line] = markedLines(source('openacc.c'), 'STRAY');
    expect(status).toBe(1);
    expect(report.findings).toContainEqual(
      expect.objectContaining({ id: 'wrong-device', location: expect.objectContaining({ line }) }),
    );
  });

  it('accepts a device for each thread', async () => {
    const { report } = await recorded([programs.openacc, 'device_each'], devices);
    expect(report.ranks[0].gpus).toEqual(['0', '1']);
    expect(findingIds(report)).not.toContain('wrong-device');
  });

  it('finds a build with no device code on a machine that has a device', async () => {
    const { report } = await recorded([await build(source('target.c'), GCC_TARGET), 'clauses'], devices);
    expect(report.findings).toContainEqual(
      expect.objectContaining({ id: 'gpu-not-used', fix: expect.stringContaining('-foffload') }),
    );
  });

  it.each([
    ['keeps the table of present blocks equal to its model', 'present_model.c'],
    ['counts the copies of a thread that ended while another had the table', 'backlog_model.c'],
  ])('%s', async (_, name) => {
    const flags = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all', '-no-pie'];
    const program = await build(source(name), [
      ...flags,
      ...withParts('offload/present.c', 'offload/rows.c', 'core/map.c', 'core/memory.c'),
    ]);
    expect(await run([program])).toMatchObject({ status: 0, stderr: '' });
  });
});

describe.skipIf(!needs('clang'))("LLVM's runtime", () => {
  let program = '';
  beforeAll(async () => {
    const libraries = `${(await mustRun(['clang', '-print-resource-dir'])).stdout.trim()}/../..`;
    const flags = [
      '-fopenmp',
      '-fopenmp-targets=x86_64-pc-linux-gnu',
      `-L${libraries}`,
      `-Wl,-rpath,${libraries}`,
    ];
    program = await build(source('target.c'), flags, 'clang');
  });

  /** From the runtime's own log of its copies. */
  function moved(log) {
    const bytes = (from) =>
      sumOf([...log.matchAll(new RegExp(`Copying data from ${from}.*Size=(\\d+)`, 'g'))], (copy) =>
        Number(copy[1]),
      );
    return { HtoD: bytes('host'), DtoH: bytes('device') };
  }

  it.concurrent.each(TARGET_CASES)('%s: reports what its host plugin moved', async (name) => {
    const { stdout, stderr, report } = await recorded([program, name], { LIBOMPTARGET_INFO: '32' });
    expect(stdout).toBe((await mustRun([program, name])).stdout);
    expectWithinOnePercent(report, moved(stderr), false);
  });

  describe.each([
    ['device', {}, ['repeated-transfers']],
    ['host', WITHOUT_DEVICES, ['repeated-transfers', 'gpu-not-used']],
  ])('a region that repeats its copies, on the %s', (where, env, ids) => {
    const [line] = markedLines(source('target.c'), 'REPEATED');
    const recordRepeated = () => recorded([program, 'repeated'], env);

    it('has its directive, variable and bytes', async () => {
      expect((await recordRepeated()).report.gpu.transferSites[0]).toMatchObject({
        location: { function: 'repeated', file: source('target.c'), line },
        variable: 'field[0:LARGE]',
        implicit: false,
        bytes: 6400 * 2 ** 18,
      });
    });

    it('leads in a frozen run', async () => {
      const report = await frozenRun(`llvm-${where}`, recordRepeated);
      expect(findingIds(report)).toEqual(ids);
      expect(report.findings[0].location).toMatchObject({ function: 'repeated', line });
    });
  });
});
