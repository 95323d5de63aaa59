import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { compare } from '../../src/analysis/compare/compare.js';
import { judgeNoise, median } from '../../src/analysis/compare/noise.js';
import { explain } from '../../src/findings/compare/explain.js';
import { sumOf } from '../../src/model/collections.js';
import { PARTS, partsFrom, WORK_UNITS } from '../../src/model/comparison.js';

const SEED = { seed: 8, numRuns: 200 };

/** `split` is ranks x threads, and each further argument one run's parts. */
function drawn(split, ...runs) {
  const [ranks, threads] = split.split('x').map(Number);
  const trials = runs.map(({ functions = {}, ...parts }) => ({
    seconds: sumOf(Object.values(parts), Number),
    parts: partsFrom((part) => parts[part] ?? 0),
    places: {},
    functions: new Map(Object.entries(functions)),
    kernels: new Map(),
    findings: [],
  }));
  return { label: split, ranks, cores: ranks * threads, trials };
}

const compared = (configurations, settings = {}) =>
  compare(configurations, { workUnit: 'run', tolerance: null, ...settings });
const findingsOf = (comparison) => comparison.matches.flatMap(explain);
const works = (...seconds) => seconds.map((work) => ({ work }));

describe('the causes of a difference', () => {
  const run = fc.record(Object.fromEntries(PARTS.map((part) => [part, fc.integer({ min: 1, max: 999 })])));
  const configuration = fc
    .tuple(fc.constantFrom('1x1', '2x1', '1x2', '4x5', '20x1'), fc.array(run, { minLength: 1, maxLength: 4 }))
    .map(([split, runs]) => drawn(split, ...runs));

  it('name the part of the work that grew', () => {
    const [fast, slow] = [drawn('1x1', { work: 2, io: 1 }), drawn('1x1', { work: 2, io: 7 })];
    expect(findingsOf(compared([fast, slow]))).toMatchObject([
      { id: 'slower-work', title: '1x1 is slower than 1x1: I/O', recoverableSeconds: 6 },
    ]);
  });

  it("give the waits for one rank's output to the output, but not the waits for other work", () => {
    const location = { function: 'dump', file: null, line: null };
    const idsAndSeconds = (waitedFor) => {
      const slow = drawn('2x1', { work: 2, io: 3, loadImbalance: 3.5 });
      Object.assign(slow.trials[0], {
        places: { loadImbalance: { ...location, function: waitedFor } },
        findings: [{ id: 'formatted-io', recoverableSeconds: 6, location, culpritRanks: [0] }],
      });
      return findingsOf(compared([drawn('2x1', { work: 2 }), slow])).map(
        ({ id, recoverableSeconds }) => `${id} ${recoverableSeconds}`,
      );
    };
    expect(idsAndSeconds('dump')).toEqual(['formatted-io 6']);
    expect(idsAndSeconds('solve')).toEqual(['load-imbalance 3.5', 'formatted-io 3']);
  });

  it('of more cores are the cores, whatever the work is', () => {
    const [narrow, wide] = [
      drawn('1x1', { work: 2, mathLibrary: 6 }),
      drawn('2x1', { work: 1, mathLibrary: 3 }),
    ];
    expect(findingsOf(compared([narrow, wide])).map(({ id }) => id)).toEqual(['fewer-cores']);
  });

  it('add up to it, whatever the cores, repeats and unit of work', () => {
    const configurations = fc.array(configuration, { minLength: 2, maxLength: 5 });
    const property = fc.property(configurations, fc.constantFrom(...WORK_UNITS), (all, workUnit) => {
      for (const match of compared(all, { workUnit }).matches) {
        expect(sumOf(Object.values(match.causes), Number)).toBeCloseTo(match.seconds, 6);
        expect(match.seconds).toBeGreaterThanOrEqual(-1e-9);
        for (const { recoverableSeconds } of explain(match))
          expect(recoverableSeconds).toBeLessThanOrEqual(match.seconds);
      }
    });
    fc.assert(property, SEED);
  });

  it('name the function when the same work runs slower', () => {
    const fast = drawn('2x1', { work: 4, functions: { stream: 6, reduce: 2 } });
    const slow = drawn('1x2', { work: 6, functions: { stream: 10, reduce: 2 } });
    const [finding, ...others] = findingsOf(compared([slow, fast]));
    expect(finding).toMatchObject({
      id: 'slower-work',
      recoverableSeconds: 2,
      location: { function: 'stream' },
    });
    expect(finding.evidence).toContain('stream takes 10.0 s against 6.00 s.');
    expect(others).toEqual([]);
  });

  it("don't blame the work for having fewer cores, and blame poor scaling on the serial part", () => {
    const comparison = compared([drawn('1x1', { work: 8 }), drawn('1x4', { work: 2, serial: 3 })]);
    expect(comparison.scaling.map(({ speedUp, efficiency }) => [speedUp, efficiency])).toEqual([
      [1, 1],
      [1.6, 0.4],
    ]);
    expect(findingsOf(comparison).map(({ id, title }) => `${id}: ${title}`)).toEqual([
      'fewer-cores: 1x1 is slower than 1x4: fewer cores',
      'serial-time: 1x4 scales poorly from 1x1: serial time',
    ]);
  });

  it('hold a weak-scaling run to the time of the smallest', () => {
    const runs = [
      drawn('1x1', { work: 8 }),
      drawn('2x1', { work: 8 }),
      drawn('8x1', { work: 8, mpiTransfer: 2 }),
    ];
    const comparison = compared(runs, { workUnit: 'core' });
    expect(comparison.scaling.map(({ efficiency }) => efficiency)).toEqual([1, 1, 0.8]);
    expect(findingsOf(comparison)).toMatchObject([{ id: 'communication-bound', recoverableSeconds: 2 }]);
  });

  it('go by throughput when each rank has a problem of its own', () => {
    const runs = [drawn('1x4', { work: 2, serial: 1 }), drawn('4x1', { work: 8 })];
    expect(compared(runs).contenders[0].label).toBe('1x4');
    const comparison = compared(runs, { workUnit: 'rank' });
    expect(comparison.contenders[0].label).toBe('4x1');
    expect(findingsOf(comparison)).toMatchObject([{ id: 'serial-time', recoverableSeconds: 1 }]);
  });
});

