/** What a call site's machine code shows of a maths function's arguments. Where in doubt, it shows nothing. */
import { MAX_EXPONENT, type MathClue } from '../../model/clues.js';
import type { ModuleAddress } from '../../model/names.js';
import type { NaturalLoop } from '../code/control-flow.js';
import { type Instruction, type MemoryOperand, memoryOperand, type Step } from '../code/instruction.js';
import { copiedBy, type Definition, type FunctionCode, holds, overlaps, type Place } from './data-flow.js';

/** With one or two arguments, in xmm0 and xmm1. */
const UNARY = /^(a?(sin|cos|tan)h?|sincos|exp(2|10|m1)?|log(2|10|1p)?|cbrt|erfc?|[lt]gamma|[jy][01])f?$/;
const BINARY = /^(pow|atan2|hypot|fmod|remainder)f?$/;

const FROM_INTEGER = /^cvt(u?si2s|dq2p)[sd]$/;

const MAX_DEPTH = 40;

/** glibc's vector forms, which gfortran calls from -O2, and its forms for finite arguments take the same registers. */
function plainName(symbol: string): string {
  return symbol.replace(/^_ZGV[b-e]N\d+v{1,2}_/, '').replace(/^__(\w+)_finite$/, '$1');
}

export function isMathFunction(symbol: string): boolean {
  return UNARY.test(plainName(symbol)) || BINARY.test(plainName(symbol));
}

/** What is known of the module round a function. */
export interface Surroundings {
  /** Null unless the address is of constants, which the program can't change. */
  readConstant(address: ModuleAddress, length: number): Buffer | null;
  /** The library function that a call names, if it is known. */
  calleeOf(call: Step): string | undefined;
}

function constantOf(origin: Definition, bytes: 4 | 8, { readConstant }: Surroundings): number | null {
  if (typeof origin !== 'string' && /^(pxor|xorp[sd])$/.test(origin.mnemonic) && origin.reads.length === 0)
    return 0;
  const source = typeof origin === 'string' ? undefined : copiedBy(origin);
  let bits: Buffer | null = null;
  if (source?.kind === 'memory' && source.base === null && source.index === null)
    bits = readConstant(source.displacement, source.bytes);
  if (source?.kind === 'immediate') {
    bits = Buffer.alloc(8);
    bits.writeBigUInt64LE(BigInt.asUintN(64, BigInt(source.value)));
  }
  if (bits === null || bits.length < bytes) return null;
  // Every lane of a vector must have the value.
  if (source?.kind === 'memory' && !bits.subarray(bytes).equals(bits.subarray(0, -bytes))) return null;
  return bytes === 4 ? bits.readFloatLE() : bits.readDoubleLE();
}

function examinePower(code: FunctionCode, call: Step, name: string, module: Surroundings): MathClue | null {
  const bytes = name === 'pow' ? 8 : 4;
  const constantIn = (register: string): number | null => {
    const values = new Set(code.origins(call, register)?.map((origin) => constantOf(origin, bytes, module)));
    return values.size === 1 ? ([...values][0] ?? null) : null;
  };
  const exponent = constantIn('v1');
  if (exponent && Number.isInteger(2 * exponent) && Math.abs(exponent) <= MAX_EXPONENT)
    return { kind: 'constant-exponent', name, exponent };
  const origins = code.origins(call, 'v1') ?? [];
  const isConverted = (origin: Definition) =>
    typeof origin !== 'string' && FROM_INTEGER.test(origin.mnemonic);
  // A compiler loads the first value of a loop's counter as a constant.
  const isWhole = (origin: Definition) => Number.isInteger(constantOf(origin, bytes, module));
  return origins.some(isConverted) && origins.every((origin) => isConverted(origin) || isWhole(origin))
    ? { kind: 'integer-exponent', name, isSign: constantIn('v0') === -1 }
    : null;
}

/** A call under a condition may run once in the whole loop, and then moving it gains nothing. */
function runsInEveryIteration(loop: NaturalLoop, { address }: Step): boolean {
  const reached = new Set([loop.header]);
  for (const block of reached) {
    if (address >= block.start && address < block.end) continue;
    if (loop.latches.includes(block)) return false;
    for (const next of block.successors) if (holds(loop, next.start)) reached.add(next);
  }
  return true;
}

/** Loop-invariance as a compiler finds it, but for memory that it must fear to be changed, and that isn't. */
class Invariance {
  private readonly body: Instruction[];
  private readonly known = new Map<Instruction, boolean>();

