/** Turns the symbolic execution of a loop into the plan that its samples are read by. */
import { getOrCreate } from '../../model/collections.js';
import type { PassPlan, PlannedAccess, PlannedPoint, Sum } from '../../model/loop-plans.js';
import { GENERAL_REGISTERS } from '../../model/loop-samples.js';
import type { Dependence } from '../../model/loops.js';
import type { ModuleAddress } from '../../model/names.js';
import { Dataflow } from './dataflow.js';
import { FRAME_POINTER, type MemoryOperand, memoryOperand, STACK_POINTER } from './instruction.js';
import { elementsOf, floatRegistersOf, mixOf, type Width } from './instruction-mix.js';
import { add, isConstant, type Linear, linear, substitute, symbol, ZERO } from './linear.js';
import { isIntegerDivision, isVector, operationOf } from './operations.js';
import { type Cell, contentOf, type Executed, FLAGS, type Pass, type State } from './symbolic.js';

export interface Setting {
  width: Width;
  /** Of the loop round it. */
  outer: Pass | null;
  hasFramePointer: boolean;
  lineAt(address: ModuleAddress): number | null;
}

/** The work grows with the product of a loop's loads and its length, and a long loop is not held up by one chain. */
const MAX_CHAINED_INSTRUCTIONS = 400;
const OUTER = '^';

function waitOf({ instruction }: Executed): PlannedPoint['wait'] {
  const { arithmetic } = operationOf(instruction);
  if (instruction.isAtomic) return 'atomic';
  if (isIntegerDivision(instruction)) return 'integer-division';
  return arithmetic === 'divide' || arithmetic === 'root' ? 'division' : undefined;
}

const asOuter = ({ constant, terms }: Linear): Linear =>
  linear(
    constant,
    [...terms].map(([name, factor]) => [OUTER + name, factor]),
  );

class Planner {
  private readonly symbols = new Map<string, number>();
  private readonly cells = new Map<Cell, number>(
    Array.from({ length: GENERAL_REGISTERS }, (_, number) => [`r${number}`, number]),
  );
  private readonly bases = new Map<string, number>();
  private readonly own: Executed[];
  private readonly flow: Dataflow | null;
  private readonly accessing: Executed[];
  private needsIdentities = false;

  constructor(
    private readonly pass: Pass,
    private readonly setting: Setting,
  ) {
    this.own = pass.executed.filter(({ block }) => block.loop === pass.loop);
    this.flow = pass.loop.children.length === 0 ? new Dataflow(pass) : null;
    this.accessing = this.own.filter((done) => this.isData(done));
  }

  private numberOf(name: string): number {
    return getOrCreate(this.symbols, name, () => this.symbols.size);
  }

  private sum({ constant, terms }: Linear): Sum {
    return [constant, ...[...terms].flatMap(([name, factor]) => [this.numberOf(name), factor])];
  }

  /** Not a variable on the stack, nor a constant. */
  private isData({ address, cell, instruction }: Executed): boolean {
    if (address === null || cell === null) return address !== null;
    const { base, index, isWritten } = memoryOperand(instruction) as MemoryOperand;
    const isOnStack = base === STACK_POINTER || (base === FRAME_POINTER && this.setting.hasFramePointer);
    return index !== null || (!isOnStack && base !== 'fs' && (base !== null || isWritten));
  }

  /** Its value in the first pass, in the enclosing loop's symbols. */
  private onEntry(value: Linear): Linear | null {
    const { outer } = this.setting;
    const entry = outer?.atEntry.get(this.pass.loop);
    if (!outer || !entry) return null;
    return substitute(value, (name) => {
      if (this.pass.isMade(name)) return null;
      const address = this.pass.cellAddresses.get(name);
      if (address === undefined) return contentOf(entry, name);
      const outside = this.onEntry(address);
      return outside && outer.isInvariant(outside) ? contentOf(entry, `[${outside.key}]`) : null;
    });
  }

