/**
 * Symbolic execution of one pass round a loop. Each cell (a register, the flags, or memory at a fixed address) holds a
 * linear expression in what the cells held when the pass began. Whatever is not linear becomes a new symbol.
 */
import { getOrCreate } from '../../model/collections.js';
import type { Block, NaturalLoop } from './control-flow.js';
import {
  type Instruction,
  type MemoryOperand,
  memoryOperand,
  type Operand,
  STACK_POINTER,
} from './instruction.js';
import { add, type Linear, linear, multiply, scale, substitute, symbol, ZERO } from './linear.js';
import { CALLER_SAVED, inputsOf, isVector, operationOf } from './operations.js';

/** A register's name, FLAGS, or `[key]` for the memory at a fixed address. */
export type Cell = string;
export const FLAGS = 'flags';

/** Has only the cells that have been written. The others hold the symbol of their own name. */
export type State = Map<Cell, Linear>;

export interface Executed {
  instruction: Instruction;
  block: Block;
  /** The cells that it wrote. */
  results: [Cell, Linear][];
  /** Of its memory operand: the address, the cell if that is fixed, and the symbol that it loads otherwise. */
  address: Linear | null;
  cell: Cell | null;
  loaded: Linear | null;
  /** Its last operand, which is a division's divisor. */
  source: Linear | null;
}

export const contentOf = (state: State, cell: Cell): Linear => state.get(cell) ?? symbol(cell);

/** Each round finds more cells that vary. Real loops settle in two or three. */
const MAX_ROUNDS = 8;
const LONGEST_SHIFT = 32;
const MAX_PASSES_BACK = 2;

export class Pass {
  executed: Executed[] = [];
  readonly atStart = new Map<Block, State>();
  readonly atEnd = new Map<Block, State>();
  /** On the way into each loop inside this one. */
  readonly atEntry = new Map<NaturalLoop, State>();
  /** When the next pass begins. */
  final: State = new Map();
  readonly products = new Map<string, [Linear, Linear]>();
  readonly cellAddresses = new Map<Cell, Linear>();
  /** Where each symbol was loaded from, if that address moves. */
  readonly loadAddresses = new Map<string, Linear>();
  /** The symbols that the pass makes, and whether each is the same in every pass. */
  private readonly made = new Map<string, boolean>();
  private readonly varying = new Map<NaturalLoop, Set<Cell>>();
  private readonly loadNames = new Map<string, string>();
  private state: State = new Map();

  /** Null if it does not settle. */
  static run(loop: NaturalLoop, code: (block: Block) => Instruction[]): Pass | null {
    const pass = new Pass(loop, code);
    const written = loop.blocks.flatMap(code).flatMap(({ writes }) => writes);
    // Starting from the registers that are plainly written saves a round, and many cells that are none.
    pass.varying.set(loop, new Set(written.filter((name) => name !== STACK_POINTER)));
    for (let round = 0; round < MAX_ROUNDS; round++) if (pass.runRound(round === 0)) return pass;
    return null;
  }

  private constructor(
    readonly loop: NaturalLoop,
    private readonly code: (block: Block) => Instruction[],
  ) {}

  isMade(name: string): boolean {
    return this.made.has(name);
  }

  isInvariant({ terms }: Linear): boolean {
    const varying = this.varying.get(this.loop);
    for (const name of terms.keys()) if (!(this.made.get(name) ?? !varying?.has(name))) return false;
    return true;
  }

  /** How much it grows in a pass; null unless that is the same in every pass. */
  stepOf(value: Linear, passesBack = 0): Linear | null {
    return substitute(linear(0, value.terms), (name) => {
      if (this.isInvariant(symbol(name))) return ZERO;
      const factors = this.products.get(name);
      if (factors) {
        const [fixed, moving] = this.isInvariant(factors[0]) ? factors : [factors[1], factors[0]];
        const step = this.isInvariant(fixed) ? this.stepOf(moving, passesBack) : null;
        return step && multiply(step, fixed);
      }
      if (this.made.has(name)) return null;
      const next = contentOf(this.final, name);
      const step = add(next, symbol(name), -1);
      if (this.isInvariant(step)) return step;
      // A wrap-around variable is set for the next pass, from a counter or a spilled constant, and moves as that does.
      const isWrapAround = !next.terms.has(name) && passesBack < MAX_PASSES_BACK;
      return isWrapAround ? this.stepOf(next, passesBack + 1) : null;
    });
  }

