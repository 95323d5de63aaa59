/**
 * From a pass's instructions to the source's accesses. Vectorising and unrolling leave copies of each access, evenly
 * spaced over the distance that a pass moves, so that spacing gives the iterations in a pass.
 */
import { groupBy, maxOf, memoised, minOf, sumOf } from '../../model/collections.js';
import type { PassPlan, PlannedAccess } from '../../model/loop-plans.js';
import { coverOf, type Interval } from './footprint.js';
import type { Sample } from './solve.js';
import { gcd, middle, quantile, sorted } from './statistics.js';

export const LINE_BYTES = 64;

/** An instruction's access, with what the samples add. Unknown figures are NaN. */
export interface Member {
  index: number;
  planned: PlannedAccess;
  step: number;
  /** From the first of its array. */
  offset: number;
}

/** Accesses that move together, a short way apart; or those that index from one base. */
export interface LoopArray {
  members: [Member, ...Member[]];
  /** One thread's, and all threads'. */
  cover: Interval[];
  rankCover: Interval[];
  /** The stride at which it is gathered or scattered; NaN unless that is constant. */
  laneStep: number;
}

/** One access of the source. */
export interface Stream {
  array: LoopArray;
  members: [Member, ...Member[]];
  offset: number;
  bytes: number;
}

export const addressIn = (sample: Sample, { index }: Member): number => sample.addresses[index] as number;

/** Neighbours in a stencil are at most this part of their array apart. */
const NEIGHBOURS = 1 / 8;

const termsOf = memoised(({ address }: PlannedAccess): string => String(address.slice(1)));

/** How far `other` is from the array's first access; NaN if it is in another array. */
function offsetIn({ members: [first], cover }: LoopArray, other: Member, samples: readonly Sample[]): number {
  const [a, b] = [first.planned, other.planned];
  if (a.step === null || b.step === null) return a.step === b.step && a.base === b.base ? 0 : Number.NaN;
  const isParallel = termsOf(a) === termsOf(b);
  if (first.step !== other.step && !isParallel) return Number.NaN;
  const offsets = sorted(
    isParallel
      ? [(b.address[0] ?? 0) - (a.address[0] ?? 0)]
      : samples.map((sample) => addressIn(sample, other) - addressIn(sample, first)),
  );
  const offset = quantile(offsets, 0.5);
  const reach = Math.max(Math.abs(quantile(offsets, 0.1)), Math.abs(quantile(offsets, 0.9)));
  if (first.step === 0) return reach === 0 ? 0 : Number.NaN;
  if (reach < Math.abs(first.step) + (isParallel ? LINE_BYTES : 0) || (isParallel && reach < LINE_BYTES))
    return offset;
  const isSteady = quantile(offsets, 0.1) === quantile(offsets, 0.9);
  const near = Math.max(2 * Math.abs(first.step), NEIGHBOURS * maxOf(cover, ([start, end]) => end - start));
  return isSteady && reach <= near ? offset : Number.NaN;
}

/** A mesh that is numbered well has many neighbours one apart, so nearly all samples must agree. */
const CONSTANT_LANES = { samples: 6, share: 0.9 };

function laneStepOf({ members }: LoopArray, samples: readonly Sample[]): number {
  const gathers = members.filter(({ planned }) => planned.step === null && planned.elements > 1);
  const indexes = new Set(gathers.map(({ index }) => index));
  const steps = sorted(
    samples.flatMap(({ point, laneStep }) => (indexes.has(point.accesses?.[0] ?? -1) ? laneStep : [])),
  );
  const usual = quantile(steps, 0.5);
  const agreeing = steps.filter((step) => step === usual).length;
  const isConstant = agreeing >= Math.max(CONSTANT_LANES.samples, CONSTANT_LANES.share * steps.length);
  return (isConstant && usual) || Number.NaN;
}

/** The members take turns: in a loop that is unrolled 50 times, one of them meets only every 50th row. */
function anyAddress(sample: Sample, members: readonly Member[], turn: number): number {
  const preferred = members[turn % members.length] as Member;
  return members.reduce((found, each) => found || addressIn(sample, each), addressIn(sample, preferred));
}

/** Enough to tell whether two accesses keep their distance. */
const SAMPLES_FOR_OFFSETS = 48;

