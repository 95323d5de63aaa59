/** One loop's figures on one rank, from its plan and its samples. No address leaves this folder. */
import { groupBy, maxOf, sumOf } from '../../model/collections.js';
import type { LoopPlan, PassPlan, PlannedPoint } from '../../model/loop-plans.js';
import { GENERAL_REGISTERS } from '../../model/loop-samples.js';
import type { Access, InstructionMix, LoopCode, LoopMeasures, Unclassified } from '../../model/loops.js';
import { memoryDependences, scaleChain } from './dependences.js';
import { type Interval, sharesOf, sizeOf, unite } from './footprint.js';
import { outerStepOf, passesInSweep, rateOf, spreadOf } from './progress.js';
import { sharingOf } from './sharing.js';
import type { Sample } from './solve.js';
import { orNull } from './statistics.js';
import { findArrays, iterationsIn, LINE_BYTES, type LoopArray, type Stream, streamsOf } from './streams.js';

export interface Measured {
  measures: LoopMeasures & Pick<LoopCode, 'iterationsPerPass' | 'mix'>;
  /** By array. */
  covers: Interval[][];
}

export const LEAST_SAMPLES = 6;
const MAX_UNROLLED = 8;
/** A shorter row is the fields of a record, which the index picks. */
const LEAST_ROW_BYTES = 4 * LINE_BYTES;

export function unmeasured(unclassified: Unclassified): Measured {
  const measures = {
    unclassified,
    samples: 0,
    iterationsPerPass: 1,
    mix: null,
    dependences: [],
    accesses: [],
    footprintBytes: null,
    rankFootprintBytes: null,
    tripCount: null,
    bytesPerIteration: null,
    rate: null,
    sharedLines: [],
    subnormalShare: null,
    divisionShare: 0,
    integerDivisionShare: 0,
    atomicShare: 0,
  };
  return { measures, covers: [] };
}

function shareOf(samples: readonly Sample[], test: (sample: Sample) => boolean): number {
  return sumOf(samples, (sample) => (test(sample) ? sample.ns : 0)) / sumOf(samples, ({ ns }) => ns) || 0;
}

/** Random indices are about a third of their array apart, and ones in order far less than this. */
const SCATTERED = 0.05;

function bytesMoved(accesses: readonly Access[]): number {
  const used = sumOf(accesses, ({ bytes }) => bytes);
  const { pattern, strideBytes, spreadBytes, footprintBytes } = accesses[0] as Access;
  const isScattered = (spreadBytes ?? 0) > SCATTERED * (footprintBytes ?? 0);
  const reach =
    pattern === 'indirect' && strideBytes === null
      ? isScattered
        ? LINE_BYTES
        : used
      : Math.abs(strideBytes ?? Number.NaN);
  const read = Math.min(reach, LINE_BYTES * Math.ceil(used / LINE_BYTES));
  return accesses.some(({ isStore }) => isStore) ? 2 * read : read;
}

class Measurer {
  readonly arrays: LoopArray[];
  private readonly own: Sample[];
  private readonly passes: number;
  private readonly iterations: number;

  constructor(
    private readonly plan: LoopPlan,
    private readonly pass: PassPlan,
    private readonly samples: readonly Sample[],
    private readonly copies: number,
  ) {
    const threads = [...groupBy(samples, ({ thread }) => thread).values()];
    this.own = threads.reduce((a, b) => (b.length > a.length ? b : a), []);
    this.arrays = findArrays(pass, samples, this.own[0]?.thread ?? 0);
    this.passes = passesInSweep(samples);
    const lanes = Math.max(1, Math.floor((plan.vectorBits ?? 0) / 8 / (plan.elementBytes ?? 8)));
    this.iterations = iterationsIn(pass, this.arrays, lanes);
  }

  /** What the accesses of an array have in common. `shareBytes` is its part of what the loop covers. */
  private describeArray(array: LoopArray, shareBytes: number) {
    const [first] = array.members;
    const { step, planned } = first;
    const isPlaced = array.cover.length > 0;
    const sweepBytes = Math.abs(step) * this.passes;
    // A sweep covers its whole length, however few samples met it.
    const footprint = isPlaced
      ? Math.max(shareBytes, Math.min(sweepBytes || 0, 2 * sizeOf(array.cover)))
      : sweepBytes || Number.NaN;
    let outerStep = outerStepOf(first, this.samples);
    if (Math.abs(outerStep) <= Math.min(this.copies, MAX_UNROLLED) * planned.bytes)
      outerStep = Math.sign(outerStep) * planned.bytes;
    // The enclosing loop's step is in a register that this one does not use. Dense sweeps lie end to end.
    const isDense = Math.abs(step) / this.iterations < LINE_BYTES / 2;
    if (Number.isNaN(outerStep) && planned.outerStep && isDense && footprint > 2 * sweepBytes)
      outerStep = sweepBytes;
    const stride = array.laneStep || step / this.iterations;
    const isIndirect = planned.step === null && !array.laneStep;
    const isKnown = isIndirect ? isPlaced : !Number.isNaN(stride);
    const walksRows = isIndirect && outerStep !== 0 && Math.abs(outerStep) < LINE_BYTES / 2;
    const rowBytes = walksRows ? Math.round(footprint / (this.passes * this.iterations)) : Number.NaN;
    return {
      pattern: !isKnown ? 'unknown' : isIndirect ? 'indirect' : stride === 0 ? 'fixed' : 'strided',
      strideBytes: orNull(rowBytes >= LEAST_ROW_BYTES ? rowBytes : stride),
      outerStrideBytes: orNull(outerStep),
      footprintBytes: orNull(Math.round(footprint)),
      spreadBytes:
        isIndirect && isPlaced ? orNull(spreadOf(array, this.arrays, this.own, this.passes)) : null,
    } as const;
  }

