/** `run` reads the command's error output, and the command must not be able to tell. A plain run is the oracle. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { END_BYTES, readOutputs } from '../../src/system/launch/excerpt.js';
import { needs } from '../support/needs.js';
import { RANKLENS, run, tempDir } from '../support/ranklens.js';
import { quote, writeScript } from './support.js';

const ERROR = "unable to lock file, errno = 38, error message = 'Function not implemented'";
const DIAGNOSIS = /From what it printed:\n1\. .*\[[a-z-]*lock[a-z-]*\]/;
const RUN = [RANKLENS, 'run', '-o', 'out', '--'];

/** Runs a line of bash in which `job` starts the script `body`, behind `prefix`. */
async function shell(line: string, body: string, prefix = RUN) {
  const cwd = tempDir();
  const job = quote([...prefix, writeScript(join(cwd, 'job'), body)]);
  const outcome = await run(['bash', '-c', line.replace('job', () => job)], { cwd, env: { ERROR } });
  return { ...outcome, file: (name: string) => readFileSync(join(cwd, name), 'latin1') };
}

/** A line of sh that waits for a file. */
const until = (file: string) => `while [ ! -e ${file} ]; do sleep 0.02; done`;

/** `select` takes a pipe's writing end for readable once it has no reader. */
const UNTIL_ERROR_PIPE_BREAKS = `perl -e 'vec($error, 2, 1) = 1; select $error, undef, undef, 30'`;

