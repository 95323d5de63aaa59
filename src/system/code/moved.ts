/** Finds binaries that have moved since the job ran, for `--binary`. */
import { readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describeFileError, InputError } from '../../model/errors.js';
import type { ModuleIdentity } from '../../model/names.js';
import { ElfFile } from '../elf/file.js';
import { orNull } from '../machine/host.js';
import { explainMismatch } from '../names/resolve.js';

/** A search of a whole file system would take longer than anyone waits. */
const MAX_ENTRIES = 200_000;

function isTheFile(module: ModuleIdentity, path: string): boolean {
  const elf = orNull(() => ElfFile.open(path));
  try {
    return elf !== null && orNull(() => explainMismatch(module, elf) === null) === true;
  } finally {
    elf?.close();
  }
}

/** Nearest first. Links to folders are not followed. */
function filesUnder(top: string): string[] {
  const [folders, files] = [[top], [] as string[]];
  for (const folder of folders) {
    for (const entry of orNull(() => readdirSync(folder, { withFileTypes: true })) ?? [])
      (entry.isDirectory() ? folders : files).push(join(folder, entry.name));
    if (folders.length + files.length > MAX_ENTRIES)
      throw new InputError(
        `--binary ${top} holds over ${MAX_ENTRIES.toLocaleString('en-US')} files. Name the file, or a folder nearer to it.`,
      );
  }
  return files;
}

/**
 * Gives each module the path at which it is now. A file that is named may have any name, and one in a folder must have
 * kept its own. Either must be the very file that ran.
 */
export function moduleFinder(paths: readonly string[]): (module: ModuleIdentity) => ModuleIdentity {
  const [named, inFolders] = [[] as string[], [] as string[][]];
  for (const path of paths) {
    let isFolder: boolean;
    try {
      isFolder = statSync(path).isDirectory();
    } catch (error) {
      throw new InputError(`can't read --binary ${path}: ${describeFileError(error)}.`);
    }
    if (isFolder) inFolders.push(filesUnder(path));
    else named.push(path);
  }
  return (module) => {
    const name = `/${basename(module.path)}`;
    const candidates = [
      ...named,
      ...inFolders.flatMap((files) => files.filter((file) => `/${file}`.endsWith(name))),
    ];
    const path = candidates.find((candidate) => isTheFile(module, candidate));
    return path === undefined ? module : { ...module, path };
  };
}
