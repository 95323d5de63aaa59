/** Machine instructions as plain data. */
import type { ModuleAddress } from '../../model/names.js';

export type Flow = 'next' | 'call' | 'jump' | 'branch' | 'indirect-jump' | 'stop';

/** All that finding loops needs of an instruction, on any processor. */
export interface Step {
  address: ModuleAddress;
  length: number;
  /** A `branch` is conditional. A `stop` is a return or a trap. */
  flow: Flow;
  /** Of a direct jump, branch or call. */
  target: ModuleAddress | null;
  isCompareAndSwap?: boolean;
}

/** `r0` to `r15` in the order of their encoding (rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8…), `v0` to `v31`, `k0` to `k7`. */
export type RegisterName = string;

export const STACK_POINTER = 'r4';
export const FRAME_POINTER = 'r5';

interface Use {
  isRead: boolean;
  isWritten: boolean;
  bytes: number;
}

export interface RegisterOperand extends Use {
  kind: 'register';
  name: RegisterName;
}

export interface MemoryOperand extends Use {
  kind: 'memory';
  /** With neither base nor index, `displacement` is an address in the module. The base `fs` is thread-local storage. */
  base: RegisterName | null;
  index: RegisterName | null;
  scale: number;
  displacement: number;
}

export type Operand = RegisterOperand | MemoryOperand | { kind: 'immediate'; value: number };

/** An x86-64 instruction. */
export interface Instruction extends Step {
  /** Intel's, in lower case, without the `v` of its AVX form: `mulsd`, `fmadd231pd`. */
  mnemonic: string;
  encoding: 'sse' | 'avx' | 'avx512';
  /** The destination comes first. */
  operands: Operand[];
  /** With those that it does not name, and without those that only form an address. */
  reads: RegisterName[];
  writes: RegisterName[];
  readsFlags: boolean;
  writesFlags: boolean;
  isAtomic: boolean;
}

export function memoryOperand({ operands }: Instruction): MemoryOperand | undefined {
  return operands.find((operand) => operand.kind === 'memory');
}
