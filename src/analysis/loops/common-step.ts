/**
 * The enclosing loop's step, from how far the start of a sweep jumps between two samples. In a nest of two loops each
 * jump is a multiple of that step. In a nest of three, the middle loop may have begun again meanwhile, and then the
 * jump also has the outermost loop's step. Jumps with as many of those still differ by multiples of the middle one's.
 */
import { groupBy, sumOf } from '../../model/collections.js';
import { gcd } from './statistics.js';

const LEAST_JUMPS = 6;
/** A step of this many times what all jumps have in common seldom lies between this share of them by chance. */
const BEYOND_CHANCE = { times: 32, share: 0.4 };
/** Different jumps that are a whole number of steps apart: enough to suspect that step, and to believe it. */
const AGREEING = { toSuspect: 3, toBelieve: 5 };
const ONE_WAY = 0.85;
/** Each gap between jumps is tried with this many others for a common divisor. */
const PARTNERS = 8;

const directionOf = (jumps: readonly number[]): number => Math.sign(sumOf(jumps, Math.sign)) || 1;

/** The step that lies between the most of these, with their number. */
function findSpacing(
  different: readonly number[],
  leastStep: number,
): { step: number; count: number } | undefined {
  const gaps = different.slice(1).map((jump, at) => Math.abs(jump - (different[at] as number)));
  const steps = new Set(
    gaps.flatMap((gap, at) => gaps.slice(at + 1, at + 1 + PARTNERS).map((other) => gcd(gap, other))),
  );
  return [...steps]
    .filter((step) => step >= leastStep)
    .map((step) => {
      const classes = groupBy(different, (jump) => ((jump % step) + step) % step);
      return { step, count: Math.max(...[...classes.values()].map(({ length }) => length)) };
    })
    .filter(({ count }) => count >= Math.max(AGREEING.toSuspect, BEYOND_CHANCE.share * different.length))
    .sort((a, b) => b.count - a.count || b.step - a.step)[0];
}

/** Enough for an answer, and they bound the work. */
const MAX_DIFFERENT = 64;

/** NaN if the jumps show none. None of them is 0. */
export function commonStep(jumps: readonly number[]): number {
  if (jumps.length < LEAST_JUMPS) return Number.NaN;
  const least = jumps.map(Math.abs).reduce(gcd);
  const spacing = findSpacing([...new Set(jumps)].slice(0, MAX_DIFFERENT), BEYOND_CHANCE.times * least);
  if (spacing) {
    const { step, count } = spacing;
    return count >= AGREEING.toBelieve
      ? directionOf(jumps.filter((jump) => jump % step === 0)) * step
      : Number.NaN;
  }
  const direction = directionOf(jumps);
  const oneWay = jumps.filter((jump) => jump * direction > 0);
  return oneWay.length >= ONE_WAY * jumps.length ? direction * least : Number.NaN;
}
