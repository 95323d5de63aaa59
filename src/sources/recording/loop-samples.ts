/** Reads the records of collector/sampler/loop_records.c. */
import { getOrCreate } from '../../model/collections.js';
import { emptyLoopSamples, GENERAL_REGISTERS, type LoopSamples } from '../../model/loop-samples.js';
import type { ModuleIdentity } from '../../model/names.js';
import type { TickClock } from './clock.js';
import type { Fields } from './fields.js';
import { atMost, Damage } from './format.js';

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

  /** Without values, the samples only say which code is hot. */
  constructor(private readonly withValues: boolean) {}

  readVectorLength(fields: Fields): void {
    this.samples.scalableBits = atMost(fields.number(), MAX_VECTOR_BITS, 'bits in a vector');
  }

  readWhole(fields: Fields): void {
    const { places, values } = this.samples;
    const module = fields.number();
    const address = fields.number();
    const periods = fields.number();
    const thread = fields.number();
    const time = fields.number();
    const gapNs = fields.number();
    const flags = fields.number();
    const last = getOrCreate(this.lastValues, thread, () => new Float64Array(SLOTS));
    for (let count = 1; this.withValues && fields.hasMore; count++) {
      atMost(count, MAX_VALUES, 'values in a sample');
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
    this.addRow(module, address, thread, time, periods, gapNs, flags);
  }

  /** A sample with the thread, address and places of an earlier one. */
  readAgain(fields: Fields): void {
    const { rows, places, values } = this.samples;
    const count = rows.time.length;
    const like = count - fields.number();
    if (like < 0 || like === count) throw new Damage('a loop sample repeats one that does not exist');
    const periods = fields.number();
    const time = rows.time.get(count - 1) + fields.signed();
    const gapNs = fields.number();
    const flags = fields.number();
    // A bit for each value, and so too wide for bit operators.
    let changed = fields.number();
    for (let at = like && rows.valuesEnd.get(like - 1), end = rows.valuesEnd.get(like); at < end; at++) {
      places.push(places.get(at));
      values.push(values.get(at) + (changed & 1 ? fields.signed() : 0));
      changed = Math.floor(changed / 2);
    }
    this.addRow(
      rows.module.get(like),
      rows.address.get(like),
      rows.thread.get(like),
      time,
      periods,
      gapNs,
      flags,
    );
  }

  private addRow(
    module: number,
    address: number,
    thread: number,
    time: number,
    periods: number,
    gapNs: number,
    flags: number,
  ): void {
    const { rows, values } = this.samples;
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