  private describeStream({ members, bytes }: Stream) {
    const indexes = new Set(members.map(({ index }) => index));
    const any = (flag: 'isLoad' | 'isStore' | 'isAtomic'): boolean =>
      members.some(({ planned }) => planned[flag]);
    const placed = members.map(({ planned }) => planned).filter(({ line }) => line !== null);
    return {
      // A compiler may move a load to another line.
      line: (placed.find(({ isStore }) => isStore) ?? placed[0])?.line ?? null,
      isLoad: any('isLoad'),
      isStore: any('isStore'),
      isAtomic: any('isAtomic'),
      bytes,
      sampleShare: shareOf(
        this.samples,
        ({ point }) => point.accesses?.some((index) => indexes.has(index)) ?? false,
      ),
    };
  }

  private whyUnclassified(accesses: readonly Access[]): Unclassified | null {
    if (this.plan.hasInnerLoops) return 'outer-loop';
    if (this.samples.length < LEAST_SAMPLES) return 'no-registers';
    return accesses.some(({ pattern }) => pattern === 'unknown') ? 'unknown-access' : null;
  }

  private subnormalShare(): number | null {
    const shift = this.plan.elementBytes === 4 ? GENERAL_REGISTERS : 0;
    if (!this.samples.some(({ ns }) => ns > 0)) return null;
    return shareOf(this.samples, ({ subnormal }) => ((subnormal >>> shift) & this.pass.floatRegisters) !== 0);
  }

  measure(): Measured['measures'] {
    const { pass, arrays, samples, iterations, passes } = this;
    const shares = sharesOf(arrays.map(({ cover }) => cover));
    const streams = arrays.map((array) => streamsOf(array, iterations));
    const byArray = arrays.map((array, number) => {
      const common = { ...this.describeArray(array, shares[number] as number), array: number, region: null };
      return (streams[number] as Stream[]).map(
        (stream): Access => ({ ...this.describeStream(stream), ...common }),
      );
    });
    const accesses = byArray.flat();
    const footprintBytes = sumOf(byArray, ([first]) => first?.footprintBytes ?? 0);
    const rankBytes = Math.round(sizeOf(unite(arrays.flatMap(({ rankCover }) => rankCover))));
    const bytesPerIteration = orNull(sumOf(byArray, bytesMoved));
    const rate = this.plan.hasInnerLoops ? null : rateOf(arrays, samples, passes);
    const iterationsPerSecond = (rate?.passesPerSecond ?? 0) * iterations;
    const waiting = (wait: PlannedPoint['wait']): number =>
      shareOf(samples, ({ point }) => point.wait === wait);
    return {
      unclassified: this.whyUnclassified(accesses),
      samples: samples.length,
      iterationsPerPass: iterations,
      mix: Object.fromEntries(
        Object.entries(pass.mix).map(([name, count]) => [name, count / iterations]),
      ) as unknown as InstructionMix,
      dependences: [...pass.dependences, ...memoryDependences(arrays, this.own, passes)].map((each) => ({
        ...each,
        chain: each.chain && scaleChain(each.chain, 1 / iterations),
      })),
      accesses,
      footprintBytes: footprintBytes || null,
      rankFootprintBytes: maxOf([footprintBytes, rankBytes], Number) || null,
      tripCount: orNull(passes * iterations),
      bytesPerIteration,
      rate: rate && {
        iterationsPerSecond,
        bytesPerSecond: bytesPerIteration && bytesPerIteration * iterationsPerSecond,
        pairs: rate.pairs,
      },
      sharedLines: streams.flat().flatMap((stream, access) => {
        const sharing = this.own.length < samples.length ? sharingOf(stream, samples, iterations) : null;
        return sharing ? { access, ...sharing } : [];
      }),
      subnormalShare: this.subnormalShare(),
      divisionShare: waiting('division'),
      integerDivisionShare: waiting('integer-division'),
      atomicShare: waiting('atomic'),
    };
  }
}

/** `samples` are of one process, in the order of its file. Unrolling the enclosing loop leaves `copies` of this one. */
export function measureLoop(
  plan: LoopPlan,
  pass: PassPlan,
  samples: readonly Sample[],
  copies: number,
): Measured {
  const measurer = new Measurer(plan, pass, samples, copies);
  return { measures: measurer.measure(), covers: measurer.arrays.map(({ cover }) => cover) };
}
