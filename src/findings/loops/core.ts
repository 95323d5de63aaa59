/**
 * How long a core takes over an iteration when its data is at hand. It is a bottleneck model: the slowest of issuing
 * the instructions, the arithmetic, the loads and stores, the divider, and the chain that one iteration hands the next.
 */
import type { Dependence, HotLoop, InstructionMix } from '../../model/loops.js';
import type { InstructionTimes, Processor } from '../../model/processor.js';
import type { Nanoseconds } from '../../model/units.js';

/** What a family of processors sustains in a cycle, in compiled loops. */
interface Design {
  instructions: number;
  /** A fused multiply-add is two, as in `InstructionMix`. */
  flops: number;
  /** The vectors that compilers choose for it and that it runs at full speed, and those that its divider takes. */
  vectorBits: number;
  dividerBits: number;
  /** Bytes from the second and the last cache. */
  cacheBytes: [number, number];
  /** A usual figure for one core alone, in bytes a second, for when none was measured. */
  bandwidth: number;
}

const ZEN_5_FAMILY = 26;
const ZEN_5: Design = {
  instructions: 5,
  flops: 3.5,
  vectorBits: 512,
  dividerBits: 512,
  cacheBytes: [40, 20],
  bandwidth: 35e9,
};
const ZEN: Design = { ...ZEN_5, instructions: 4, vectorBits: 256, dividerBits: 256, cacheBytes: [30, 14] };
const XEON: Design = {
  instructions: 3.5,
  flops: 2.5,
  vectorBits: 256,
  dividerBits: 128,
  cacheBytes: [28, 8],
  bandwidth: 16e9,
};

export interface Core extends Design {
  times: InstructionTimes;
}

/** Null for a processor whose instructions were not timed. */
export function coreOf({ vendor, family, vectorBits, instructionNs }: Processor): Core | null {
  if (instructionNs === null) return null;
  const isZen = vendor === 'AuthenticAMD' || vendor === 'HygonGenuine';
  const design = isZen ? (family >= ZEN_5_FAMILY ? ZEN_5 : ZEN) : XEON;
  return { ...design, vectorBits: Math.min(design.vectorBits, vectorBits), times: instructionNs };
}

export type DecodedLoop = HotLoop & { mix: InstructionMix };

/** What a fix does to the code. */
export interface Change {
  vectorBits?: number;
  reordersSums?: boolean;
  /** Divisions that become multiplications. */
  fewerDivisions?: number;
  fewerIntegerDivisions?: number;
  /** After a swap of two loops, the old inner one's dependences are no longer between neighbouring iterations. But a sum over both stays. */
  swapsLoops?: boolean;
}

export interface CoreCosts {
  /** Issuing, arithmetic, loads and stores. */
  throughput: Nanoseconds;
  divider: Nanoseconds;
  chain: Nanoseconds;
}

const LOADS_A_CYCLE = 2;
const STORES_A_CYCLE = 1;
/** Against a division in double precision. */
const SINGLE_DIVISION = 0.7;
const SQUARE_ROOT = 1.7;
/** Between two integer divisions, on the fastest processors. */
const INTEGER_DIVISION_CYCLES = 6;
/** From a store to the load that reads it. */
const FORWARDING_CYCLES = 5;
/** Vectors of this width and more mostly straddle cache lines, as arrays are aligned to 16 bytes. */
const STRADDLING_BITS = 512;

export function lanesOf({ elementBytes }: HotLoop, vectorBits: number): number {
  return Math.max(1, vectorBits / 8 / (elementBytes ?? 8));
}

/** GCC can vectorise all but a floating-point sum, which it then adds up in order, a lane at a time. */
export function sumsInOrder(loop: DecodedLoop): boolean {
  const lanes = lanesOf(loop, loop.vectorBits);
  return (
    lanes > 1 && loop.dependences.some(({ kind, chain }) => kind === 'reduction' && (chain?.adds ?? 0) >= 1)
  );
}

export const isOwnSum = ({ kind, startsAnew }: Dependence): boolean =>
  kind === 'reduction' && startsAnew === true;

function chainNs(loop: DecodedLoop, core: Core, lanes: number, change: Change): Nanoseconds {
  const lanesNow = lanesOf(loop, Math.min(loop.vectorBits, core.vectorBits));
  const sharedBy = sumsInOrder(loop) ? (change.reordersSums ? lanes : 1) : lanes / lanesNow;
  const { times } = core;
  const lengths = loop.dependences.map(({ kind, chain, startsAnew }) => {
    if (change.swapsLoops && (kind !== 'reduction' || startsAnew)) return 0;
    const { adds = 0, multiplies = 0, divisions = 0 } = chain ?? {};
    const replaced = Math.min(divisions, change.fewerDivisions ?? 0, loop.mix.invariantDivisions);
    const ns =
      adds * times.addLatency +
      (multiplies + replaced) * times.multiplyLatency +
      (divisions - replaced) * times.divideLatency;
    if (kind === 'reduction') return (ns || times.addLatency / lanesNow) / sharedBy;
    if (kind === 'memory') return chain ? ns + FORWARDING_CYCLES * times.cycle : 0;
    return kind === 'recurrence' ? ns : 0;
  });
  return Math.max(0, ...lengths);
}

export function coreCosts(loop: DecodedLoop, core: Core, change: Change = {}): CoreCosts {
  const { vectorBits = loop.vectorBits, fewerDivisions = 0 } = change;
  const { mix } = loop;
  const lanes = lanesOf(loop, Math.min(vectorBits, core.vectorBits));
  const straddling = vectorBits >= STRADDLING_BITS ? 2 : 1;
  // A sum in order takes a shuffle and an addition for each lane.
  const spared = change.reordersSums && sumsInOrder(loop) ? Math.min(1.5, mix.instructions / 2) : 0;
  // After a swap, a sum for each sweep is an element that each iteration loads and stores.
  const updates = change.swapsLoops && mix.stores === 0 ? loop.dependences.filter(isOwnSum).length : 0;
  const instructions = (mix.instructions - spared + 2 * updates) * lanesOf(loop, loop.vectorBits);
  const cycles = Math.max(
    instructions / core.instructions,
    mix.flops / core.flops,
    straddling * Math.max((mix.loads + updates) / LOADS_A_CYCLE, (mix.stores + updates) / STORES_A_CYCLE),
  );
  const divisions = mix.divisions - fewerDivisions + SQUARE_ROOT * mix.squareRoots;
  const divisionNs = core.times.divide * (loop.elementBytes === 4 ? SINGLE_DIVISION : 1);
  const integerDivisions = mix.integerDivisions - (change.fewerIntegerDivisions ?? 0);
  return {
    throughput: (cycles * core.times.cycle) / lanes,
    divider: Math.max(
      (divisions * divisionNs) / lanesOf(loop, Math.min(vectorBits, core.dividerBits)),
      integerDivisions * INTEGER_DIVISION_CYCLES * core.times.cycle,
    ),
    chain: chainNs(loop, core, lanes, change),
  };
}

export function coreNs(loop: DecodedLoop, core: Core, change?: Change): Nanoseconds {
  const { throughput, divider, chain } = coreCosts(loop, core, change);
  return Math.max(throughput, divider, chain);
}
