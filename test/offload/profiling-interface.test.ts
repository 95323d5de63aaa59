/** NVIDIA's OpenACC runtime is not to be had, so a stand-in with the real header's types takes its place. */
import { renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { buildScenarios, source as cudaSource, hasToolkits, headers } from '../cuda/support.js';
import { needs } from '../support/needs.js';
import { build } from '../support/programs.js';
import { ROOT } from '../support/ranklens.js';
import { findingIds, frozenRun, OPENACC, recorded, source } from './support.js';

const SHARED = ['-shared', '-fPIC'];

function runtime(...flags) {
  return build(source('stand_in_runtime.c'), [...SHARED, '-I', join(ROOT, 'collector'), ...flags]);
}

const linkedTo = (...libraries) => build(source('stand_in_user.c'), ['-Wl,--no-as-needed', ...libraries]);
const regionsIn = ({ gpu }) => gpu.constructs.find(({ name }) => name === 'acc_compute_construct')?.count;

describe.skipIf(!needs('gcc'))("OpenACC's profiling interface", () => {
  let program = '';
  let tool = '';
  beforeAll(async () => {
    program = await linkedTo(await runtime());
    tool = await build(source('other_tool.c'), SHARED);
  });

  const location = { function: 'relax', file: '/src/laplace.f90', line: 75 };
  const recordLargeCopies = () => recorded([program, String(20 * 2 ** 20)]);

  it('gives each copy its line, variable and bytes, and says which were implicit', async () => {
    const { report } = await recordLargeCopies();
    const copies = { count: 100, bytes: 1000 * 2 ** 20, seconds: null, modelled: false, location };
    expect(report.gpu.transferSites).toMatchObject([
      { ...copies, direction: 'HtoD', variable: 'a(:,:)', implicit: true },
      { ...copies, direction: 'DtoH', variable: 'anew(:,:)', implicit: false },
      // Once, although the call also went through the wrapper that GCC's runtime needs.
      { variable: 'input(:)', count: 13, bytes: 200 * 2 ** 20 },
    ]);
    expect(report.gpu.kernels).toMatchObject([{ name: 'relax_76_gpu', count: 50, location: { line: 76 } }]);
    expect(report.ranks[0].gpus).toEqual(['1']);
  });

  it('blames the copies that repeat in a frozen run, and times a directive without its copies', async () => {
    const report = await frozenRun('profiling-interface', recordLargeCopies);
    expect(report.findings).toMatchObject([{ id: 'repeated-transfers', location }]);
    expect(report.findings[0].evidence).not.toContain('input');

    const seconds = Object.fromEntries(report.gpu.constructs.map((row) => [row.name, row.seconds]));
    expect(seconds.acc_exit_data).toBeLessThan(seconds.acc_enqueue_download);
  });

  it('finds a build for the CPU', async () => {
    const { report } = await recorded([program, '8'], { ACC_DEVICE_TYPE: 'host' });
    expect(report.findings).toMatchObject([
      { id: 'gpu-not-used', fix: expect.stringContaining('-acc=gpu'), location: { line: 75 } },
    ]);
  });

  it("keeps the user's own ACC_PROFLIB", async () => {
    const { stdout, report } = await recorded([program, '8'], { ACC_PROFLIB: tool });
    expect([stdout, regionsIn(report)]).toEqual(['the other tool saw 50\n', 50]);
  });

  it('keeps a linked tool that the runtime finds by name', async () => {
    const { stdout, report } = await recorded([await linkedTo(await runtime('-DBY_NAME'), tool), '8']);
    expect([stdout, regionsIn(report)]).toEqual(['the other tool saw 50\n', 50]);
  });

  it("leaves a tool of GCC's runtime alone", async () => {
    const onGcc = await build(source('openacc.c'), OPENACC);
    const { stdout, report } = await recorded([onGcc, 'declared'], { ACC_PROFLIB: tool });
    expect(stdout).toContain('the other tool saw 12\n');
    expect(regionsIn(report)).toBe(12);
  });

  it('leaves no trace in a program without OpenACC', async () => {
    const library = await build(source('bystander.c'), [...SHARED, '-DLIBRARY']);
    const { stdout, report } = await recorded([await build(source('bystander.c'), [library])]);
    expect(stdout).toBe('0 0 0 1.5\n');
    expect([report.gpu.transfers, report.gpu.constructs, findingIds(report)]).toEqual([[], [], []]);
  });

  it('records a library that was loaded privately, with its own libgomp', async () => {
    const library = await build(source('private_library.c'), [...OPENACC, ...SHARED]);
    const host = await build(join(ROOT, 'test/openmp/programs/host.c'));
    const { stdout, report } = await recorded([host, library]);
    expect(stdout).toBe('3\n');
    expect(report.gpu.transfers.map(({ bytes }) => bytes)).toEqual([800, 800]);
  });
});

describe.skipIf(!hasToolkits)('OpenACC over CUDA', () => {
  async function recordOverCuda() {
    const cuda = await buildScenarios();
    const flags = ['-DOVER_CUDA', ...headers(13), cudaSource('runtime.c'), cuda.driver];
    const library = await runtime(...flags, `-Wl,-rpath,${cuda.folder}`);
    const named = join(dirname(library), 'libacchost.so');
    renameSync(library, named);
    return recorded([await linkedTo(named), String(2 ** 24)], cuda.env);
  }

  it("takes the copies and kernels from CUPTI, and adds only the directives' lines and variables", async () => {
    const { transfers, transferSites, kernels } = (await recordOverCuda()).report.gpu;
    expect(transfers).toMatchObject([
      { direction: 'HtoD', count: 13 + 50, bytes: 1000 * 2 ** 20, seconds: expect.any(Number) },
      { direction: 'DtoH', count: 50, bytes: 800 * 2 ** 20, seconds: expect.any(Number) },
    ]);
    expect(transferSites.map(({ variable }) => variable)).toEqual(['a(:,:)', 'anew(:,:)', 'input(:)']);
    expect(kernels).toMatchObject([{ name: 'relax_76_gpu', count: 50, blocks: 80, location: { line: 76 } }]);
  });

  it('blames the directive in a frozen run', async () => {
    const { findings } = await frozenRun('over-cuda', recordOverCuda);
    expect(findings[0]).toMatchObject({ id: 'repeated-transfers', location: { line: 75 } });
  });
});
