/** What the outputs make of a frozen run of examples/serial-step.sh. */
import { expect, it } from 'vitest';
import { sumOf } from '../../src/model/collections.js';
import type { Report } from '../../src/output/schema.js';
import { frozenExample } from '../gallery/frozen.js';
import { SERIAL_STEP } from '../gallery/steps.js';
import { nvprofFile, times } from '../import/drawn-gpu.js';
import { importReport } from '../import/support.js';
import { jsonReport, ranklens } from '../support/ranklens.js';

it('the first screen has the job, its finding, its steps and then its main step', async () => {
  const { stdout } = await ranklens(['report', await frozenExample(SERIAL_STEP, 'faulty')]);
  expect(stdout).toMatch(/^serial-step · 3 steps · 2 cores · /);
  expect(stdout).toMatch(
    /1\. Steps leave 1 of 2 cores idle.*Steps, on 2 cores.*In detail, step 3.*MPI_Reduce/s,
  );
});

it('a filter opens the main step, and says so', async () => {
  const { run, job } = await jsonReport<Report>(await frozenExample(SERIAL_STEP, 'faulty'), '--rank', '1');
  expect(job).toMatchObject({ judgedWhole: false, shownSteps: [3] });
  expect(run.notes).toContainEqual({ id: 'step-shown', message: expect.stringContaining('only step 3') });
});

it("compare takes the whole job's time, and finds the serial steps", async () => {
  const folders = await Promise.all([
    frozenExample(SERIAL_STEP, 'fixed'),
    frozenExample(SERIAL_STEP, 'faulty'),
  ]);
  const { runs, findings } = JSON.parse((await ranklens(['compare', '--format', 'json', ...folders])).stdout);
  for (const [index, { seconds, parts }] of runs.entries()) {
    expect(seconds).toBe((await jsonReport<Report>(folders[index])).job.elapsedSeconds);
    expect(sumOf(Object.values(parts), Number)).toBeCloseTo(seconds, 6);
  }
  expect(findings[0].id).toBe('serial-step');
});

it("another profiler's file is a job of one step", async () => {
  const { job, run } = await importReport(nvprofFile(times(40, 'kernel 600, idle 8000')));
  const { elapsedSeconds } = run;
  expect(job).toMatchObject({
    elapsedSeconds,
    steps: [{ startSeconds: 0, elapsedSeconds, cpuSeconds: null }],
  });
});
