/** Which MPI a path, a module or a library belongs to. */

export type MpiFamily = 'Open MPI' | 'MPICH' | 'Intel MPI' | 'MVAPICH' | 'Cray MPICH';

const NAMES: [MpiFamily, RegExp][] = [
  ['Cray MPICH', /cray-mpich|cray\/pe\/.*mpi|libmpi_(?:cray|gnu|nvidia|intel)/i],
  ['MVAPICH', /mvapich/i],
  ['Open MPI', /open-?mpi|\bompi|orterun|prterun|hpcx/i],
  ['MPICH', /mpich/i],
  ['Intel MPI', /\bimpi\b|intel-?(?:oneapi-)?mpi|(?:intel|oneapi)\/(?:\S*\/)?mpi\b/i],
];

export function familyInName(name: string): MpiFamily | null {
  return NAMES.find(([, pattern]) => pattern.test(name))?.[0] ?? null;
}

/** Null for a library that is not an MPI's main one, or its Fortran or C++ binding. */
export function familyOfLibrary(name: string, path: string | null): MpiFamily | null {
  const version =
    /^libmpi(?:ch|fort|cxx|chfort|_(?:mpifh|cxx|cray|gnu|nvidia|intel)\w*)?\.so(?:\.(\d+))?/.exec(name);
  if (version === null) return null;
  if (/^libmpi(?:_mpifh|_cxx)?\.so\.(?:20|40)/.test(name)) return 'Open MPI';
  // Open MPI 1.10 had this number too, which only its path can show.
  return familyInName(`${path ?? ''} ${name}`) ?? (version[1] === '12' ? 'MPICH' : null);
}

/** All but Open MPI descend from MPICH, and their launchers start each other's programs. */
export function areCompatible(a: MpiFamily, b: MpiFamily): boolean {
  return (a === 'Open MPI') === (b === 'Open MPI');
}