  /** Whether each sweep begins with a constant or an element in this cell, and not with the last sweep's result. */
  private startsAnew(cell: Cell): boolean {
    const { outer } = this.setting;
    const entry = outer?.atEntry.get(this.pass.loop);
    if (!outer || !entry) return false;
    const address = this.pass.cellAddresses.get(cell);
    const step = address && this.stepOutside(address);
    if (step && step.key !== ZERO.key) return true;
    const first = this.onEntry(symbol(cell));
    const isNew = (name: string): boolean => outer.loadAddresses.has(name) || outer.isInvariant(symbol(name));
    return first !== null && [...first.terms.keys()].every(isNew);
  }

  /** What every sweep loads alike, such as the pointers to a matrix's rows, does not move with the enclosing loop. */
  private stepOutside(address: Linear): Linear | null {
    const rest = substitute(address, (name) => {
      const from = this.pass.loadAddresses.get(name);
      return from && this.stepOutside(from)?.key === ZERO.key ? ZERO : symbol(name);
    });
    const first = rest && this.onEntry(rest);
    return (first && this.setting.outer?.stepOf(first)) ?? null;
  }

  /** What stays the same in an address, and in that of the pointer that it starts from. */
  private baseOf({ terms }: Linear): string {
    const parts = [...terms].flatMap(([name, factor]) => {
      if (this.pass.isInvariant(symbol(name))) return `${factor} ${name}`;
      const from = this.pass.loadAddresses.get(name);
      return from && factor === 1 ? `[${this.baseOf(from)}]` : [];
    });
    return parts.join();
  }

  private outerStepOf(address: Linear): Sum | null {
    const step = this.stepOutside(address);
    if (!step) return null;
    this.needsIdentities ||= !isConstant(step);
    return this.sum(asOuter(step));
  }

  private identities(): Sum[] {
    if (!this.needsIdentities) return [];
    return [...this.symbols.keys()].flatMap((name) => {
      const outside =
        !name.startsWith(OUTER) && this.pass.isInvariant(symbol(name)) && this.onEntry(symbol(name));
      return outside && this.setting.outer?.isInvariant(outside)
        ? [this.sum(add(symbol(name), asOuter(outside), -1))]
        : [];
    });
  }

  private access(done: Executed): PlannedAccess {
    const { pass } = this;
    const { instruction } = done;
    const address = done.address as Linear;
    const { isRead, isWritten } = memoryOperand(instruction) as MemoryOperand;
    const step = pass.stepOf(address);
    const next = step
      ? null
      : substitute(address, (name) => {
          if (!pass.isMade(name)) return contentOf(pass.final, name);
          return pass.isInvariant(symbol(name)) ? symbol(name) : null;
        });
    return {
      line: this.setting.lineAt(instruction.address),
      isLoad: isRead,
      isStore: isWritten,
      isAtomic: instruction.isAtomic,
      ...elementsOf(instruction, this.setting.width),
      address: this.sum(address),
      step: step && this.sum(step),
      outerStep: this.outerStepOf(address),
      nextAddress: next && this.sum(next),
      base: getOrCreate(this.bases, this.baseOf(address), () => this.bases.size),
      chains: [],
    };
  }

  private addChains(accesses: readonly PlannedAccess[]): void {
    if (this.flow === null || this.own.length > MAX_CHAINED_INSTRUCTIONS) return;
    for (const [from, load] of accesses.entries()) {
      if (!load.isLoad || load.step === null) continue;
      const chainTo = this.flow.chainsFrom(this.accessing[from] as Executed);
      for (const [to, store] of accesses.entries()) {
        const chain =
          store.isStore &&
          String(store.step) === String(load.step) &&
          chainTo(this.accessing[to] as Executed);
        if (chain) store.chains.push([from, chain]);
      }
    }
  }

  /** The accesses that each instruction may wait for: its own, and the loads that it is the first to use. */
  private awaitedAccesses(): Map<Executed, number[]> {
    const awaited = new Map<Executed, number[]>();
    for (const [index, done] of this.accessing.entries()) {
      getOrCreate(awaited, done, () => []).push(index);
      const isPlainLoad = operationOf(done.instruction).isCopy && memoryOperand(done.instruction)?.isRead;
      const user = isPlainLoad && this.flow?.firstUserOf(done);
      if (user) getOrCreate(awaited, user, () => []).push(index);
    }
    return awaited;
  }

