/** The MPI that this shell would build with, and launch with. */
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { MpiLibrary } from '../../model/binary.js';
import type { Mpi, MpiLauncher } from '../../model/inventory.js';
import type { MpiFamily } from '../../model/mpi-family.js';
import { Loader } from '../binary/loader.js';
import { isMpiLibrary, mpiLibrariesAmong } from '../binary/runtimes.js';
import { readDynamic } from '../elf/dynamic.js';
import { readElf } from '../elf/file.js';
import { findConstant } from '../elf/search.js';
import { ask, findProgram, type Host, listFolder, realPath } from './host.js';
import { readSlurm } from './slurm.js';

/** Which MPI a launcher belongs to, found without running it. Null for a site's wrapper, which could start any MPI. */
export function launcherFamily(path: string): MpiFamily | null {
  const file = realPath(path);
  const name = basename(file);
  if (/^orterun/.test(name) || readElf(file, (elf) => findConstant(elf, 'OMPI_TOOL_NAME'))) return 'Open MPI';
  if (existsSync(join(dirname(file), 'impi_info'))) return 'Intel MPI';
  return name.startsWith('mpiexec.hydra') ? 'MPICH' : null;
}

/** A wrapper is not asked for its version, since it may pass the question to the batch system. */
export async function describeLauncher(host: Host, path: string): Promise<MpiLauncher> {
  const family = launcherFamily(path);
  const answer = family === null ? null : await ask(host, path, ['--version']);
  const version = answer?.succeeded ? /\s(\d+(\.\d+)+)/.exec(answer.text ?? '')?.[1] : undefined;
  return { path, family, version: version ?? null };
}

export async function readLauncher(host: Host): Promise<MpiLauncher | null> {
  const path = findProgram(host, 'mpirun') ?? findProgram(host, 'mpiexec');
  return path === null ? null : describeLauncher(host, path);
}

/** The library that a program linked by this command would load, which need not be the one it was linked with. */
function libraryOf(host: Host, command: string): MpiLibrary | null {
  const line = command.replaceAll('"', '').replace(/-Xlinker |-Wl,/g, '');
  const values = (option: RegExp) => [...line.matchAll(option)].map(([, value = '']) => value);
  const linked = values(/\s-l(\S+)/g)
    .map((name) => `lib${name}.so`)
    .find(isMpiLibrary);
  if (linked === undefined) return null;

  const searching = (...folders: (string | undefined)[]) =>
    new Loader({ ...host, env: { LD_LIBRARY_PATH: folders.filter(Boolean).join(':') } });
  const file = searching(...values(/\s-L(\S+)/g)).find(linked);
  if (file === null) return null;
  const name = readElf(file, readDynamic)?.soname ?? linked;
  // Whether the linker writes an RPATH, which beats LD_LIBRARY_PATH, is not known. Assume that it does.
  const path = searching(...values(/\s-rpath[ ,=](\S+)/g), host.env.LD_LIBRARY_PATH).find(name) ?? file;
  return mpiLibrariesAmong([{ name, path, neededBy: 'mpicc' }])[0] ?? null;
}

async function describeCompiler(host: Host, path: string): Promise<Mpi['compiler']> {
  const { succeeded, text } = await ask(host, path, ['-show']);
  return { path, library: succeeded ? libraryOf(host, text ?? '') : null };
}

export function readRdmaDevices(host: Host): string[] {
  return listFolder(host, '/sys/class/infiniband');
}

export async function readMpi(host: Host): Promise<Mpi> {
  const mpicc = findProgram(host, 'mpicc');
  const [launcher, compiler] = await Promise.all([
    readLauncher(host),
    mpicc === null ? null : describeCompiler(host, mpicc),
  ]);
  return { launcher, compiler, slurm: readSlurm(host), rdmaDevices: readRdmaDevices(host) };
}
