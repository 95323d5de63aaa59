/** Samples with the values that their loops make addresses from. These are the program's data: no output has them. */
import type { ModuleIdentity } from './names.js';
import { Column, createTable, type Table } from './table.js';

export const GENERAL_REGISTERS = 16;

export interface LoopSamples {
  modules: ModuleIdentity[];
  /**
   * `ns` is the CPU time that a sample stands for, and is 0 in a burst. There `gapNs` is the time since the previous
   * row, or 0 if that is not its predecessor. `subnormal` has a bit for each of 16 vector registers as a double, then
   * as a float. A row's values end at `valuesEnd`.
   */
  rows: Table<
    'module' | 'address' | 'thread' | 'time' | 'ns' | 'gapNs' | 'subnormal' | 'isRestart' | 'valuesEnd'
  >;
  /** A general register's number, or GENERAL_REGISTERS plus the address of the instruction that loads the value. */
  places: Column;
  values: Column;
  /** The width of SVE's vectors on this node. */
  scalableBits: number | null;
}

export function emptyLoopSamples(): LoopSamples {
  return {
    modules: [],
    rows: createTable(
      'module',
      'address',
      'thread',
      'time',
      'ns',
      'gapNs',
      'subnormal',
      'isRestart',
      'valuesEnd',
    ),
    places: new Column(),
    values: new Column(),
    scalableBits: null,
  };
}
