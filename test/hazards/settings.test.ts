/** What the collector makes of a program's name and of its environment. */
import { copyFileSync, mkdirSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { needs } from '../support/needs.js';
import { jsonReport, mustRun, RANKLENS, tempDir } from '../support/ranklens.js';
import { expectWorkMeasured, program } from './harness.js';

const hasCompiler = needs('gcc');

/** Records a job script, in which `"$@"` runs a copy of a program under this name. */
async function recordScript(script: string, name = 'app'): Promise<{ stderr: string; folder: string }> {
  const copy = join(tempDir(), name);
  mkdirSync(dirname(copy), { recursive: true });
  copyFileSync(await program('processes.c'), copy);
  const folder = tempDir('recording');
  const job = ['sh', '-c', script, 'sh', copy, 'only_works'];
  const { stderr } = await mustRun([RANKLENS, 'record', '-o', folder, '--', ...job]);
  return { stderr, folder };
}

const recordings = (folder: string): string[] =>
  readdirSync(folder).filter((name) => name.endsWith('.rlens'));

describe.skipIf(!hasCompiler)("a program's name", () => {
  it.each([
    ['hydra_solver', 1],
    ['mpirun.test', 1],
    ['mpiexec.mine', 1],
    ['enroot-sim', 1],
    ['starter', 1],
    ['mesh', 1],
    ['hydra_pmi_proxy', 0],
    ['mpiexec.hydra', 0],
    ['apptainer/bin/starter', 0],
  ])('%s leaves %i recordings', async (name, count) => {
    expect(recordings((await recordScript('"$@"', name)).folder)).toHaveLength(count);
  });

  it.each([
    ['1', 1],
    ['yes', 1],
    ['0', 0],
  ])('of a launcher, with RANKLENS_ANY_PROGRAM=%s, leaves %i', async (value, count) => {
    const { folder } = await recordScript(`RANKLENS_ANY_PROGRAM=${value} "$@"`, 'time');
    expect(recordings(folder)).toHaveLength(count);
  });
});

describe.skipIf(!hasCompiler)('a variable that a job script sets', () => {
  it.each([
    ['RANKLENS_RATE=5000', '1 to 1000. Using 200'],
    ['RANKLENS_RATE=1e3', '1 to 1000. Using 200'],
    ['RANKLENS_RATE=-1', '1 to 1000. Using 200'],
    ['RANKLENS_BUDGET_MB=2GB', '1 to 4096. Using 32'],
    ['RANKLENS_COUNTERS=off', '0 to 1. Using 1'],
  ])('%s is refused in one line, and the times are right', async (assignment, rest) => {
    const { stderr, folder } = await recordScript(`export ${assignment}; "$@"`);
    expect(stderr).toBe(`ranklens: ${assignment} is not a whole number from ${rest}.\n`);
    expectWorkMeasured(await jsonReport(folder));
  });

  it('is refused by the first rank alone, without control characters', async () => {
    const ranks = 'for rank in 0 1 2; do PMI_RANK=$rank "$@"; done';
    const { stderr } = await recordScript(`export RANKLENS_RATE='\x1b[2J'; ${ranks}`);
    expect(stderr).toBe('ranklens: RANKLENS_RATE=?[2J is not a whole number from 1 to 1000. Using 200.\n');
  });

  it('is used in silence when it is right', async () => {
    const { stderr, folder } = await recordScript('RANKLENS_RATE=10 RANKLENS_BUDGET_MB= "$@"');
    expect(stderr).toBe('');
    expect((await jsonReport(folder)).run.samples.count).toBeLessThan(4);
  });
});
