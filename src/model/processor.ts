/** A recorded node's processor and memory, as the models of loops need them. The report may be made elsewhere. */
import type { Nanoseconds } from './units.js';

export interface DataCache {
  level: number;
  /** Of one instance. */
  bytes: number;
  /** The CPUs that share an instance, hyperthreads included. */
  sharingCpus: number;
}

/** What `ranklens bandwidth` measured on a node of this kind, in bytes a second. A store counts twice. */
export interface Bandwidth {
  oneCore: number;
  /** With `cores` busy, which are all of the node's unless the measurement was confined. */
  allCores: number;
  cores: number;
}

/** In the order of the record. All are of scalar, double-precision instructions. */
export const TIMED_INSTRUCTIONS = [
  'cycle',
  'addLatency',
  'multiplyLatency',
  'divideLatency',
  /** Between divisions that don't wait for one another. */
  'divide',
  'subnormalAddLatency',
  'subnormalMultiplyLatency',
  /** A locked add to a line that no other core wants. */
  'atomic',
] as const;

export type InstructionTimes = Record<(typeof TIMED_INSTRUCTIONS)[number], Nanoseconds>;

export interface Processor {
  /** `GenuineIntel`, `AuthenticAMD` or `Arm`, for which `family` is the maker's number and `model` the part's. */
  vendor: string;
  family: number;
  model: number;
  /** The widest vectors. */
  vectorBits: number;
  /** Nearest first. Empty where the kernel does not list them. */
  caches: DataCache[];
  bandwidth: Bandwidth | null;
  /** Timed by the collector, on x86-64 alone. */
  instructionNs: InstructionTimes | null;
}
