/** NVIDIA's driver, from files alone. */
import { basename } from 'node:path';
import type { Library } from '../../model/binary.js';
import type { DriverLibrary, NvidiaDriver } from '../../model/inventory.js';
import type { Loader } from '../binary/loader.js';
import { readNeededLibraries } from '../elf/dynamic.js';
import { type ElfFile, readElf } from '../elf/file.js';
import { findConstant } from '../elf/search.js';
import { type Host, readField, realPath } from './host.js';

export const DRIVER_LIBRARIES = ['libcuda.so.1', 'libnvidia-ml.so.1'];

/** The stubs have under 100 kB. */
const MAX_STUB_BYTES = 2 ** 19;

/** Stubs get copied out of their folder. libcuda's needs no other library, and NVML's says what it is. */
function isStub(elf: ElfFile): boolean {
  if (elf.sizeBytes > MAX_STUB_BYTES) return false;
  return readNeededLibraries(elf).length === 0 || findConstant(elf, 'is a stub library') !== null;
}

function describeDriverLibrary(name: string, path: string): DriverLibrary {
  const file = realPath(path);
  return {
    name,
    path,
    version: /\.so\.(\d{3,}(\.\d+)+)$/.exec(basename(file))?.[1] ?? null,
    isStub: file.includes('/stubs/') || readElf(file, isStub) === true,
  };
}

/** `linked` are a program's libraries, where its own search path may have found other copies. */
export function readNvidiaDriver(host: Host, loader: Loader, linked: readonly Library[] = []): NvidiaDriver {
  const banner = readField(host, '/proc/driver/nvidia/version', 'NVRM version');
  const adminOnly = readField(host, '/proc/driver/nvidia/params', 'RmProfilingAdminOnly');
  return {
    version: /\s(\d{3,}(\.\d+)+)\s/.exec(banner ?? '')?.[1] ?? null,
    libraries: DRIVER_LIBRARIES.flatMap((name) => {
      const path = linked.find((library) => library.name === name)?.path ?? loader.find(name);
      return path === null ? [] : [describeDriverLibrary(name, path)];
    }),
    countersNeedRoot: adminOnly === null ? null : adminOnly !== '0',
  };
}
