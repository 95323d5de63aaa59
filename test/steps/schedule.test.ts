import fc from 'fast-check';
import { expect, it } from 'vitest';
import { chooseStandIns } from '../../src/analysis/steps/sample.js';
import { sumOf } from '../../src/model/collections.js';
import { lengthOf } from '../../src/model/script.js';
import { drawJob } from './drawn.js';

const SEEDED = { seed: 18, numRuns: 300 };
const ROUNDING_NS = 100;

const step = fc.record({
  program: fc.constantFrom('a', 'b', 'c'),
  start: fc.nat(30),
  length: fc.integer({ min: 1, max: 12 }),
  ranks: fc.constantFrom(1, 1, 2, 4),
  load: fc.constantFrom(0, 0.1, 0.5, 1),
  children: fc.constantFrom(0, 0, 5),
  lost: fc.constantFrom(0, 0.2, 0.9),
});

const job = fc.array(step, { minLength: 1, maxLength: 10 }).map((steps) => {
  const lines = steps
    .sort((a, b) => a.start - b.start)
    .map(({ program, start, length, ranks, load, children, lost }) => {
      const settings = `ranks=${ranks} cpu=${load * length * ranks} children=${children}`;
      return `${program} ${start}-${start + length} ${settings} small-io=${lost * load * length}`;
    });
  return drawJob(lines.join(';'), { cores: 4 });
});

it("the budget adds up to the job's time, and no finding gains more", () => {
  fc.assert(
    fc.property(job, ({ budget, findings, script: { elapsedNs } }) => {
      expect(Math.abs(sumOf(Object.values(budget), Number) - elapsedNs)).toBeLessThan(ROUNDING_NS);
      for (const { recoverableSeconds } of findings) {
        expect(recoverableSeconds ?? 0).toBeGreaterThanOrEqual(0);
        expect((recoverableSeconds ?? 0) * 1e9).toBeLessThanOrEqual(elapsedNs);
      }
    }),
    SEEDED,
  );
});

it('the job gains at most what its steps do, and no less when they gain more', () => {
  fc.assert(
    fc.property(job, ({ schedule, script: { steps } }) => {
      const savingOf = (share: number) =>
        schedule.saving(new Map(steps.map((each) => [each, share * lengthOf(each)])));
      expect(savingOf(0)).toBe(0);
      expect(savingOf(0.25)).toBeLessThanOrEqual(0.25 * sumOf(steps, lengthOf) + ROUNDING_NS);
      expect(savingOf(0.5)).toBeGreaterThanOrEqual(savingOf(0.25) - ROUNDING_NS);
    }),
    SEEDED,
  );
});

it('of 10,000 steps, a few dozen are analysed, each for steps of its program and about its length', () => {
  let time = 0;
  const lines = Array.from({ length: 10_000 }, (_, index) => {
    const start = time;
    time += 10 + (index % 7);
    return `${index % 2 ? 'a' : 'b'} ${start}-${time}`;
  });
  const standIns = chooseStandIns(drawJob(lines.join(';')).script, []);
  expect(standIns.size).toBe(10_000);
  expect(new Set(standIns.values()).size).toBeLessThanOrEqual(50);
  const isLike = ([own, other]) =>
    own.program === other.program && Math.abs(lengthOf(own) - lengthOf(other)) <= 1e9;
  expect([...standIns].every(isLike)).toBe(true);
});
