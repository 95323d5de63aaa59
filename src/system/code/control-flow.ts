/** A function's basic blocks, and its natural loops, which are found by dominators. */
import type { ModuleAddress } from '../../model/names.js';
import type { Step } from './instruction.js';

export interface Block {
  start: ModuleAddress;
  end: ModuleAddress;
  steps: Step[];
  successors: Block[];
  predecessors: Block[];
  /** In reverse postorder, where a block follows all that lead to it, but for the edges that repeat a loop. */
  order: number;
  /** The innermost. */
  loop: NaturalLoop | null;
}

export interface NaturalLoop {
  header: Block;
  /** The blocks that jump back to the header. */
  latches: Block[];
  /** By `order`, with those of the loops inside it. */
  blocks: Block[];
  parent: NaturalLoop | null;
  children: NaturalLoop[];
}

function link(from: Block, to: Block | undefined): void {
  if (to === undefined || from.successors.includes(to)) return;
  from.successors.push(to);
  to.predecessors.push(from);
}

const goesOn = ({ flow }: Step): boolean => flow === 'next' || flow === 'call' || flow === 'branch';
const jumps = ({ flow }: Step): boolean => flow === 'jump' || flow === 'branch';

function cutIntoBlocks(steps: readonly Step[]): Block[] {
  const targets = new Set(steps.filter(jumps).map(({ target }) => target));
  const blocks: Block[] = [];
  let open: Block | null = null;
  for (const step of steps) {
    if (open === null || targets.has(step.address)) {
      open = {
        start: step.address,
        end: 0,
        steps: [],
        successors: [],
        predecessors: [],
        order: -1,
        loop: null,
      };
      blocks.push(open);
    }
    open.steps.push(step);
    open.end = step.address + step.length;
    if (step.flow !== 'next' && step.flow !== 'call') open = null;
  }
  const byStart = new Map(blocks.map((block) => [block.start, block]));
  for (const block of blocks) {
    const last = block.steps.at(-1) as Step;
    if (goesOn(last)) link(block, byStart.get(block.end));
    if (jumps(last)) link(block, byStart.get(last.target ?? -1));
  }
  // Jump tables are not read. The cases of a `switch` are taken to be the blocks after it that nothing else leads to.
  let table: Block | undefined;
  for (const block of blocks) {
    if (table && block.predecessors.length === 0) link(table, block);
    if (block.steps.at(-1)?.flow === 'indirect-jump') table = block;
  }
  return blocks;
}

/** Only the blocks that can be reached: the rest are padding, or handle exceptions. */
function inReversePostorder(entry: Block): Block[] {
  const finished: Block[] = [];
  const seen = new Set([entry]);
  const path = [{ block: entry, next: 0 }];
  for (let top = path.at(-1); top; top = path.at(-1)) {
    const successor = top.block.successors[top.next++];
    if (successor === undefined) {
      finished.push(top.block);
      path.pop();
    } else if (seen.size < seen.add(successor).size) path.push({ block: successor, next: 0 });
  }
  for (const [order, block] of finished.reverse().entries()) block.order = order;
  for (const block of finished) block.predecessors = block.predecessors.filter((each) => seen.has(each));
  return finished;
}

/** Cooper, Harvey and Kennedy's "A Simple, Fast Dominance Algorithm". Gives each block's immediate dominator, by `order`. */
function findDominators(blocks: readonly Block[]): Int32Array {
  const above = new Int32Array(blocks.length).fill(-1, 1);
  const meet = (first: number, second: number): number => {
    let [a, b] = [first, second];
    while (a !== b) {
      if (a > b) a = above[a] as number;
      else b = above[b] as number;
    }
    return a;
  };
  for (let hasChanged = true; hasChanged; ) {
    hasChanged = false;
    for (const { order, predecessors } of blocks.slice(1)) {
      let found = -1;
      for (const each of predecessors)
        if (above[each.order] !== -1) found = found === -1 ? each.order : meet(found, each.order);
      hasChanged ||= found !== above[order];
      above[order] = found;
    }
  }
  return above;
}

function bodyOf(header: Block, latches: readonly Block[]): Block[] {
  const body = new Set([header, ...latches]);
  for (const block of body) if (block !== header) for (const each of block.predecessors) body.add(each);
  return [...body].sort((a, b) => a.order - b.order);
}

/**
 * An atomic update of a floating-point number tries again until its compare-and-swap succeeds. That is one statement of the
 * loop round it, and has no other test.
 */
function onlyRetries(body: readonly Block[]): boolean {
  const steps = body.flatMap((block) => block.steps);
  return (
    steps.some((step) => step.isCompareAndSwap) && steps.filter(({ flow }) => flow === 'branch').length === 1
  );
}

/** `steps` are a whole function's. An outer loop comes before those inside it. */
export function findLoops(steps: readonly Step[]): NaturalLoop[] {
  const [entry] = cutIntoBlocks(steps);
  if (entry === undefined) return [];
  const blocks = inReversePostorder(entry);
  const above = findDominators(blocks);
  const dominates = (header: Block, block: Block): boolean => {
    let at = block.order;
    while (at > header.order) at = above[at] as number;
    return at === header.order;
  };
  const loops: NaturalLoop[] = [];
  for (const header of blocks) {
    const latches = header.predecessors.filter(
      (each) => each.order >= header.order && dominates(header, each),
    );
    if (latches.length === 0) continue;
    const body = bodyOf(header, latches);
    if (header.loop !== null && onlyRetries(body)) continue;
    const loop: NaturalLoop = {
      header,
      latches,
      blocks: body,
      parent: header.loop,
      children: [],
    };
    loop.parent?.children.push(loop);
    for (const block of loop.blocks) block.loop = loop;
    loops.push(loop);
  }
  return loops;
}
