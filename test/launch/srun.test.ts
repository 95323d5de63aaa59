import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { compile, DEBIAN_OPEN_MPI as mpi, needsMpi } from '../support/mpi.js';
import { RUNS_ALL } from '../support/needs.js';
import { jsonReport, RANKLENS, tempDir } from '../support/ranklens.js';
import { needsSlurm, type Slurm, srun, startSlurm } from '../support/slurm.js';
import { ENDLESS, expectReduceToWork, PATH_WITH_RANKLENS, SLURM_SCRIPT } from './batch.js';
import { buildUserLibrary, expectHelloRecorded, HELLO, quote, sortedLines, writeScript } from './support.js';

describe.skipIf(!needsSlurm() || !needsMpi(mpi))('under srun', () => {
  let slurm: Slurm;
  let app: string;
  beforeAll(async () => {
    [slurm, app] = await Promise.all([startSlurm(), compile(mpi, HELLO)]);
  });
  afterAll(() => slurm.stop());

  /** Records a command, checks that both ranks are in the recording, and returns what they printed. */
  async function recorded(command: string[], env: NodeJS.ProcessEnv = {}): Promise<string[]> {
    const folder = join(tempDir(), 'my results');
    const outcome = await slurm.run([RANKLENS, 'run', '-o', folder, '--', ...command], {
      env: { ...mpi.env, ...env },
    });
    expect(outcome.status, outcome.stderr).toBe(0);
    expect(outcome.stderr).not.toMatch(/ld\.so|not recording|\berror\b/);
    // The closing report reads only the files that carry this run's id.
    expect(outcome.stderr).toContain('· 2 ranks');
    await expectHelloRecorded(folder, ['node1', 'node1']);
    return sortedLines(outcome.stdout);
  }

  it('record reaches every task', async () => {
    const folder = tempDir();
    const outcome = await slurm.run([...srun(mpi, 2), RANKLENS, 'record', '-o', folder, app], {
      env: mpi.env,
    });
    expect(outcome.status, outcome.stderr).toBe(0);
    await expectHelloRecorded(folder, ['node1', 'node1']);
  });

  it("run reaches every task and keeps the user's task prolog", async () => {
    const SLURM_TASK_PROLOG = writeScript(join(tempDir(), 'prolog'), 'echo export X=mine');
    expect(await recorded([...srun(mpi, 2), app], { SLURM_TASK_PROLOG })).toEqual([
      '0 node1 X=mine',
      '1 node1 X=mine',
    ]);
  });

  it('run passes --export=NONE in a script, and lets nothing else through', async () => {
    const script = writeScript(join(tempDir(), 'job.sh'), quote([...srun(mpi, 2), '--export=NONE', app]));
    expect(await recorded([script], { X: 'private' })).toEqual(['0 node1 X=', '1 node1 X=']);
  });

  it("run gives CUDA's variables to the tasks under --export=NONE", async () => {
    const task = ['/usr/bin/printenv', 'CUDA_INJECTION64_PATH', 'NVTX_INJECTION64_PATH', 'RANKLENS_CUPTI'];
    const command = [RANKLENS, 'run', '-o', tempDir(), '--', ...srun(mpi, 1), '--export=NONE', ...task];
    const { stdout } = await slurm.run(command, { env: { ...mpi.env, RANKLENS_CUPTI: '/opt/libcupti.so' } });
    expect(stdout).toMatch(/^(.*\/libranklens\.so\n){2}\/opt\/libcupti\.so\n$/);
  });

  it('run keeps a library preloaded by --export', async () => {
    const line = [...srun(mpi, 2), `--export=X=7,LD_PRELOAD=${await buildUserLibrary()}`, app];
    expect(await recorded(line)).toEqual(['0 node1 X=7 marked', '1 node1 X=7 marked']);
  });

  it('run falls back on the environment when --task-prolog replaces its own', async () => {
    const prolog = writeScript(join(tempDir(), 'prolog'), 'echo export X=mine');
    expect(await recorded([...srun(mpi, 2), `--task-prolog=${prolog}`, app])).toHaveLength(2);
  });

  // Without pyxis this Slurm makes no container, but srun is asked for one all the same.
  it("run gives a step in a container only the user's prolog, and no collector", async () => {
    const SLURM_TASK_PROLOG = writeScript(join(tempDir(), 'prolog'), 'echo export X=mine');
    const step = quote([...srun(mpi, 1), '/bin/sh', '-c', 'echo "$X [$LD_PRELOAD]"']);
    const script = writeScript(join(tempDir(), 'job.sh'), `PYXIS_CONTAINER_IMAGE=ubuntu ${step}`);
    const outcome = await slurm.run([RANKLENS, 'run', '-o', tempDir(), '--', script], {
      env: { SLURM_TASK_PROLOG },
    });
    expect(outcome).toMatchObject({ status: 0, stdout: 'mine []\n' });
    expect(outcome.stderr).toContain('not recording this srun step');
  });

  it('reduce leaves the report only to merge, and the result is that of one process', () =>
    expectReduceToWork((command) => slurm.run(['srun', '--overcommit', '-n', '2', ...command])));

  describe('the job script', () => {
    const PATIENTLY = { timeout: 120_000, interval: 200 };

    /** Submits it as it is, calls `whileRunning` with the job's id if one is given, and waits for the job's end. */
    async function submit(program: string, whileRunning?: (id: string) => string[]) {
      const cwd = tempDir('job');
      const env = { ...mpi.env, PATH: PATH_WITH_RANKLENS, SLURM_MPI_TYPE: 'pmix' };
      const sbatch = await slurm.run(['sbatch', '--parsable', '--overcommit', SLURM_SCRIPT, program], {
        cwd,
        env,
      });
      expect(sbatch.status, sbatch.stderr).toBe(0);
      const id = sbatch.stdout.trim();
      if (whileRunning) {
        await expect.poll(() => existsSync(join(cwd, 'running')), PATIENTLY).toBe(true);
        expect(await slurm.run(whileRunning(id))).toMatchObject({ status: 0 });
      }
      const state = async () =>
        /JobState=(\w+)/.exec((await slurm.run(['scontrol', 'show', 'job', id])).stdout)?.[1];
      await expect.poll(state, PATIENTLY).toMatch(/COMPLETED|FAILED|CANCELLED|TIMEOUT/);
      const log = readFileSync(join(cwd, `slurm-${id}.out`), 'utf8');
      return { state: await state(), log, recording: join(cwd, `ranklens-${id}`) };
    }

    it('records, reduces and reports', async () => {
      const { state, log, recording } = await submit(app);
      expect(state, log).toBe('COMPLETED');
      expect(log).toContain('task 0 of 2 is done');
      expect(readFileSync(`${recording}.txt`, 'utf8')).toMatch(/^hello · 2 ranks/);
      await expectHelloRecorded(recording, ['node1', 'node1']);
    });

    async function expectStoppedInTime(stop: (id: string) => string[]): Promise<void> {
      const { state, log, recording } = await submit(await compile(mpi, ENDLESS), stop);
      expect(state, log).toBe('FAILED');
      expect(log).toContain('task 0 of 2 is done');
      expect(readFileSync(`${recording}.txt`, 'utf8')).toMatch(/^endless · 2 ranks.*PARTIAL.*SIGTERM/s);
    }

    it('still reports after the signal that precedes the time limit', () =>
      expectStoppedInTime((id) => ['scancel', '--signal=TERM', id]));

    // Slurm looks at time limits only twice a minute.
    it.runIf(RUNS_ALL)('gets that signal from Slurm when the limit is near', () =>
      expectStoppedInTime((id) => ['scontrol', 'update', `JobId=${id}`, 'TimeLimit=4']),
    );

    it.runIf(RUNS_ALL)('leaves a recording that opens when the limit ends the whole job', async () => {
      const endNow = (id: string) => ['scontrol', 'update', `JobId=${id}`, 'EndTime=now+2'];
      const stubborn = writeScript(
        join(tempDir(), 'stubborn'),
        `trap '' TERM; exec ${await compile(mpi, ENDLESS)}`,
      );
      const { state, log, recording } = await submit(stubborn, endNow);
      expect(state, log).toBe('TIMEOUT');
      expect((await jsonReport(recording)).run).toMatchObject({ ranksFound: 2, complete: false });
    });
  });
});
