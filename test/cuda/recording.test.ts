import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { readProfile } from '../../src/sources/recording/process-file.js';
import { sameAsPlain } from '../hazards/harness.js';
import { build } from '../support/programs.js';
import { RANKLENS, tempDir } from '../support/ranklens.js';
import {
  buildScenarios,
  hasToolkits,
  headers,
  idsOf,
  lineOf,
  MAJORS,
  noteOf,
  recordOn,
  reportOf,
  source,
  uuidOf,
} from './support.js';

const at = (name, comment) => ({
  function: name,
  file: expect.stringMatching(/scenarios\.c$/),
  line: lineOf(comment),
});
const near = (seconds) => expect.closeTo(seconds, 6);
const launchesIn = ({ gpu }) => gpu.kernels.reduce((sum, { count }) => sum + count, 0);
const fileIn = (folder) =>
  join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.rlens')),
  );

const cuda = hasToolkits ? await buildScenarios() : null;

describe.skipIf(!hasToolkits)('CUDA work', () => {
  it.each(MAJORS)("is counted exactly from CUDA %i's records, and tied to its lines", async (major) => {
    const report = await reportOf(
      await recordOn(cuda, 'copies', { env: { RANKLENS_CUPTI: cuda.cupti(major) } }),
    );
    expect(report.gpu).toMatchObject({
      kernels: [
        {
          name: 'grid::step',
          count: 25,
          seconds: near(0.025),
          blocks: 80,
          threadsPerBlock: 128,
          location: at('steps', 'launch'),
        },
      ],
      transfers: [
        { direction: 'HtoD', count: 55, bytes: 55 * 30e6, seconds: near(0.165), modelled: false },
        { direction: 'DtoH', count: 25, bytes: 25 * 20e6 },
        { direction: 'PtoP', count: 1, bytes: 2e6 },
      ],
      transferSites: [
        { count: 30, call: 'cudaMemcpy', location: at('copies', 'input') },
        { count: 25, location: at('copies', 'upload') },
        { count: 25, location: at('copies', 'download') },
        { call: 'cudaMemcpyPeer' },
      ],
      memsets: [{ count: 1, bytes: 1e6 }],
      devices: [{ rank: 0, number: 0, name: 'Stand-in GPU', uuid: uuidOf('a'), kernelSeconds: near(0.025) }],
    });
    // The driver's functions inside the runtime's are not counted again.
    expect(Object.fromEntries(report.gpu.apiCalls.map(({ name, count }) => [name, count]))).toEqual({
      cudaMemcpy: 80,
      cudaDeviceSynchronize: 26,
      cudaLaunchKernel: 25,
      cudaMalloc: 1,
      cudaMemset: 1,
      cudaMemcpyPeer: 1,
      cudaDeviceReset: 1,
    });
    expect(report.efficiency.gpu.communication).toBeCloseTo(0.025 / 0.2403, 3);
    // Loading the input takes longer than either copy in the loop, but is not repeated.
    expect(report.findings.find(({ id }) => id === 'repeated-transfers')).toMatchObject({
      location: at('copies', 'upload'),
      evidence: expect.stringContaining('The call of cudaMemcpy in copies'),
    });
    expect(idsOf(report)).not.toContain('blocked-time');
    expect(report.run.notes.filter(({ id }) => id.endsWith('-recorded'))).toEqual([]);
  });

  it('gives no repeated-transfers once the copies are out of the loop', async () => {
    expect(idsOf(await reportOf(await recordOn(cuda, 'copies fixed')))).not.toContain('repeated-transfers');
  });

  it('keeps a launch of one thread apart from the others of its kernel', async () => {
    const { findings } = await reportOf(await recordOn(cuda, 'serial'));
    expect(findings[0]).toMatchObject({ id: 'serial-kernel', location: at('serial', 'one thread') });
  });

  it('has the migrations of unified memory, or says why not', async () => {
    const report = await reportOf(await recordOn(cuda, 'managed'));
    expect(report.gpu.unifiedMemory).toContainEqual({
      kind: 'HtoD',
      count: 200,
      bytes: 200 * 4096,
      seconds: near(0.04),
    });
    expect(report.gpu.transfers).toEqual([]);
    expect(report.findings.find(({ id }) => id === 'unified-memory-thrashing')?.evidence).toContain(
      '20 times on average',
    );

    const refused = await reportOf(await recordOn(cuda, 'managed', { fault: 'unified 28' }));
    expect(launchesIn(refused)).toBe(200);
    expect(noteOf(refused, 'gpu-partly-recorded')).toMatch(/managed memory.*error 28/);
  });

  it("is on the process's clock, and can be selected by time", async () => {
    const folder = await recordOn(cuda, 'late');
    const {
      gpu: { entries, timeline },
      info,
    } = readProfile(fileIn(folder));
    const spans = (kind) =>
      [...Array(timeline.entry.length).keys()]
        .filter((row) => entries[timeline.entry.get(row)].kind === kind)
        .map((row) => [timeline.start.get(row), timeline.start.get(row) + timeline.ns.get(row)]);
    const [kernels, [[, waitEnd]]] = [spans('kernel'), spans('call')];
    expect(kernels[0][0]).toBeGreaterThan(0.3e9);
    // Reading two clocks in turn can be out by some microseconds.
    expect(kernels[9][1]).toBeLessThan(waitEnd + 1e5);
    expect(waitEnd).toBeLessThan(info.duration);

    const before = await reportOf(folder, { to: 0.3e9 });
    expect(launchesIn(before)).toBe(0);
    expect(idsOf(before)).not.toContain('gpu-not-used');
    expect(launchesIn(await reportOf(folder, { from: kernels[4][0] }))).toBe(6);
  });

  it('stays exact and within the budget, by thread and device, however many kernels there are', async () => {
    const folder = await recordOn(cuda, 'tiny 400000', { flags: ['--budget', '1'] });
    expect(statSync(fileIn(folder)).size).toBeLessThan(1e6);
    const report = await reportOf(folder);
    expect(report.gpu.kernels).toMatchObject([{ count: 400_000, seconds: near(0.4) }]);
    expect(report.gpu.devices).toMatchObject(
      ['a', 'b'].map((letter) => ({
        uuid: uuidOf(letter),
        kernelSeconds: expect.closeTo(0.2, 3),
        idleSeconds: null,
      })),
    );
    expect(noteOf(report, 'gpu-partly-recorded')).toContain('thinned');
    expect(idsOf(report)).not.toContain('wrong-device');

    const second = await reportOf(folder, { threads: [{ first: 1, last: 1 }] });
    expect([launchesIn(second), second.ranks[0].gpus]).toEqual([200_000, [uuidOf('b')]]);
  });

  it('counts kernels that it has no room to name', async () => {
    const report = await reportOf(await recordOn(cuda, 'names'));
    expect(launchesIn(report)).toBe(32_000);
    expect(report.gpu.kernels[0].name).toBe('[unnamed kernel]');
  });

  it('survives SIGKILL', async () => {
    const folder = tempDir('killed');
    const child = spawn(RANKLENS, ['record', '-o', folder, cuda.program, 'ending', 'wait'], {
      env: { ...process.env, ...cuda.env },
    });
    try {
      await once(child.stdout, 'data');
      await vi.waitFor(async () => expect(launchesIn(await reportOf(folder))).toBe(10), {
        timeout: 60_000,
        interval: 300,
      });
    } finally {
      child.kill('SIGKILL');
    }
    await once(child, 'close');
    const report = await reportOf(folder);
    expect([report.run.complete, launchesIn(report), report.ranks[0].gpus]).toEqual([
      false,
      10,
      [uuidOf('a')],
    ]);
  });

  it.each([
    ['in-flight', undefined, 11, /1 kernel or copy is counted without a time/],
    ['fork', 'dropped 7', 10, /dropped 7 records/],
    ['_exit', undefined, expect.any(Number), /last kernels and copies may be missing/],
    ['plain', 'hang 1', 0, /CUPTI did not answer/],
  ])('leaves the ending %s as it is, with the fault %s', async (ending, fault, launches, loss) => {
    const env = { ...cuda.env, STAND_IN_CUPTI: fault };
    const { status, recording } = await sameAsPlain([cuda.program, 'ending', ending], { env });
    const report = await reportOf(recording);
    expect([status, launchesIn(report)]).toEqual([0, launches]);
    expect(noteOf(report, 'gpu-partly-recorded')).toMatch(loss);
    expect(idsOf(report)).not.toContain('gpu-not-used');
  });

  it('has NVTX ranges of every kind, with no CUDA', async () => {
    const { recording } = await sameAsPlain([await build(source('ranges.c'), [...headers(13), '-ldl'])]);
    const report = await reportOf(recording);
    const ranges = Object.fromEntries(report.gpu.ranges.map((range) => [range.name, range]));
    expect(ranges).toMatchObject({
      whole: { count: 1 },
      wide: { count: 3 },
      'in a domain': { count: 4 },
      nested: { count: 31 },
      'step 0': { count: 1 },
    });
    expect(ranges['in a domain'].seconds).toBeGreaterThan(0.03);
    expect(ranges['across threads'].seconds).toBeGreaterThan(0.02);
    expect(ranges.whole.seconds).toBeGreaterThan(
      ranges['in a domain'].seconds + ranges['across threads'].seconds,
    );
    const steps = report.gpu.ranges.filter(
      ({ name }) => name.startsWith('step') || name === '[other ranges]',
    );
    expect([steps.length < 10_000, steps.reduce((sum, { count }) => sum + count, 0)]).toEqual([true, 10_000]);
    expect([report.findings, noteOf(report, 'gpu-not-recorded')]).toEqual([
      expect.not.arrayContaining([expect.objectContaining({ id: 'gpu-not-used' })]),
      undefined,
    ]);
  });
});
