import type { ModuleAddress, ModuleIdentity, ResolvedAddress } from '../../model/names.js';
import { findClues } from '../clues/clues.js';
import { readBuildId } from '../elf/build-id.js';
import { hasDebugInfo, openDebugFile } from '../elf/debug-file.js';
import { isFileError, unlessDamaged } from '../elf/error.js';
import { ElfFile } from '../elf/file.js';
import { findLibraryCalls } from './calls.js';
import { demangleSymbols } from './demangle.js';
import { describeAddress } from './describe.js';
import { findOrigin } from './generated.js';
import { findHolders, type Holder } from './holders.js';
import { type DebugFrame, readDebugFrames } from './lines.js';
import { findUnoptimised } from './optimisation.js';

export { unnamedAddress } from './describe.js';

export type ModuleNames =
  | {
      status: 'resolved';
      /** Has every address that was asked for, named or not. */
      addresses: Map<ModuleAddress, ResolvedAddress>;
      /** Whether there is a .symtab, its own or a debug file's. Without one only exported code has names. */
      hasSymbolTable: boolean;
      lines: 'present' | 'no-debug-info' | 'no-symbolizer';
      /** False when C++ names were met and no demangler could be run. */
      demangled: boolean;
    }
  | {
      status: 'missing' | 'changed' | 'unreadable';
      /** A clause that names the file and the cause. */
      reason: string;
    };

/**
 * Names addresses in one module, if the file is still the one that the job ran. A bad file gives a status,
 * never a rejection. Calls for different modules may overlap; each runs one outside program at a time.
 */
export async function resolveAddresses(
  module: ModuleIdentity,
  addresses: readonly ModuleAddress[],
): Promise<ModuleNames> {
  let elf: ElfFile | undefined;
  let debugFile: ElfFile | undefined;
  try {
    elf = ElfFile.open(module.path);
    const mismatch = explainMismatch(module, elf);
    if (mismatch) return { status: 'changed', reason: mismatch };
    if (!hasDebugInfo(elf) || !elf.section('.symtab')) debugFile = openDebugFile(elf);
    const ascending = [...new Set(addresses)].sort((a, b) => a - b);
    return await resolveInFile(elf, debugFile, ascending);
  } catch (error) {
    if (!isFileError(error)) throw error;
    if (error.code === 'ENOENT' || error.code === 'ENOTDIR') {
      return { status: 'missing', reason: `${module.path} does not exist on this machine` };
    }
    return { status: 'unreadable', reason: `${module.path} can't be read: ${error.message}` };
  } finally {
    debugFile?.close();
    elf?.close();
  }
}

/** Why `elf` can't be taken for the file that the job ran, or null when it is that file. */
export function explainMismatch(recorded: ModuleIdentity, elf: ElfFile): string | null {
  const changed = `${recorded.path} has changed since the job ran`;
  if (recorded.buildId)
    return readBuildId(elf) === recorded.buildId ? null : `${changed}: its build id differs`;
  if (recorded.sizeBytes === 0) {
    return `${recorded.path} may have changed since the job ran: neither its build id nor its size was recorded`;
  }
  if (elf.sizeBytes !== recorded.sizeBytes) return `${changed}: its size differs`;
  if (elf.modifiedEpochSeconds !== Math.floor(recorded.modifiedEpochSeconds)) {
    return `${changed}: its modification time differs`;
  }
  return null;
}

async function resolveInFile(
  elf: ElfFile,
  debugFile: ElfFile | undefined,
  addresses: readonly ModuleAddress[],
): Promise<ModuleNames> {
  const holders = findHolders(elf, debugFile, addresses);
  const debugInfo = [elf, debugFile].find((file) => file && hasDebugInfo(file));
  const answers = debugInfo && (await readDebugFrames(debugInfo, addressesNeedingLines(holders)));
  const frames = answers ?? new Map<ModuleAddress, DebugFrame[]>();
  const { sourceNames, demangled } = await demangleSymbols(symbolsIn(holders, frames), elf, debugInfo);

  const files = [...frames.values()].flatMap((inlined) => inlined.flatMap(({ file }) => file ?? []));
  const unoptimised = debugInfo ? findUnoptimised(debugInfo, addresses, files) : new Map();

  const calls = unlessDamaged(() => findLibraryCalls(elf, debugFile, addresses), new Map());

  const clues = unlessDamaged(() => findClues(elf, frames, calls), new Map());

  const facts = { path: elf.path, frames, sourceNames, unoptimised, calls, clues };
  const withoutLines = debugInfo ? 'no-symbolizer' : 'no-debug-info';
  return {
    status: 'resolved',
    addresses: new Map(
      [...holders].map(([address, holder]) => [address, describeAddress(address, holder, facts)]),
    ),
    hasSymbolTable: [elf, debugFile].some((file) => file?.section('.symtab')),
    lines: answers ? 'present' : withoutLines,
    demangled,
  };
}

/** The addresses themselves, and the start of each anonymous outlined body, whose line becomes its name. */
function addressesNeedingLines(holders: ReadonlyMap<ModuleAddress, Holder>): ModuleAddress[] {
  const addresses = new Set(holders.keys());
  for (const holder of holders.values()) {
    if (holder.kind === 'function' && findOrigin(holder.symbol).symbol === null) addresses.add(holder.start);
  }
  // An address from a damaged recording may have no hexadecimal form that the tools could echo.
  return [...addresses].filter((address) => Number.isSafeInteger(address) && address >= 0);
}

function symbolsIn(
  holders: ReadonlyMap<ModuleAddress, Holder>,
  frames: ReadonlyMap<ModuleAddress, readonly DebugFrame[]>,
): Set<string> {
  const symbols = new Set<string>();
  for (const [address, holder] of holders) {
    if (holder.kind !== 'unnamed') symbols.add(holder.symbol);
    for (const { symbol } of frames.get(address)?.slice(1) ?? []) if (symbol) symbols.add(symbol);
  }
  return symbols;
}
