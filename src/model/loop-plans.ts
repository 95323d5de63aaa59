/**
 * What decoding a hot loop leaves for the analysis of its samples. A plan comes from the binary alone, and is kept with
 * the recording's names. Its sums are over symbols: the values that a pass starts with, loads or computes.
 */
import type { Chain, Dependence, InstructionMix, LoopCode } from './loops.js';
import type { ModuleAddress, ModuleIdentity, Names, SourceLocation } from './names.js';

/** A constant, then a symbol's number and its coefficient for each term. */
export type Sum = number[];

/** An instruction that reads or writes memory, other than a variable on the stack. */
export interface PlannedAccess {
  line: number | null;
  isLoad: boolean;
  isStore: boolean;
  isAtomic: boolean;
  /** Of one element, and how many it takes: side by side, unless the address has no `step`. */
  bytes: number;
  elements: number;
  address: Sum;
  /** How far it moves in a pass; null if its address is loaded or computed. */
  step: Sum | null;
  outerStep: Sum | null;
  /** Where the next pass will reach, if this one computes that, as in a linked list. */
  nextAddress: Sum | null;
  /** Accesses without a step have the same number if they index from the same base. */
  base: number;
  /** For a store: the loads that it depends on, by their index. */
  chains: [number, Chain][];
}

export const WAITS = ['division', 'integer-division', 'atomic'] as const;

/** The moment before an instruction, at which a sample can be taken. */
export interface PlannedPoint {
  address: ModuleAddress;
  /** The cells that hold something else than at the previous point. Cells 0 to 15 are the general registers. */
  changes: [number, Sum][];
  /** The cell that the instruction loads. */
  loads?: number | undefined;
  /** Whether the instruction can be restarted only by a page fault. */
  canFault?: boolean | undefined;
  /** A sample lands after the slow instruction, so these are of the one before: its line, its kind and its accesses. */
  line: number | null;
  wait?: (typeof WAITS)[number] | undefined;
  accesses?: number[] | undefined;
}

/** With those of the loops inside it. A longer loop is timed, but not followed. */
export const MAX_PASS_INSTRUCTIONS = 4000;

/** A pass round a loop of x86-64 code. */
export interface PassPlan {
  /** Of a whole pass. */
  mix: InstructionMix;
  points: PlannedPoint[];
  accesses: PlannedAccess[];
  /** A symbol and its two factors, each after those that it is made of. */
  products: [number, Sum, Sum][];
  /** Sums that are zero. They tie the enclosing loop's symbols to this one's. */
  identities: Sum[];
  /** What the loop's test compares, as a difference that ends at zero, and how far a pass moves it. */
  counter: { distance: Sum; step: Sum } | null;
  /** Those that the code alone shows. Their chains are of a whole pass. */
  dependences: Dependence[];
  /** A bit for each of the first 16 vector registers that holds only floating-point operands. */
  floatRegisters: number;
}

type FromBinary =
  'headLine' | 'firstLine' | 'lastLine' | 'enclosingLine' | 'depth' | 'isOutlined' | 'producer';

export interface LoopPlan extends Pick<LoopCode, FromBinary | 'elementBytes' | 'instructionSet' | 'callees'> {
  /** The same for the versions of one source loop: vectorised, and for the remainder. */
  name: string;
  /** Its own code, as starts and ends: without the loops inside it. */
  ranges: [ModuleAddress, ModuleAddress][];
  hasInnerLoops: boolean;
  location: SourceLocation;
  /** Null where the processor decides, as with SVE. */
  vectorBits: number | null;
  /** Null on another processor than x86-64, and for a loop that is too long. */
  pass: PassPlan | null;
}

/** Names, with the hot functions of a module where its file was decoded. */
export interface NamesAndCode extends Names {
  decoded?(module: ModuleIdentity): readonly DecodedFunction[] | undefined;
}

export interface DecodedFunction {
  start: ModuleAddress;
  size: number;
  /** Those that are hot. */
  loops: LoopPlan[];
}
