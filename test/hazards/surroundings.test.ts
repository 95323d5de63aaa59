import { chmodSync, chownSync, copyFileSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { noteIds } from '../report/fixture.js';
import { needs, needsThat } from '../support/needs.js';
import { build } from '../support/programs.js';
import { jsonReport, mustRun, RANKLENS, ranklens, run, tempDir } from '../support/ranklens.js';
import { expectWorkMeasured, program, sameAsPlain, secondsIn, source } from './harness.js';

const hasCompiler = needs('gcc');
const UNSHARE = ['unshare', '--map-root-user', '--mount'];
const canUnshare =
  needs('unshare') && needsThat((await run([...UNSHARE, 'true'])).status === 0, 'to make namespaces');

const worker = async () => [await program('processes.c'), 'only_works'];
const inShell = (setUp) => ['sh', '-c', `${setUp} && exec "$@"`, 'sh'];
const mounted = (options) => `mkdir recording && mount -t tmpfs -o ${options} none recording`;

describe.skipIf(!hasCompiler)('Storage', () => {
  it.skipIf(!canUnshare).each([
    ['read-only', mounted('ro'), /can't write to the folder/],
    ['full', `${mounted('size=4k')} && echo > recording/filler`, /No space left on device/],
  ])('a folder that is %s', async (_, setUp, warning) => {
    const { stdout } = await sameAsPlain(await worker(), {
      around: [...UNSHARE, ...inShell(setUp)],
      warning,
    });
    expect(stdout).toBe('done\n');
  });

  it('a limit on the size of files, which keeps what fitted', async () => {
    const options = { around: inShell('ulimit -f 2'), warning: /File too large/ };
    const { stdout, recording } = await sameAsPlain(await worker(), options);
    expect(stdout).toBe('done\n');
    expect((await jsonReport(recording)).run.complete).toBe(false);
  });

  it('a folder that is deleted', async () => {
    await sameAsPlain([await program('processes.c'), 'deletes_recording'], { warning: /was deleted/ });
  });

  it('a file system without locks', async () => {
    const LD_PRELOAD = await program('no_locks.c', ['-shared', '-fPIC']);
    const { recording } = await sameAsPlain(await worker(), { env: { LD_PRELOAD } });
    const { stdout } = await mustRun([RANKLENS, 'report', recording, '--format', 'json'], {
      env: { LD_PRELOAD },
    });
    expectWorkMeasured(JSON.parse(stdout));
  });

  it.skipIf(!canUnshare)('an earlier run with the same host and pid', async () => {
    const folder = tempDir('recording');
    const record = [...UNSHARE, '--pid', '--fork', '--mount-proc', RANKLENS, 'record', '-o', folder, '--'];
    await mustRun([...record, ...(await worker())]);
    const [first] = readdirSync(folder);
    const before = readFileSync(join(folder, first));
    await mustRun([...record, await program('processes.c'), 'does_nothing']);

    const files = readdirSync(folder).filter((name) => name.endsWith('.rlens'));
    expect(files.sort()).toEqual([first, first.replace('.0.rlens', '.1.rlens')]);
    expect(readFileSync(join(folder, first))).toEqual(before);
    expect(secondsIn(await jsonReport(folder), 'work')).toBe(0);
    expectWorkMeasured(await jsonReport(folder, '--run', '1'));
  });

  it.skipIf(!canUnshare)('equal pids on two nodes', async () => {
    const folder = tempDir('recording');
    const command = [RANKLENS, 'record', '-o', folder, '--', ...(await worker())];
    const onNode = (rank) =>
      mustRun(
        [...UNSHARE, '--uts', '--pid', '--fork', '--mount-proc', ...inShell(`hostname n${rank}`), ...command],
        {
          env: { PMI_RANK: String(rank), PMI_SIZE: '2' },
        },
      );
    await Promise.all([0, 1].map(onNode));
    expect((await jsonReport(folder)).ranks).toMatchObject([{ host: 'n0' }, { host: 'n1' }]);
  });
});

describe.skipIf(!hasCompiler)('Binaries', () => {
  it.each(['-static', '-static-pie'])('a program linked with %s', async (flag) => {
    const command = [await program('processes.c', [flag]), 'only_works'];
    const { stdout } = await sameAsPlain(command, { warning: /linked statically/ });
    expect(stdout).toBe('done\n');

    const outcome = await ranklens(['run', '-o', tempDir(), '--', ...command]);
    expect(outcome).toEqual({ status: 0, stdout, stderr: expect.stringMatching(/^ranklens: .*Static.*\n$/) });
  });

  it.skipIf(!needsThat(process.getuid() === 0, 'root, to make a setuid program'))(
    'a setuid program',
    async () => {
      const copy = join(tempDir(), 'setuid');
      copyFileSync(await program('processes.c'), copy);
      chownSync(copy, 65534, 0);
      chmodSync(copy, 0o4755);
      expect((await sameAsPlain([copy, 'only_works'], { warning: /setuid/ })).stdout).toBe('done\n');
    },
  );

  it.each([
    ['stripped', (path) => mustRun(['strip', path]), 'stripped'],
    ['moved', (path) => renameSync(path, `${path}.moved`), 'names-unavailable'],
    ['deleted', (path) => rmSync(path), 'names-unavailable'],
    ['rebuilt', async (path) => copyFileSync(await program('signals.c'), path), 'names-unavailable'],
  ])('a program that is %s before the report', async (_, change, note) => {
    const path = join(tempDir(), 'solver');
    copyFileSync(await program('processes.c'), path);
    const { recording } = await sameAsPlain([path, 'only_works']);
    await change(path);
    const report = await jsonReport(recording);
    expect(noteIds(report)).toContain(note);
    expect(report.functions[0].name).toMatch(/^solver\+0x/);
  });
});

describe.skipIf(!hasCompiler)('GPU tools', () => {
  it("a program that waits in the driver, with another profiler's variables set", async () => {
    const driver = join(tempDir(), 'libcuda.so.1');
    copyFileSync(await build(source('driver.c'), ['-shared', '-fPIC', '-DLIBRARY']), driver);
    const env = { PGI_ACC_TIME: '1', CUDA_INJECTION64_PATH: '/opt/other/tool.so', ACC_PROFLIB: 'other.so' };
    const { stdout, recording } = await sameAsPlain([await program('driver.c', [driver])], { env });
    expect(stdout).toBe('1\n/opt/other/tool.so\nother.so\n');

    const report = await jsonReport(recording);
    expect(secondsIn(report, 'cuCtxSynchronize')).toBeGreaterThan(0.1);
    expect(noteIds(report)).toContain('gpu-not-recorded');
    expect(report.efficiency.gpu.total).toBeNull();
  });
});

it.skipIf(!hasCompiler)('keeps no argument, and no variable outside the allow-list', async () => {
  const env = { API_TOKEN: 'hush-1', OMP_TOKEN: 'hush-2', SLURM_JWT: 'hush-3', OMP_SCHEDULE: 'guided,77' };
  const { recording } = await sameAsPlain([...(await worker()), '--password=hush-4'], { env });
  const report = JSON.stringify(await jsonReport(recording));
  const stored = readdirSync(recording, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'));
  expect(stored.join()).toContain('guided,77');
  expect(stored.join() + report).not.toMatch(/hush|TOKEN|JWT/);
});
