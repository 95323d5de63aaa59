/**
 * What kind of code a frame is. Analyses ask for a kind's traits and match no names themselves, so a row here is all
 * that a new library or a new kind needs.
 */
import { capitalise } from './wording.js';

/** The module of a frame that stands for a whole MPI call. */
export const MPI_MODULE = 'MPI';

export const OPENMP_VENDORS = [
  ['GCC', /^libgomp[.-]/],
  ['LLVM', /^libomp[.-]/],
  ['Intel', /^libiomp5(md)?[.-]/],
  ['NVIDIA', /^libnvomp[.-]/],
  ['Cray', /^libcraymp[.-]/],
] as const;

export type CodeTrait =
  /** Its time belongs to the line that called it: a loop that calls sin or memcpy is blamed, not the C library. */
  | 'charged-to-caller'
  /** So does the time that it is blocked, even where its CPU time does not. */
  | 'blocks-for-caller'
  /** The threads that it starts do none of the program's work. */
  | 'starts-helpers'
  /** The threads that it starts do the program's work, if they are ever given any. */
  | 'starts-pool'
  /** It sleeps while it waits for a device or another rank, which is no stall of the program's. */
  | 'waits'
  /** Neither it nor what it calls is work that threads could share. */
  | 'not-work';

interface KindRow {
  /** Match a file's name without its folder. */
  modules?: readonly RegExp[];
  /** Matches a function's name in any module, as static linking needs. */
  functions?: RegExp;
  traits: readonly CodeTrait[];
}

/** The first row that matches wins. */
const CODE_KINDS = {
  mpi: {
    modules: [/^(MPI$|impi\.dll|libf?mpi(ch)?(fort|cxx|f77|f90)?(_\w+)?\b)/],
    functions: /^P?MPI_[A-Z][a-z]/,
    traits: ['charged-to-caller', 'starts-helpers', 'waits'],
  },
  /** What MPI libraries start and move messages with. */
  'mpi-transport': {
    modules: [/^lib(open-(pal|rte)|pmix|uc[pst]|fabric|psm2?|hcoll)[._-]/, /^(mca_|lib[\w.-]{1,20}-fi\.so)/],
    traits: ['starts-helpers', 'waits'],
  },
  openmp: { modules: OPENMP_VENDORS.map(([, library]) => library), traits: [] },
  loader: { modules: [/^ld-(linux|\d)/], traits: ['charged-to-caller', 'not-work'] },
  system: {
    modules: [
      /^(linux-vdso|vmlinu|lib(c|pthread|rt|dl|gcc_s|(std)?c\+\+|gfortran|intlc|ifcore\w*|nv[cf])[.-])/,
    ],
    functions: /@plt$/,
    traits: ['charged-to-caller'],
  },
  math: { modules: [/^lib(m|mvec|quadmath|imf|svml|nvcpumath)[.-]/], traits: ['charged-to-caller'] },
  blas: { modules: [/^lib(\w*openblas|blas\b|blis\b)/], traits: ['starts-pool'] },
  allocator: { modules: [/^libjemalloc/], traits: ['starts-helpers'] },
  io: { modules: [/^lib(hdf5|p?netcdf|adios|cfitsio|cgns|z\.)/], traits: ['blocks-for-caller'] },
  interpreter: { modules: [/^(lib)?python(\d|$)/], traits: [] },
  'gpu-runtime': {
    modules: [/^lib(cuda|cupti|nvidia|hsa-runtime|amdhip|ze_|OpenCL)/],
    traits: ['starts-helpers', 'waits', 'not-work'],
  },
  'gpu-library': { modules: [/^lib(cu(blas|fft|sparse|solver|rand|dnn|tensor)|nccl)/], traits: ['waits'] },
  /** The runtime of OpenACC, or of OpenMP's `target`. */
  offload: {
    modules: [/^lib(acc(host|dev|cuda|api|prof|stub|[gn])|omptarget)/],
    functions: /^__pgi_u?acc/,
    traits: ['waits'],
  },
  /** Our collector, and VTune's. */
  profiler: { modules: [/^lib(ranklens\.|tpss|pin(3dwarf|dwarf)?\.)/], traits: [] },
  /** Stands in for code in no file, or for callers that were not found. */
  unknown: { traits: ['charged-to-caller'] },
  /** The program, and every library that no row names. */
  own: { traits: [] },
} as const satisfies Record<string, KindRow>;

export type CodeKind = keyof typeof CODE_KINDS;

const ROWS = Object.entries(CODE_KINDS) as [CodeKind, KindRow][];

/** Without a function's `name`, the kind of the module as a whole. */
export function codeKindOf(module: string, name = ''): CodeKind {
  const matches = ({ modules = [], functions }: KindRow): boolean =>
    modules.some((pattern) => pattern.test(module)) || functions?.test(name) === true;
  return ROWS.find(([, row]) => matches(row))?.[0] ?? 'own';
}

export function hasTrait(kind: CodeKind, trait: CodeTrait): boolean {
  return (CODE_KINDS[kind] as KindRow).traits.includes(trait);
}

/** With the suffixes of the Fortran and large-count bindings. */
const MPI_FUNCTION = /^p?mpi_([a-z]\w*?)(_f08(ts)?(_large)?|_c)?_*$/i;

/** The MPI call that a function is the entry to, as C names it. Without a module, the name alone must tell. */
export function mpiCallOf(module: string, name: string): string | null {
  const call = MPI_FUNCTION.exec(name)?.[1];
  if (call === undefined || codeKindOf(module, module === '' ? name : '') !== 'mpi') return null;
  return `MPI_${capitalise(call.toLowerCase())}`;
}
