/** Runs a program plain and recorded, and demands the same of both. */
import { join } from 'node:path';
import { expect } from 'vitest';
import { build } from '../support/programs.js';
import { jsonReport, RANKLENS, run, tempDir } from '../support/ranklens.js';

export const source = (name) => join(import.meta.dirname, 'programs', name);

/** What `work` in programs/scenario.h takes. */
export const WORK_SECONDS = 0.15;

const built = new Map();

export function program(name, args = [], compiler = 'gcc') {
  const key = [name, ...args].join(' ');
  if (!built.has(key)) built.set(key, build(source(name), args, compiler));
  return built.get(key);
}

/** `around` goes in front of both runs, as a launcher does. `warning` is the one line that ranklens may add. */
export async function sameAsPlain(command, { around = [], env = {}, warning = null, rate = 1000 } = {}) {
  const cwd = tempDir('hazard');
  const recorder = [RANKLENS, 'record', '-o', 'recording', '--rate', String(rate), '--'];
  const [plain, recorded] = await Promise.all([
    run([...around, ...command], { cwd: tempDir('plain'), env }),
    run([...around, ...recorder, ...command], { cwd, env }),
  ]);
  if (warning !== null) expect(recorded.stderr).toMatch(warning);
  const stderr = warning === null ? recorded.stderr : recorded.stderr.replace(/^ranklens: .*\n/m, '');
  expect({ ...recorded, stderr }).toEqual(plain);
  return { ...plain, cwd, recording: join(cwd, 'recording') };
}

export function secondsIn(report, name) {
  return report.functions.find((row) => row.name === name)?.totalSeconds ?? 0;
}

export function expectWorkMeasured(report) {
  expect(Math.abs(secondsIn(report, 'work') - WORK_SECONDS)).toBeLessThan(0.03);
}

/** A scenario must end well, alike in both runs, and be measured. */
export async function survives(command, options = {}) {
  const { status, stdout, recording } = await sameAsPlain(command, options);
  expect({ status, end: stdout.slice(-5) }).toEqual({ status: 0, end: 'done\n' });
  const report = await jsonReport(recording);
  expect(report.run.complete).toBe(true);
  expectWorkMeasured(report);
  return report;
}
