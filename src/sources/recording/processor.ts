/** Reads the records of collector/machine/processor.c. The processor's own comes first. */
import type { Machine } from '../../model/machine.js';
import { type InstructionTimes, TIMED_INSTRUCTIONS } from '../../model/processor.js';
import type { Fields } from './fields.js';
import { atMost, Damage } from './format.js';

const MAX_CACHES = 8;
const BYTES_PER_MEGABYTE = 1e6;
const PICOSECONDS_PER_NS = 1000;

/** The models divide by these. */
function readPositive(fields: Fields): number {
  const value = fields.number();
  if (value === 0) throw new Damage('it gives its processor a size or a speed of zero');
  return value;
}

export function readProcessor(fields: Fields, machine: Machine): void {
  const name = { vendor: fields.text(), family: fields.number(), model: fields.number() };
  const vectorBits = readPositive(fields);
  const caches = Array.from({ length: atMost(fields.number(), MAX_CACHES, 'caches') }, () => ({
    level: fields.number(),
    bytes: readPositive(fields),
    sharingCpus: Math.max(1, fields.number()),
  }));
  machine.processor = { ...name, vectorBits, caches, bandwidth: null, instructionNs: null };
}

export function readBandwidth(fields: Fields, { processor }: Machine): void {
  if (processor === undefined) return;
  processor.bandwidth = {
    cores: readPositive(fields),
    oneCore: readPositive(fields) * BYTES_PER_MEGABYTE,
    allCores: readPositive(fields) * BYTES_PER_MEGABYTE,
  };
}

/** There may be several. A disturbance only lengthens a time, so the shortest of each stands. */
export function readInstructionTimes(fields: Fields, { processor }: Machine): void {
  if (processor === undefined) return;
  const earlier = processor.instructionNs;
  const times = TIMED_INSTRUCTIONS.map((name) => {
    const ns = readPositive(fields) / PICOSECONDS_PER_NS;
    return [name, Math.min(ns, earlier?.[name] ?? ns)];
  });
  processor.instructionNs = Object.fromEntries(times) as InstructionTimes;
}