describe.skipIf(!needs('cc', 'bash'))('the error output under run', () => {
  const fail = 'echo "$ERROR" >&2; exit 3';

  it.concurrent.each([
    ['a socket', 'job'],
    ['a pipe', 'set -o pipefail; job 2>&1 >/dev/null | cat >&2'],
    ["standard output's pipe", 'set -o pipefail; job 2>&1 | cat >&2'],
    ['a file', 'job 2>log; status=$?; cat log >&2; exit $status'],
    ["standard output's file", 'job >log 2>&1; status=$?; cat log >&2; exit $status'],
  ])('is diagnosed in %s', async (_, line) => {
    const { status, stderr } = await shell(line, fail);
    expect(status).toBe(3);
    expect(stderr.startsWith(`${ERROR}\n`)).toBe(true);
    expect(stderr).toMatch(DIAGNOSIS);
  });

  it.concurrent.each([
    ['a command that succeeds', 'job', 'echo "$ERROR" >&2'],
    ['an error that it does not know', 'job', 'echo "Error: no such luck" >&2; exit 3'],
    ["an earlier job's error in the same file", 'echo "$ERROR" >log; job 2>>log; cat log >&2', 'exit 3'],
    ["an earlier command's error", '{ echo "$ERROR"; job; } >log 2>&1; cat log >&2', 'exit 3'],
  ])('says nothing of %s', async (_, line, body) => {
    expect((await shell(line, body)).stderr).not.toContain('From what it printed');
  });

  it('is left alone with --no-doctor', async () => {
    const { stderr } = await shell(
      'job',
      `[ -S /dev/stderr ] && echo socket >&2; ${fail}`,
      RUN.toSpliced(2, 0, '--no-doctor'),
    );
    expect(stderr.startsWith('socket\n')).toBe(true);
    expect(stderr).not.toMatch(DIAGNOSIS);
  });

  it.concurrent.each([
    'job 2>&1 3>&1 | cat >log',
    'job >log 2>&1 3>&1',
    '{ job 2>&1 >&4 3>&4 | cat >/dev/null; } 4>log',
  ])('keeps bytes, order and the kind of each stream in: %s', async (line) => {
    const body = `for i in $(seq 300); do echo out $i; printf 'err\\377\\r%s' $i >&2; echo three >&3; done
        stat -L -c %F /proc/$$/fd/1 /proc/$$/fd/2; [ /dev/stdout -ef /dev/stderr ]; echo "same: $?"; grep ^flags /proc/$$/fdinfo/2 | grep -c '[4-7]...$'`;
    const [plain, watched] = await Promise.all([shell(line, body, []), shell(line, body)]);
    expect(plain.file('log')).toMatch(/out 300\n.*same: \d\n0\n$/s);
    expect(watched.file('log').slice(0, plain.file('log').length)).toBe(plain.file('log'));
  });

  it('reaches a slow reader whole, before anything of ours, and both its ends are read', async () => {
    const body = `seq 1000000 >&2; ${fail}`;
    const log = (await shell('job 2>&1 | { sleep 1; cat >log; }', body)).file('log');
    const expected = `${Array.from({ length: 1e6 }, (_, i) => i + 1).join('\n')}\n${ERROR}\n`;
    expect(log.startsWith(expected)).toBe(true);
    expect(log.slice(expected.length)).toMatch(DIAGNOSIS);
  });

  it('keeps no more than both ends in memory', async () => {
    const blocks = 'stat -L -c %b $(find /proc/$PPID/fd -lname "*error output*")';
    const { stdout } = await shell('{ job 2>&1 >&3 | wc -c; } 3>&1', `head -c 100M /dev/zero >&2; ${blocks}`);
    const [kept = 0, bytes] = stdout.match(/\d+/g)?.map(Number) ?? [];
    expect(bytes).toBeGreaterThanOrEqual(100 * 2 ** 20);
    expect(kept * 512).toBeGreaterThan(END_BYTES);
    expect(kept * 512).toBeLessThan(6 * END_BYTES);
  });

  it('leaves a pipe that other jobs share blocking, while it checks and reports', async () => {
    const flags = 'while [ ! -e ended ]; do grep ^flags /proc/self/fdinfo/2; done';
    const { file } = await shell(
      `{ ${flags} >flags & job; : >ended; wait; } 2>&1 | cat`,
      `perl -e 1; ${fail}`,
    );
    expect(new Set(file('flags').trim().split('\n'))).toEqual(new Set(['flags:\t01']));
  });

  it('keeps the lines of jobs that share a pipe whole', async () => {
    const body = `perl -e 'syswrite STDERR, "$ARGV[0]" x 99 . "\\n" for 1..5000' $LETTER`;
    const line = `job() { LETTER=$1 ${quote([...RUN.toSpliced(2, 0, '--no-report'), './job'])}; }`;
    const { file } = await shell(
      `: job; ${line}; { job a & job b; wait; } 2>&1 | { sleep 1; cat >log; }`,
      body,
    );
    expect(
      file('log')
        .split('\n')
        .filter((each) => /^(a{99}|b{99})$/.test(each)),
    ).toHaveLength(10_000);
  });

  it('does not wait for a child in the background, whose later output still arrives', async () => {
    const { file } = await shell(
      '{ job; : >ended; } 2>&1 | cat >log',
      `{ ${until('ended')}; echo late >&2; } & ${fail}`,
    );
    expect(file('log')).toMatch(DIAGNOSIS);
    expect(file('log').endsWith('\nlate\n')).toBe(true);
  });

  it('still arrives when run itself is killed, which kills the job as it would have', async () => {
    const body = `echo last words >&2; kill -KILL $PPID; ${until('never')}`;
    expect((await shell('job 2>&1 | cat >log', body)).file('log')).toBe('last words\n');
  });

  it.concurrent.each([
    ['goes on writing', 'while echo more >/dev/stderr; do :; done'],
    ['writes once, later', `echo first >&2; ${UNTIL_ERROR_PIPE_BREAKS}; echo second >&2`],
  ])('ends by SIGPIPE when the reader has gone, if it %s', async (_, body) => {
    const line = '{ job; echo $? >status; } 2>&1 | head -n 1';
    expect((await shell(line, body)).file('status')).toBe('141\n');
  });

  it('passes on a signal while the reader is stalled', async () => {
    const cwd = tempDir();
    const body = `trap ': >caught; kill $!; exit 9' TERM; yes >&2 & sleep 0.3; echo ready; wait`;
    const child = spawn(RANKLENS, ['run', '--', writeScript(join(cwd, 'job'), body)], { cwd });
    await once(child.stdout, 'data');
    child.kill('SIGTERM');
    await expect.poll(() => existsSync(join(cwd, 'caught')), { timeout: 60_000 }).toBe(true);
    child.stderr.resume();
    expect((await once(child, 'close'))[0]).toBe(9);
  });

  it.skipIf(!needs('script'))('stays a terminal, and run then says how to get a diagnosis', async () => {
    const cwd = tempDir();
    writeFileSync(join(cwd, 'job'), `[ -t 2 ] && echo terminal; ${fail}`);
    const { status, stdout } = await run(['script', '-qec', quote([...RUN, 'sh', 'job']), '/dev/null'], {
      cwd,
      env: { ERROR },
    });
    expect(status).toBe(3);
    expect(stdout).toMatch(/^terminal\r\n.*'ranklens doctor -'/s);
  });
});

it('reads whole lines from both ends of a file, wherever the job began in it', () => {
  const text = Buffer.from(Array.from({ length: 900_000 }, (_, i) => `${i}\n`).join(''));
  const path = join(tempDir(), 'log');
  writeFileSync(path, text);
  const file = openSync(path, 'a');
  fc.assert(
    fc.property(fc.nat(text.length), (offset) => {
      const whole = text.subarray(offset);
      const [{ start, end }] = readOutputs(`${file}:${offset} `);
      if (end === null) return start.equals(whole);
      const isWhole = start.at(-1) === 10 && whole.at(-end.length - 1) === 10;
      const isEnough = Math.min(start.length, end.length) > END_BYTES - 10;
      return (
        isWhole &&
        isEnough &&
        start.equals(whole.subarray(0, start.length)) &&
        end.equals(whole.subarray(-end.length))
      );
    }),
    { seed: 7, numRuns: 40 },
  );
  closeSync(file);
});
