/** Reads the records of collector/sampler/loop_samples.c. */
import { getOrCreate } from '../../model/collections.js';
import { emptyLoopSamples, GENERAL_REGISTERS, type LoopSamples } from '../../model/loop-samples.js';
import type { ModuleIdentity } from '../../model/names.js';
import type { TickClock } from './clock.js';
import type { Fields } from './fields.js';
import { atMost } from './format.js';

const RECORD = { sample: 192, vectorLength: 193 };
const TICKS_PER_UNIT = 2 ** 16;
/** A value is stored as its difference from the last in its slot: one for each register, and the rest for loads. */
const SLOTS = 128;
const MAX_VALUES = 64;
const MAX_VECTOR_BITS = 2048;

interface Defined {
  modules: ReadonlyMap<number, ModuleIdentity>;
  threadRows: ReadonlyMap<number, number>;
  clock: TickClock;
  samplePeriodNs: number;
}

export class LoopSampleReader {
  /** With the file's ids and units, until `define`. */
  private readonly samples = emptyLoopSamples();
  private readonly lastValues = new Map<number, Float64Array>();

  readFact(kind: number, fields: Fields): void {
    if (kind === RECORD.sample) this.readSample(fields);
    else if (kind === RECORD.vectorLength)
      this.samples.scalableBits = atMost(fields.number(), MAX_VECTOR_BITS, 'bits in a vector');
  }

  private readSample(fields: Fields): void {
    const { rows, places, values } = this.samples;
    const module = fields.number();
    const address = fields.number();
    const periods = fields.number();
    const thread = fields.number();
    const time = fields.number();
    const gapNs = fields.number();
    const flags = fields.number();
    for (let count = 1; fields.hasMore; count++) {
      atMost(count, MAX_VALUES, 'values in a sample');
      const last = getOrCreate(this.lastValues, thread, () => new Float64Array(SLOTS));
      let place = fields.number();
      let slot = place;
      if (place >= GENERAL_REGISTERS) {
        const zigzag = place - GENERAL_REGISTERS;
        const instruction = Math.max(0, address + (zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2));
        place = GENERAL_REGISTERS + instruction;
        slot = GENERAL_REGISTERS + (instruction % (SLOTS - GENERAL_REGISTERS));
      }
      const value = (last[slot] as number) + fields.signed();
      last[slot] = value;
      places.push(place);
      values.push(value);
    }
    rows.module.push(module);
    rows.address.push(address);
    rows.thread.push(thread);
    rows.time.push(time);
    rows.ns.push(periods);
    rows.gapNs.push(gapNs);
    rows.subnormal.push(Math.floor(flags / 2));
    rows.isRestart.push(flags % 2);
    rows.valuesEnd.push(values.length);
  }

  /** A module or a thread that the file never describes becomes -1. */
  define({ modules, threadRows, clock, samplePeriodNs }: Defined): LoopSamples {
    const raw = this.samples.rows;
    const { module, thread, time, ns } = emptyLoopSamples().rows;
    const moduleRows = new Map([...modules.keys()].map((id, row) => [id, row]));
    for (let row = 0; row < raw.module.length; row++) {
      module.push(moduleRows.get(raw.module.get(row)) ?? -1);
      thread.push(threadRows.get(raw.thread.get(row)) ?? -1);
      time.push(clock.time(raw.time.get(row) * TICKS_PER_UNIT));
      ns.push(raw.ns.get(row) * samplePeriodNs);
    }
    return { ...this.samples, modules: [...modules.values()], rows: { ...raw, module, thread, time, ns } };
  }
}