describe('noise', () => {
  /** How often three runs a side are told apart, when they vary by about 5%. */
  function shareToldApart(slowdown) {
    const draws = fc.sample(fc.noBias(fc.integer({ min: -50, max: 50 })), { seed: 8, numRuns: 18_000 });
    const next = () => 1 + (draws.pop() + draws.pop() + draws.pop()) / 1000;
    const three = (scale) => [next(), next(), next()].map((seconds) => seconds * scale);
    return (
      Array.from({ length: 1000 }).filter(() => !judgeNoise(three(1), three(slowdown), 0.1).isTie).length /
      1000
    );
  }

  it('passes for a difference under one time in twenty, and hides few real ones', () => {
    expect(shareToldApart(1)).toBeLessThan(0.05);
    expect(shareToldApart(1.25)).toBeGreaterThan(0.95);
  });

  it('makes a tie, which has no findings', () => {
    const comparison = compared([drawn('2x1', ...works(10, 12, 11)), drawn('1x2', ...works(13, 10.5, 12))]);
    expect(comparison.tied).toHaveLength(1);
    expect(findingsOf(comparison)).toEqual([]);
  });

  it('does not hide a steady loss on a machine whose speed varies', () => {
    const ranks = drawn('2x1', ...works(10, 15, 15.2));
    const threads = drawn('1x2', ...[10, 10.5, 12].map((work) => ({ work, serial: 0.8 * work })));
    expect(findingsOf(compared([ranks, threads]))).toMatchObject([{ id: 'serial-time' }]);
    expect(compared([ranks, drawn('2x1', ...works(18, 18.9, 21.6))]).tied).toHaveLength(1);
  });

  it('is unknown with one run a side', () => {
    expect(judgeNoise([10], [10.9], 0.1)).toEqual({ margin: null, isTie: true });
    expect(judgeNoise([10], [11.1], 0.1)).toEqual({ margin: null, isTie: false });
  });

  it('lets a regression count only when it stands out, and only against the first configuration', () => {
    const regressions = (before, after) =>
      compared([drawn('2x1', ...before), drawn('2x1', ...after)], { tolerance: 0.05 }).regressions;
    expect(regressions(works(10), works(10.7))).toMatchObject([{ isTie: false }]);
    expect(regressions(works(10), works(10.4))).toEqual([]);
    expect(regressions(works(20), works(10))).toEqual([]);
    expect(regressions(works(8, 10, 12), works(9, 11, 13))).toMatchObject([{ isTie: true }]);
    expect(regressions(works(10, 10.1), works(10, 10.1, 50))).toMatchObject([{ isTie: true }]);
    expect(regressions(works(8, 10, 12), works(8, 10.2, 12.1))).toEqual([]);
  });

  it('never passes a median past the tolerance, and always passes runs that are all within it', () => {
    const times = fc.array(fc.integer({ min: 100, max: 160 }), { minLength: 1, maxLength: 5 });
    const property = fc.property(times, times, fc.integer({ min: 0, max: 40 }), (before, after, percent) => {
      const sides = [drawn('2x1', ...works(...before)), drawn('2x1', ...works(...after))];
      const { regressions } = compared(sides, { tolerance: percent / 100 });
      if (100 * median(after) > (100 + percent) * median(before)) expect(regressions).toHaveLength(1);
      if (100 * Math.max(...after) < (100 + percent) * Math.min(...before)) expect(regressions).toEqual([]);
    });
    fc.assert(property, SEED);
  });
});
