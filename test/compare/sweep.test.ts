import { copyFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { build } from '../support/programs.js';
import { mustRun, RANKLENS, ROOT, ranklens, tempDir } from '../support/ranklens.js';

/** A job script that logs each launch, and does as the words in the file `plan` say. */
const JOB = `echo "$1x$OMP_NUM_THREADS $(cat)" >>launches
case $(cat "$CONTROL/plan") in *"fail $OMP_NUM_THREADS"*) echo broken >&2; exit 9 ;; esac
case $(cat "$CONTROL/plan") in *"stop $(wc -l <launches)"*) kill -TERM "$(cat "$CONTROL/sweep.pid")"; exec sleep 60 ;; esac
case $(cat "$CONTROL/plan") in *"break $(wc -l <launches)"*) "$2"; echo broken >&2; exit 9 ;; esac
exec "$2"`;

let program: string;
beforeAll(async () => {
  program = await build(join(ROOT, 'test/report/programs/brief.c'));
});

function workplace() {
  const cwd = tempDir('sweep');
  // Outside the working folder, where a change would count as one of the input.
  const CONTROL = tempDir('control');
  writeFileSync(join(cwd, 'job.sh'), JOB);
  writeFileSync(join(cwd, 'input'), 'deck');
  const sweep = async (plan, ...options) => {
    writeFileSync(join(CONTROL, 'plan'), plan);
    const line = [
      RANKLENS,
      'sweep',
      '--splits',
      '1x1,1x2',
      '-o',
      'out',
      ...options,
      '--',
      'sh',
      'job.sh',
      '{ranks}',
      program,
    ];
    const script = `sh -c 'echo $$ >"$CONTROL/sweep.pid"; exec "$@"' sh "$@" <input; echo "status $?" >&2`;
    return mustRun(['sh', '-c', script, 'sh', ...line], { cwd, env: { CONTROL } });
  };
  const launches = () => readFileSync(join(cwd, 'launches'), 'utf8').trim().split('\n');
  return { cwd, sweep, launches, CONTROL };
}

describe.concurrent('sweep', () => {
  it('interleaves repeats, gives each the input, and goes on where it was interrupted', async () => {
    const { cwd, sweep, launches } = workplace();
    const stopped = await sweep('stop 3', '--repeat', '2');
    expect(stopped.stderr).toMatch(/interrupted.*-o out\.\n(Terminated\n)?status 143\n$/);
    expect(stopped.stdout).toBe('');

    const resumed = await sweep('', '--repeat', '2', '--format', 'json');
    expect(resumed.stderr).toContain('keeping 2 runs of 4');
    expect(launches()).toEqual(['1x1', '1x2', '1x2', '1x2', '1x1'].map((split) => `${split} deck`));
    const report = JSON.parse(resumed.stdout);
    expect(report.runs.map(({ repeatSeconds }) => repeatSeconds.length)).toEqual([2, 2]);
    expect(report.notes).toContainEqual({
      id: 'placement-not-applied',
      message: expect.stringContaining('1x2: it ran 1 thread'),
    });
    expect(JSON.parse((await ranklens(['compare', 'out', '--format', 'json'], { cwd })).stdout)).toEqual(
      report,
    );
  });

  it("goes on past a failed split, keeps its output, and won't mix in another command", async () => {
    const { cwd, sweep, launches } = workplace();
    const { stdout, stderr } = await sweep('fail 1', '--repeat', '2');
    expect(stderr).toMatch(/status 0\n$/);
    expect(launches()).toHaveLength(3);
    expect(stdout).toContain('- 1x1 failed with status 9');
    expect(stdout).toMatch(/Launch with:\n {2}OMP_NUM_THREADS=2 sh …\n$/);
    expect(readFileSync(join(cwd, 'out/1x1/1/stderr.txt'), 'utf8')).toContain('broken');

    const other = await ranklens(['sweep', '--cores', '1,2', '-o', 'out', '--', program], { cwd });
    expect([other.status, other.stderr]).toEqual([1, expect.stringContaining('another command')]);
  });

  it("leaves out a split that failed one run, and retries it without harm to the user's files", async () => {
    const { cwd, sweep, launches } = workplace();
    const report = JSON.parse((await sweep('break 4', '--repeat', '2', '--format', 'json')).stdout);
    expect(report.runs.map(({ label }) => label)).toEqual(['1x2']);
    expect(report.launchLine).toBe('OMP_NUM_THREADS=2 sh …');

    const mine = ['notes.txt', 'report.html', 'stdout.txt'].map((name) => join(cwd, 'out/1x1/2', name));
    for (const path of mine) writeFileSync(path, 'mine');
    const retried = JSON.parse((await sweep('', '--repeat', '2', '--format', 'json')).stdout);
    expect(launches()).toHaveLength(5);
    expect(retried.runs.map(({ repeatSeconds }) => repeatSeconds.length)).toEqual([2, 2]);
    const kept = mine.map((path) => readFileSync(path.replace('stdout', 'stdout.ranklens'), 'utf8'));
    expect(kept).toEqual(['mine', 'mine', 'mine']);
  });

  it('adds repeats of the same input only, and says what to do otherwise', async () => {
    const { cwd, sweep, launches } = workplace();
    await sweep('', '--repeat', '1');
    expect((await sweep('', '--repeat', '1')).stderr).toMatch(/already has all these runs.*\nstatus 1\n$/);
    writeFileSync(join(cwd, 'input'), 'other');
    expect((await sweep('', '--repeat', '2')).stderr).toMatch(/standard input has changed.*\nstatus 1\n$/);
    expect(launches()).toHaveLength(2);
    expect((await sweep('', '--repeat', '2', '--keep-runs')).stderr).toContain('keeping 2 runs of 4');
  });

  it("won't take piped input for the same as before", async () => {
    const cwd = tempDir('sweep');
    const sweep = (input, repeat) =>
      ranklens(['sweep', '--cores', '1,2', '--repeat', repeat, '-o', 'out', '--', program], { cwd, input });
    expect((await sweep('small', '1')).status).toBe(0);
    expect(await sweep('large', '2')).toMatchObject({ status: 1, stderr: expect.stringContaining('a pipe') });
  });

  it('sees a rebuild of a program that nothing in the command names', async () => {
    const [cwd, APP] = [tempDir('sweep'), join(tempDir('elsewhere'), 'app')];
    copyFileSync(program, APP);
    writeFileSync(join(cwd, 'job.sh'), 'exec "$APP"');
    const line = ['--splits', '1x1', '-o', 'out', '--', 'sh', 'job.sh', '{ranks}'];
    const sweep = (repeat) => ranklens(['sweep', '--repeat', repeat, ...line], { cwd, env: { APP } });
    expect((await sweep('1')).status).toBe(0);
    copyFileSync(program, APP);
    expect(await sweep('2')).toMatchObject({ status: 1, stderr: expect.stringContaining('rebuilt') });
  });

  it("counts no cores for threads beyond a split's, and won't check a whole sweep for regressions", async () => {
    const cwd = tempDir('sweep');
    const threaded = await build(join(ROOT, 'test/hazards/programs/threads.c'));
    const line = ['--cores', '1,2', '--repeat', '1', '--format', 'json', '-o', 'out', '--', threaded];
    const { runs } = JSON.parse((await ranklens(['sweep', ...line, 'works_on_three'], { cwd })).stdout);
    expect(runs.map(({ label, threads, cores }) => `${label} ${threads} ${cores}`).sort()).toEqual([
      '1x1 3 1',
      '1x2 3 2',
    ]);

    const checked = await ranklens(['compare', '--fail-above', '5', 'out', 'out'], { cwd });
    expect([checked.status, checked.stderr]).toEqual([2, expect.stringContaining('one split')]);
  });

  it('prints, in a dry run, a script that does the same', async () => {
    const { cwd, sweep, launches, CONTROL } = workplace();
    const { stdout } = await sweep('', '--repeat', '1', '--dry-run', '--all-messages');
    expect(stdout).toMatch(/^ranklens compare --all-messages /m);
    expect(existsSync(join(cwd, 'out'))).toBe(false);
    const env = { CONTROL, PATH: `${dirname(RANKLENS)}:${process.env.PATH}` };
    expect((await mustRun(['sh', '-ec', stdout], { cwd, env })).stdout).toContain('Runs, fastest first');
    expect(launches()).toHaveLength(2);
  });
});
