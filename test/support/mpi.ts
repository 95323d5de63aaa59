/** The MPI libraries that tests run under: how to compile for each, and how to start a job on this machine. */
import { homedir } from 'node:os';
import { basename, extname, join } from 'node:path';
import { needs } from './needs.js';
import { mustRun, tempDir } from './ranklens.js';

export type Language = 'c' | 'c++' | 'fortran';

export interface Mpi {
  name: string;
  abi: 'openmpi' | 'mpich' | 'standard';
  /** Wrapper compilers. The standard ABI has none for Fortran. */
  compilers: Partial<Record<Language, string>>;
  launcher: string;
  /** An interpreter whose mpi4py uses this MPI, where one is packaged. */
  python?: string;
  /** For compilers and launcher alike. Allows root and more ranks than cores; keeps traffic off the network. */
  env: Record<string, string>;
}

/** Filled by scripts/install-conda-packages.sh. */
const CONDA = join(homedir(), '.cache/ranklens-test');

const OPEN_MPI_ENV = {
  OMPI_ALLOW_RUN_AS_ROOT: '1',
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: '1',
  OMPI_MCA_pml: 'ob1',
  OMPI_MCA_osc: '^ucx',
  OMPI_MCA_mpi_yield_when_idle: '1',
};

const MPICH_ENV = {
  HYDRA_IFACE: 'lo',
  UCX_TLS: 'self,sm',
  MPIR_CVAR_CH4_NETMOD: 'ucx',
};

export const DEBIAN_OPEN_MPI: Mpi = {
  name: 'Debian Open MPI',
  abi: 'openmpi',
  compilers: { c: 'mpicc.openmpi', 'c++': 'mpicxx.openmpi', fortran: 'mpifort.openmpi' },
  launcher: 'mpirun.openmpi',
  python: '/usr/bin/python3',
  env: {
    ...OPEN_MPI_ENV,
    OMPI_MCA_btl: 'self,vader',
    // With sieving, this version's collective writes now and then undo another rank's, profiled or not.
    OMPI_MCA_fbtl_posix_write_datasieving: '0',
    OMPI_MCA_oob_tcp_if_include: 'lo',
    OMPI_MCA_rmaps_base_oversubscribe: '1',
  },
};

/**
 * For a job of very many messages, on no more ranks than cores. A rank that yields hands its core to any other process for
 * a whole time slice, so on a busy machine each message would take milliseconds.
 */
export const SPINNING_OPEN_MPI: Mpi = {
  ...DEBIAN_OPEN_MPI,
  env: { ...DEBIAN_OPEN_MPI.env, OMPI_MCA_mpi_yield_when_idle: '0' },
};

export const DEBIAN_MPICH: Mpi = {
  name: 'Debian MPICH',
  abi: 'mpich',
  compilers: { c: 'mpicc.mpich', 'c++': 'mpicxx.mpich', fortran: 'mpifort.mpich' },
  launcher: 'mpiexec.mpich',
  env: MPICH_ENV,
};

export const CONDA_OPEN_MPI: Mpi = {
  name: 'conda Open MPI',
  abi: 'openmpi',
  compilers: {
    c: join(CONDA, 'openmpi/bin/mpicc'),
    'c++': join(CONDA, 'openmpi/bin/mpicxx'),
    fortran: join(CONDA, 'openmpi/bin/mpifort'),
  },
  launcher: join(CONDA, 'openmpi/bin/mpirun'),
  python: join(CONDA, 'openmpi/bin/python'),
  env: {
    ...OPEN_MPI_ENV,
    OMPI_CC: 'gcc',
    OMPI_CXX: 'g++',
    OMPI_FC: 'gfortran',
    OMPI_MCA_btl: 'self,sm',
    OMPI_MCA_coll: '^ucc',
    // This launcher refuses to be held to `lo`, but on one node it starts no daemon to talk to.
    PRTE_MCA_rmaps_default_mapping_policy: ':oversubscribe',
  },
};

export const CONDA_MPICH: Mpi = {
  name: 'conda MPICH',
  abi: 'mpich',
  compilers: {
    c: join(CONDA, 'mpich/bin/mpicc'),
    'c++': join(CONDA, 'mpich/bin/mpicxx'),
    fortran: join(CONDA, 'mpich/bin/mpifort'),
  },
  launcher: join(CONDA, 'mpich/bin/mpiexec'),
  python: join(CONDA, 'mpich/bin/python'),
  env: {
    ...MPICH_ENV,
    // These wrappers leave the run path to conda's own compilers.
    LD_RUN_PATH: join(CONDA, 'mpich/lib'),
    MPICH_CC: 'gcc',
    MPICH_CXX: 'g++',
    // Debian 12's gfortran can't read this build's module files.
    MPICH_FC: join(CONDA, 'mpich/bin/x86_64-conda-linux-gnu-gfortran'),
  },
};

export const STANDARD_ABI: Mpi = {
  name: 'conda MPICH, standard ABI',
  abi: 'standard',
  compilers: { c: join(CONDA, 'mpich/bin/mpicc_abi'), 'c++': join(CONDA, 'mpich/bin/mpicxx_abi') },
  launcher: CONDA_MPICH.launcher,
  env: CONDA_MPICH.env,
};

export const MPIS: readonly Mpi[] = [
  DEBIAN_OPEN_MPI,
  DEBIAN_MPICH,
  CONDA_OPEN_MPI,
  CONDA_MPICH,
  STANDARD_ABI,
];

const LANGUAGES: Record<string, Language> = {
  '.c': 'c',
  '.cpp': 'c++',
  '.f90': 'fortran',
  '.F90': 'fortran',
};

/** `needs` for an MPI's launcher and compilers. */
export function needsMpi(mpi: Mpi): boolean {
  return needs(mpi.launcher, ...Object.values(mpi.compilers));
}

/**
 * Builds a program with debug information in a temporary folder, and returns its path. The extension of
 * `source` picks the compiler; `args` may add flags and further sources.
 */
export async function compile(mpi: Mpi, source: string, args: readonly string[] = []): Promise<string> {
  const language = LANGUAGES[extname(source)];
  const compiler = language && mpi.compilers[language];
  if (!compiler) throw new Error(`${mpi.name} has no compiler for ${source}`);
  const folder = tempDir('build');
  const program = join(folder, basename(source, extname(source)));
  await mustRun([compiler, '-g', '-O1', '-o', program, source, ...args], { cwd: folder, env: mpi.env });
  return program;
}

/** The command line that starts `command` on `ranks` ranks. Run it with `mpi.env`. */
export function launch(mpi: Mpi, ranks: number, command: readonly string[]): string[] {
  return [mpi.launcher, '-n', String(ranks), ...command];
}
