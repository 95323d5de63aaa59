import fc from 'fast-check';
import { expect, it } from 'vitest';
import { NONE } from '../messages.js';
import { Groups } from './groups.js';

const UNKNOWN = { keys: new Float64Array(), donorKinds: new Float64Array(), factors: new Float64Array() };

it('finds groups as a map does, whatever the order of lanes and whatever it held before', () => {
  const groups = new Groups();
  const anyStep = fc.tuple(fc.boolean(), fc.nat(3), fc.oneof(fc.nat(5), fc.nat(5000)));
  const property = fc.property(fc.array(anyStep, { maxLength: 60, size: 'max' }), (steps) => {
    const model = new Map();
    groups.clear();
    for (const [adds, lane, key] of steps) {
      const name = `${lane} ${key}`;
      if (adds && !model.has(name)) model.set(name, model.size);
      expect(adds ? groups.findOrAdd(lane, key, UNKNOWN) : groups.find(lane, key)).toBe(
        model.get(name) ?? NONE,
      );
    }
  });
  fc.assert(property, { seed: 22 });
});
