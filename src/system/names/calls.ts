/**
 * Which library function a call instruction names. The stack often can't tell: the function may have jumped on to
 * another, as libgfortran's entries do, or be a variant for this processor that has no symbol, as memcpy and sin are.
 */
import { activityOfCall } from '../../model/code-kinds.js';
import { getOrCreate } from '../../model/collections.js';
import type { ModuleAddress } from '../../model/names.js';
import type { ElfFile } from '../elf/file.js';
import { findSlotTargets, findStubTargets } from '../elf/plt.js';
import { findFunctions } from './holders.js';

const LONGEST_CALL_BYTES = 6;

/** A call goes to an address, or through a slot of the global offset table, as with -fno-plt. */
type Call = { target: ModuleAddress } | { slot: ModuleAddress } | null;

/** By ELF machine number. `code` ends at `end`, the address to which the call returns. */
const DECODERS = new Map<number, (code: Buffer, end: ModuleAddress) => Call>([
  [
    62,
    (code, end) => {
      if (code[1] === 0xe8) return { target: end + code.readInt32LE(2) };
      return code[0] === 0xff && code[1] === 0x15 ? { slot: end + code.readInt32LE(2) } : null;
    },
  ],
  [
    183,
    (code, end) => {
      // `bl` has a signed count of instructions in its low 26 bits.
      const instruction = code.readInt32LE(2);
      return instruction >>> 26 === 0b100101 ? { target: end - 4 + ((instruction << 6) >> 4) } : null;
    },
  ],
]);

/** A caller's frame has the address of its call's last byte. Other addresses are left out. */
export function findLibraryCalls(
  elf: ElfFile,
  debugFile: ElfFile | undefined,
  addresses: readonly ModuleAddress[],
): Map<ModuleAddress, string> {
  const [decode, text] = [DECODERS.get(elf.machine), elf.section('.text')];
  if (!decode || !text) return new Map();
  const [targets, callsBySlot] = [
    new Map<ModuleAddress, ModuleAddress>(),
    new Map<number, ModuleAddress[]>(),
  ];
  for (const address of addresses) {
    const offset = address + 1 - LONGEST_CALL_BYTES - text.address;
    if (!Number.isSafeInteger(offset) || offset < 0 || offset + LONGEST_CALL_BYTES > text.size) continue;
    const code = elf.read(text, offset, LONGEST_CALL_BYTES);
    const call = code.length === LONGEST_CALL_BYTES ? decode(code, address + 1) : null;
    if (call && 'slot' in call) getOrCreate(callsBySlot, call.slot, () => []).push(address);
    else if (call) targets.set(address, call.target);
  }

  const ascending = [...new Set(targets.values())].sort((a, b) => a - b);
  const symbols = findStubTargets(elf, ascending);
  const linkedIn = ascending.filter((target) => !symbols.has(target));
  if (linkedIn.length > 0)
    for (const [target, holder] of findFunctions(debugFile ? [elf, debugFile] : [elf], linkedIn))
      if (holder.kind === 'function' && holder.start === target) symbols.set(target, holder.symbol);

  const calls = findSlotTargets(elf, callsBySlot);
  for (const [address, target] of targets) calls.set(address, symbols.get(target) ?? '');
  return new Map([...calls].filter(([, symbol]) => activityOfCall(symbol) !== null));
}
