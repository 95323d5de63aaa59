/**
 * A hot loop: what its machine code says, and what its samples add. docs/reference/loop-analysis.md has the method.
 *
 * An **iteration** is one of the source's loop. A **pass** is one trip round the machine code, which does
 * `iterationsPerPass` of them when the compiler has vectorised or unrolled it. Figures are for an iteration, so they
 * stay the same from -O2 to -O3. What was not measured is null. No address or other value of the program is in here.
 */
import type { CodeKind } from './code-kinds.js';
import type { SourceLocation } from './names.js';
import type { Nanoseconds, Rank } from './units.js';

/** For an iteration. Arithmetic counts elements, not instructions. Code under an `if` counts as always run. */
export interface InstructionMix {
  instructions: number;
  /** A fused multiply-add is two. Divisions and roots are included. */
  flops: number;
  divisions: number;
  /** Those of `divisions` whose divisor is the same in every iteration. */
  invariantDivisions: number;
  /** Those of the rest whose divisor an earlier division of the same iteration has too. */
  repeatedDivisions: number;
  squareRoots: number;
  integerDivisions: number;
  invariantIntegerDivisions: number;
  /** Elements, with those on the stack. */
  loads: number;
  stores: number;
  calls: number;
  atomics: number;
  /** Conditional jumps, besides the one that repeats the loop. */
  branches: number;
}

export type DependenceKind =
  /** A floating-point sum, product, minimum or maximum that nothing else in the loop reads. */
  | 'reduction'
  /** Any other value in a register that an iteration computes from the last one's, such as `p = p->next`. */
  | 'recurrence'
  /** An iteration loads what an earlier one stored, as in `a[i] = a[i-1] + x`. */
  | 'memory'
  /** A store through an index, which two iterations may share. */
  | 'scatter'
  /** A store and a load through different pointers. They did not overlap in this run, but a C compiler can't know. */
  | 'possible-alias'
  /** The loop can end on a value that it loads or computes, so its trip count is not known when it starts. */
  | 'early-exit';

/** Operations that wait for one another. A fused multiply-add is a multiplication. */
export interface Chain {
  adds: number;
  multiplies: number;
  divisions: number;
}

export interface Dependence {
  kind: DependenceKind;
  line: number | null;
  /** Of a pass, divided by its iterations: one add for a sum in order, and an eighth for a sum in eight lanes. */
  chain: Chain | null;
  /** Each sweep has a chain of its own, as each element of a matrix product has its own sum. */
  startsAnew?: boolean | undefined;
  /** A reduction to the largest or the smallest number. */
  isExtreme?: boolean | undefined;
}

export type AccessPattern =
  /** The same address in every iteration. */
  | 'fixed'
  /** It moves by `strideBytes` in each iteration. */
  | 'strided'
  /** Its address comes from a value that the loop loads or computes: an index, a pointer or a hash. */
  | 'indirect'
  | 'unknown';

/** One stream of memory accesses. The copies that unrolling makes are one, as are a load and a store of one element. */
export interface Access {
  line: number | null;
  isLoad: boolean;
  isStore: boolean;
  isAtomic: boolean;
  /** Of one element. */
  bytes: number;
  pattern: AccessPattern;
  /**
   * Signed; 0 if fixed. Null if it is in a register that no sample gave. An indirect access has one only if it goes
   * down a column of rows that are allocated apart, as in `a[i][j]`: then it is the length of a row.
   */
  strideBytes: number | null;
  /** How far it moves in an iteration of the enclosing loop: its stride if the two were swapped. */
  outerStrideBytes: number | null;
  /** Accesses with the same number are in one array, such as a stencil's neighbours, and share its footprint. */
  array: number;
  /** The same for those arrays of a nest's loops that cover the same memory. */
  region: number | null;
  /** From the lowest address to the highest that one thread reaches in that array, over the run. */
  footprintBytes: number | null;
  /**
   * For an indirect access: the usual distance between its addresses in iterations that are close in time, less what
   * a steady walk explains. Near `footprintBytes / 3` if they are random, and small if the indices are nearly in order.
   */
  spreadBytes: number | null;
  /** Of the loop's samples, those that waited for it or for the first use of what it loads. */
  sampleShare: number;
}

/** A cache line that several threads of one process store to at the same time. */
export interface SharedLine {
  /** Index of `accesses`. */
  access: number;
  threads: number;
  /** True for contention on one variable, and false for false sharing. */
  isSameAddress: boolean;
  /** The least distance between two threads' addresses; 0 at the same address. */
  gapBytes: number;
  /** Of the access's samples, those on such a line. */
  share: number;
}

/** While a thread is in the loop. */
export interface LoopRate {
  iterationsPerSecond: number;
  /** `bytesPerIteration` times that; null if that is. */
  bytesPerSecond: number | null;
  /** How many pairs of samples it is the mean of. */
  pairs: number;
}

