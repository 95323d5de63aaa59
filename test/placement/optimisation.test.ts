import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { isUnoptimisedProducer } from '../../src/system/names/optimisation.js';
import { needs } from '../support/needs.js';
import { build, record } from '../support/programs.js';
import { jsonReport, mustRun, ROOT, tempDir } from '../support/ranklens.js';

const MATRICES = join(ROOT, 'examples/unoptimised-build.c');

async function isUnoptimised(folder: string): Promise<boolean> {
  return (await jsonReport(folder)).findings.some(({ id }) => id === 'unoptimised-build');
}

it.each([
  ['GNU C17 12.2.0 -mtune=generic -march=x86-64 -g', true],
  ['GNU Fortran2008 12.2.0 -g -O3 -O0 -fopenmp', true],
  ['GNU C++17 12.2.0 -g -O0 -Ofast', false],
  ['GNU C17 12.2.0 -g -O', false],
  ['GNU C17 12.2.0', null],
  ['GNU GIMPLE 12.2.0 -g -fltrans', null],
  ['GNU AS 2.40', null],
  ['Debian clang version 14.0.6', null],
  ['Intel(R) Fortran 24.0-1238.2', null],
])('reads %s as %s', (producer, verdict) => {
  expect(isUnoptimisedProducer(producer)).toBe(verdict);
});

it('keeps the answer in the recording', async () => {
  const program = await build(MATRICES, ['-O0']);
  const folder = await record([program]);
  await isUnoptimised(folder);
  rmSync(program);
  expect(await isUnoptimised(folder)).toBe(true);
});

it("goes by the hot code's own unit", async () => {
  const cold = join(tempDir(), 'cold.o');
  await mustRun(['gcc', '-g', '-O0', '-c', '-o', cold, join(import.meta.dirname, 'programs/dozer.c')]);
  expect(await isUnoptimised(await record([await build(MATRICES, [cold])]))).toBe(false);
});

it.skipIf(!needs('clang')).each([
  [['-O0'], true],
  [['-O1'], false],
  [['-O2', '-gline-tables-only'], false],
])('judges clang %j by the functions that it marked', async (flags, verdict) => {
  expect(await isUnoptimised(await record([await build(MATRICES, flags, 'clang')]))).toBe(verdict);
});