  constructor(
    private readonly code: FunctionCode,
    private readonly loop: NaturalLoop,
    private readonly module: Surroundings,
  ) {
    this.body = code.instructionsOf(loop);
  }

  /** Whether the instruction gives the same result in every iteration. */
  ofResult(instruction: Instruction, depth = 0): boolean {
    const known = this.known.get(instruction);
    if (known !== undefined) return known;
    // A value that depends on itself changes.
    this.known.set(instruction, false);
    const isSame = depth < MAX_DEPTH && this.ofInputs(instruction, depth + 1);
    this.known.set(instruction, isSame);
    return isSame;
  }

  private ofInputs(instruction: Instruction, depth: number): boolean {
    const all = (places: Place[]): boolean =>
      places.every((place) => this.ofPlace(instruction, place, depth));
    if (instruction.flow === 'call') {
      const name = this.module.calleeOf(instruction) ?? '';
      return isMathFunction(name) && all(BINARY.test(plainName(name)) ? ['v0', 'v1'] : ['v0']);
    }
    const { mnemonic, operands, reads, readsFlags } = instruction;
    // Such as a read of the clock, or of the x87's own stack.
    if (readsFlags || operands.length < 2) return false;
    const memory = memoryOperand(instruction);
    if (!all(reads)) return false;
    if (memory === undefined) return true;
    if (!all(addressRegisters(memory))) return false;
    if (mnemonic === 'lea' || !memory.isRead) return true;
    if (this.code.isSlot(memory) && !this.code.isShared(memory)) return all([memory]);
    return this.isUnchanged(instruction, memory, depth);
  }

  private ofPlace(user: Instruction, place: Place, depth: number): boolean {
    const definitions = this.code.definitions(user, place);
    if (definitions === null) return false;
    const inside = definitions.filter((each) => typeof each !== 'string' && holds(this.loop, each.address));
    if (inside.length === 0) return true;
    if (definitions.length === 1) return this.ofResult(inside[0] as Instruction, depth);
    // A compiler loads a constant again after each call, in preference to keeping it on the stack.
    const constants = new Set(definitions.map((each) => constantOf(each, 8, this.module)));
    return constants.size === 1 && !constants.has(null);
  }

  /**
   * A scalar is taken to lie outside the arrays that the loop steps through. A store to one fixed address, an inner
   * loop or an unknown call may well change it.
   */
  private isUnchanged(load: Instruction, memory: MemoryOperand, depth: number): boolean {
    const isAbsolute = memory.base === null && memory.index === null;
    if (isAbsolute && this.module.readConstant(memory.displacement, memory.bytes) !== null) return true;
    if (this.loop.children.length > 0) return false;
    return this.body.every((other) => {
      if (other.flow === 'call') return isMathFunction(this.module.calleeOf(other) ?? '');
      const store = memoryOperand(other);
      if (!store?.isWritten) return true;
      if (this.code.isSlot(store)) return store.base !== memory.base || !overlaps(store, memory);
      if (store.base === null && store.index === null) return !isAbsolute || !overlaps(store, memory);
      const isFixed = addressRegisters(store).every((name) => this.ofPlace(other, name, depth));
      if (!isFixed) return store.base === null || store.base !== memory.base;
      if (store.index !== null || memory.index !== null) return false;
      return !overlaps(store, memory) || this.areOtherArguments([load, memory], [other, store]);
    });
  }

  /** Whether two addresses are each one of the function's own arguments, and not the same one. */
  private areOtherArguments(...accesses: [Instruction, MemoryOperand][]): boolean {
    const origins = accesses.flatMap(([user, { base }]) => (base && this.code.origins(user, base)) || [null]);
    return (
      origins.length === 2 && origins.every((each) => typeof each === 'string') && origins[0] !== origins[1]
    );
  }
}

function addressRegisters({ base, index }: MemoryOperand): Place[] {
  return [base, index].flatMap((name) => name ?? []);
}

/** `address` is inside a call of the maths function `symbol`. */
export function examineMathCall(
  code: FunctionCode,
  address: ModuleAddress,
  symbol: string,
  module: Surroundings,
): MathClue | null {
  const [name, call] = [plainName(symbol), code.at(address)];
  if (call?.flow !== 'call') return null;
  const loop = code.loopAt(address);
  if (loop && runsInEveryIteration(loop, call) && new Invariance(code, loop, module).ofResult(call))
    return { kind: 'invariant-call', name };
  return /^powf?$/.test(name) ? examinePower(code, call, name, module) : null;
}
