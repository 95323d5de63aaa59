/** Real scripts, held only to what load can't change: their steps, counts, CPU times and lower bounds. */
import { copyFileSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { sumOf } from '../../src/model/collections.js';
import { type Report, reportSchema } from '../../src/output/schema.js';
import { HELLO } from '../launch/support.js';
import { compile, DEBIAN_OPEN_MPI as MPI, needsMpi } from '../support/mpi.js';
import { needs } from '../support/needs.js';
import { build, record } from '../support/programs.js';
import { jsonReport, mustRun, RANKLENS, ranklens, tempDir } from '../support/ranklens.js';

const WORK = join(import.meta.dirname, 'work.c');

/** A short program that a busy machine holds up gets a step of its own. */
const stepsOf = ({ job }: Report, ...programs: string[]) =>
  job.steps.filter(({ program }) => programs.includes(program));
const noteOf = ({ run }: Report, id: string) => run.notes.find((note) => note.id === id)?.message;

describe.skipIf(!needs('gcc') || !needsMpi(MPI))('a script', () => {
  let cwd = '';
  beforeAll(async () => {
    const [work, fixed, app] = await Promise.all([
      build(WORK),
      build(WORK, ['-static']),
      compile(MPI, HELLO),
    ]);
    cwd = dirname(work);
    for (const [from, name] of [
      [work, 'post'],
      [fixed, 'static'],
      [app, 'app'],
    ])
      copyFileSync(from, join(cwd, name));
  });

  async function recorded(script: string, env = {}) {
    const folder = await record(['sh', '-c', script], { cwd, env: { ...MPI.env, ...env } });
    return { folder, report: reportSchema.parse(await jsonReport(folder)) };
  }

  it('has a step for each program, which can be opened, queried and reduced', async () => {
    const began = performance.now();
    const script = `./work 200; ${MPI.launcher} -n 2 ./app; ./post 100 & ./post 100; wait`;
    const { folder, report } = await recorded(script, { SLURM_JOB_CPUS_PER_NODE: '64(x2)' });
    const { job, run, budget } = report;
    expect(job.steps.map(({ program, ranks }) => `${program}×${ranks}`)).toEqual([
      'work×1',
      'app×2',
      'post×1',
      'post×1',
    ]);
    expect(job).toMatchObject({
      script: 'sh',
      judgedWhole: true,
      shownSteps: [2],
      elapsedSeconds: run.elapsedSeconds,
    });
    expect(job.cores).toBeGreaterThanOrEqual(32);
    expect(job.steps[0].cpuSeconds).toBeCloseTo(0.2, 1);
    expect(job.elapsedSeconds).toBeLessThan((performance.now() - began) / 1000);
    expect(sumOf(budget, ({ seconds }) => seconds)).toBeCloseTo(job.elapsedSeconds, 5);

    const [first, table, missing] = await Promise.all([
      jsonReport<Report>(folder, '--step', '1'),
      ranklens([
        'sql',
        folder,
        '--format',
        'csv',
        'SELECT program, count(*) FROM steps GROUP BY 1 ORDER BY 1',
      ]),
      ranklens(['report', folder, '--step', '5']),
    ]);
    expect(first.run).toMatchObject({ programs: ['work'], elapsedSeconds: job.steps[0].elapsedSeconds });
    expect(table.stdout).toContain('app,1\npost,2\nwork,1\n');
    expect(missing).toMatchObject({ status: 1, stderr: expect.stringContaining('the job has 4 steps') });

    await mustRun(['rm', '-r', join(folder, 'cache')]);
    await Promise.all(
      ['0', '1'].map((task) => mustRun([RANKLENS, 'reduce', folder, '--tasks', '2', '--task', task])),
    );
    const reduced = readdirSync(join(folder, 'cache')).filter((name) => name.startsWith('ranks-'));
    expect(await jsonReport(folder, '--view', 'steps')).toEqual(report);
    expect(readdirSync(join(folder, 'cache')).filter((name) => name.startsWith('ranks-'))).toEqual(reduced);
  });

  it('of one MPI program is that program', async () => {
    const report = await jsonReport<Report>(
      await record([MPI.launcher, '-n', '2', './app'], { cwd, env: MPI.env }),
    );
    expect(report.job).toMatchObject({
      script: null,
      judgedWhole: false,
      steps: [{ program: 'app', ranks: 2 }],
    });
    expect(report.run.elapsedSeconds).toBeCloseTo(report.job.steps[0].elapsedSeconds, 6);
    expect(report.job.elapsedSeconds).toBeGreaterThan(report.run.elapsedSeconds);
  });

  it('of only short programs counts them, and leaves few files', async () => {
    const { folder, report } = await recorded('i=0; while [ $i -lt 400 ]; do /bin/true; i=$((i + 1)); done');
    expect(sumOf(stepsOf(report, 'true'), ({ count }) => count)).toBeGreaterThan(200);
    expect(readdirSync(folder).length).toBeLessThan(40);
  });

  it('names the time and the CPU time of a static program', async () => {
    const { report } = await recorded('./static 700; ./work 100; true');
    expect(report.job.gaps[0].elapsedSeconds).toBeGreaterThan(0.69);
    expect(report.job.unrecordedCpuSeconds).toBeCloseTo(0.72, 1);
    expect(noteOf(report, 'between-steps')).toContain('static programs');
  });

  it('says which step failed, and is left out of a comparison', async () => {
    const { folder, report } = await recorded('./work 300 3; ./post 200; true');
    expect(noteOf(report, 'exit-status')).toBe('Step 1 (work): Rank 0 exited with status 3.');
    expect((await ranklens(['compare', folder, folder])).stderr).toContain('status 3');
  });

  it('round each rank has a step for each program in it', async () => {
    writeFileSync(join(cwd, 'rank.sh'), './work 150; ./app; true');
    const { report } = await recorded(`${MPI.launcher} -n 2 sh rank.sh`);
    expect(stepsOf(report, 'work', 'app')).toMatchObject([
      { program: 'work', ranks: 2 },
      { program: 'app', ranks: 2 },
    ]);
    expect(report.run.complete).toBe(true);
  });

  it('under `record` has its steps too', async () => {
    const folder = tempDir('recording');
    await mustRun([RANKLENS, 'record', '-o', folder, '--', 'sh', '-c', './work 150; ./post 150'], { cwd });
    expect((await jsonReport<Report>(folder)).job).toMatchObject({
      judgedWhole: true,
      steps: [{ program: 'work' }, { program: 'post' }],
    });
  });

  it("counts PBS's CPUs", async () => {
    writeFileSync(join(cwd, 'nodes'), 'a\na\nb\nb\n');
    const { folder } = await recorded('./work 60; true', { PBS_NODEFILE: join(cwd, 'nodes'), NCPUS: '16' });
    const launch = readdirSync(folder).find((name) => name.endsWith('.launch'));
    expect((await mustRun(['cat', join(folder, launch)])).stdout).toContain('\npbs 32\n');
  });
});
