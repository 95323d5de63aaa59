/** What a program's file, and those of its libraries, say about it. */
import type { OPENMP_VENDORS } from './code-kinds.js';
import type { MpiFamily } from './mpi-family.js';

export interface Library {
  /** As it was asked for, such as `libmpi.so.40`. */
  name: string;
  /** Null if the loader would not find it here. */
  path: string | null;
  /** The file name of the first object that asks for it. */
  neededBy: string;
  /** A file of that name that is no library, at which the loader would give up. */
  obstacle?: string;
}

export interface MpiProduct {
  /** Null unless the file says so itself. */
  family: MpiFamily | null;
  version: string | null;
}

export type MpiLibrary = Library & MpiProduct;

export interface OpenMpRuntime extends Library {
  vendor: (typeof OPENMP_VENDORS)[number][0];
}

export interface DeviceCode {
  /** Such as `sm_80`, `sm_90a` or `gfx90a`. */
  target: string;
  /** PTX, which the driver compiles for this target or any later one. */
  isPortable: boolean;
}

export interface Offload {
  /** How the program uses a GPU. */
  models: ('CUDA' | 'HIP' | 'OpenACC' | 'OpenMP target')[];
  code: DeviceCode[];
  /** nvcc compiled some of it with -G, which turns optimisation off. */
  isDebugBuild: boolean;
  /** GCC compiled its offload regions for the host alone. */
  isHostOnly: boolean;
}

export interface Compilation {
  hasSymbols: boolean;
  /** The source files that have debug information. */
  units: number;
  /** Those that it shows to be compiled without optimisation. */
  unoptimised: string[];
  /** The compiler and options of most source files, or of most unoptimised ones if there are any. */
  producer: string | null;
}

export interface Binary {
  path: string;
  /** As `uname -m` has it; null for a processor that ranklens does not know. */
  architecture: string | null;
  /** In the order in which the loader searches them for symbols. Null if it is for another processor. */
  libraries: Library[] | null;
  mpi: MpiLibrary[];
  openmp: OpenMpRuntime[];
  offload: Offload;
  build: Compilation;
  /** Code and data that 32-bit offsets must reach, and what -mcmodel=medium has put beyond them. */
  staticBytes: { near: number; far: number };
}

/** `Open MPI 4.1.4`, or as much of that as is known. */
export function describeMpi({ family, version }: MpiProduct): string {
  return family === null ? 'an unknown MPI' : [family, version ?? []].flat().join(' ');
}

/** The part of a binary that is quick to read. */
export type Linkage = Pick<Binary, 'path' | 'libraries' | 'mpi' | 'openmp'>;
