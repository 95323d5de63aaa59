/** What an x86-64 instruction does, by its mnemonic. */
import { getOrCreate } from '../../model/collections.js';
import type { Instruction, Operand, RegisterName } from './instruction.js';

export type Arithmetic = 'add' | 'multiply' | 'fused' | 'divide' | 'root' | 'extreme';

export interface Operation {
  /** Null unless it computes with floating-point numbers. */
  arithmetic: Arithmetic | null;
  /** Of what it computes with; null for an instruction that only moves bits. */
  elementBytes: number | null;
  isPacked: boolean;
  /** Its result is its last operand, as far as this analysis goes. */
  isCopy: boolean;
  /** It keeps the rest of a vector register, which nothing then reads: only its last operand is an input. */
  ignoresOldValue: boolean;
}

const ARITHMETIC: [RegExp, Arithmetic][] = [
  [/^(h?add|h?sub|addsub)[ps][sd]$/, 'add'],
  [/^(mul|rcp(14)?|rsqrt(14)?)[ps][sd]$/, 'multiply'],
  [/^fn?m(add|sub)+\d*[ps][sd]$/, 'fused'],
  [/^div[ps][sd]$/, 'divide'],
  [/^sqrt[ps][sd]$/, 'root'],
  [/^(min|max)[ps][sd]$/, 'extreme'],
];
const PACKED_INTEGER = /^p(add|sub|mull|min|max|abs|cmpeq|cmpgt|s[lr][la]v?)(?:[us]{0,2})([bwdq])$/;
const BYTES: Record<string, number> = { b: 1, w: 2, d: 4, q: 8 };
const COPY = /^(mov(sxd|[dq]|s[sd]|[au]p[sd]|dq[au]\d*|ddup)?|p?broadcast(s[sd]|[dq]))$/;
const MERGING = /^(cvt\w+2s[sd]|(sqrt|rcp(14)?|rsqrt(14)?|round|rndscale|mov)s[sd])$/;

const operations = new Map<string, Operation>();

export function operationOf({ mnemonic }: Instruction): Operation {
  return getOrCreate(operations, mnemonic, () => {
    const arithmetic = ARITHMETIC.find(([pattern]) => pattern.test(mnemonic))?.[1] ?? null;
    const integerBytes = BYTES[PACKED_INTEGER.exec(mnemonic)?.[2] ?? ''] ?? null;
    return {
      arithmetic,
      elementBytes: arithmetic ? (mnemonic.endsWith('d') ? 8 : 4) : integerBytes,
      isPacked: arithmetic ? mnemonic.at(-2) === 'p' : integerBytes !== null,
      isCopy: COPY.test(mnemonic),
      ignoresOldValue: MERGING.test(mnemonic),
    };
  });
}

export const isVector = (name: RegisterName | null): boolean => name?.[0] === 'v';

export const bytesOf = (operand: Operand | undefined): number =>
  operand === undefined || operand.kind === 'immediate' ? 0 : operand.bytes;

/** The width of its widest vector register; 0 if it has none. */
export function vectorBytes({ operands }: Instruction): number {
  return Math.max(
    0,
    ...operands.map((each) => (each.kind === 'register' && isVector(each.name) ? each.bytes : 0)),
  );
}

/** How many numbers it computes. */
export function lanesOf(instruction: Instruction): number {
  const { isPacked, elementBytes } = operationOf(instruction);
  return isPacked ? Math.max(1, vectorBytes(instruction) / (elementBytes ?? 8)) : 1;
}

export function isIntegerDivision({ mnemonic }: Instruction): boolean {
  return mnemonic === 'div' || mnemonic === 'idiv';
}

/** The registers whose values its result depends on, without those that form an address. */
export function inputsOf(instruction: Instruction): RegisterName[] {
  if (!operationOf(instruction).ignoresOldValue) return instruction.reads;
  const last = instruction.operands.findLast((operand) => operand.kind !== 'immediate');
  return last?.kind === 'register' ? [last.name] : [];
}

/** Those that a call may change, in the System V ABI. */
export const CALLER_SAVED: RegisterName[] = [
  ...[0, 1, 2, 6, 7, 8, 9, 10, 11].map((number) => `r${number}`),
  ...Array.from({ length: 32 }, (_, number) => `v${number}`),
];
