import { expect, it } from 'vitest';
import { findStalls } from '../../src/analysis/placement/stalls.js';
import { codeKindOf } from '../../src/model/code-kinds.js';
import { NO_STACK } from '../../src/model/profile.js';
import { addRow, createTable } from '../../src/model/table.js';

const [IN_PROGRAM, IN_DRIVER] = [0, 1];

/** The sleep that is held against the program, of samples given as stack and nanoseconds. */
function sleptNs(samples, { usesGpu = false } = {}) {
  const stacks = createTable('parent', 'frame');
  for (const frame of [IN_PROGRAM, IN_DRIVER]) addRow(stacks, { parent: NO_STACK, frame });
  const places = ['app', 'libcuda.so.1'].map((module) => ({
    function: 'f',
    module,
    kind: codeKindOf(module),
    inlined: [],
  }));
  const profile = { stacks, places, gpu: { entries: usesGpu ? [{}] : [] } };
  const blocked = samples.map(([stack, ns]) => ({ reason: 'sleep', stack, ns }));
  const stalls = findStalls(profile, Int32Array.of(0, 1), blocked, 100);
  return stalls.reduce((sum, { ns }) => sum + ns, 0);
}

it("divides sleeps whose stack was missed as the thread's other sleeps divide", () => {
  const missed = [NO_STACK, 60];
  expect(sleptNs([missed, [IN_DRIVER, 40]])).toBe(0);
  expect(sleptNs([missed, [IN_PROGRAM, 40]])).toBe(100);
  expect(sleptNs([missed, [IN_PROGRAM, 10], [IN_DRIVER, 30]])).toBe(25);
});

it("takes them for the driver's when no stack was read in a process with GPU work", () => {
  expect(sleptNs([[NO_STACK, 100]])).toBe(100);
  expect(sleptNs([[NO_STACK, 100]], { usesGpu: true })).toBe(0);
});
