/** Which instructions of a pass feed which, and so what one pass hands to the next. */
import { getOrCreate } from '../../model/collections.js';
import type { Chain } from '../../model/loops.js';
import type { Block } from './control-flow.js';
import { memoryOperand, STACK_POINTER } from './instruction.js';
import { symbol } from './linear.js';
import { inputsOf, isIntegerDivision, isVector, operationOf } from './operations.js';
import { type Cell, type Executed, FLAGS, type Pass } from './symbolic.js';

/** An instruction, or with none, a cell's value when the pass begins or where two ways meet. */
interface Node {
  done: Executed | null;
  inputs: Node[];
  users: Node[];
}

export interface Cycle {
  kind: 'reduction' | 'recurrence';
  /** One of its instructions. */
  done: Executed;
  /** Where it is when a pass begins. */
  cell: Cell;
  chain: Chain;
}

const NO_CHAIN: Chain = { adds: 0, multiplies: 0, divisions: 0 };
const latency = ({ adds, multiplies, divisions }: Chain): number => adds + multiplies + 4 * divisions;

function extend(chain: Chain, { done }: Node): Chain {
  if (done === null) return chain;
  const { arithmetic } = operationOf(done.instruction);
  if (arithmetic === 'divide' || arithmetic === 'root' || isIntegerDivision(done.instruction))
    return { ...chain, divisions: chain.divisions + 1 };
  if (arithmetic === 'multiply' || arithmetic === 'fused' || done.instruction.mnemonic === 'imul')
    return { ...chain, multiplies: chain.multiplies + 1 };
  return arithmetic === null ? chain : { ...chain, adds: chain.adds + 1 };
}

function reach(start: Node, next: (node: Node) => readonly Node[]): Set<Node> {
  const found = new Set(next(start));
  for (const node of found) for (const each of next(node)) found.add(each);
  return found;
}

/** The operand of a fused multiply-add that is added: the digits of its mnemonic number the factors, then that one. */
function addendOf({ instruction: { mnemonic, operands }, cell }: Executed): Cell | null {
  const operand = operands[Number(/\d\d(\d)/.exec(mnemonic)?.[1]) - 1];
  return operand?.kind === 'register' ? operand.name : cell;
}

export class Dataflow {
  /** Each after its inputs. */
  private readonly nodes: Node[] = [];
  private readonly nodeOf = new Map<Executed, Node>();
  private readonly initial = new Map<Cell, Node>();
  private readonly final: Map<Cell, Node>;
  private readonly addends = new Map<Node, Node>();

  /** For a loop with none inside it. */
  constructor(private readonly pass: Pass) {
    const atEnd = new Map<Block, Map<Cell, Node>>();
    const meet = (blocks: readonly Block[]): Map<Cell, Node> =>
      this.meet(blocks.flatMap((each) => atEnd.get(each) ?? []));
    for (const done of pass.executed) {
      const { block } = done;
      const from = block === pass.loop.header ? [] : block.predecessors;
      this.addInstruction(
        done,
        getOrCreate(atEnd, block, () => meet(from)),
      );
    }
    this.final = meet(pass.loop.latches);
  }

  private addNode(done: Executed | null, inputs: Node[]): Node {
    const node = { done, inputs: [...new Set(inputs)], users: [] };
    for (const input of node.inputs) input.users.push(node);
    this.nodes.push(node);
    return node;
  }

  private writerOf(writers: ReadonlyMap<Cell, Node>, cell: Cell): Node {
    return writers.get(cell) ?? getOrCreate(this.initial, cell, () => this.addNode(null, []));
  }

  private meet(ways: readonly Map<Cell, Node>[]): Map<Cell, Node> {
    const met = new Map<Cell, Node>();
    for (const cell of new Set(ways.flatMap((way) => [...way.keys()]))) {
      const writers = [...new Set(ways.map((way) => this.writerOf(way, cell)))];
      met.set(cell, writers.length === 1 ? (writers[0] as Node) : this.addNode(null, writers));
    }
    return met;
  }

  private addInstruction(done: Executed, writers: Map<Cell, Node>): void {
    const { instruction, cell } = done;
    const memory = memoryOperand(instruction);
    const cells = [...inputsOf(instruction)];
    if (instruction.mnemonic !== 'nop') cells.push(...[memory?.base ?? [], memory?.index ?? []].flat());
    if (instruction.readsFlags) cells.push(FLAGS);
    if (cell !== null && memory?.isRead && !instruction.isAtomic) cells.push(cell);
    const node = this.addNode(
      done,
      cells.map((each) => this.writerOf(writers, each)),
    );
    const addend = operationOf(instruction).arithmetic === 'fused' ? addendOf(done) : null;
    if (addend !== null) this.addends.set(node, this.writerOf(writers, addend));
    this.nodeOf.set(done, node);
    for (const [written] of done.results) writers.set(written, node);
  }

