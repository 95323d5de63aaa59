/** Finds series of numbered files, such as one for each step or each rank, so that they can be listed as one. */
import { groupBy } from '../../model/collections.js';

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
