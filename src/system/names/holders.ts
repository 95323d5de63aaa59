import type { ModuleAddress } from '../../model/names.js';
import { searchAmong } from '../elf/address-search.js';
import { forEachUnwindRange } from '../elf/eh-frame.js';
import { unlessDamaged } from '../elf/error.js';
import type { ElfFile } from '../elf/file.js';
import { findStubTargets } from '../elf/plt.js';
import { type FunctionSymbol, forEachFunction } from '../elf/symbols.js';
import { MAX_SYMBOL_LENGTH } from './generated.js';
import { namesByMessages } from './messages.js';

/** The code that encloses an address: a function, a PLT stub, or code with no symbol. */
export type Holder =
  | { kind: 'function'; symbol: string; start: ModuleAddress }
  | { kind: 'stub'; symbol: string }
  | { kind: 'unnamed'; start: ModuleAddress };

/** Finds each address's holder. `addresses` must be ascending and distinct. */
export function findHolders(
  elf: ElfFile,
  debugFile: ElfFile | undefined,
  addresses: readonly ModuleAddress[],
): Map<ModuleAddress, Holder> {
  const holders = findFunctions(debugFile ? [elf, debugFile] : [elf], addresses);
  const unplaced = () => addresses.filter((address) => !holders.has(address));

  for (const [address, symbol] of unlessDamaged(() => findStubTargets(elf, unplaced()), new Map())) {
    holders.set(address, { kind: 'stub', symbol });
  }

  const unnamed = unplaced();
  for (const address of unnamed) holders.set(address, { kind: 'unnamed', start: address });
  const forEachUnnamed = searchAmong(unnamed);
  const nameByMessage = namesByMessages(elf);
  const placeInRange = (start: number, size: number): void => {
    let holder: Holder | undefined;
    forEachUnnamed(start, size, (address) => {
      if (holder === undefined) {
        const symbol = nameByMessage(start, size);
        holder = symbol === null ? { kind: 'unnamed', start } : { kind: 'function', symbol, start };
      }
      holders.set(address, holder);
    });
  };
  if (unnamed.length > 0) unlessDamaged(() => forEachUnwindRange(elf, placeInRange), undefined);
  return holders;
}

/** One pass over the symbol tables, which need be neither sorted nor kept in memory. */
export function findFunctions(
  files: ElfFile[],
  addresses: readonly ModuleAddress[],
): Map<ModuleAddress, Holder> {
  const best = new Map<ModuleAddress, Candidate>();
  const forEachInside = searchAmong(addresses);
  const offer = (symbol: FunctionSymbol): void => {
    let candidate: Candidate | undefined;
    let last: { rival: Candidate | undefined; wins: boolean } | undefined;
    forEachInside(symbol.start, symbol.size, (address) => {
      candidate ??= { ...symbol, name: symbol.name().slice(0, MAX_SYMBOL_LENGTH).replace(/@.*/s, '') };
      const rival = best.get(address);
      if (last === undefined || last.rival !== rival)
        last = { rival, wins: !rival || compareCandidates(candidate, rival) < 0 };
      if (candidate.name && last.wins) best.set(address, candidate);
    });
  };
  for (const file of files) {
    for (const table of [file.section('.symtab'), file.section('.dynsym')]) {
      if (table) forEachFunction(file, table, offer);
    }
  }
  const holders = new Map<ModuleAddress, Holder>();
  for (const [address, { name, start }] of best)
    holders.set(address, { kind: 'function', symbol: name, start });
  return holders;
}

type Candidate = Omit<FunctionSymbol, 'name'> & { name: string };

/** The tightest symbol comes first and, among aliases, the name that a programmer would have written. */
function compareCandidates(a: Candidate, b: Candidate): number {
  const by = (penalty: (candidate: Candidate) => number | boolean) => Number(penalty(a)) - Number(penalty(b));
  return (
    by(({ size }) => size) ||
    by(({ name }) => /^pmpix?_/i.test(name)) ||
    by(({ name }) => name.search(/[^_]/)) ||
    by(({ local }) => local) ||
    by(({ name }) => name.length) ||
    (a.name < b.name ? -1 : 1)
  );
}
