/** Tells a loop that only moves array elements from one that computes. */
import type { ModuleAddress } from '../../model/names.js';
import { type Instruction, memoryOperand } from '../code/instruction.js';
import type { FunctionCode } from './data-flow.js';

/** These move values, or gather several into one vector, and change none. */
const MOVES = /^(mov(?!sx|msk)|p?unpck|p?shuf|p?ins(r|ert)|p?extr|perm)/;
const COUNTING = /^(add|sub|lea|inc|dec|cmp|test|imul|shl|sal|movsxd?|cdqe|nop|xchg|j[a-z]+)$/;

/** `rep movs`, a loop in one instruction, which compilers use for a copy whose size they know. */
function isStringMove({ mnemonic, operands }: Instruction): boolean {
  return /^movs[bwdq]$/.test(mnemonic) && operands.every(({ kind }) => kind !== 'register');
}

export function isInCopyLoop(code: FunctionCode, address: ModuleAddress): boolean {
  // A sample may land on the instruction that follows.
  if ([code.at(address), code.at(address - 1)].some((each) => each && isStringMove(each))) return true;
  const loop = code.loopAt(address);
  if (loop?.blocks.length !== 1) return false;
  const body = code.instructionsOf(loop);
  const elementOf = (instruction: Instruction) => {
    const memory = memoryOperand(instruction);
    return memory && (memory.isRead || memory.isWritten) && !code.isSlot(memory) ? memory : undefined;
  };
  // The registers that hold elements. Anything but a move that touches one computes, or uses it as an index.
  const loaded = new Set<string>();
  let stores = 0;
  for (const instruction of body) {
    const { mnemonic, reads, writes } = instruction;
    const element = elementOf(instruction);
    const hasElement = reads.some((name) => loaded.has(name));
    if (loaded.has(element?.base ?? '') || loaded.has(element?.index ?? '')) return false;
    if (!MOVES.test(mnemonic) && (!COUNTING.test(mnemonic) || hasElement || element)) return false;
    if (element?.isWritten && !hasElement) return false;
    if (element?.isWritten) stores++;
    for (const name of writes) {
      if (hasElement || element?.isRead) loaded.add(name);
      else loaded.delete(name);
    }
  }
  return stores > 0;
}
