import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import type { Report } from '../../src/output/schema.js';
import { needs } from '../support/needs.js';
import { build } from '../support/programs.js';
import { jsonReport, mustRun, type Outcome, RANKLENS, tempDir } from '../support/ranklens.js';

const SOURCE = join(import.meta.dirname, 'programs/constructs.c');
const env = { OMP_NUM_THREADS: '2', OMP_WAIT_POLICY: 'passive' };
/** The program's unit of sleep. Bounds leave half of what is planted to the machine's noise. */
const UNIT = 0.04;

const lineOf = (name) =>
  readFileSync(SOURCE, 'utf8')
    .split('\n')
    .findIndex((line) => line.endsWith(`// ${name}`)) + 1;

describe.skipIf(!needs('gcc', 'clang')).each([
  ['gcc and libgomp', 'gcc', [], 'gomp'],
  ['clang and libomp', 'clang', [], 'ompt'],
  ['gcc and libomp', 'gcc', ['-DON_LIBOMP', '-l:libomp.so.5'], 'ompt'],
])('%s', (_name, compiler, flags, measuredBy) => {
  let folder: string;
  let plain: Outcome;
  let recorded: Outcome;
  let report: Report;
  const region = (name) => report.openmp.regions.find(({ location }) => location.line === lineOf(name));

  beforeAll(async () => {
    const program = await build(SOURCE, ['-fopenmp', ...flags], compiler);
    folder = tempDir('openmp');
    plain = await mustRun([program], { env });
    recorded = await mustRun([RANKLENS, 'record', '-o', folder, '--', program], { env });
    report = await jsonReport(folder);
  });

  it("leaves the program's output alone", () => {
    expect(recorded).toEqual(plain);
  });

  it('counts each instance once, by one mechanism', () => {
    expect(report.openmp.runtimes).toMatchObject([{ measuredBy }]);
    expect(region('often')).toMatchObject({ instances: 500, threads: 2, nested: false });
  });

  it('sees imbalance that moves between threads', () => {
    const { imbalanceSeconds, workSecondsByThread, waits } = region('alternate');
    expect(imbalanceSeconds).toBeGreaterThan(2 * UNIT);
    expect(Math.min(...workSecondsByThread)).toBeGreaterThan(1.9 * UNIT);
    expect(waits[0]).toMatchObject({ kind: 'barrier', count: 8 });
  });

  it('tells lock waits from work, and gives their place', () => {
    const { lockWaitSeconds, waits } = region('queue');
    expect(lockWaitSeconds).toBeGreaterThan(UNIT);
    expect(waits).toContainEqual(expect.objectContaining({ kind: 'critical', count: 2 }));
    expect(waits.find(({ kind }) => kind === 'lock')).toMatchObject({
      count: 2,
      location: { line: lineOf('lock') },
    });
  });

  it('counts tasks that run in a barrier as work', () => {
    expect(region('tasks').tasks).toBe(8);
    expect(region('tasks').workSeconds).toBeGreaterThan(3.9 * UNIT);
  });

  it("counts a nested region's time once", () => {
    expect(region('inner')).toMatchObject({ nested: true, instances: 2 });
    expect(region('inner').workSeconds).toBeGreaterThan(7.9 * UNIT);
    // Each of the outer region's two threads spends two units in the inner one.
    const { workSeconds, wallSeconds } = region('outer');
    expect(workSeconds).toBeLessThan(2 * (wallSeconds - 1.9 * UNIT));
    expect(report.openmp.ranks[0].threads).toBe(4);
    expect(report.openmp.ranks[0].parallelSeconds).toBeLessThan(report.run.elapsedSeconds);
  });

  it('keeps to the selected thread', async () => {
    const { openmp } = await jsonReport(folder, '--thread', '1');
    const alone = openmp.regions.find(({ location }) => location.line === lineOf('alternate'));
    expect(alone.workSecondsByThread).toEqual([0, region('alternate').workSecondsByThread[1]]);
  });
});
