import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { needs } from '../support/needs.js';
import { jsonReport, RANKLENS, tempDir } from '../support/ranklens.js';
import { expectWorkMeasured, program, sameAsPlain } from './harness.js';

const NO_CORE = ['sh', '-c', 'ulimit -c 0; ulimit -s 8192; exec "$@"', 'sh'];

async function endedBy(scenario) {
  const { status, recording } = await sameAsPlain([await program('endings.c'), scenario], {
    around: NO_CORE,
  });
  const report = await jsonReport(recording);
  expectWorkMeasured(report);
  return { status, report };
}

describe.skipIf(!needs('gcc', 'gfortran'))('Endings', () => {
  it.each([
    ['calls_underscore_exit', 7],
    ['calls_quick_exit', 8],
  ])('a program that %s', async (scenario, expected) => {
    const { status, report } = await endedBy(scenario);
    expect({ status, complete: report.run.complete }).toEqual({ status: expected, complete: true });
  });

  it.each([
    ['aborts', 'SIGABRT', 'aborts'],
    ['crashes', 'SIGSEGV', 'store_through'],
    ['crashes_with_a_handler', 'SIGSEGV', 'store_through'],
    ['overflows_its_stack', 'SIGSEGV', 'descend'],
    ['is_terminated', 'SIGTERM', null],
    ['is_terminated_in_sigsuspend', 'SIGTERM', null],
  ])('a program that %s', async (scenario, signal, place) => {
    const { status, report } = await endedBy(scenario);
    expect(status).toBe(128 + constants.signals[signal]);
    expect(report.run.complete).toBe(false);
    expect(report.standing).toMatchObject([{ ending: 'signal', status: constants.signals[signal] }]);
    if (place !== null) expect(report.standing[0].location.function).toContain(place);
  });

  it.each([
    ['stop', 3],
    ['error', 4],
  ])('a Fortran program that ends with %s', async (how, expected) => {
    const command = [await program('stops.f90', ['-fno-backtrace'], 'gfortran'), how];
    const { status, recording } = await sameAsPlain(command);
    expect(status).toBe(expected);
    expect((await jsonReport(recording)).run.samples.count).toBeGreaterThan(0);
  });

  it('100 kills at random moments each leave a recording that is at most a second short', async () => {
    const command = [await program('endings.c'), 'counts_its_time'];
    // Time is counted in the program's steps of 50 ms, which a busy machine holds up as it does the collector.
    const killAfter = async (ms) => {
      const folder = tempDir('killed');
      const child = spawn(RANKLENS, ['record', '-o', folder, '--', ...command]);
      let countedMs = 0;
      for await (const _ of createInterface(child.stdout)) {
        countedMs += 50;
        if (countedMs >= ms) child.kill('SIGKILL');
      }
      if (child.signalCode === null) await once(child, 'exit');
      return { folder, seconds: countedMs / 1000 };
    };

    const kills = [];
    for (const ms of fc.sample(fc.noBias(fc.integer({ min: 150, max: 3000 })), { numRuns: 100, seed: 4 })) {
      kills.push(killAfter(ms));
      await sleep(40);
    }
    for (const { folder, seconds } of await Promise.all(kills)) {
      const { run } = await jsonReport(folder);
      expect(run.complete).toBe(false);
      expect(seconds - run.elapsedSeconds).toBeLessThan(1);
    }
  });
});
