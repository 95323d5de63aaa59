import { expect, it } from 'vitest';
import { Scratch } from './scratch.js';

it("gives brief work's memory to later work, as zeros, and leaves what was taken before it alone", () => {
  const scratch = new Scratch();
  const lasting = scratch.take('a', Int32Array, 100).fill(1);
  const brief = scratch.briefly(() => scratch.take('a', Int32Array, 100).fill(2));
  const [later, other] = scratch.briefly(() =>
    ['b', 'c'].map((name) => scratch.take(name, Float64Array, 50)),
  );
  expect(later?.buffer).toBe(brief.buffer);
  expect(other?.buffer).not.toBe(brief.buffer);
  expect(new Set(later)).toEqual(new Set([0]));
  expect(new Set(lasting)).toEqual(new Set([1]));
});
