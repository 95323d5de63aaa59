/**
 * Samples summed by call path, function and source line. As in pprof, the sums are of one metric at a time, so
 * each metric has its own tree and its own spread over ranks, and one that no profile has costs nothing.
 */
import { mergeMaps } from '../model/collections.js';
import type { Metric } from '../model/metrics.js';
import type { Rank } from '../model/units.js';
import {
  addToTree,
  emptyTree,
  mergeTrees,
  type PackedTree,
  packTree,
  type TreeNode,
  unpackTree,
} from './call-tree.js';
import { type JobCharge, mergeCharges, sumCharges } from './charges.js';
import { type FunctionTime, type LineTime, timeByFunction, timeByLine } from './functions.js';
import type { NamedProfile } from './named-profile.js';
import { mergeSpreads } from './spread.js';

export interface MetricSums<Tree = TreeNode> {
  tree: Tree;
  functions: Map<string, FunctionTime>;
  lines: Map<string, LineTime>;
}

/** Its own sums are of CPU time, which every view shows. They are empty for a profile without it. */
export interface CodeSums<Tree = TreeNode> extends MetricSums<Tree> {
  /** Without the count of samples, which says how precise the others are and nothing about the code. */
  otherMetrics: Map<Metric, MetricSums<Tree>>;
  /** CPU time by the user's line and what it was. They add up to the tree's total, less runtimes' helper threads. */
  charges: Map<string, JobCharge>;
}

function sumMetric(profiles: readonly NamedProfile[], rank: Rank, metric: Metric): MetricSums {
  const tree = emptyTree();
  for (const profile of profiles) addToTree(tree, profile, metric);
  return { tree, functions: timeByFunction(tree, rank), lines: timeByLine(profiles, rank, metric) };
}

/** `profiles` are all of one rank's processes. With none, the sums are empty. */
export function sumByCode(profiles: readonly NamedProfile[], rank: Rank): CodeSums {
  const metrics = new Set(profiles.flatMap(({ totals }) => totals.metrics));
  const others = [...metrics].filter((metric) => metric !== 'cpuNs' && metric !== 'count');
  return {
    ...sumMetric(profiles, rank, 'cpuNs'),
    otherMetrics: new Map(others.map((metric) => [metric, sumMetric(profiles, rank, metric)])),
    charges: sumCharges(profiles, rank),
  };
}

function mergeMetric(into: MetricSums, from: MetricSums): void {
  mergeTrees(into.tree, from.tree);
  mergeMaps(into.functions, from.functions, (target, source) => {
    mergeSpreads(target.self, source.self);
    target.totalNs += source.totalNs;
  });
  mergeMaps(into.lines, from.lines, (target, source) => mergeSpreads(target.self, source.self));
}

/** The two are of different ranks. `from` must not be used afterwards. */
export function mergeCodeSums(into: CodeSums, from: CodeSums): void {
  mergeMetric(into, from);
  mergeMaps(into.otherMetrics, from.otherMetrics, mergeMetric);
  mergeCharges(into.charges, from.charges);
}

function mapTrees<From, To>(sums: CodeSums<From>, convert: (tree: From) => To): CodeSums<To> {
  const converted = ({ tree, functions, lines }: MetricSums<From>): MetricSums<To> => ({
    tree: convert(tree),
    functions,
    lines,
  });
  const otherMetrics = new Map([...sums.otherMetrics].map(([metric, each]) => [metric, converted(each)]));
  return { ...converted(sums), otherMetrics, charges: sums.charges };
}

export function packCodeSums(sums: CodeSums): CodeSums<PackedTree> {
  return mapTrees(sums, packTree);
}

export function unpackCodeSums(sums: CodeSums<PackedTree>): CodeSums {
  return mapTrees(sums, unpackTree);
}
