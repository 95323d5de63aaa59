import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { CallDensity, sampleSlices } from '../../src/analysis/waits/slices.js';
import { profilesOf, waitsOf } from './drawn-run.js';
import { MS, simulate, thin } from './simulate.js';

const PATTERNS = {
  collectives: () => 'allreduce',
  ring: (left, right) => `irecv ${left}, isend ${right}, waitall`,
};

/** Rank 1 is always slower, and rank 2 stalls once. */
function drawn({ pattern, seed, steps, stallAt, stallMs }) {
  const jitter = (step, rank) => ((Math.imul(step * 4 + rank + seed, 0x9e3779b1) >>> 8) % 1000) / 2000;
  const work = (step, rank) =>
    step === stallAt && rank === 2 ? stallMs : (rank === 1 ? 1.1 : 0.5) + jitter(step, rank);
  const line = (rank) =>
    Array.from({ length: steps }, (_, step) =>
      `work ${work(step, rank)}, ${PATTERNS[pattern]((rank + 3) % 4, (rank + 1) % 4)}`.split(','),
    ).flat();
  return simulate([0, 1, 2, 3].map(line));
}

const plans = (steps, stallMs) =>
  fc.record({
    pattern: fc.constantFrom(...Object.keys(PATTERNS)),
    seed: fc.nat(1000),
    steps: fc.constant(steps),
    stallAt: fc.integer({ min: 10, max: steps - 10 }),
    stallMs: fc.constant(stallMs),
  });

function expectAlike(estimate, truth, tolerance) {
  for (const culprit of [1, 2]) {
    const [estimatedNs, trueNs] = [estimate, truth].map(({ rows }) =>
      rows.filter((row) => row.culprit === culprit).reduce((sum, { ns }) => sum + ns, 0),
    );
    expect(Math.abs(estimatedNs / trueNs - 1)).toBeLessThan(tolerance);
  }
}

describe('slices', () => {
  it('cover all time once, within their margins', () => {
    const chunks = fc.array(fc.tuple(fc.nat(1e9), fc.nat(1e8), fc.nat(1000)), { maxLength: 30 });
    const property = fc.property(chunks, fc.integer({ min: 50, max: 5000 }), (drawnChunks, inAll) => {
      const density = new CallDensity(1e9);
      for (const [start, length, bytes] of drawnChunks) density.add(start, start + length, bytes);
      const { slices } = density.cut(1, { inAll, aRank: 0, marginARank: 10 });
      expect([...slices.map(({ own }) => own.start), Infinity]).toEqual([
        -Infinity,
        ...slices.map(({ own }) => own.end),
      ]);
      expect(
        slices.every(
          ({ own, seen }) => seen.start <= own.start && own.start <= own.end && own.end <= seen.end,
        ),
      ).toBe(true);
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });

  it('give the waits of the whole run, wherever they are cut', () => {
    const property = fc.property(plans(150, 80), fc.integer({ min: 40, max: 400 }), (plan, inAll) => {
      const profiles = profilesOf(drawn(plan));
      const sliced = waitsOf(profiles, { sizes: { inAll, aRank: 0, marginARank: 21 } });
      expect(sliced.slices.matched).toBeGreaterThan(1);
      expectAlike(sliced, waitsOf(profiles), 0.002);
    });
    fc.assert(property, { seed: 1, numRuns: 12 });
  });
});

describe('a long wait while other ranks make many calls', () => {
  const chat = (steps, turn) => Array.from({ length: steps }, () => ['work 0.1 chat', ...turn]).flat();
  const profiles = profilesOf(
    simulate([
      ['recv 1', 'work 200'],
      ['work 300 set_up', ...chat(800, ['send 2', 'recv 2']), 'send 0', ...chat(800, ['send 2', 'recv 2'])],
      ['work 300', ...chat(1600, ['recv 1', 'send 1'])],
    ]),
  );
  const longest = (options) =>
    waitsOf(profiles, options).rows.find(({ waitingRanks }) => waitingRanks.includes(0));

  it.each([false, true])('is found, and blamed on what ran before its slice (sampled: %s)', (isSampled) => {
    const wait = longest({ sizes: { inAll: 20, aRank: 0, marginARank: 4 }, isSampled });
    expect(wait.meanwhile.map(({ name }) => name)).toEqual(['set_up', 'chat']);
    expect(wait.ns / longest().ns).toBeCloseTo(1, 1);
  });
});

describe('a sample of slices', () => {
  it.each([
    ['whole', (results) => results],
    ['thinned', (results, seed) => thin(results, { level: 1, since: 300 * MS, seed })],
  ])('gives the waits of a %s timeline within a tenth, with one rare stall', (_, keep) => {
    const property = fc.property(plans(2000, 400), (plan) => {
      const results = drawn(plan);
      const inAll = (4 * results[0].calls.length) / 200;
      const sampled = waitsOf(profilesOf(keep(results, plan.seed)), {
        sizes: { inAll, aRank: 0, marginARank: 21 },
        isSampled: true,
      });
      expect(sampled.slices.matched).toBeLessThan(sampled.slices.inAll / 2);
      expectAlike(sampled, waitsOf(profilesOf(results)), 0.1);
    });
    fc.assert(property, { seed: 1, numRuns: 3, endOnFailure: true });
  });

  const even = Array.from({ length: 1000 }, (_, row) => {
    const own = { start: row * 10, end: row * 10 + 10 };
    return { own, seen: own, inclusionProbability: 1 };
  });

  it('has for certain the first slice, the last, and one in which a long call ends', () => {
    const sample = sampleSlices(even, 40, { start: 0, end: 10_000 }, [{ start: 4321, end: 4325 }]);
    expect(sample.filter(({ inclusionProbability }) => inclusionProbability === 1)).toEqual([
      even[0],
      even[432],
      even[999],
    ]);
  });

  it('has all of a short stretch that is asked about, and nothing else', () => {
    expect(sampleSlices(even, 40, { start: 2005, end: 2495 }, [])).toEqual(even.slice(200, 250));
  });
});
