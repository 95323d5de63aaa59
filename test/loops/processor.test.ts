/** What a recording says of its node, and `ranklens bandwidth`. */
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import type { Processor } from '../../src/model/processor.js';
import { readProfile } from '../../src/sources/recording/process-file.js';
import { readCpu } from '../../src/system/machine/cpu.js';
import { THIS_HOST } from '../../src/system/machine/host.js';
import { filesBelow } from '../support/frozen.js';
import { build, record } from '../support/programs.js';
import { RANKLENS, ranklens, run, tempDir } from '../support/ranklens.js';

async function recordedProcessor(env: NodeJS.ProcessEnv, program = 'true'): Promise<Processor> {
  const folder = await record([program], { env: { RANKLENS_BANDWIDTH: undefined, ...env } });
  const [file = ''] = filesBelow(folder).filter((path) => path.endsWith('.rlens'));
  return readProfile(file).machine.processor as Processor;
}

describe('a recording', () => {
  const unmeasured = { XDG_CACHE_HOME: tempDir('cache') };

  it("has the node's data caches and vector width, and no bandwidth that nobody measured", async () => {
    const { caches, vectorBits, bandwidth } = await recordedProcessor(unmeasured);
    const cpu = readCpu(THIS_HOST);
    const listed = cpu.caches.filter(({ name }) => !name.endsWith('i')).map(({ bytes }) => bytes);
    expect(listed).toEqual(expect.arrayContaining(caches.map(({ bytes }) => bytes)));
    expect(caches.length > 0).toBe(listed.length > 0);
    const widths = { 'AVX-512': 512, AVX2: 256, AVX: 256, SSE2: 128, Neon: 128 };
    expect(vectorBits).toBe(widths[cpu.vectors as keyof typeof widths] ?? vectorBits);
    expect(bandwidth).toBeNull();
  });

  it.runIf(process.arch === 'x64')('times subnormals in a program that traps on them', async () => {
    // A library's constructor runs before the collector starts its thread, which then inherits the traps.
    const source = join(tempDir('traps'), 'traps.c');
    writeFileSync(
      source,
      '__attribute__((constructor)) static void trap(void) { __builtin_ia32_ldmxcsr(0); }',
    );
    const LD_PRELOAD = await build(source, ['-shared', '-fPIC']);
    const folder = tempDir('recording');
    const outcome = await run([RANKLENS, 'record', '-o', folder, '--', 'true'], { env: { LD_PRELOAD } });
    expect(outcome).toMatchObject({ status: 0, stderr: '' });
    const [file = ''] = filesBelow(folder).filter((path) => path.endsWith('.rlens'));
    expect(readProfile(file).machine.processor?.instructionNs?.subnormalMultiplyLatency).toBeGreaterThan(0.1);
  });
});

describe('ranklens bandwidth', () => {
  const env = { XDG_CACHE_HOME: tempDir('cache') };
  const kept = join(env.XDG_CACHE_HOME, 'ranklens/bandwidth');
  let [kind, cores, oneCore] = ['', '', ''];
  let output = '';
  const cpu = String(readCpu(THIS_HOST).allowedCpus[0]);
  beforeAll(async () => {
    const { stdout, stderr } = await run(['taskset', '-c', cpu, RANKLENS, 'bandwidth'], { env });
    output = stdout;
    // On a busy machine the figures are not kept, but are given for the environment.
    Object.assign(env, { RANKLENS_BANDWIDTH: /RANKLENS_BANDWIDTH=(\S+)/.exec(stderr)?.[1] });
    const entry =
      stderr === '' ? readFileSync(join(kept, readdirSync(kept)[0]), 'utf8') : stderr.split('=')[1];
    [kind = '', cores = '', oneCore = ''] = entry.split(/[:\s]/);
  });

  it('keeps no figure that was measured beside another program', async () => {
    const own = { XDG_CACHE_HOME: tempDir('cache') };
    const script = 'while :; do :; done & "$0" bandwidth; status=$?; kill $!; exit $status';
    const outcome = await run(['taskset', '-c', cpu, 'sh', '-c', script, RANKLENS], { env: own });
    expect(outcome).toMatchObject({ status: 1, stderr: expect.stringContaining('other programs took') });
    expect(filesBelow(own.XDG_CACHE_HOME)).toEqual([]);
  });

  it('keeps to the cores that it was given, and says when they are not the whole node', () => {
    expect(cores).toBe('1');
    expect(output).toMatch(/^1 core +\d+\.\d GB\/s\n/);
    expect(output.includes('Only 1 of')).toBe((readCpu(THIS_HOST).cores ?? 1) > 1);
  });

  it('is copied into later recordings', async () => {
    const bytes = Number(oneCore) * 1e6;
    expect((await recordedProcessor(env)).bandwidth).toEqual({ cores: 1, oneCore: bytes, allCores: bytes });
  });

  it('gives a node the figures of its own kind, with the most cores, and passes over damaged ones', async () => {
    const entries = [`${kind}:8:10:20`, `${kind}:64:30:400`, `${kind}:4:50:60`, `${kind}0:99:1:1`];
    const damaged = [
      `${kind}:128`,
      `${kind}:128:x:1`,
      `${kind}:128:0:1`,
      `${kind}:128:1:${'9'.repeat(30)}`,
      ':',
    ];
    const { bandwidth } = await recordedProcessor({ RANKLENS_BANDWIDTH: [...entries, ...damaged].join(' ') });
    expect(bandwidth).toEqual({ cores: 64, oneCore: 30e6, allCores: 400e6 });
  });

  it('refuses to run as several tasks, or with arguments', async () => {
    expect(await ranklens(['bandwidth'], { env: { ...env, PMI_RANK: '0', PMI_SIZE: '4' } })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('started as 4 tasks'),
    });
    expect(await ranklens(['bandwidth', 'now'], { env })).toMatchObject({ status: 2, stdout: '' });
  });

  it('says why when it is refused its memory, and keeps nothing', async () => {
    const own = { XDG_CACHE_HOME: tempDir('cache') };
    const outcome = await run(['sh', '-c', 'ulimit -v 40000; exec "$0" bandwidth', RANKLENS], { env: own });
    expect(outcome).toMatchObject({ status: 1, stderr: expect.stringContaining('was not measured') });
    expect(filesBelow(own.XDG_CACHE_HOME)).toEqual([]);
  });
});
