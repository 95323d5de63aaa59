/** Where a register's value comes from, in one x86-64 function: reaching definitions, searched backwards on demand. */
import { getOrCreate } from '../../model/collections.js';
import type { ModuleAddress } from '../../model/names.js';
import { findLoops, type NaturalLoop } from '../code/control-flow.js';
import {
  FRAME_POINTER,
  type Instruction,
  type MemoryOperand,
  memoryOperand,
  type Operand,
  type RegisterName,
  STACK_POINTER,
  type Step,
} from '../code/instruction.js';
import { decodeX86, stepsOfX86 } from '../code/x86.js';

/** A register, or a slot of the stack frame. */
export type Place = RegisterName | MemoryOperand;

/** The instruction that last wrote a place, or the register in which the function was given the value. */
export type Definition = Instruction | RegisterName;

/** rbx, rsp, rbp and r12 to r15. A call may change any other register. */
const KEPT_BY_CALLS = new Set(['r3', 'r4', 'r5', 'r12', 'r13', 'r14', 'r15']);
const COPIES = /^(mov([dq]|s[sd]|[au]p[sd]|dq[au]\d*|ddup)?|broadcasts[sd])$/;
/** For one function. Past it, every answer is "unknown". */
const MAX_VISITS = 200_000;
const PROLOGUE_LENGTH = 4;

export function overlaps(a: MemoryOperand, b: MemoryOperand): boolean {
  return a.displacement < b.displacement + b.bytes && b.displacement < a.displacement + a.bytes;
}

export class FunctionCode {
  private readonly steps: Step[];
  private readonly predecessors = new Map<ModuleAddress, Step[]>();
  private readonly decoded = new Map<Step, Instruction>();
  private readonly hasFramePointer: boolean;
  private loops: NaturalLoop[] | undefined;
  private lowestShared: Map<RegisterName, number> | undefined;
  private visits = 0;

  constructor(
    private readonly bytes: Uint8Array,
    private readonly start: ModuleAddress,
  ) {
    this.steps = stepsOfX86(bytes, start);
    for (const step of this.steps) {
      const { address, length, flow, target } = step;
      const leadsTo = (next: ModuleAddress) => getOrCreate(this.predecessors, next, () => []).push(step);
      if (flow === 'next' || flow === 'call' || flow === 'branch') leadsTo(address + length);
      if (target !== null && (flow === 'jump' || flow === 'branch')) leadsTo(target);
    }
    this.hasFramePointer = this.steps.slice(0, PROLOGUE_LENGTH).some((step) => {
      const { mnemonic, reads, writes } = this.decode(step);
      return mnemonic === 'mov' && reads[0] === STACK_POINTER && writes[0] === FRAME_POINTER;
    });
  }

  decode(step: Step): Instruction {
    const at = step.address - this.start;
    return getOrCreate(
      this.decoded,
      step,
      () => decodeX86(this.bytes.subarray(at, at + step.length), step.address)[0] as Instruction,
    );
  }

  /** The instruction that holds an address. */
  at(address: ModuleAddress): Instruction | undefined {
    const step = this.steps.findLast((each) => each.address <= address);
    return step && this.decode(step);
  }

  /** The innermost. */
  loopAt(address: ModuleAddress): NaturalLoop | undefined {
    this.loops ??= findLoops(this.steps);
    return this.loops.findLast((loop) => holds(loop, address));
  }

  instructionsOf({ blocks }: NaturalLoop): Instruction[] {
    return blocks.flatMap(({ steps }) => steps.map((step) => this.decode(step)));
  }

  isSlot({ base, index }: MemoryOperand): boolean {
    return index === null && (base === STACK_POINTER || (base === FRAME_POINTER && this.hasFramePointer));
  }

