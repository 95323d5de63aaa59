import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { needs } from '../support/needs.js';
import { jsonReport, RANKLENS, ranklens, run, tempDir } from '../support/ranklens.js';
import { ONE_LINE, quote } from './support.js';

/** Starts a command with no terminal, and calls `act` once it has printed something. */
async function whenReady([program = '', ...args]: string[], act) {
  const child = spawn(program, args, { cwd: tempDir(), detached: true });
  let stdout = '';
  child.stdout.on('data', (text) => {
    stdout += text;
  });
  child.stdout.once('data', (text) => act(child, Number(text)));
  const [status] = await once(child, 'close');
  return { status, stdout };
}

describe.skipIf(!needs('cc', 'pgrep'))('ranklens run', () => {
  it("leaves the command's arguments, input, output and status alone", async () => {
    const command = ['sh', '-c', 'cat; printf "[%s]" "$@"; exit 42', 'sh', 'a b', '', '$(x)', 'mpirun'];
    const outcome = await ranklens(['run', '--', ...command], { cwd: tempDir(), input: 'in' });
    expect(outcome).toMatchObject({ status: 42, stdout: 'in[a b][][$(x)][mpirun]' });
  });

  it.each([
    ['no-such-program', 127],
    ['./text', 126],
  ])('exits as a shell does on %s', async (program, status) => {
    const cwd = tempDir();
    writeFileSync(join(cwd, 'text'), '');
    const outcome = await ranklens(['run', '--', program], { cwd });
    expect(outcome).toEqual({ status, stdout: '', stderr: expect.stringMatching(ONE_LINE) });
  });

  it('runs the command unrecorded when the folder cannot be made', async () => {
    const outcome = await ranklens(['run', '-o', '/dev/null/x', '--', 'sh', '-c', 'echo "[$LD_PRELOAD]"']);
    expect(outcome).toEqual({ status: 0, stdout: '[]\n', stderr: expect.stringContaining('not recording') });
  });

  it.skipIf(!needs('script')).each([
    ['Ctrl-C', (child) => child.stdin.write('\x03')],
    ['kill -INT', (_, pid) => process.kill(pid, 'SIGINT')],
  ])('passes on %s once, in the foreground of a terminal', async (_, send) => {
    const body = `n=0; trap 'n=$((n + 1))' INT; echo $PPID; while [ $n = 0 ]; do sleep 0.05; done; sleep 0.5; echo "caught $n"; exit 9`;
    const line = `exec ${quote([RANKLENS, 'run', '--no-report', '--no-doctor', 'sh', '-c', body])}`;
    const outcome = await whenReady(['script', '-qec', line, '/dev/null'], send);
    expect(outcome).toEqual({ status: 9, stdout: expect.stringContaining('caught 1') });
  });

  it.skipIf(!needs('script'))('gives the terminal to a job that starts its own group', async () => {
    const command = ['timeout', '100', 'sh', '-c', 'echo 1; read -r word; echo "got $word"'];
    const line = `exec ${quote([RANKLENS, 'run', '--no-report', '--no-doctor', ...command])}`;
    const outcome = await whenReady(['script', '-qec', line, '/dev/null'], (child) =>
      child.stdin.write('abc\n'),
    );
    expect(outcome).toEqual({ status: 0, stdout: expect.stringContaining('got abc') });
  });

  it("takes a job's own group with it when its group is killed", async () => {
    const keeper = 'until pgrep -P $0 group-keeper >/dev/null; do sleep 0.05; done';
    const command = ['sh', '-c', `exec timeout 100 sh -c '${keeper}; echo 1; sleep 50; echo survived' $PPID`];
    const outcome = await whenReady([RANKLENS, 'run', '--no-doctor', ...command], (child) =>
      process.kill(-child.pid, 'SIGKILL'),
    );
    expect(outcome.stdout).toBe('1\n');
  });

  it.each([
    ['run', './missing'],
    ['record', './missing'],
    ['record', 'sh -c :'],
    ['nvprof', 'sh -c :'],
  ])('lets no older run stand in after %s %s', async (way, command) => {
    const cwd = tempDir();
    const notes = async () => (await jsonReport(join(cwd, 'out'))).run.notes.map(({ id }) => id);
    await ranklens(['record', '-o', 'out', 'ls'], { cwd });
    await ranklens([way, '-o', 'out', ...command.split(' ')], { cwd });
    expect(await notes()).toContain('newest-not-recorded');
    await ranklens(['record', '-o', 'out', 'ls'], { cwd });
    expect(await notes()).not.toContain('newest-not-recorded');
  });

  it('stops with its job, and goes on with it', async () => {
    const stateOf = (pid) => /\) (\w)/.exec(readFileSync(`/proc/${pid}/stat`, 'utf8'))?.[1];
    // In a session of its own, the group would be orphaned, and the kernel would drop the stop.
    const line = `set -m; "$0" run --no-report sh -c 'echo $PPID $$; read -r word <gate; exit 9' & wait -f $!`;
    const cwd = tempDir();
    await run(['mkfifo', 'gate'], { cwd });
    const child = spawn('bash', ['-c', line, RANKLENS], { cwd });
    const pids = String((await once(child.stdout, 'data'))[0])
      .split(' ')
      .map(Number);
    for (const target of [-pids[0], pids[0]]) {
      process.kill(target, 'SIGTSTP');
      await expect.poll(() => pids.map(stateOf), { timeout: 60_000 }).toEqual(['T', 'T']);
      process.kill(target, 'SIGCONT');
      await expect.poll(() => pids.map(stateOf), { timeout: 60_000 }).toEqual(['S', 'S']);
    }
    writeFileSync(join(cwd, 'gate'), '\n');
    expect((await once(child, 'close'))[0]).toBe(9);
  });

  it("passes a job's signal to its parent on to its own", async () => {
    const line = `trap 'echo told' USR1; "$0" run --no-report sh -c 'kill -USR1 $PPID; read -r word <gate' & wait; echo >gate; wait`;
    const cwd = tempDir();
    await run(['mkfifo', 'gate'], { cwd });
    expect((await run(['bash', '-c', line, RANKLENS], { cwd })).stdout).toBe('told\n');
  });

  it('lets a reader see the end of a pipe that the job has closed', async () => {
    const line = `"$0" run --no-report sh -c 'exec >&-; read -r word <gate' | { cat; echo closed; echo >gate; }`;
    const cwd = tempDir();
    await run(['mkfifo', 'gate'], { cwd });
    expect((await run(['bash', '-c', line, RANKLENS], { cwd })).stdout).toBe('closed\n');
  });

  it('gives runs that start in the same second a folder each', async () => {
    const cwd = tempDir();
    const command = ['run', '--no-report', '--no-doctor', 'true'];
    await Promise.all([1, 2, 3, 4].map(() => ranklens(command, { cwd })));
    expect(readdirSync(cwd)).toHaveLength(4);
  });

  it.each([
    '-o --no-report true',
    '-o a -o b true',
    '--rate 5 --rate=6 true',
    '--budget 0x10 true',
    '--format json true',
  ])('exits 2 on "run %s"', async (line) => {
    const outcome = await ranklens(['run', ...line.split(' ')], { cwd: tempDir() });
    expect(outcome).toEqual({ status: 2, stdout: '', stderr: expect.stringMatching(ONE_LINE) });
  });

  it.each(['run --no-report', 'record'])(
    '%s names a bad RANKLENS_RATE, and goes on without it',
    async (line) => {
      const command = [...line.split(' '), 'sh', '-c', 'echo "[$RANKLENS_RATE]"'];
      const outcome = await ranklens(command, { cwd: tempDir(), env: { RANKLENS_RATE: '5000' } });
      expect(outcome).toEqual({
        status: 0,
        stdout: '[]\n',
        stderr: expect.stringMatching(/^.*RANKLENS_RATE.*1000.*5000.*\n$/),
      });
    },
  );

  it('as a copy that finds no installation, still starts the job', async () => {
    const cwd = tempDir();
    copyFileSync(RANKLENS, join(cwd, 'ranklens'));
    const env = { PATH: '/usr/bin:/bin', XDG_CACHE_HOME: cwd };
    const command = [
      './ranklens',
      'record',
      '-o',
      'out',
      '--rate=5',
      'sh',
      '-c',
      'echo "[$LD_PRELOAD]"; exit 3',
    ];
    expect(await run(command, { cwd, env })).toEqual({
      status: 3,
      stdout: '[]\n',
      stderr: expect.stringMatching(ONE_LINE),
    });

    mkdirSync(join(cwd, 'ranklens-cache/ranklens'), { recursive: true });
    symlinkSync(RANKLENS, join(cwd, 'ranklens-cache/ranklens/installation-1'));
    const found = await run(command, { cwd, env: { ...env, XDG_CACHE_HOME: join(cwd, 'ranklens-cache') } });
    expect(found).toEqual({ status: 3, stdout: expect.stringContaining('libranklens.so'), stderr: '' });
  });
});