/** Why a loop gets no verdict. */
export type Unclassified =
  /** Only the vector width is read on this processor. */
  | 'architecture'
  /** It has too few samples with registers. */
  | 'no-registers'
  /** It has loops inside it, and these are the samples outside them. */
  | 'outer-loop'
  /** An address is computed in a way that is not followed. */
  | 'unknown-access';

export interface LoopCode {
  /** The same on every rank. */
  key: string;
  /** The file's name, without its folder. */
  module: string;
  modulePath: string;
  kind: CodeKind;
  /** The innermost function, inlined or not, that holds the whole loop, and the line with the most samples. */
  location: SourceLocation;
  /** The line of its `for` or `do`, as far as the line table tells, and the range of its lines in that file. */
  headLine: number | null;
  firstLine: number | null;
  lastLine: number | null;
  /** Of the loop round it, in the same function. */
  enclosingLine: number | null;
  /** 1 for a loop with none round it in its function's machine code. */
  depth: number;
  /** In the body of an OpenMP construct. */
  isOutlined: boolean;
  /** DW_AT_producer: the compiler, its version and, from GCC, its options. */
  producer: string | null;
  /** Of most of its arithmetic, or else of its loads and stores; 0 if scalar. */
  vectorBits: number;
  /** Of its floating-point numbers, or else of what it loads and stores. */
  elementBytes: number | null;
  iterationsPerPass: number;
  /** The encoding of its instructions, which shows what the compiler was allowed to use. */
  instructionSet: 'sse' | 'avx' | 'avx512' | 'neon' | 'sve' | null;
  mix: InstructionMix | null;
  /** The functions that it calls, where they have names. */
  callees: string[];
}

/** Of one rank. */
export interface LoopMeasures {
  unclassified: Unclassified | null;
  /** How many samples with registers these figures rest on. */
  samples: number;
  dependences: Dependence[];
  /** Without the stack slots in which the compiler keeps variables. */
  accesses: Access[];
  /** The sum over its arrays, for one thread, and for all of the rank's threads together. */
  footprintBytes: number | null;
  rankFootprintBytes: number | null;
  /** Iterations from entering the loop to leaving it. */
  tripCount: number | null;
  /**
   * What an iteration moves if nothing stays in the cache from one sweep to the next: each array once, or twice if it is
   * stored to (the line is read, then written back), and a whole line for a long stride or a scattered index.
   */
  bytesPerIteration: number | null;
  rate: LoopRate | null;
  sharedLines: SharedLine[];
  /** Shares of its samples: with a subnormal number in a register that the loop computes with; */
  subnormalShare: number | null;
  /** waiting for a floating-point division or root; for an integer division; for an atomic instruction. */
  divisionShare: number;
  integerDivisionShare: number;
  atomicShare: number;
}

/** CPU time in the loop's own instructions: not in what it calls, in loops inside it, or in its page faults. */
export interface LoopTime {
  rank: Rank;
  /** Summed over the rank's threads. */
  ns: Nanoseconds;
  busiestThreadNs: Nanoseconds;
  /** How many threads have a real part in it. */
  threads: number;
}

/** A vectorised loop and its remainder loops are one, described by the one with the most time. */
export interface HotLoop extends LoopCode, LoopMeasures {
  /** Summed over ranks and threads. */
  ns: Nanoseconds;
  /** The ranks on which it is among the hottest. */
  times: LoopTime[];
  /** The measures are from this rank, which has the most time in it. Its threads' times, by thread number: */
  measuredRank: Rank;
  threadNs: { thread: number; ns: Nanoseconds }[];
}

/** `summary.loops`. Times are CPU time, summed over ranks and threads. */
export interface LoopSummary {
  /** By `key`. `hottestLoops` orders them. */
  loops: Map<string, HotLoop>;
  /** All samples of the program's threads outside MPI. */
  sampledNs: Nanoseconds;
  /** In functions that were decoded. The rest is in cold functions, or in files that were not found. */
  decodedNs: Nanoseconds;
  inLoopsNs: Nanoseconds;
}

export function emptyLoopSummary(): LoopSummary {
  return { loops: new Map(), sampledNs: 0, decodedNs: 0, inLoopsNs: 0 };
}

/** The same for loops that follow each other in one enclosing loop, or in a function that has none. */
export function nestOf({ location, enclosingLine }: Pick<HotLoop, 'location' | 'enclosingLine'>): string {
  return [location.file, location.function, enclosingLine].join();
}

export function hottestLoops({ loops }: LoopSummary): HotLoop[] {
  return [...loops.values()].sort((a, b) => b.ns - a.ns || (a.key < b.key ? -1 : 1));
}
