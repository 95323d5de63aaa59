/** One metric by function and by source line, for one rank or merged over many. */

import { addTo, getOrCreate, groupBy, memoised, sumOf } from '../model/collections.js';
import type { FlatRow } from '../model/job.js';
import type { Metric } from '../model/metrics.js';
import type { SourceLocation } from '../model/names.js';
import { sumKnown } from '../model/tally.js';
import type { Nanoseconds, Rank } from '../model/units.js';
import { stackTimes, type TreeNode, walkTree } from './call-tree.js';
import { type CodePlace, innermostLocation, locationKey } from './code-places.js';
import { type NamedProfile, placeOfStack } from './named-profile.js';
import { type Spread, spreadOf } from './spread.js';

export interface FunctionTime {
  name: string;
  module: string;
  self: Spread;
  /** NaN where the source has no callers. */
  totalNs: Nanoseconds;
}

export interface LineTime {
  /** The function that holds the machine code. `location` may be in one that was inlined there. */
  holder: string;
  module: string;
  location: SourceLocation;
  self: Spread;
}

function functionKey({ module, name }: Pick<TreeNode, 'module' | 'name'>): string {
  return `${module}\n${name}`;
}

/** `tree` is one rank's. A function's total counts a sample once, however often it recurses. */
export function timeByFunction(tree: TreeNode, rank: Rank): Map<string, FunctionTime> {
  const times = new Map<string, { node: TreeNode; selfNs: Nanoseconds; totalNs: Nanoseconds }>();
  const open: string[] = []; // by depth: the function that holds each node of the current path
  const openCounts = new Map<string, number>();
  walkTree(tree, (node, path) => {
    for (const left of open.splice(path.length - 1)) addTo(openCounts, left, -1);
    const key = node.kind === 'inlined' ? (open.at(-1) ?? '') : functionKey(node);
    const time = getOrCreate(times, key, () => ({ node, selfNs: 0, totalNs: 0 }));
    time.selfNs += node.selfNs;
    if (!openCounts.get(key)) time.totalNs += node.totalNs;
    open.push(key);
    addTo(openCounts, key, 1);
  });
  return new Map(
    [...times].map(([key, { node, selfNs, totalNs }]) => [
      key,
      { name: node.name, module: node.module, self: spreadOf(rank, selfNs), totalNs },
    ]),
  );
}

const lineKey = memoised(
  (place: CodePlace): string => `${place.key}\n${locationKey(innermostLocation(place))}`,
);

/** The profiles are one rank's. */
export function timeByLine(
  profiles: readonly NamedProfile[],
  rank: Rank,
  metric: Metric = 'cpuNs',
): Map<string, LineTime> {
  const lines = new Map<string, LineTime>();
  for (const profile of profiles) {
    const { self } = stackTimes(profile, metric);
    for (let stack = 0; stack < self.length; stack++) {
      const ns = self[stack] as number;
      if (ns === 0) continue;
      const place = placeOfStack(profile, stack);
      const key = lineKey(place);
      const spread = spreadOf(rank, (lines.get(key)?.self.sum ?? 0) + ns);
      lines.set(key, {
        holder: place.function,
        module: place.module,
        location: innermostLocation(place),
        self: spread,
      });
    }
  }
  return lines;
}

/** The sums of a flat profile that a tool states. The rows are one rank's, and may lack the time of callees. */
export function sumFlatRows(
  rows: readonly FlatRow[],
  rank: Rank,
): { functions: Map<string, FunctionTime>; lines: Map<string, LineTime> } {
  const [functions, lines] = [new Map<string, FunctionTime>(), new Map<string, LineTime>()];
  for (const [key, same] of groupBy(rows, functionKey)) {
    const { name, module } = same[0] as FlatRow;
    const totalNs = sumKnown(same, (row) => row.totalNs) ?? Number.NaN;
    functions.set(key, {
      name,
      module,
      self: spreadOf(
        rank,
        sumOf(same, ({ selfNs }) => selfNs),
      ),
      totalNs,
    });
    for (const { file, line, selfNs } of same) {
      const location = { function: name, file, line };
      const at = `${key}\n${locationKey(location)}`;
      lines.set(at, {
        holder: name,
        module,
        location,
        self: spreadOf(rank, (lines.get(at)?.self.sum ?? 0) + selfNs),
      });
    }
  }
  return { functions, lines };
}