  /** Says whether the cells that vary were those that it assumed. */
  private runRound(isFirst: boolean): boolean {
    this.executed = [];
    for (const each of [this.atEnd, this.made, this.products, this.cellAddresses]) each.clear();
    const inner: NaturalLoop[] = [];
    for (const block of this.loop.blocks) {
      const from =
        block === this.loop.header ? [] : block.predecessors.filter((each) => this.atEnd.has(each));
      this.state = this.merge(from, block, `${block.start}`);
      if (block.loop && block.loop !== this.loop && block.loop.header === block) {
        inner.push(block.loop);
        this.atEntry.set(block.loop, new Map(this.state));
        for (const cell of this.varying.get(block.loop) ?? [])
          this.state.set(cell, this.make(`${cell}@${block.start}`, false));
      }
      this.atStart.set(block, new Map(this.state));
      for (const instruction of this.code(block)) this.execute(instruction, block);
      this.atEnd.set(block, this.state);
    }
    this.final = this.merge(this.loop.latches, this.loop.header, 'end');

    let isSettled = true;
    for (const loop of [this.loop, ...inner]) {
      const assumed = getOrCreate(this.varying, loop, () => new Set<Cell>());
      const start = this.atStart.get(loop.header) as State;
      const found = new Set(isFirst ? [] : assumed);
      for (const latch of loop.latches)
        for (const [cell, value] of this.atEnd.get(latch) ?? [])
          if (value.key !== contentOf(start, cell).key) found.add(cell);
      isSettled &&= found.size === assumed.size && [...found].every((cell) => assumed.has(cell));
      this.varying.set(loop, found);
    }
    return isSettled;
  }

  /** A loop inside that ends when its counter equals its bound leaves the counter known. */
  private along(from: Block, to: Block): State {
    const state = this.atEnd.get(from) ?? new Map<Cell, Linear>();
    const { mnemonic, target } = this.code(from).at(-1) ?? {};
    const isEqual = mnemonic === (target === to.start ? 'je' : 'jne');
    if (!isEqual || from.loop === this.loop || from.loop === to.loop) return state;
    const difference = contentOf(state, FLAGS);
    const [name, factor] =
      [...difference.terms].find(([each]) => each.endsWith(`@${from.loop?.header.start}`)) ?? [];
    if (name === undefined || Math.abs(factor ?? 0) !== 1) return state;
    const without = (value: Linear): Linear =>
      value.terms.has(name) ? add(value, difference, -(value.terms.get(name) ?? 0) * (factor ?? 1)) : value;
    return new Map([...state].map(([cell, value]) => [cell, without(value)]));
  }

  private merge(from: readonly Block[], to: Block, place: string): State {
    const [first, ...others] = from.map((block) => this.along(block, to));
    const merged: State = new Map(first);
    for (const other of others)
      for (const cell of new Set([...merged.keys(), ...other.keys()]))
        if (contentOf(merged, cell).key !== contentOf(other, cell).key)
          merged.set(cell, this.make(`${cell}|${place}`, false));
    return merged;
  }

  private make(name: string, isInvariant: boolean): Linear {
    this.made.set(name, isInvariant);
    return symbol(name);
  }

  private addressOf({ base, index, scale, displacement }: MemoryOperand, at: number): Linear {
    let address = linear(displacement);
    if (base !== null) address = add(address, contentOf(this.state, base));
    if (index === null) return address;
    return add(
      address,
      isVector(index) ? this.make(`lane:${at}`, false) : contentOf(this.state, index),
      scale,
    );
  }

  private locate(done: Executed, memory: MemoryOperand): void {
    const address = this.addressOf(memory, done.instruction.address);
    done.address = address;
    if (isVector(memory.index)) done.loaded = symbol(`lane:${done.instruction.address}`);
    else if (this.isInvariant(address)) {
      done.cell = `[${address.key}]`;
      this.cellAddresses.set(done.cell, address);
    } else if (memory.isRead) {
      // Two loads of one address are one value. The name is short, as it goes into other keys.
      const name = getOrCreate(this.loadNames, address.key, () => `load:${this.loadNames.size}`);
      done.loaded = this.make(name, false);
      this.loadAddresses.set(name, address);
    }
  }

