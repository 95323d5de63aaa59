/** The names that a recording needs, and those that were found, as plain data. */
import { compareText, getOrCreate, memoised } from '../model/collections.js';
import type { LoopPlan, NamesAndCode } from '../model/loop-plans.js';
import {
  type ModuleAddress,
  type ModuleIdentity,
  type ModuleQuality,
  moduleKey,
  type ResolvedAddress,
  type SourceLocation,
} from '../model/names.js';
import type { Frame } from '../model/profile.js';
import type { StoredNames } from '../sources/recording/names-file.js';
import { unnamedAddress } from '../system/names/resolve.js';
import { type HotCode, mergeHotCode } from './hot-code.js';
import { fingerprint } from './work/cache.js';

export interface WantedModule {
  module: ModuleIdentity;
  addresses: Set<ModuleAddress>;
}

export interface WantedNames {
  /** By `moduleKey`. */
  modules: Map<string, WantedModule>;
  /** Of kernels. */
  symbols: Set<string>;
  hot: HotCode;
}

export interface NameTable {
  known: StoredNames;
  /** By `moduleKey`: why a module gave no names. */
  problems: Map<string, string>;
  demangledNames: Map<string, string>;
}

/** The kernel's page of clock functions, which is in no file. */
const VDSO = /^linux-(vdso|gate)/;
const VDSO_NAME = { function: '[vdso]', file: null, line: null, named: true, outlined: false, inlined: [] };
const FULL_QUALITY: ModuleQuality = {
  problem: null,
  hasSymbolTable: true,
  lines: 'present',
  demangled: true,
};

export function nothingWanted(): WantedNames {
  return { modules: new Map(), symbols: new Set(), hot: new Map() };
}

function addressesIn({ modules }: WantedNames, module: ModuleIdentity): Set<ModuleAddress> {
  return getOrCreate(modules, moduleKey(module), () => ({ module, addresses: new Set<ModuleAddress>() }))
    .addresses;
}

export function addWanted(wanted: WantedNames, frames: readonly Frame[], symbols: readonly string[]): void {
  const wantedIn = memoised((module: ModuleIdentity) =>
    VDSO.test(module.path) ? new Set() : addressesIn(wanted, module),
  );
  for (const frame of frames) {
    if (frame.kind === 'code') wantedIn(frame.module).add(frame.address);
  }
  for (const symbol of symbols) wanted.symbols.add(symbol);
}

export function mergeWanted(into: WantedNames, from: WantedNames): void {
  for (const { module, addresses } of from.modules.values()) {
    const known = addressesIn(into, module);
    for (const address of addresses) known.add(address);
  }
  for (const symbol of from.symbols) into.symbols.add(symbol);
  mergeHotCode(into.hot, from.hot);
}

export const namesIn = memoised(({ known, problems, demangledNames }: NameTable): NamesAndCode => {
  return {
    demangle: (symbol) => demangledNames.get(symbol) ?? symbol,
    resolve: (module, address) => {
      if (VDSO.test(module.path)) return VDSO_NAME;
      return known.get(moduleKey(module))?.addresses.get(address) ?? unnamedAddress(module.path, address);
    },
    decoded: (module) => known.get(moduleKey(module))?.code,
    quality: (module) => {
      const key = moduleKey(module);
      return { ...(known.get(key)?.quality ?? FULL_QUALITY), problem: problems.get(key) ?? null };
    },
  };
});

/** The same whether the names came from binaries or from `names.json`, and whatever other runs have added there. */
export function fingerprintOfNames({ known, demangledNames }: NameTable, wanted: WantedNames): string {
  const place = ({ function: name, file, line }: SourceLocation): unknown[] => [name, file, line];
  const whole = (found: ResolvedAddress | undefined): unknown =>
    found && [
      place(found),
      found.named,
      found.outlined,
      found.unoptimisedBy,
      found.calls,
      found.clue,
      found.inlined.map(place),
    ];
  const describePlan = ({ name, ranges, producer }: LoopPlan): unknown[] => [name, ranges, producer];
  const modules = [...wanted.modules].map(([key, { addresses }]) =>
    fingerprint([...addresses].map((address) => whole(known.get(key)?.addresses.get(address)))),
  );
  return fingerprint(
    modules,
    [...wanted.hot.keys()].map((key) => known.get(key)?.code?.map(({ loops }) => loops.map(describePlan))),
    [...demangledNames].sort(([a], [b]) => compareText(a, b)),
  );
}
