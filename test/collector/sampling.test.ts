import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { readProfile } from '../../src/sources/recording/process-file.js';
import { noteIds } from '../report/fixture.js';
import { needs } from '../support/needs.js';
import { build, record } from '../support/programs.js';
import { jsonReport, RANKLENS, run, tempDir } from '../support/ranklens.js';
import type { Report } from '../support/report.js';

const source = (name) => join(import.meta.dirname, 'programs', name);
const row = (report, name) => report.functions.find((candidate) => candidate.name === name);

describe.skipIf(!needs('gcc'))('sampling', () => {
  let folder: string;
  let report: Report;
  beforeAll(async () => {
    const plugin = (name) => build(source('plugin.c'), ['-shared', '-fPIC', `-DWORK=${name}`]);
    const [program, ...plugins] = await Promise.all([
      build(source('threads.c')),
      plugin('first'),
      plugin('other'),
    ]);
    // The program ends with the seconds of its sleep that were cut short, and `record` demands 0.
    folder = await record([program, ...plugins]);
    report = await jsonReport(folder);
  });

  it.each([
    ['in_main', 0.3],
    ['in_posix_thread', 0.2],
    ['in_c11_thread', 0.1],
    ['in_handler', 0.1],
    ['recurse', 0.1],
    ['first', 0.1],
    ['other', 0.1],
  ])('finds the CPU time of %s', (name, seconds) => {
    expect(Math.abs(row(report, name).totalSeconds - seconds)).toBeLessThan(0.03);
  });

  it('follows stacks to the start of the thread, through a signal frame', () => {
    expect(report.run.samples.complete / report.run.samples.count).toBeGreaterThan(0.99);
    expect(Math.abs(row(report, 'main').totalSeconds - 0.7)).toBeLessThan(0.07);
  });

  it('reports a program without MPI as rank 0, and gives sleep no CPU time', () => {
    expect(report.ranks).toMatchObject([{ rank: 0, threads: 3, mpiSeconds: 0 }]);
    expect(report.run).toMatchObject({ complete: true, ranksExpected: 1 });
    expect(noteIds(report)).toEqual([]);
    expect(report.run.elapsedSeconds).toBeGreaterThan(1.6);
    expect(row(report, 'sleep')?.totalSeconds ?? 0).toBeLessThan(0.02);
  });

  it('filters by thread', async () => {
    const { functions } = await jsonReport(folder, '--thread', '1');
    expect(functions[0].name).toBe('in_posix_thread');
    expect(functions.map(({ name }) => name)).not.toContain('in_main');
  });

  it('numbers threads in the order of their creation, whichever starts first', async () => {
    const delayer = await build(source('late_starter.c'), ['-shared', '-fPIC', '-DLIBRARY']);
    const recording = await record([await build(source('late_starter.c'), [delayer])]);
    const names = (await jsonReport(recording, '--thread', '1')).functions.map(({ name }) => name);
    expect(names).toContain('made_first');
    expect(names).not.toContain('made_second');
  });

  it('gives inlined code to the function that holds it, and its own line', async () => {
    const { lines, tree } = await jsonReport(folder, '--view', 'top-down');
    expect(lines.find(({ name }) => name === 'in_main').location).toMatchObject({
      function: 'burn',
      file: expect.stringMatching(/burn\.h$/),
    });
    expect(tree).toContainEqual(expect.objectContaining({ name: 'burn', kind: 'inlined' }));
    expect(row(report, 'burn')).toBeUndefined();
  });
});

describe.skipIf(!needs('gcc'))('totals between two seals', () => {
  // A build that seals totals as rarely after seconds as the real one does after minutes.
  const env = {
    RANKLENS_CFLAGS: '-O0 -fno-lto -DPERIODS_PER_RUN=1',
    RANKLENS_CACHE: join(tempDir('cache'), 'cache'),
  };
  let program: string;
  beforeAll(async () => {
    program = await build(source('killed.c'));
  });

  it('survive SIGKILL in a snapshot', async () => {
    const folder = tempDir('recording');
    expect((await run([RANKLENS, 'record', '-o', folder, '--', program, 'kill'], { env })).status).toBe(137);
    const report = await jsonReport(folder);
    expect(report.run.complete).toBe(false);
    expect(noteIds(report)).toEqual(['unfinished', 'memory-at-end']);
    expect(row(report, 'early').totalSeconds).toBeCloseTo(1.5, 1);
    expect(row(report, 'late').totalSeconds).toBeGreaterThan(0.5);
    const { totals } = readProfile(
      join(
        folder,
        readdirSync(folder).find((name) => name.endsWith('.rlens')),
      ),
    );
    const periods = new Set(
      Array.from({ length: totals.samples.end.length }, (_, at) => totals.samples.end.get(at)),
    );
    expect(periods.size).toBeLessThanOrEqual(2);
  });

  it('are not counted twice after a normal end', async () => {
    const report = await jsonReport(await record([program], { env }));
    expect(row(report, 'main').totalSeconds).toBeCloseTo(3, 1);
  });
});
