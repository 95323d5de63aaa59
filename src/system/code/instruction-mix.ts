/** Counts what a pass round a loop of x86-64 code does. */
import { addTo, sumOf } from '../../model/collections.js';
import type { InstructionMix, LoopCode } from '../../model/loops.js';
import { type Instruction, memoryOperand, STACK_POINTER } from './instruction.js';
import { isIntegerDivision, isVector, lanesOf, operationOf, vectorBytes } from './operations.js';
import type { Executed, Pass } from './symbolic.js';

export type Width = Pick<LoopCode, 'vectorBits' | 'elementBytes' | 'instructionSet'>;

function commonest<Key>(weights: Iterable<[Key, number]>): Key | undefined {
  const totals = new Map<Key, number>();
  for (const [key, weight] of weights) addTo(totals, key, weight);
  return [...totals].sort((a, b) => b[1] - a[1])[0]?.[0];
}

const SMALLEST_VECTOR_BYTES = 16;

export function widthOf(code: readonly Instruction[]): Width {
  const floats = code.filter((each) => operationOf(each).arithmetic !== null);
  const moved = code.flatMap((each) => {
    const memory = memoryOperand(each);
    const isData = memory && (memory.isRead || memory.isWritten) && (memory.base ?? memory.index) !== null;
    return isData && (memory.base !== STACK_POINTER || memory.index !== null) ? memory.bytes : [];
  });
  const bytes =
    commonest(floats.map((each) => [operationOf(each).isPacked ? vectorBytes(each) : 0, lanesOf(each)])) ??
    commonest(moved.map((each) => [each < SMALLEST_VECTOR_BYTES ? 0 : each, each]));
  const typed = floats.length > 0 ? floats : code.filter((each) => operationOf(each).elementBytes !== null);
  const encodings = new Set(code.filter((each) => vectorBytes(each) > 0).map(({ encoding }) => encoding));
  return {
    vectorBits: 8 * (bytes ?? 0),
    elementBytes:
      commonest(typed.map((each) => [operationOf(each).elementBytes, 1])) ??
      commonest(moved.filter((each) => each > 0 && each < SMALLEST_VECTOR_BYTES).map((each) => [each, 1])) ??
      null,
    instructionSet: (['avx512', 'avx', 'sse'] as const).find((each) => encodings.has(each)) ?? null,
  };
}

/** What its memory operand holds. A move does not say, so the loop's other instructions do. */
export function elementsOf(instruction: Instruction, width: Width): { bytes: number; elements: number } {
  const { bytes: stated = 0, index = null } = memoryOperand(instruction) ?? {};
  const whole = Math.min(64, Math.max(1, stated));
  if (isVector(index))
    return { bytes: whole, elements: Math.max(1, Math.floor(vectorBytes(instruction) / whole)) };
  if (whole % SMALLEST_VECTOR_BYTES !== 0) return { bytes: whole, elements: 1 };
  const isWidened = /^(cvt(ps|dq)2pd|pmov[sz]xdq)$/.test(instruction.mnemonic);
  const bytes = isWidened ? 4 : (operationOf(instruction).elementBytes ?? width.elementBytes ?? 8);
  return { bytes, elements: Math.ceil(whole / bytes) };
}

/** `own` are the loop's instructions, without those of loops inside it. */
export function mixOf(pass: Pass, own: readonly Executed[], width: Width): InstructionMix {
  const count = (test: (instruction: Instruction) => boolean): number =>
    own.filter(({ instruction }) => test(instruction)).length;
  const doing = (...kinds: string[]): Executed[] =>
    own.filter(({ instruction }) => kinds.includes(operationOf(instruction).arithmetic ?? ''));
  const lanes = (some: readonly Executed[]): number => sumOf(some, ({ instruction }) => lanesOf(instruction));
  const moved = (use: 'isRead' | 'isWritten'): number =>
    sumOf(own, ({ instruction }) =>
      memoryOperand(instruction)?.[use] ? elementsOf(instruction, width).elements : 0,
    );
  const isInvariant = ({ source }: Executed): boolean => source !== null && pass.isInvariant(source);

  const divisions = doing('divide');
  const divisors = new Set<string | undefined>();
  const repeated = divisions.filter(
    (done) => !isInvariant(done) && divisors.size === divisors.add(done.source?.key).size,
  );
  const integerDivisions = own.filter(({ instruction }) => isIntegerDivision(instruction));
  return {
    instructions: count(({ mnemonic }) => mnemonic !== 'nop'),
    flops: lanes(doing('add', 'multiply', 'divide', 'root', 'extreme')) + 2 * lanes(doing('fused')),
    divisions: lanes(divisions),
    invariantDivisions: lanes(divisions.filter(isInvariant)),
    repeatedDivisions: lanes(repeated),
    squareRoots: lanes(doing('root')),
    integerDivisions: integerDivisions.length,
    invariantIntegerDivisions: integerDivisions.filter(isInvariant).length,
    loads: moved('isRead'),
    stores: moved('isWritten'),
    calls: count(({ flow }) => flow === 'call'),
    atomics: count(({ isAtomic }) => isAtomic),
    branches: Math.max(0, count(({ flow }) => flow === 'branch' || flow === 'indirect-jump') - 1),
  };
}

/** A small integer or a mask has the bits of a subnormal number, so a register that ever holds one is left out. */
export function floatRegistersOf(code: readonly Instruction[]): number {
  const maskOf = (names: readonly string[]): number =>
    names.reduce(
      (mask, name) =>
        isVector(name) && Number(name.slice(1)) < 16 ? mask | (1 << Number(name.slice(1))) : mask,
      0,
    );
  const isInteger = ({ mnemonic, reads }: Instruction): boolean =>
    /^(p(?!erm|xor)|mov[dq]$|movdq|cvt\w*2dq)/.test(mnemonic) &&
    !(mnemonic === 'movq' && reads.some(isVector));
  const floats = code.filter((each) => operationOf(each).arithmetic !== null);
  return (
    maskOf(floats.flatMap(({ reads, writes }) => [...reads, ...writes])) &
    ~maskOf(code.filter(isInteger).flatMap(({ writes }) => writes))
  );
}