/** `samples` are those of one process, and `thread` is the one with the most. */
export function findArrays({ accesses }: PassPlan, samples: readonly Sample[], thread: number): LoopArray[] {
  // The samples of a burst are close together, and would hide the usual gap.
  const byThread = groupBy(
    samples.filter(({ gapNs }) => gapNs === 0),
    (sample) => sample.thread,
  );
  const some = samples.filter((_, at) => at % Math.ceil(samples.length / SAMPLES_FOR_OFFSETS) === 0);
  const coverFor = (members: readonly Member[], of: readonly Sample[] = []): Interval[] =>
    coverOf(
      of.map((sample, at) => anyAddress(sample, members, at)),
      members[0]?.planned.bytes ?? 0,
    );

  const arrays: LoopArray[] = [];
  for (const [index, planned] of accesses.entries()) {
    const step =
      planned.step?.length === 1
        ? planned.step[0]
        : middle(samples.map(({ steps }) => steps[index] as number));
    const member: Member = { index, planned, step: step as number, offset: Number.NaN };
    const home = arrays.find((array) => {
      member.offset = offsetIn(array, member, some);
      return !Number.isNaN(member.offset);
    });
    if (home) home.members.push(member);
    else
      arrays.push({
        members: [{ ...member, offset: 0 }],
        cover: coverFor([member], byThread.get(thread)),
        rankCover: [],
        laneStep: Number.NaN,
      });
  }
  for (const array of arrays) {
    array.laneStep = laneStepOf(array, samples);
    if (array.members.length > 1) array.cover = coverFor(array.members, byThread.get(thread));
    array.rankCover = [...byThread].flatMap(([each, own]) =>
      each === thread ? array.cover : coverFor(array.members, own),
    );
  }
  return arrays;
}

function elementsOf({ offset, planned: { bytes, elements } }: Member): number[] {
  return Array.from({ length: elements }, (_, at) => offset + at * bytes);
}

/** The most copies that its accesses can be of fewer; 0 if it does not tell. */
function copiesIn({ members, laneStep }: LoopArray): number {
  const elements = (use: 'isLoad' | 'isStore'): number =>
    sumOf(members, ({ planned }) => (planned[use] ? planned.elements : 0));
  if (laneStep) return gcd(elements('isLoad'), elements('isStore'));
  const step = Math.abs(members[0].step);
  if (!(step > 0)) return 0;
  const places = new Set(members.flatMap(elementsOf).map((offset) => ((offset % step) + step) % step));
  for (let copies = places.size; copies > 1; copies--)
    if (
      places.size % copies === 0 &&
      [...places].every((place) => places.has((place + step / copies) % step))
    )
      return copies;
  return 1;
}

/** `lanes` are those of its vectors, which is all that a loop without strided accesses shows. */
export function iterationsIn({ mix }: PassPlan, arrays: readonly LoopArray[], lanes: number): number {
  const copies = arrays.map(copiesIn).reduce(gcd, 0);
  if (copies === 0) return lanes;
  const counts = [mix.flops, mix.divisions, mix.squareRoots, mix.integerDivisions, mix.calls, mix.atomics];
  // An odd instruction in a vectorised loop does not undo its lanes.
  return Math.max(counts.reduce(gcd, copies), copies % lanes === 0 ? lanes : 1);
}

function streamsOfStrided(array: LoopArray, iterations: number): Stream[] {
  const { step } = array.members[0];
  const stride = Math.abs(step) / iterations;
  const byOffset = groupBy(
    array.members.flatMap((member) => {
      const { bytes, elements } = member.planned;
      // Vectorised across the enclosing loop, or within one element of a structure.
      if (stride >= bytes * elements) return [{ member, offset: member.offset, bytes: bytes * elements }];
      return elementsOf(member).map((offset) => ({ member, offset, bytes }));
    }),
    ({ offset }) => offset,
  );
  const left = new Set(byOffset.keys());
  const streams: Stream[] = [];
  for (const offset of [...byOffset.keys()].sort((a, b) => a - b)) {
    if (!left.has(offset)) continue;
    const copies = Array.from({ length: iterations }, (_, copy) => offset + copy * stride).filter((at) =>
      left.delete(at),
    );
    const parts = copies.flatMap((at) => byOffset.get(at) ?? []);
    const members = [...new Set(parts.map(({ member }) => member))] as Stream['members'];
    streams.push({ array, members, offset, bytes: maxOf(parts, ({ bytes }) => bytes) });
  }
  return streams;
}

export function streamsOf(array: LoopArray, iterations: number): Stream[] {
  if (Math.abs(array.members[0].step) > 0) return streamsOfStrided(array, iterations);
  // The copies of an indirect access have indices of their own, but the same line and field.
  const alike = groupBy(array.members, ({ planned: { line, address } }) => {
    if (array.laneStep) return String(Math.abs((address[0] ?? 0) % array.laneStep));
    return iterations > 1 ? `${line} ${address[0]}` : String(address);
  });
  return [...alike.values()].map((members) => ({
    array,
    members: members as Stream['members'],
    offset: 0,
    bytes: minOf(members, ({ planned }) => planned.bytes),
  }));
}