  /** Whether it may be part of a variable whose address is taken, which other code could change. A spill never is. */
  isShared({ base, displacement }: MemoryOperand): boolean {
    if (this.lowestShared === undefined) {
      const lowest = new Map<RegisterName, number>();
      const share = (name: RegisterName, from: number) =>
        lowest.set(name, Math.min(from, lowest.get(name) ?? from));
      for (const instruction of this.steps.map((step) => this.decode(step))) {
        const { mnemonic, reads, writes } = instruction;
        const memory = memoryOperand(instruction);
        if (memory?.base && (mnemonic === 'lea' || memory.index !== null))
          share(memory.base, memory.displacement);
        if (
          mnemonic === 'mov' &&
          reads[0] === STACK_POINTER &&
          !(this.hasFramePointer && writes[0] === FRAME_POINTER)
        )
          share(STACK_POINTER, 0);
      }
      this.lowestShared = lowest;
    }
    return displacement >= (this.lowestShared.get(base ?? '') ?? Number.POSITIVE_INFINITY);
  }

  private defines(instruction: Instruction, place: Place): boolean {
    const { flow, writes } = instruction;
    if (typeof place === 'string')
      return flow === 'call' ? !KEPT_BY_CALLS.has(place) : writes.includes(place);
    if (flow === 'call') return this.isShared(place);
    const memory = memoryOperand(instruction);
    if (writes.includes(place.base ?? '')) return true;
    if (!memory?.isWritten) return false;
    return this.isSlot(memory) ? memory.base === place.base && overlaps(memory, place) : this.isShared(place);
  }

  /** All that can have given `place` the value that it has before `user` runs. Null if that is unknown. */
  definitions(user: Step, place: Place): Definition[] | null {
    const found: Definition[] = [];
    const pending = [user.address];
    const seen = new Set<Step>();
    for (let address = pending.pop(); address !== undefined; address = pending.pop()) {
      const before = this.predecessors.get(address) ?? [];
      if (address === this.start) found.push(typeof place === 'string' ? place : 'stack');
      // Nothing leads to the padding before a loop. Any other such place is reached by a jump table.
      else if (before.length === 0 && !/^(nop|xchg)$/.test(this.at(address)?.mnemonic ?? '')) return null;
      for (const step of before) {
        if (seen.size === seen.add(step).size) continue;
        if (++this.visits > MAX_VISITS) return null;
        const instruction = this.decode(step);
        if (this.defines(instruction, place)) found.push(instruction);
        else pending.push(step.address);
      }
    }
    return found;
  }

  /** As `definitions`, but followed through copies between registers and the stack. */
  origins(user: Step, place: Place): Definition[] | null {
    const origins = new Set<Definition>();
    const copies = new Set<Instruction>();
    const pending: [Step, Place][] = [[user, place]];
    for (const [step, each] of pending) {
      const definitions = this.definitions(step, each);
      if (definitions === null) return null;
      for (const definition of definitions) {
        const source = typeof definition === 'string' ? undefined : copiedBy(definition, each);
        const from =
          source?.kind === 'register'
            ? source.name
            : source?.kind === 'memory' && this.isSlot(source) && source;
        if (typeof definition === 'string' || !from) origins.add(definition);
        else if (copies.size < copies.add(definition).size) pending.push([definition, from]);
      }
    }
    return [...origins];
  }
}

const isZero = (operand?: Operand): boolean => operand?.kind === 'immediate' && operand.value === 0;

/** What a plain move puts in the low bytes of `place`. Undefined for any other instruction. */
export function copiedBy(
  { mnemonic, encoding, operands, reads }: Instruction,
  place?: Place,
): Operand | undefined {
  const [target] = operands;
  // With one register for both sources, these spread its lowest lane.
  const isSpread = mnemonic === 'unpcklpd' || (mnemonic === 'shufps' && isZero(operands.at(-1)));
  const sources = operands.slice(encoding === 'sse' ? 0 : 1).filter(({ kind }) => kind !== 'immediate');
  if (isSpread && sources.every((each) => each.kind === 'register' && each.name === reads[0]))
    return sources[0];
  const isElsewhere =
    typeof place === 'object' &&
    !(target?.kind === 'memory' && target.base === place.base && target.displacement === place.displacement);
  return COPIES.test(mnemonic) && !isElsewhere ? operands.at(-1) : undefined;
}

export function holds({ blocks }: NaturalLoop, address: ModuleAddress): boolean {
  return blocks.some(({ start, end }) => address >= start && address < end);
}