  /** The cell whose value the collector may have kept for this instruction. */
  private loadedCell({ instruction, cell, loaded }: Executed): Cell | null {
    const memory = memoryOperand(instruction);
    const isInteger = instruction.operands.every((each) => each.kind !== 'register' || !isVector(each.name));
    if (!memory || !(isVector(memory.index) || (isInteger && memory.isRead))) return null;
    return cell ?? [...(loaded?.terms.keys() ?? [])][0] ?? null;
  }

  private points(): PlannedPoint[] {
    const loads = this.own.map((done) => {
      const cell = this.loadedCell(done);
      return cell === null ? undefined : getOrCreate(this.cells, cell, () => this.cells.size);
    });
    const awaited = this.awaitedAccesses();
    const lastIn = new Map(this.own.map((done) => [done.block, done]));
    const written = new Map<Cell, string>();
    let state: State = new Map();
    return this.own.map((done, row) => {
      const { block, instruction } = done;
      const earlier = this.own[row - 1];
      const isFirst = earlier?.block !== block;
      if (isFirst) state = new Map(this.pass.atStart.get(block));
      else for (const [cell, value] of earlier.results) state.set(cell, value);
      const changes: PlannedPoint['changes'] = [];
      for (const cell of isFirst ? this.cells.keys() : earlier.results.map(([each]) => each)) {
        const number = this.cells.get(cell);
        const value = number === undefined ? null : contentOf(state, cell);
        if (value === null || written.get(cell) === value.key) continue;
        written.set(cell, value.key);
        changes.push([number as number, this.sum(value)]);
      }
      const slow = isFirst ? block.predecessors.flatMap((each) => lastIn.get(each) ?? [])[0] : earlier;
      return {
        address: instruction.address,
        changes,
        loads: loads[row],
        canFault:
          (done.address !== null && !isVector(memoryOperand(instruction)?.index ?? null)) || undefined,
        line: this.setting.lineAt((slow ?? done).instruction.address),
        wait: slow && waitOf(slow),
        accesses: slow && awaited.get(slow),
      };
    });
  }

  /** A test that leaves the loop either counts, or depends on what the loop loads or computes. */
  private exits(): { counter: PassPlan['counter']; early: Dependence[] } {
    const { loop, atEnd } = this.pass;
    const inside = new Set(loop.blocks);
    let counter: PassPlan['counter'] = null;
    const early: Dependence[] = [];
    for (const { instruction, block } of this.own) {
      if (instruction.flow !== 'branch' || block.successors.filter((each) => inside.has(each)).length > 1)
        continue;
      const distance = contentOf(atEnd.get(block) as State, FLAGS);
      const step = this.pass.stepOf(distance);
      if (step === null)
        early.push({ kind: 'early-exit', line: this.setting.lineAt(instruction.address), chain: null });
      else if (step.key !== ZERO.key) counter = { distance: this.sum(distance), step: this.sum(step) };
    }
    return { counter, early };
  }

  plan(): PassPlan {
    const accesses = this.accessing.map((done) => this.access(done));
    this.addChains(accesses);
    const { counter, early } = this.exits();
    const cycles = (this.flow?.cycles() ?? []).map(({ kind, done, cell, chain }) => ({
      kind,
      line: this.setting.lineAt(done.instruction.address),
      chain,
      startsAnew: this.startsAnew(cell),
      isExtreme: kind === 'reduction' && operationOf(done.instruction).arithmetic === 'extreme',
    }));
    return {
      mix: mixOf(this.pass, this.own, this.setting.width),
      points: this.points(),
      accesses,
      products: [...this.pass.products].map(([name, [a, b]]) => [
        this.numberOf(name),
        this.sum(a),
        this.sum(b),
      ]),
      identities: this.identities(),
      counter,
      dependences: [...cycles, ...early],
      floatRegisters: floatRegistersOf(this.own.map(({ instruction }) => instruction)),
    };
  }
}

export function planPass(pass: Pass, setting: Setting): PassPlan {
  return new Planner(pass, setting).plan();
}
