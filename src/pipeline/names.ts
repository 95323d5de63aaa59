/** Finds names for a recording's addresses, and decodes its hot loops: in its `names.json` first, then in the binaries. */
import { statSync } from 'node:fs';
import { groupBy } from '../model/collections.js';
import {
  type ModuleAddress,
  type ModuleIdentity,
  type ModuleQuality,
  moduleKey,
  type ResolvedAddress,
  type SourceLocation,
} from '../model/names.js';
import {
  readStoredNames,
  type StoredModule,
  type StoredNames,
  writeStoredNames,
} from '../sources/recording/names-file.js';
import { moduleFinder } from '../system/code/moved.js';
import { orNull } from '../system/machine/host.js';
import { demangleCxx, isCxxSymbol } from '../system/names/cxx.js';
import { resolveAddresses } from '../system/names/resolve.js';
import { leastHotNs, mergeDecoded } from './hot-code.js';
import type { NameTable, WantedModule, WantedNames } from './name-table.js';

const LONGEST_NAME = 4096;
const MAX_INLINED = 256;
/** Each takes a symbolizer's process. */
const MAX_FILES_AT_ONCE = 8;

/** Other modules are looked at again, as a debug package or a tool may have been installed since. */
function isSettled(stored: StoredModule | undefined, addresses: Set<ModuleAddress>): boolean {
  if (stored === undefined) return false;
  const { lines, demangled } = stored.quality;
  return lines === 'present' && demangled && [...addresses].every((address) => stored.addresses.has(address));
}

/** A recording could name one large library by a thousand paths. */
function fileKey(module: ModuleIdentity): string {
  const file = orNull(() => statSync(module.path));
  return moduleKey(file?.isFile() ? { ...module, path: `${file.dev} ${file.ino}` } : module);
}

/** Names become keys and are copied into every row that has them. */
function cutShort<Location extends SourceLocation>(location: Location): Location {
  const { function: name, file } = location;
  return { ...location, function: name.slice(0, LONGEST_NAME), file: file?.slice(0, LONGEST_NAME) ?? null };
}

function withShortNames(resolved: ResolvedAddress): ResolvedAddress {
  return { ...cutShort(resolved), inlined: resolved.inlined.slice(-MAX_INLINED).map(cutShort) };
}

function merit({ hasSymbolTable, lines, demangled }: ModuleQuality): number {
  return Number(hasSymbolTable) + Number(lines === 'present') + Number(demangled);
}

export class NameResolver {
  private readonly known: StoredNames = new Map();
  private readonly problems = new Map<string, string>();
  private demangledNames: Map<string, string> | null = null;

  private readonly find: ReturnType<typeof moduleFinder>;

  /** `binaries` are files and folders in which to look for those that have moved. */
  constructor(
    private readonly wanted: WantedNames,
    binaries: readonly string[] = [],
  ) {
    this.find = moduleFinder(binaries);
  }

  get table(): NameTable {
    return { known: this.known, problems: this.problems, demangledNames: this.demangledNames ?? new Map() };
  }

  /** Resolves all that is wanted, and saves what is new in the folders. Returns why it could not, or null. */
  async load(folders: readonly string[]): Promise<string | null> {
    this.demangledNames = await demangleCxx([...this.wanted.symbols].filter(isCxxSymbol));
    for (const [key, stored] of folders.flatMap((folder) => [...readStoredNames(folder)]))
      this.remember(key, stored);
    const unsettled = [...this.wanted.modules].filter(
      ([key, { addresses }]) => !isSettled(this.known.get(key), addresses) || this.lacksCode(key),
    );
    const files = groupBy(unsettled, ([, { module }]) => fileKey(module)).values();
    const changes: boolean[] = [];
    // The loops share one iterator, so that each file is taken by one of them.
    const loadFiles = async (): Promise<void> => {
      for (const aliases of files) changes.push(await this.loadFile(aliases));
    };
    await Promise.all(Array.from({ length: MAX_FILES_AT_ONCE }, loadFiles));
    if (!changes.includes(true)) return null;
    return (
      folders.map((folder) => writeStoredNames(folder, this.known)).find((reason) => reason !== null) ?? null
    );
  }

  /** Names from a better source replace those from a worse one, and never the reverse. Says whether any is new. */
  private remember(key: string, found: StoredModule): boolean {
    const known = this.known.get(key);
    const isBetter = known === undefined || merit(found.quality) > merit(known.quality);
    const shortened = new Map([...found.addresses].map(([address, at]) => [address, withShortNames(at)]));
    const added = { ...found, addresses: shortened };
    const [worse, better] = isBetter ? [known, added] : [added, known];
    const addresses = new Map([...(worse?.addresses ?? []), ...better.addresses]);
    this.known.set(key, { quality: better.quality, addresses, code: better.code ?? worse?.code });
    return isBetter || addresses.size > known.addresses.size;
  }

  private lacksCode(key: string): boolean {
    return this.wanted.hot.has(key) && this.known.get(key)?.code === undefined;
  }

  /** Says whether it could. */
  private async decode(key: string, module: ModuleIdentity): Promise<boolean> {
    const [stored, nsAt] = [this.known.get(key), this.wanted.hot.get(key)];
    if (!stored || !nsAt) return false;
    const { decodeHotLoops } = await import('../system/code/hot-loops.js');
    const found = await decodeHotLoops(module, { nsAt, leastNs: leastHotNs(this.wanted.hot) });
    if (found) stored.code = mergeDecoded(stored.code ?? [], found);
    return found !== null;
  }

  /** `aliases` are the same file, by one path or several. Says whether any name is new. */
  private async loadFile(aliases: readonly [string, WantedModule][]): Promise<boolean> {
    const module = this.find((aliases as [[string, WantedModule]])[0][1].module);
    const found = await resolveAddresses(
      module,
      aliases.flatMap(([, { addresses }]) => [...addresses]),
    );
    const changes = aliases.map(([key, { addresses }]) => {
      if (found.status === 'resolved') {
        const { hasSymbolTable, lines, demangled } = found;
        return this.remember(key, {
          quality: { problem: null, hasSymbolTable, lines, demangled },
          addresses: new Map(
            [...addresses].map((address) => [address, found.addresses.get(address) as ResolvedAddress]),
          ),
        });
      }
      if ([...addresses].some((address) => !this.known.get(key)?.addresses.has(address)))
        this.problems.set(key, found.reason);
      return false;
    });
    for (const [at, [key]] of found.status === 'resolved' ? aliases.entries() : [])
      if (changes[at] || this.lacksCode(key)) changes.push(await this.decode(key, module));
    return changes.includes(true);
  }
}
