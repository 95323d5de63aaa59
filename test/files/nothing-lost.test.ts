/** Aims every command that writes at an input, a user's file, a link and a full disk. */
import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { copyOfFixture } from '../report/fixture.js';
import { needs } from '../support/needs.js';
import { mustRun, RANKLENS, run, tempDir } from '../support/ranklens.js';

/** The cache is ours to change, and drafts in it count as litter. */
const OURS = /(^|\/)cache(\/[^.][^/]*\.shard)?$/;
/** No file can grow, as on a full disk. */
const FULL = 'ulimit -f 0;';

function contentOf(path: string): string {
  const status = lstatSync(path);
  if (status.isSymbolicLink()) return `link to ${readlinkSync(path)}`;
  const content = status.isFile() ? createHash('sha1').update(readFileSync(path)).digest('hex') : 'folder';
  return `${status.mode.toString(8)} ${content}`;
}

/** A folder with a recording `in`, and whatever the lines of shell in `setUp` add. */
async function workplace(setUp: string) {
  const cwd = tempDir('files');
  const { folder } = copyOfFixture();
  await mustRun(['sh', '-ec', `cp -r '${folder}' in; set -- in/*.rlens; ${setUp}`], { cwd });
  const snapshot = (): Map<string, string> =>
    new Map(
      readdirSync(cwd, { recursive: true, encoding: 'utf8' })
        .filter((name) => !OURS.test(name))
        .map((name) => [name, contentOf(join(cwd, name))]),
    );
  /** Also says which files the line changed or removed, and which it made. */
  const sh = async (line: string) => {
    const before = snapshot();
    const outcome = await run(['sh', '-c', `ranklens() { '${RANKLENS}' "$@"; }; ${line}`], { cwd });
    const after = snapshot();
    const changed = [...before].flatMap(([name, content]) => (after.get(name) === content ? [] : name));
    return { ...outcome, changed, made: [...after.keys()].filter((name) => !before.has(name)) };
  };
  return { sh, read: (name: string) => readFileSync(join(cwd, name), 'latin1'), cwd };
}

describe.concurrent.each([
  'report in -o',
  'report in --format json -o',
  'report in --format csv -o',
  'report in --format html -o',
  'compare in in -o',
  'export in --format perfetto -o',
  'export in --format pprof -o',
  'export in --format speedscope -o',
  'export in --format folded -o',
  'nvprof -i in -s --cpu-profiling-mode flat --log-file',
  'AMDuProfCLI report -i in --report-output',
  'vtune -report hotspots -r in -report-output',
])('%s', (command) => {
  it('refuses an input, and a link to a program', async () => {
    const { sh } = await workplace(`printf '#!/bin/sh\\n' >job; ln -s job link`);
    for (const [target, reason] of [
      ['$(ls in/*.rlens | head -1)', /\.rlens is part of a ranklens recording/],
      ['link', /link is a program/],
    ] as const) {
      const outcome = await sh(`ranklens ${command} ${target}`);
      expect(outcome).toMatchObject({
        status: 2,
        stderr: expect.stringMatching(reason),
        changed: [],
        made: [],
      });
    }
  });

  it("leaves a user's file whole on a full disk, and then replaces it through its link", async () => {
    const { sh, read, cwd } = await workplace('echo mine >mine; chmod 640 mine; ln -s mine link');
    expect(await sh(`${FULL} ranklens ${command} link`)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("can't write link: file too large"),
      changed: [],
      made: [],
    });
    expect(await sh(`ranklens ${command} link`)).toMatchObject({ status: 0, changed: ['mine'], made: [] });
    expect([read('mine').length > 100, lstatSync(join(cwd, 'mine')).mode & 0o777]).toEqual([true, 0o640]);
  });
});

describe.concurrent('-o', () => {
  it.each([
    'ranklens report in -o -',
    'ranklens compare in in -o -',
    'ranklens nvprof -i in --log-file -',
    'ranklens AMDuProfCLI report -i in --report-output /dev/stdout',
    'ranklens report in -o /dev/fd/5 5>&1 >/dev/null',
    'mkfifo pipe; ranklens report in -o pipe & cat pipe; wait; rm pipe',
  ])('reaches a stream: %s', async (line) => {
    const { sh } = await workplace('');
    expect(await sh(line)).toMatchObject({ stdout: expect.stringContaining('in'), changed: [], made: [] });
  });

  it("does not take a pipe of Node's own for a descriptor that the shell never opened", async () => {
    const { sh } = await workplace('');
    const { stdout } = await sh('for n in 3 4 5; do ranklens report in -o /dev/fd/$n; echo $?; done');
    expect(stdout).toBe('1\n1\n1\n');
  });

  it('appends where the shell does, and reports a full device', async () => {
    const { sh, read } = await workplace('echo mine >log');
    await sh('ranklens report in -o /dev/fd/5 5>>log');
    expect(read('log')).toMatch(/^mine\nring /);
    expect(await sh('ranklens report in -o /dev/full')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('no space left'),
    });
  });
});

