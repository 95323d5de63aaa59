/** Finds libraries as glibc's loader would, by reading alone: ldd can run code of the file that it is given. */
import { existsSync, readFileSync } from 'node:fs';
import { machine } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import type { Library } from '../../model/binary.js';
import { type Dynamic, NO_DYNAMIC, readDynamic } from '../elf/dynamic.js';
import { ElfError } from '../elf/error.js';
import { type ElfFile, isElf, readElf } from '../elf/file.js';
import { type Host, orNull, realPath } from '../machine/host.js';
import { parseLoaderCache } from './loader-cache.js';

const PT_INTERP = 3;
const MAX_LIBRARIES = 2000;
const MAX_FOLDERS = 1000;

export const ARCHITECTURES = new Map([
  [21, 'ppc64le'],
  [62, 'x86_64'],
  [183, 'aarch64'],
]);

interface LoadedObject extends Dynamic {
  path: string;
  /** The RPATH folders of this object and of those that led to it. */
  inherited: string[];
  /** The loader passes over a library for another processor, but stops at a file that is none at all. */
  isJunk?: true;
}

export class Loader {
  private readonly architecture = machine();
  private readonly cache: Map<string, string[]>;
  /** Debian's names for the folder of libraries, and other systems'. */
  private readonly libNames: string[];

  /** `onStep` is called before each look at the disk, and may throw to end a search that takes too long. */
  constructor(
    private readonly host: Host,
    private readonly onStep: () => void = () => {},
  ) {
    const cache = orNull(() => readFileSync(join(host.root, 'etc/ld.so.cache')));
    this.cache = parseLoaderCache(cache ?? Buffer.alloc(0));
    this.libNames = [`lib/${this.architecture}-linux-gnu`, 'lib64', 'lib'];
  }

  /** The file that `dlopen(name)` would open in a program with no search path of its own. */
  find(name: string): string | null {
    return this.search(name, null)?.path ?? null;
  }

  /** All that the file needs, directly or not, in the order in which they are searched for symbols. */
  librariesOf(elf: ElfFile): Library[] {
    const objects = [this.describe(realPath(elf.path), readDynamic(elf), null)];
    const libraries: Library[] = [];
    const interpreter = interpreterOf(elf);
    const seen = new Set(interpreter === null ? [] : [basename(interpreter)]);
    if (interpreter !== null && !existsSync(interpreter))
      libraries.push({ name: interpreter, path: null, neededBy: basename(elf.path) });

    let searches = 0;
    for (const object of objects) {
      for (const name of object.needed) {
        if (seen.has(name)) continue;
        seen.add(name);
        if (++searches > MAX_LIBRARIES) throw new ElfError(`it needs more than ${MAX_LIBRARIES} libraries`);
        const found = this.search(name, object);
        const file = found && realPath(found.path);
        if (file !== null && file !== name && seen.has(file)) continue;
        const where = found?.isJunk ? { path: null, obstacle: found.path } : { path: found?.path ?? null };
        libraries.push({ name, ...where, neededBy: basename(object.path) });
        if (found === null) continue;
        seen.add(file ?? name).add(found.soname ?? name);
        objects.push(found);
      }
    }
    return libraries;
  }

  private search(name: string, asker: LoadedObject | null): LoadedObject | null {
    for (const path of this.candidates(name, asker)) {
      this.onStep();
      if (!existsSync(path)) continue;
      const dynamic = readElf(path, (elf) =>
        ARCHITECTURES.get(elf.machine) === this.architecture ? readDynamic(elf) : null,
      );
      if (dynamic !== null) return this.describe(path, dynamic, asker);
      if (orNull(() => isElf(path)) === false)
        return { ...this.describe(path, NO_DYNAMIC, asker), isJunk: true };
    }
    return null;
  }

  private candidates(name: string, asker: LoadedObject | null): string[] {
    const origin = dirname(asker?.path ?? '.');
    if (name.includes('/')) return this.expand(name, origin);
    const folders = [
      // An object with a RUNPATH ignores every RPATH, and does not pass its RUNPATH on.
      ...(asker?.runpath === null ? asker.inherited : []),
      ...this.expand(this.host.env.LD_LIBRARY_PATH?.replaceAll(';', ':'), origin),
      ...this.expand(asker?.runpath, origin),
    ];
    const system = this.libNames.flatMap((lib) => [
      join(this.host.root, lib),
      join(this.host.root, 'usr', lib),
    ]);
    // Not join(), which would settle `link/..` without following the link.
    const inside = (folder: string) => `${folder.replace(/\/$/, '')}/${name}`;
    return [...folders.map(inside), ...(this.cache.get(name) ?? []), ...system.map(inside)];
  }

  private describe(path: string, dynamic: Dynamic, asker: LoadedObject | null): LoadedObject {
    const own = dynamic.runpath === null ? this.expand(dynamic.rpath, dirname(path)) : [];
    return { ...dynamic, path, inherited: [...new Set([...own, ...(asker?.inherited ?? [])])] };
  }

  /** An empty entry of a list is the working folder. */
  private expand(list: string | null | undefined, origin: string): string[] {
    return (list ? list.split(':', MAX_FOLDERS) : []).flatMap((entry) => {
      const folder = (entry || resolve('.'))
        .replace(/\$(ORIGIN\b|\{ORIGIN\})/g, () => origin)
        .replace(/\$(PLATFORM\b|\{PLATFORM\})/g, this.architecture);
      return [...new Set(this.libNames.map((lib) => folder.replace(/\$(LIB\b|\{LIB\})/g, lib)))];
    });
  }
}

function interpreterOf(elf: ElfFile): string | null {
  const segment = elf.segments.find(({ type }) => type === PT_INTERP);
  if (!segment) return null;
  return elf.readBytes(segment.offset, Math.min(segment.size, 4096)).toString().split('\0', 1)[0] || null;
}
