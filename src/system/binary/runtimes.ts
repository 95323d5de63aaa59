/** Picks the MPI and OpenMP runtimes out of a program's libraries. */
import { basename } from 'node:path';
import type { Library, MpiLibrary, MpiProduct, OpenMpRuntime } from '../../model/binary.js';
import { OPENMP_VENDORS } from '../../model/code-kinds.js';
import { type ElfFile, readElf } from '../elf/file.js';
import { findConstant } from '../elf/search.js';
import { namesDynamicSymbol, readStringSymbol } from '../elf/symbols.js';
import { realPath } from '../machine/host.js';

/** The C libraries, and not the bindings beside them, such as libmpi_mpifh and libmpifort. */
const MPI_LIBRARY = /^libmpi(ch)?(_(abi|ibm|mt|dbg|cray|gnu|intel|nvidia|aocc|amd|pgi)(_\d+)?)?\.so/;
const VERSION = /\d+(\.\d+)+/;

/** MPICH's derivatives contain its name too, so MPICH itself comes last. */
const MPICH_RELATIVES = [
  ['Intel MPI', 'Intel(R) MPI Library'],
  ['Cray MPICH', 'CRAY MPICH'],
  ['MVAPICH', 'MVAPICH'],
  ['MPICH', 'MPICH Version'],
] as const;

export function isMpiLibrary(name: string): boolean {
  return MPI_LIBRARY.test(basename(name));
}

/** By its contents: libmpi.so.12 is MPICH's name, and was Open MPI 1.10's too. */
function identifyMpi(elf: ElfFile): MpiProduct {
  if (namesDynamicSymbol(elf, 'ompi_mpi_comm_world'))
    return { family: 'Open MPI', version: versionIn(readStringSymbol(elf, 'ompi_version_string')) };
  for (const [family, marker] of MPICH_RELATIVES) {
    const banner = findConstant(elf, marker);
    if (banner !== null)
      return {
        family,
        version: versionIn(banner) ?? versionIn(readStringSymbol(elf, 'MPII_Version_string')),
      };
  }
  return { family: null, version: null };
}

function versionIn(text: string | null): string | null {
  return VERSION.exec(text ?? '')?.[0] ?? null;
}

export function mpiLibrariesAmong(libraries: readonly Library[]): MpiLibrary[] {
  return libraries
    .filter(({ name }) => isMpiLibrary(name))
    .map((library) => {
      const product = library.path === null ? null : readElf(library.path, identifyMpi);
      return { family: null, version: null, ...library, ...product };
    });
}

/** By the file behind the name: LLVM and NVIDIA both install their runtime under GCC's name too. */
export function openMpRuntimesAmong(libraries: readonly Library[]): OpenMpRuntime[] {
  return libraries.flatMap((library) => {
    const file = basename(library.path === null ? library.name : realPath(library.path));
    const [vendor] = OPENMP_VENDORS.find(([, pattern]) => pattern.test(file)) ?? [];
    return vendor === undefined ? [] : [{ ...library, vendor }];
  });
}
