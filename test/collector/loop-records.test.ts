import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Fields } from '../../src/sources/recording/fields.js';
import { RecordKind } from '../../src/sources/recording/format.js';
import { LoopSampleReader } from '../../src/sources/recording/loop-samples.js';
import { needs } from '../support/needs.js';
import { build } from '../support/programs.js';
import { SANITIZED, source, withParts } from './support.js';

const TICKS_A_UNIT = 2 ** 16;
const THREAD_ROWS = new Map([0, 1].map((id) => [id, id]));
const DEFINED = { modules: new Map(), threadRows: THREAD_ROWS, clock: { time: Number }, samplePeriodNs: 1 };

const anyValue = fc.constantFrom(0, 0, 5, -8, 2 ** 47 - 1, -(2 ** 47));
const anySample = fc.record({
  thread: fc.nat(1),
  address: fc.constantFrom(4096, 4100),
  ns: fc.nat(3),
  time: fc.nat(10_000).map((units) => units * TICKS_A_UNIT),
  gapNs: fc.nat(300_000),
  subnormal: fc.constantFrom(0, 2 ** 32 - 1),
  // As many as a sample can have, whose mask of changes is wider than 32 bits.
  count: fc.constantFrom(0, 3, 48),
  values: fc.array(anyValue, { minLength: 48, maxLength: 48 }),
});

it.skipIf(!needs('gcc'))(
  'loop samples read as they were taken, though most are stored as changes',
  async () => {
    const parts = withParts('sampler/loop_records.c', 'writer/buffer.c', 'core/map.c', 'core/memory.c');
    const program = await build(source('loop_records.c'), [...SANITIZED, ...parts]);
    const property = fc.property(fc.array(anySample, { minLength: 40, maxLength: 60 }), (samples) => {
      const kept = samples.map(({ values, count }) =>
        values.slice(0, count).map((value, at) => [at % 16, value]),
      );
      const input = samples
        .flatMap(({ thread, address, ns, time, gapNs, subnormal, count }, row) => [
          thread,
          address,
          ns,
          time,
          gapNs,
          subnormal,
          count,
          ...kept[row].flat(),
        ])
        .join(' ');
      const reader = new LoopSampleReader(true);
      const fields = new Fields(execFileSync(program, { input }));
      let whole = 0;
      fields.forEachRecord((kind) => {
        whole += Number(kind === RecordKind.loopSample);
        if (kind === RecordKind.loopSample) reader.readWhole(fields);
        else reader.readAgain(fields);
      });

      const { rows, places, values } = reader.define(DEFINED);
      expect(whole).toBeLessThanOrEqual(2 * 2 * 3);
      for (const name of ['thread', 'address', 'ns', 'time', 'gapNs', 'subnormal'])
        expect([...rows[name].toArray()], name).toEqual(samples.map((sample) => sample[name]));
      expect([...places.toArray()].map((place, at) => [place, values.get(at)])).toEqual(kept.flat());
    });
    fc.assert(property, { seed: 22, numRuns: 10 });
  },
);
