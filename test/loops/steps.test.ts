/** Steps that no single instruction shows. */
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { commonStep } from '../../src/analysis/loops/common-step.js';
import { findLoops } from '../../src/system/code/control-flow.js';
import { Pass } from '../../src/system/code/symbolic.js';
import { canDecodeX86, decodeX86, stepsOfX86 } from '../../src/system/code/x86.js';

describe("the enclosing loop's step, from how far sweeps move in a burst", () => {
  /** Of a loop of `rows` sweeps, `step` apart, inside one that moves by 4 bytes. */
  const jumpsOf = (counts: number[], rows: number, step: number): number[] => {
    const startOf = (sweep: number): number => (sweep % rows) * step + 4 * Math.floor(sweep / rows);
    let sweep = 0;
    return counts.map((count) => {
      sweep += count;
      return startOf(sweep) - startOf(sweep - count);
    });
  };
  const counts = fc
    .infiniteStream(fc.noBias(fc.integer({ min: 30, max: 55 })))
    .map((all) => [...all.take(40)]);

  it('is found in either direction, also when that loop often begins again', () => {
    const steps = fc.constantFrom([1e6, 8], [1e6, -4], [250, 1000], [120, 4096], [50, 1440]);
    const property = fc.property(counts, steps, (each, [rows, step]) => {
      expect(commonStep(jumpsOf(each, rows, step))).toBe(step);
    });
    fc.assert(property, { seed: 17, numRuns: 100 });
  });

  it('is unknown from few jumps, and never that of the outermost loop', () => {
    expect(commonStep([80, 88, 96])).toBeNaN();
    const property = fc.property(counts, fc.integer({ min: 5, max: 200 }), (each, rows) => {
      expect([Number.NaN, 1000]).toContainEqual(Math.abs(commonStep(jumpsOf(each, rows, 1000))));
    });
    fc.assert(property, { seed: 17, numRuns: 500 });
  });
});

it('an address has a step though its registers are set in the pass before', () => {
  const code = Buffer.from(
    [
      'f20f58040f', // addsd xmm0, [rdi + rcx]
      'f20f580416', // addsd xmm0, [rsi + rdx]
      '4883c708', // add rdi, 8
      '4889fe', // mov rsi, rdi
      '31c9', // xor ecx, ecx
      '488b4c2408', // mov rcx, [rsp + 8]
      '4c39c7', // cmp rdi, r8
      '75e3', // jne to the start
      'c3', // ret
    ].join(''),
    'hex',
  );
  expect(canDecodeX86()).toBe(true);
  const base = 0x1000;
  const [loop] = findLoops(stepsOfX86(code, base));
  const pass = Pass.run(loop, ({ start, end }) => decodeX86(code.subarray(start - base, end - base), start));
  expect(pass.executed.slice(0, 2).map(({ address }) => pass.stepOf(address)?.constant)).toEqual([8, 8]);
});
