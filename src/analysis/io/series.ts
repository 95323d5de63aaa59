/** Finds series of numbered files, such as one for each step or each rank, so that they can be listed as one. */
import { groupBy, maxOf, minOf } from '../../model/collections.js';

/** Fewer are listed one by one. */
const MIN_MEMBERS = 9;

/** A star is a number that the collector, or an earlier grouping, has already replaced. */
const NUMBER = /([\d*]+)/;

/** A number that all the paths share is kept, as in `/scratch/run7/step*.dat`. */
function commonName(paths: readonly string[]): string {
  const [first = [], ...others] = paths.map((path) => path.split(NUMBER));
  return first.map((part, at) => (others.every((parts) => parts[at] === part) ? part : '*')).join('');
}

/** From each path that is in a series to the name of the series. */
export function findSeries(paths: Iterable<string>): Map<string, string> {
  const names = new Map<string, string>();
  const pattern = (path: string): string => path.replace(new RegExp(NUMBER, 'g'), '*');
  for (const members of groupBy(new Set(paths), pattern).values()) {
    if (members.length < MIN_MEMBERS && !members.some((path) => path.includes('*'))) continue;
    const name = commonName(members);
    for (const path of members) names.set(path, name);
  }
  return names;
}

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}

/**
 * How many files a series has, from the numbers of the members that samples saw: the estimate of the German tank
 * problem, for numbers that rise in equal steps from an unknown start. Null unless just one number differs.
 */
export function estimateMembers(paths: readonly string[]): number | null {
  const [first = [], ...others] = paths.map((path) => path.split(NUMBER));
  const varying = [...first.keys()].filter((at) => others.some((parts) => parts[at] !== first[at]));
  const numbers = [first, ...others].map((parts) => Number(parts[varying[0] ?? 0]));
  if (varying.length !== 1 || !numbers.every(Number.isSafeInteger)) return null;
  const lowest = minOf(numbers, Number);
  const step = numbers.reduce((divisor, number) => greatestCommonDivisor(number - lowest, divisor), 0);
  const steps = (maxOf(numbers, Number) - lowest) / step;
  return step === 0 ? null : Math.max(paths.length, (steps * (paths.length + 1)) / (paths.length - 1) - 1);
}
