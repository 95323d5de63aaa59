import { describe, expect, it } from 'vitest';
import { COMPUTING_PARTS } from '../../src/model/budget.js';
import { sumOf } from '../../src/model/collections.js';
import type { Report } from '../../src/output/schema.js';
import { jsonReport } from '../support/ranklens.js';
import { nameOf } from './example.js';
import { EXAMPLES } from './examples.js';
import { frozenExample, frozenLammps, frozenPlantedWaits, LAMMPS_RUNS } from './frozen.js';

const RUNS = new Map<string, () => Promise<string>>([
  ...EXAMPLES.flatMap((example) => [
    [nameOf(example), () => frozenExample(example, 'faulty')],
    [`${nameOf(example)}, fixed`, () => frozenExample(example, 'fixed')],
  ]),
  ...Object.keys(LAMMPS_RUNS).map((name) => [`LAMMPS ${name}`, () => frozenLammps(name)]),
  ['planted.c', frozenPlantedWaits],
]);

const reportOf = async (name: string) => jsonReport<Report>(await RUNS.get(name)());

const secondsIn = ({ budget }: Report, part: string) =>
  budget.find(({ kind }) => kind === part)?.seconds ?? 0;

const computing = (report: Report) => sumOf(COMPUTING_PARTS, (part) => secondsIn(report, part));

/** The mean thread's work as its partner sees it, who also waits while it has lost its CPU. */
const work = (report: Report) => computing(report) + secondsIn(report, 'cpu-wait');

/** Of two threads, one does `share` of the work, and the other waits for the difference. */
const unequal = (share: number) => (report: Report) => (2 * share - 1) * work(report);

/** One of two threads is idle for as long as the samples find the other in this function. */
const serial =
  (name: string) =>
  ({ functions }: Report) =>
    functions.find((row) => row.name === name).totalSeconds / 2;

/** Two threads on one CPU each wait for as long as the other runs. */
const takingTurns = computing;

/** What each program's source plants, in seconds of the mean thread. */
const PLANTED: [string, string, (report: Report) => number][] = [
  // Each rank waits twice for 0.2 s.
  ['planted.c', 'mpi-wait', () => 0.4],
  // One of two ranks sleeps 40 times for 15 ms, and the other waits for it.
  ['blocked-time.F90', 'sleep', () => 0.3],
  ['blocked-time.F90', 'mpi-wait', () => 0.3],
  // The longer half of a triangle's rows.
  ['load-imbalance.c', 'mpi-wait', unequal(3 / 4)],
  ['openmp-imbalance.c', 'idle-threads', unequal(3 / 4)],
  ['openmp-imbalance.c (clang)', 'idle-threads', unequal(3 / 4)],
  ['load-imbalance.F90', 'mpi-wait', unequal(9 / 10)],
  // In a third of the steps one thread has all of the day side, and in the others 3/4 on average.
  ['openmp-imbalance.F90', 'idle-threads', unequal(5 / 6)],
  ['LAMMPS half-empty', 'mpi-wait', unequal(1)],
  ['serial-time.c', 'idle-threads', serial('total_energy')],
  ['serial-time.F90', 'idle-threads', serial('atmosphere::chemistry')],
  // All the work is inside the critical section.
  ['lock-contention.c', 'openmp-runtime', work],
  ['particles.c (default binding)', 'cpu-wait', takingTurns],
  ['particles.c (ranks on one CPU)', 'cpu-wait', takingTurns],
];

describe('the budget of a frozen run', () => {
  it.each([...RUNS.keys()])('adds up to the elapsed time, within 1%: %s', async (name) => {
    const { budget, run } = await reportOf(name);
    expect(budget.filter(({ seconds }) => seconds < 0)).toEqual([]);
    expect(Math.abs(sumOf(budget, ({ seconds }) => seconds) / run.elapsedSeconds - 1)).toBeLessThan(0.01);
  });

  it.each(PLANTED)('of %s has the planted %s, within a tenth', async (name, part, planted) => {
    const report = await reportOf(name);
    expect(Math.abs(secondsIn(report, part) / planted(report) - 1)).toBeLessThan(0.1);
  });

  it.each([
    ...EXAMPLES.map((example) => `${nameOf(example)}, fixed`),
    'LAMMPS melt',
    'LAMMPS half-empty-balanced',
  ])('has waits of under a tenth where none is planted: %s', async (name) => {
    const report = await reportOf(name);
    const waits = sumOf(['mpi-wait', 'idle-threads', 'sleep'], (part) => secondsIn(report, part));
    expect(waits).toBeLessThan(0.1 * report.run.elapsedSeconds);
  });
});
