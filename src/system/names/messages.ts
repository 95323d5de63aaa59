/**
 * Names a few functions of a stripped libgfortran by the error messages that they refer to. Formatted and unformatted
 * statements enter it through the same functions, so only these show that a statement formats.
 */
import { basename } from 'node:path';
import type { ModuleAddress } from '../../model/names.js';
import type { ElfFile } from '../elf/file.js';

const X86_64 = 62;
const LEA_BYTES = 7;

const FUNCTIONS_BY_MESSAGE = [
  ['Insufficient data descriptors in format after reversion', 'formatted_transfer'],
  ['list_formatted_write(): Bad type', 'list_formatted_write'],
  ['Bad type for list read', 'list_formatted_read'],
] as const;

/** Gives the name of the function with this start and size, or null. It reads x86-64's instructions only. */
export function namesByMessages(elf: ElfFile): (start: ModuleAddress, size: number) => string | null {
  const [text, strings] = [elf.section('.text'), elf.section('.rodata')];
  if (!basename(elf.path).startsWith('libgfortran') || elf.machine !== X86_64 || !text || !strings)
    return () => null;
  let namesByAddress: Map<ModuleAddress, string> | undefined;
  const findMessages = (content: Buffer): Map<ModuleAddress, string> =>
    new Map(
      FUNCTIONS_BY_MESSAGE.flatMap(([message, name]): [ModuleAddress, string][] => {
        const offset = content.indexOf(`${message}\0`);
        return offset < 0 ? [] : [[strings.address + offset, name]];
      }),
    );

  return (start, size) => {
    if (start < text.address || start + size > text.address + text.size) return null;
    namesByAddress ??= findMessages(elf.read(strings));
    const code = elf.read(text, start - text.address, size);
    for (let at = 0; at + LEA_BYTES <= code.length; at++) {
      // `lea distance(%rip), %register`
      const isLea = code[at + 1] === 0x8d && (code.readUInt8(at + 2) & 0xc7) === 0x05;
      const name = isLea && namesByAddress.get(start + at + LEA_BYTES + code.readInt32LE(at + 3));
      if (name) return name;
    }
    return null;
  };
}