  private read(operand: Operand | undefined, { cell, loaded, instruction }: Executed): Linear | null {
    if (operand === undefined) return null;
    if (operand.kind === 'immediate') return linear(operand.value);
    if (operand.kind === 'register') return contentOf(this.state, operand.name);
    if (isVector(operand.index)) return this.make(`gathered:${instruction.address}`, false);
    return cell === null ? loaded : contentOf(this.state, cell);
  }

  private product(a: Linear, b: Linear, at: number): Linear {
    const simple = multiply(a, b);
    if (simple) return simple;
    this.products.set(`product:${at}`, [a, b]);
    return this.make(`product:${at}`, this.isInvariant(a) && this.isInvariant(b));
  }

  /** The linear result of an instruction, if it has one. Arithmetic on 32 bits is taken not to overflow. */
  private compute(done: Executed): Linear | null {
    const { instruction, source } = done;
    const { mnemonic, operands, address } = instruction;
    const [first] = operands;
    if (mnemonic === 'cdqe') return contentOf(this.state, 'r0');
    if (first === undefined || first.kind === 'immediate' || first.bytes < 4) return null;
    if (mnemonic === 'lea') {
      const { base, index } = operands[1] as MemoryOperand;
      // An address in the module is not the one in the process.
      return (base ?? index) === null ? null : this.addressOf(operands[1] as MemoryOperand, address);
    }
    if (operationOf(instruction).isCopy) return source;
    const old = this.read(first, done);
    if (old === null || source === null) return null;
    const shift = source.terms.size === 0 && source.constant < LONGEST_SHIFT ? 2 ** source.constant : null;
    switch (mnemonic) {
      case 'add':
        return add(old, source);
      case 'sub':
      case 'cmp':
        return add(old, source, -1);
      case 'inc':
      case 'dec':
        return add(old, linear(mnemonic === 'inc' ? 1 : -1));
      case 'neg':
        return scale(old, -1);
      case 'not':
        return add(linear(-1), old, -1);
      case 'shl':
      case 'sal':
        return shift === null ? null : scale(old, shift);
      case 'imul':
        if (operands.length === 1) return null;
        return this.product(this.read(operands.at(-2), done) ?? old, source, address);
      case 'xor':
        return old.key === source.key ? ZERO : null;
      case 'test':
        return old.key === source.key ? old : null;
      // clang adds 1 to 3 in this way to a counter that it has unrolled.
      case 'or':
        return source.terms.size === 0 && source.constant > 0 && source.constant < 64
          ? add(old, source)
          : null;
      default:
        return null;
    }
  }

  private execute(instruction: Instruction, block: Block): void {
    const done: Executed = {
      instruction,
      block,
      results: [],
      address: null,
      cell: null,
      loaded: null,
      source: null,
    };
    this.executed.push(done);
    const { mnemonic, operands, flow, address } = instruction;
    const memory = memoryOperand(instruction);
    if (memory && (memory.isRead || memory.isWritten)) this.locate(done, memory);
    done.source = this.read(operands.at(-1), done);

    const result = flow === 'call' ? null : this.compute(done);
    const inputs = inputsOf(instruction).map((name) => contentOf(this.state, name));
    if (instruction.readsFlags) inputs.push(contentOf(this.state, FLAGS));
    if (memory?.isRead) inputs.push(this.read(memory, done) ?? ZERO);
    const isInvariant =
      flow !== 'call' && mnemonic !== 'pop' && inputs.every((each) => this.isInvariant(each));

    const cells = flow === 'call' ? [...CALLER_SAVED, FLAGS] : [...instruction.writes];
    if (instruction.writesFlags) cells.push(FLAGS);
    if (done.cell !== null && memory?.isWritten) cells.push(done.cell);
    for (const cell of cells) {
      const moved = cell === STACK_POINTER ? { push: -8, pop: 8 }[mnemonic] : undefined;
      const value = moved ? add(contentOf(this.state, cell), linear(moved)) : result;
      done.results.push([cell, value ?? this.make(`${cell}:${address}`, isInvariant)]);
    }
    for (const [cell, value] of done.results) this.state.set(cell, value);
  }
}