  /** The first instruction that uses its result. */
  firstUserOf(done: Executed): Executed | null {
    return this.nodeOf.get(done)?.users.find((user) => user.done)?.done ?? null;
  }

  private longestChains(nodes: readonly Node[], isStart: (node: Node) => boolean): Map<Node, Chain> {
    const chains = new Map<Node, Chain>();
    for (const node of nodes) {
      let longest = isStart(node) ? NO_CHAIN : undefined;
      for (const input of node.inputs) {
        const chain = chains.get(input);
        if (chain && (!longest || latency(chain) > latency(longest))) longest = chain;
      }
      if (longest) chains.set(node, extend(longest, node));
    }
    return chains;
  }

  /** The longest chain from it to each instruction that depends on it. */
  chainsFrom(start: Executed): (end: Executed) => Chain | undefined {
    const chains = this.longestChains(this.nodes, ({ done }) => done === start);
    return (end) => chains.get(this.nodeOf.get(end) as Node);
  }

  /** The operation of a reduction that a node could be part of; '' if it only passes its value on. */
  private roleOf(node: Node, cycle: ReadonlySet<Node>): string {
    if (node.done === null) return '';
    const { arithmetic, isCopy } = operationOf(node.done.instruction);
    const { mnemonic } = node.done.instruction;
    const own = node.inputs.filter((input) => cycle.has(input));
    if (isCopy) return node.done.loaded === null ? '' : 'other';
    if (own.length > 1) return 'other';
    if (arithmetic === 'fused') return this.addends.get(node) === own[0] ? 'add' : 'other';
    if (arithmetic === 'add' || arithmetic === 'multiply' || arithmetic === 'extreme') return arithmetic;
    return /^(p?(add|sub|x?or|and)[bwdq]?|adc|sbb|lea|inc|dec|p(min|max)\w+)$/.test(mnemonic)
      ? 'integer'
      : 'other';
  }

  private describe(cycle: ReadonlySet<Node>, cell: Cell): Cycle | null {
    const nodes = this.nodes.filter((node) => cycle.has(node));
    const working = nodes.filter((node) => this.roleOf(node, cycle) !== '');
    const roles = new Set(working.map((node) => this.roleOf(node, cycle)));
    // A compiler that can't rule out an alias stores the running sum in each iteration.
    const isKept = ({ done, users }: Node): boolean =>
      users.length === 0 && (done === null || (done.cell !== null && operationOf(done.instruction).isCopy));
    const isPrivate = nodes.every(({ users }) => users.every((user) => cycle.has(user) || isKept(user)));
    const done = working[0]?.done;
    // Compilers vectorise sums of integers unasked, and count in vectors of them.
    if (!done || (roles.size === 1 && roles.has('integer') && (isPrivate || isVector(cell)))) return null;
    const chains = [...this.longestChains(nodes, () => true).values()];
    return {
      kind: isPrivate && roles.size === 1 && !roles.has('other') ? 'reduction' : 'recurrence',
      done,
      cell,
      chain: chains.reduce((a, b) => (latency(b) > latency(a) ? b : a)),
    };
  }

  /** The strongly connected components that go through the end of the pass, but for its counters. */
  cycles(): Cycle[] {
    const [nextOf, previousOf] = [new Map<Node, Node[]>(), new Map<Node, Node>()];
    const carried = [...this.initial].filter(
      ([cell]) => cell !== STACK_POINTER && this.final.has(cell) && this.pass.stepOf(symbol(cell)) === null,
    );
    for (const [cell, start] of carried) {
      const end = this.final.get(cell) as Node;
      getOrCreate(nextOf, end, () => []).push(start);
      previousOf.set(start, end);
    }
    const taken = new Set<Node>();
    return carried.flatMap(([cell, start]) => {
      if (taken.has(start)) return [];
      const after = reach(start, (node) => [...node.users, ...(nextOf.get(node) ?? [])]);
      if (!after.has(start)) return [];
      const before = reach(start, (node) => [node.inputs, previousOf.get(node) ?? []].flat());
      const cycle = new Set([...after].filter((node) => before.has(node)));
      for (const node of cycle) taken.add(node);
      return this.describe(cycle, cell) ?? [];
    });
  }
}
