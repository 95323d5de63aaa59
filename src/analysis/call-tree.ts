/** One metric by call path, with a node for each function rather than each address. */

import { getOrCreate, memoised, mergeMaps } from '../model/collections.js';
import { InputError } from '../model/errors.js';
import type { Metric } from '../model/metrics.js';
import { NO_STACK } from '../model/profile.js';
import type { Nanoseconds } from '../model/units.js';
import { plural } from '../model/wording.js';
import type { CodePlace } from './code-places.js';
import { type NamedProfile, placeOfStack } from './named-profile.js';

export interface TreeNode {
  name: string;
  module: string;
  /** `inlined` has no machine code of its own; `parallel` is the body of an OpenMP or OpenACC construct. */
  kind: 'function' | 'inlined' | 'parallel';
  selfNs: Nanoseconds;
  totalNs: Nanoseconds;
  children: Map<string, TreeNode>;
}

type Label = Pick<TreeNode, 'name' | 'module' | 'kind'>;

/** Inlining and inversion both make many nodes of one stack, so a small recording could fill the memory. */
const MAX_NODES = { inAll: 10_000, aStack: 32 };
const MAX_INVERTED_NODES = 2_000_000;

function newNode({ name, module, kind }: Label): TreeNode {
  return { name, module, kind, selfNs: 0, totalNs: 0, children: new Map() };
}

export function emptyTree(): TreeNode {
  return newNode({ name: '', module: '', kind: 'function' });
}

export function keyOf({ kind, module, name }: Label): string {
  return `${kind}\n${module}\n${name}`;
}

function childOf(parent: TreeNode, label: Label, create = newNode): TreeNode {
  return getOrCreate(parent.children, keyOf(label), () => create(label));
}

function limitedNodes(most: number, refusal: string): typeof newNode {
  let count = 0;
  return (label) => {
    if (++count > most) throw new InputError(refusal);
    return newNode(label);
  };
}

/** A metric by stack: in the stack itself, and with all that it calls. */
export function stackTimes(
  profile: NamedProfile,
  metric: Metric = 'cpuNs',
): { self: Float64Array; total: Float64Array } {
  const { samples } = profile.totals;
  const amounts = samples[metric];
  const self = new Float64Array(profile.stacks.parent.length);
  for (let row = 0; row < samples.stack.length; row++) {
    const stack = profile.foldedStacks[samples.stack.get(row)] as number;
    self[stack] = (self[stack] as number) + amounts.get(row);
  }
  const total = self.slice();
  for (let stack = total.length - 1; stack >= 0; stack--) {
    const parent = profile.stacks.parent.get(stack);
    if (parent !== NO_STACK) total[parent] = (total[parent] as number) + (total[stack] as number);
  }
  return { self, total };
}

/** The levels that a frame adds to a path. Their keys are made once, since names can be long. */
export const levelsOf = memoised(
  ({ function: name, module, outlined, inlined }: CodePlace): { key: string; label: Label }[] => {
    const labels: Label[] = [
      { name, module, kind: outlined ? 'parallel' : 'function' },
      ...inlined.map((location): Label => ({ name: location.function, module, kind: 'inlined' })),
    ];
    return labels.map((label) => ({ key: keyOf(label), label }));
  },
);

export function addToTree(root: TreeNode, profile: NamedProfile, metric: Metric = 'cpuNs'): void {
  const { self, total } = stackTimes(profile, metric);
  const nodes: TreeNode[] = new Array(total.length);
  const create = limitedNodes(
    MAX_NODES.inAll + MAX_NODES.aStack * total.length,
    `${profile.info.path} has more inlined calls than any program. Delete the names.json beside it, and report again.`,
  );
  for (let stack = 0; stack < total.length; stack++) {
    const totalNs = total[stack] as number;
    if (totalNs === 0) continue;
    const parent = profile.stacks.parent.get(stack);
    if (parent === NO_STACK) root.totalNs += totalNs;
    const place = placeOfStack(profile, stack);
    let node = parent === NO_STACK ? root : (nodes[parent] ?? root);
    for (const { key, label } of profile.foldedStacks[stack] === stack ? levelsOf(place) : []) {
      node = getOrCreate(node.children, key, () => create(label));
      node.totalNs += totalNs;
    }
    node.selfNs += self[stack] as number;
    nodes[stack] = node;
  }
}

export function mergeTrees(into: TreeNode, from: TreeNode): void {
  const pending: [TreeNode, TreeNode][] = [[into, from]];
  for (let pair = pending.pop(); pair !== undefined; pair = pending.pop()) {
    const [target, source] = pair;
    target.selfNs += source.selfNs;
    target.totalNs += source.totalNs;
    mergeMaps(target.children, source.children, (a, b) => pending.push([a, b]));
  }
}

/**
 * Depth first, without recursion, as inlining makes trees deeper than the call stack allows. `path` ends with
 * `node` and leaves out the root. `order` gives the children to visit.
 */
export function walkTree(
  root: TreeNode,
  visit: (node: TreeNode, path: readonly TreeNode[]) => void,
  order: (children: TreeNode[]) => TreeNode[] = (children) => children,
): void {
  const path: TreeNode[] = [];
  const pending = [{ node: root, depth: -1 }];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const { node, depth } = next;
    if (node !== root) {
      path.length = depth;
      path.push(node);
      visit(node, path);
    }
    for (const child of order([...node.children.values()]).reverse())
      pending.push({ node: child, depth: depth + 1 });
  }
}

/** The tree from where the time was spent out to its callers. Inlined code counts to the function that holds it. */
export function invertTree(root: TreeNode): TreeNode {
  const inverted = emptyTree();
  inverted.totalNs = root.totalNs;
  const create = limitedNodes(
    MAX_INVERTED_NODES,
    `the bottom-up tree has over ${plural(MAX_INVERTED_NODES, 'row')}. Narrow it with --rank or --thread, or use --view top-down.`,
  );
  walkTree(root, ({ selfNs }, path) => {
    if (selfNs === 0) return;
    let node = inverted;
    for (const caller of path.filter(({ kind }) => kind !== 'inlined').reverse()) {
      const isInnermost = node === inverted;
      node = childOf(node, isInnermost ? { ...caller, kind: 'function' } : caller, create);
      node.totalNs += selfNs;
      if (isInnermost) node.selfNs += selfNs;
    }
  });
  return inverted;
}

/** The nodes in depth-first order, the root first. Serialising a tree itself would recurse as deep as it goes. */
export type PackedTree = (Omit<TreeNode, 'children'> & { depth: number })[];

export function packTree(root: TreeNode): PackedTree {
  const nodes: PackedTree = [];
  const add = ({ children, ...node }: TreeNode, path: readonly TreeNode[]): void => {
    nodes.push({ ...node, depth: path.length });
  };
  add(root, []);
  walkTree(root, add);
  return nodes;
}

export function unpackTree(nodes: PackedTree): TreeNode {
  const path: TreeNode[] = [];
  for (const packed of nodes) {
    const node = packed.depth === 0 ? emptyTree() : childOf(path[packed.depth - 1] as TreeNode, packed);
    node.selfNs = packed.selfNs;
    node.totalNs = packed.totalNs;
    path[packed.depth] = node;
  }
  return path[0] as TreeNode;
}
