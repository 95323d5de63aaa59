/** What a few dozen sampled addresses say of an array. */
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { coverOf, sizeOf, strayOf } from '../../src/analysis/loops/footprint.js';

const BYTES = 64e6;
const FAR = 2 ** 44;

/** Evenly distributed between 0 and 1, which fast-check's own numbers are not. */
const draws = (seed: number, numRuns: number) =>
  fc.sample(fc.noBias(fc.nat(2 ** 30)), { seed, numRuns }).map((each) => each / 2 ** 30);

const forSeeds = (check: (seed: number) => void) =>
  fc.assert(
    fc.property(fc.nat(), (seed) => void check(seed)),
    { seed: 1, numRuns: 30 },
  );

describe('the footprint', () => {
  it('is within a tenth, and leaves out the space between two arrays', () => {
    forSeeds((seed) => {
      const addresses = draws(seed, 200).map((draw, at) => Math.round(draw * BYTES) + (at % 2) * FAR);
      expect(Math.abs(sizeOf(coverOf(addresses, 8)) / (2 * BYTES) - 1)).toBeLessThan(0.1);
    });
  });
});

describe('the spread of indices', () => {
  function spread(seed: number, addressAt: (position: number, draw: number) => number): number {
    const walk = draws(seed, 150).map(
      (draw, position) => [position, addressAt(position / 150, draw)] as const,
    );
    return strayOf(walk.map((_, at) => walk.slice(at, at + 3))) / BYTES;
  }

  it('is large for random ones', () => {
    forSeeds((seed) => expect(spread(seed, (_, draw) => draw * BYTES)).toBeGreaterThan(0.1));
  });

  it('is small for a steady walk, also through two arrays that swap roles', () => {
    forSeeds((seed) =>
      expect(spread(seed, (position, draw) => (position + Math.round(draw)) * BYTES)).toBeLessThan(0.01),
    );
  });
});
