/** How far a loop has come: its trip count, its rate, and whether its indices follow its progress. */
import { minOf, sumOf } from '../../model/collections.js';
import { NS_PER_SECOND } from '../../model/units.js';
import { commonStep } from './common-step.js';
import { sizeOf, strayOf } from './footprint.js';
import type { Sample } from './solve.js';
import { middle, quantile, sorted } from './statistics.js';
import { addressIn, LINE_BYTES, type LoopArray, type Member } from './streams.js';

const LEAST_SAMPLES = 4;

/**
 * Samples fall evenly over a sweep, so twice the mean of the passes left is its length. If all sweeps are as long, the
 * most that any sample had left is a closer estimate. NaN if the bound is not known.
 */
export function passesInSweep(samples: readonly Sample[]): number {
  const left = sorted(samples.map(({ passesLeft }) => passesLeft));
  if (left.length < LEAST_SAMPLES) return Number.NaN;
  const fromMean = (2 * sumOf(left, Number)) / left.length + 1;
  const most = quantile(left, 1);
  const fromMost = most + Math.max(1, most / left.length);
  return Math.round(fromMost <= fromMean * (1 + 2 / Math.sqrt(left.length)) ? fromMost : fromMean);
}

type Pair = [Sample, Sample];

function pairsIn(samples: readonly Sample[]): Pair[] {
  return samples.flatMap((sample, at) => {
    const before = samples[at - 1];
    return before && sample.gapNs > 0 && before.row === sample.row - 1 ? [[before, sample]] : [];
  });
}

/** How far the start of an access's sweep moved between two samples. */
const jumpOf = (member: Member, [a, b]: Pair): number =>
  addressIn(b, member) - addressIn(a, member) - (a.passesLeft - b.passesLeft) * member.step;

const isLong = ({ step, planned }: Member): boolean =>
  Math.abs(step) >= LINE_BYTES + planned.bytes * planned.elements;

/** Where the code does not tell, as when the loop has no register with that step, a long stride's bursts do. */
export function outerStepOf(member: Member, samples: readonly Sample[]): number {
  const { index, planned } = member;
  if (planned.outerStep?.length === 1) return planned.outerStep[0] as number;
  const solved = middle(samples.map(({ outerSteps }) => outerSteps[index] as number));
  if (!Number.isNaN(solved) || !isLong(member)) return solved;
  return commonStep(pairsIn(samples).flatMap((pair) => jumpOf(member, pair) || []));
}

/** The passes between two samples, by one access. They may be in different sweeps. Null if it is seen to have wrapped. */
function gaugeOf(member: Member, samples: readonly Sample[], passes: number): (pair: Pair) => number | null {
  const { step } = member;
  const outerStep = outerStepOf(member, samples);
  return ([a, b]) => {
    const sweeps = jumpOf(member, [a, b]) / outerStep;
    if (Number.isInteger(sweeps)) return sweeps * passes + a.passesLeft - b.passesLeft;
    // The enclosing loop began again, and these sweeps lie side by side, so the address does not tell how many ran.
    if (Number.isFinite(sweeps) && Math.abs(outerStep) < Math.abs(step)) return null;
    return (addressIn(b, member) - addressIn(a, member)) / step;
  };
}

const LEAST_PAIRS = 4;
const MOST_WRAPPED = 0.15;
/** A burst has three pairs for four samples. With fewer, the thread takes turns with other code, whose time would count. */
const LEAST_PAIRED = 0.55;
/** An address that wraps between samples gives rates that scatter, or go backward. */
const AGREEING = { within: 1.6, share: 0.65 };

/** A loop's pace can also vary by itself. Addresses that wrap can't go forward in nearly all of many pairs. */
const FORWARD = { pairs: 16, share: 0.9 };

/** The mean over the pairs of a burst; null if the addresses seem to wrap between samples. */
export function rateOf(
  arrays: readonly LoopArray[],
  samples: readonly Sample[],
  passes: number,
): { passesPerSecond: number; pairs: number } | null {
  const pairs = pairsIn(samples);
  if (pairs.length < LEAST_PAIRED * samples.filter(({ ns }) => ns === 0).length) return null;
  const gauges = arrays.flatMap(({ members: [first] }) =>
    Math.abs(first.step) > 0 ? gaugeOf(first, samples, passes) : [],
  );
  const estimates = [...gauges, ([a, b]: Pair) => a.passesLeft - b.passesLeft].map((gauge) => {
    const rates = sorted(pairs.map((pair) => (NS_PER_SECOND * (gauge(pair) ?? Number.NaN)) / pair[1].gapNs));
    // The pairs that wrap are the fast ones, so only a few may be left out.
    if (pairs.filter((pair) => gauge(pair) === null).length > MOST_WRAPPED * pairs.length)
      return { passesPerSecond: 0, pairs: 0 };
    const usual = quantile(rates, 0.5);
    const agreeing = rates.filter((rate) => rate > usual / AGREEING.within && rate < usual * AGREEING.within);
    const forward = rates.filter((rate) => rate > 0 && rate < usual * AGREEING.within ** 3);
    let sound: ArrayLike<number> & Iterable<number> = [];
    if (forward.length >= Math.max(FORWARD.pairs, FORWARD.share * rates.length)) sound = forward;
    else if (agreeing.length >= Math.max(LEAST_PAIRS, AGREEING.share * rates.length)) sound = agreeing;
    return { passesPerSecond: sumOf(sound, Number) / sound.length, pairs: sound.length };
  });
  const best = estimates.reduce((a, b) => (b.pairs > a.pairs ? b : a));
  return best.pairs > 0 ? best : null;
}

/** A walk that is too short to touch this part of an array's lines says nothing of the order in which they are met. */
const LEAST_REACH = 1 / 8;

/**
 * Of an indirect access; NaN if the samples don't tell. They are put in the loop's order by time within a burst, by its
 * counter, and by each strided access. Any order in which the addresses walk steadily shows that they are not random.
 */
export function spreadOf(
  array: LoopArray,
  arrays: readonly LoopArray[],
  samples: readonly Sample[],
  passes: number,
): number {
  const leastPasses = (LEAST_REACH * sizeOf(array.cover)) / LINE_BYTES / array.members.length;
  const orders: ((sample: Sample) => number)[] =
    passes >= leastPasses ? [({ passesLeft }) => passesLeft] : [];
  for (const { members, cover } of arrays)
    if (sizeOf(cover) >= leastPasses * Math.abs(members[0].step) && members[0].step !== 0)
      orders.push((sample) => addressIn(sample, members[0]));

  const addressOf = (sample: Sample): number =>
    array.members.reduce((found, member) => found || addressIn(sample, member), Number.NaN);
  const strays = orders.map((positionOf) => {
    const walk = samples
      .map((sample) => [positionOf(sample), addressOf(sample)] as const)
      .filter(([position, address]) => !Number.isNaN(position + address))
      .sort((a, b) => a[0] - b[0]);
    return strayOf(walk.map((_, at) => walk.slice(at, at + 3)));
  });
  const pairs = pairsIn(samples);
  const inBursts = pairs.flatMap(([a, b], at) => {
    const [same, c] = pairs[at + 1] ?? [];
    return same === b && c
      ? [[a, b, c].map((sample, position) => [position, addressOf(sample)] as const)]
      : [];
  });
  const known = [...strays, strayOf(inBursts)].filter((stray) => !Number.isNaN(stray));
  return known.length > 0 ? Math.round(minOf(known, Number)) : Number.NaN;
}
