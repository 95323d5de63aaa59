import fc from 'fast-check';
import { expect, it } from 'vitest';
import { withCommas } from '../../src/model/wording.js';

it('groups digits as Intl does', () => {
  const counts = fc.oneof(fc.integer({ min: -2000, max: 2000 }), fc.maxSafeInteger(), fc.double({ min: 0 }));
  const property = fc.property(counts, (count) => {
    expect(withCommas(count)).toBe(count.toLocaleString('en-US'));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