describe.concurrent('a file that the user did not name', () => {
  it.each([
    ['export in --format parquet -o out', 'out/ranks.parquet'],
    ['AMDuProfCLI report -i in --report-output out', 'out/report.csv'],
  ])('of %s is replaced only if it is ours', async (command, file) => {
    const { sh } = await workplace('mkdir out; echo mine >out/notes');
    expect(await sh(`ranklens ${command}`)).toMatchObject({ status: 0, changed: [] });
    expect(await sh(`ranklens ${command}`)).toMatchObject({ status: 0, made: [] });
    expect(await sh(`${FULL} ranklens ${command}`)).toMatchObject({ status: 1, changed: [], made: [] });
    for (const plant of [`mv ${file} moved; ln -s ../moved ${file}`, `rm ${file}; echo mine >${file}`]) {
      await sh(plant);
      const stderr = expect.stringContaining(`${file} was not written by ranklens`);
      expect(await sh(`ranklens ${command}`)).toMatchObject({ status: 2, stderr, changed: [], made: [] });
    }
  });

  it.each([
    ['sql in "EXPLAIN ANALYZE COPY ranks TO \'in/names.json\'"', ''],
    ['reduce in', 'echo mine >in/cache'],
    ['reduce in', 'mkdir mine; ln -s ../mine in/cache'],
    ['nvprof -f -o ./app', 'cp /bin/true app'],
    ['nvprof -f -o app ./app', 'cp /bin/true app'],
    ['nvprof -f -o mine ./absent', 'echo mine >mine'],
    ['nvprof -f -o mine cat mine', 'echo mine >mine'],
    ['nvprof --log-file mine cat mine', 'echo mine >mine'],
    ['AMDuProfCLI report -i U --report-output U', 'mkdir U; echo {} >U/session.uprof; echo 1 >U/report.csv'],
    ['AMDuProfCLI report -i U --report-output U', 'mkdir U; echo {} >U/session.uprof'],
  ])('is left alone by %s after %j', async (command, setUp) => {
    const { sh } = await workplace(setUp);
    const cache = tempDir('cache');
    expect(await sh(`export XDG_CACHE_HOME='${cache}'; ranklens ${command}`)).toMatchObject({
      changed: [],
      made: [],
    });
  });

  it("is not replaced by the cache's entry of that name", async () => {
    const { sh, read } = await workplace('');
    const reduce = `export XDG_CACHE_HOME='${tempDir('cache')}'; ranklens reduce in`;
    const { stdout } = await sh(
      `${reduce}; for entry in in/cache/*; do echo mine >$entry; echo $entry; done`,
    );
    expect((await sh(reduce)).status).toBe(0);
    expect(new Set(stdout.trim().split('\n').map(read))).toEqual(new Set(['mine\n']));
  });
});

describe.skipIf(!needs('gcc')).concurrent('a command that records', () => {
  const BUSY = `awk 'BEGIN { for (i = 0; i < 3e6; i++) sum += i }'`;

  it.each([
    ['files', `echo '{"version":1,"modules":["a"]}' >out/names.json; echo '<p>mine' >out/report.html`],
    ['links', 'echo mine >mine; ln -s ../mine out/names.json; ln -s ../absent out/report.html'],
  ])("writes its page and names beside the user's %s", async (_, setUp) => {
    const { sh } = await workplace(`mkdir out; ${setUp}`);
    const first = await sh(`ranklens run -o out -- ${BUSY}`);
    expect(first).toMatchObject({ status: 0, changed: [] });
    expect(first.stderr).toContain('out/report.ranklens.html');
    expect(first.made).toEqual(
      expect.arrayContaining(['out/names.ranklens.json', 'out/report.ranklens.html']),
    );
    const second = await sh(`ranklens run -o out -- ${BUSY}`);
    expect(second.changed).toContain('out/report.ranklens.html');
    expect(second.made.filter((name) => /\.(json|html)$/.test(name))).toEqual([]);
  });

  it('keeps the page and names of an earlier run on a full disk', async () => {
    const { sh } = await workplace('');
    await sh(`ranklens run -o out -- ${BUSY}`);
    const outcome = await sh(`ulimit -f 64; ranklens run -o out -- ${BUSY}`);
    expect(outcome).toMatchObject({ status: 0, stderr: expect.stringContaining('file too large') });
    expect([outcome.changed.includes('out/report.html'), outcome.made.join().includes('/.')]).toEqual([
      false,
      false,
    ]);
  });

  it.each([
    ["a user's sweep.json", 'echo mine >out/sweep.json', ''],
    ['a link of that name', 'echo mine >mine; ln -s ../mine out/sweep.json', ''],
    ["a user's file in a run's folder", 'mkdir -p out/1x1/1; echo mine >out/1x1/1/stdout.txt', ''],
    ['a full disk', 'echo mine >out/notes', FULL],
  ])('sweep stops at %s', async (_, setUp, limit) => {
    const { sh } = await workplace(`mkdir out; ${setUp}`);
    const outcome = await sh(
      `${limit} ranklens sweep --splits 1x1 --repeat 1 -o out -- echo {ranks} </dev/null`,
    );
    expect(outcome).toMatchObject({ status: 1, stderr: expect.stringContaining('out/'), changed: [] });
  });

  it("leaves a user's file that is named as the log of nvprof -o", async () => {
    const { sh, read } = await workplace('echo mine >mine');
    expect(await sh('ranklens nvprof -o out --log-file mine true')).toMatchObject({ status: 0, changed: [] });
    await sh('for rank in 0 1; do ranklens nvprof -o out --log-file log true; done');
    expect(read('log')).toBe('Recording in out. Open it with ranklens report.\n');
  });
});
