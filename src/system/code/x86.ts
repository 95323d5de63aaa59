/** Decodes x86-64 machine code with iced-x86. */
import { createRequire } from 'node:module';
import type * as Iced from 'iced-x86';
import type { ModuleAddress } from '../../model/names.js';
import type { Flow, Instruction, Operand, RegisterName, Step } from './instruction.js';

let library: typeof Iced | null | undefined;

function load(): typeof Iced | null {
  try {
    return createRequire(import.meta.url)('iced-x86');
  } catch (error) {
    // WebAssembly reserves 10 GB of addresses, which `ulimit -v` may refuse, and `node --jitless` has none.
    if (error instanceof RangeError || error instanceof ReferenceError) return null;
    throw error;
  }
}

/** Whether the disassembler can run in this process. The first call loads it, which takes 60 ms. */
export function canDecodeX86(): boolean {
  if (library === undefined) library = load();
  return library !== null;
}

/** By iced's FlowControl. */
const FLOWS: Flow[] = [
  'next',
  'jump',
  'indirect-jump',
  'branch',
  'stop',
  'call',
  'call',
  'stop',
  'next',
  'stop',
];

function decodeEach<Result>(
  code: Uint8Array,
  start: ModuleAddress,
  convert: (iced: typeof Iced, raw: Iced.Instruction, step: Step) => Result,
): Result[] {
  if (!canDecodeX86() || !library) return [];
  const decoder = new library.Decoder(64, code, library.DecoderOptions.None);
  const raw = new library.Instruction();
  decoder.ip = BigInt(start);
  const results: Result[] = [];
  for (let address = start; address < start + code.length; ) {
    decoder.decodeOut(raw);
    const flow = FLOWS[raw.flowControl] ?? 'stop';
    const target = flow === 'next' ? 0 : Number(raw.nearBranchTarget);
    const length = Math.max(1, raw.length);
    const isCompareAndSwap = raw.mnemonic === library.Mnemonic.Cmpxchg;
    results.push(convert(library, raw, { address, length, flow, target: target || null, isCompareAndSwap }));
    address += length;
  }
  raw.free();
  decoder.free();
  return results;
}

/** Ten times as quick as `decodeX86`. Both give nothing unless `canDecodeX86`. */
export function stepsOfX86(code: Uint8Array, start: ModuleAddress): Step[] {
  return decodeEach(code, start, (_iced, _raw, step) => step);
}

const registers = new Map<number, { name: RegisterName; bytes: number }>();

function describeRegister({ RegisterExt, Register }: typeof Iced, register: number) {
  let known = registers.get(register);
  if (known === undefined) {
    const number = RegisterExt.number(RegisterExt.fullRegister(register));
    let name = String(Register[register]).toLowerCase();
    if (RegisterExt.isGPR(register)) name = `r${number}`;
    if (RegisterExt.isVectorRegister(register)) name = `v${number}`;
    known = { name, bytes: RegisterExt.size(register) };
    registers.set(register, known);
  }
  return known;
}

/** A write under a condition or a mask keeps some of the old value, and so reads it. */
function useOf({ OpAccess }: typeof Iced, access: number): { isRead: boolean; isWritten: boolean } {
  return {
    isRead: access !== OpAccess.None && access !== OpAccess.Write && access !== OpAccess.NoMemAccess,
    isWritten: access >= OpAccess.Write && access <= OpAccess.ReadCondWrite,
  };
}

function readOperand(iced: typeof Iced, raw: Iced.Instruction, at: number, access: number): Operand[] {
  const { OpKind, OpAccess, Register } = iced;
  const kind = raw.opKind(at);
  const use = useOf(iced, access);
  if (kind === OpKind.Register)
    return [{ kind: 'register', ...describeRegister(iced, raw.opRegister(at)), ...use }];
  if (kind >= OpKind.Immediate8 && kind <= OpKind.Immediate32to64)
    return [
      {
        kind: 'immediate',
        value: Number(BigInt.asIntN(kind === OpKind.Immediate32 ? 32 : 64, raw.immediate(at))),
      },
    ];
  if (kind !== OpKind.Memory) return [];
  const nameOf = (register: number): RegisterName | null =>
    register === Register.None || register === Register.RIP ? null : describeRegister(iced, register).name;
  return [
    {
      kind: 'memory',
      base: nameOf(raw.memoryBase) ?? (raw.segmentPrefix === Register.FS ? 'fs' : null),
      index: nameOf(raw.memoryIndex),
      scale: raw.memoryIndexScale,
      displacement: Number(BigInt.asIntN(64, raw.memoryDisplacement)),
      bytes: iced.MemorySizeExt.size(raw.memorySize),
      isRead: use.isRead && access !== OpAccess.CondWrite,
      isWritten: use.isWritten,
    },
  ];
}

let factory: Iced.InstructionInfoFactory | undefined;

function readInstruction(iced: typeof Iced, raw: Iced.Instruction, step: Step): Instruction {
  factory ??= new iced.InstructionInfoFactory();
  const info = factory.info(raw);
  const operands: Operand[] = [];
  for (let at = 0; at < raw.opCount; at++) operands.push(...readOperand(iced, raw, at, info.opAccess(at)));
  const memory = operands.find((operand) => operand.kind === 'memory');
  const reads = new Set(
    operands.flatMap((each) => (each.kind === 'register' && each.isRead ? each.name : [])),
  );
  const writes = new Set<RegisterName>();
  for (const used of info.usedRegisters() as Iced.UsedRegister[]) {
    const { name } = describeRegister(iced, used.register);
    const { isRead, isWritten } = useOf(iced, used.access);
    if (isRead && name !== memory?.base && name !== memory?.index) reads.add(name);
    if (isWritten) writes.add(name);
    used.free();
  }
  info.free();
  const encoding =
    raw.encoding === iced.EncodingKind.Legacy
      ? 'sse'
      : raw.encoding === iced.EncodingKind.EVEX
        ? 'avx512'
        : 'avx';
  const spelt = String(iced.Mnemonic[raw.mnemonic]).toLowerCase();
  const mnemonic = encoding === 'sse' ? spelt : spelt.replace(/^v/, '');
  return {
    ...step,
    mnemonic,
    encoding,
    operands,
    reads: [...reads],
    writes: [...writes],
    readsFlags: raw.rflagsRead !== 0,
    writesFlags: raw.rflagsModified !== 0,
    isAtomic: raw.hasLockPrefix || (mnemonic === 'xchg' && memory !== undefined),
  };
}

/** `code` must begin with an instruction, which is at `start` in its module. */
export function decodeX86(code: Uint8Array, start: ModuleAddress): Instruction[] {
  return decodeEach(code, start, readInstruction);
}
