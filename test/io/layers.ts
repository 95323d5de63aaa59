/** A program for each I/O layer, which times and counts its own calls. The test of bytes and the benchmark of seconds run them. */
import { existsSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { groupBy, sumOf } from '../../src/model/collections.js';
import type { Report } from '../../src/output/schema.js';
import { compile, DEBIAN_MPICH, DEBIAN_OPEN_MPI, launch, type Mpi, needsMpi } from '../support/mpi.js';
import { needs, needsThat } from '../support/needs.js';
import { build, ONLY_RECORD } from '../support/programs.js';
import { jsonReport, mustRun, RANKLENS, tempDir } from '../support/ranklens.js';

export interface Layer {
  name: string;
  source: string;
  compiler?: string;
  flags?: string[];
  /** What it needs besides its compiler. */
  header?: string;
  mpi?: Mpi;
  /** The program's second argument. */
  use?: string;
  /** On a busy machine, so only `npm run test:all` tests it. */
  isSlow?: boolean;
}

const HDF5 = '/usr/include/hdf5/serial';

const posix = (name: string, use: string): Layer => ({ name, source: 'posix.c', use });

export const LAYERS: Layer[] = [
  posix('system calls', 'several'),
  posix('short-lived files', 'short-lived'),
  posix('a rewritten file', 'rewritten'),
  posix('threads', 'threads'),
  { ...posix('fsync', 'synced'), isSlow: true },
  posix('C stdio', 'stdio'),
  { name: 'C++ streams', source: 'streams.cpp', compiler: 'g++' },
  { name: 'Fortran', source: 'units.f90', compiler: 'gfortran' },
  { name: 'HDF5', source: 'hdf5.c', header: `${HDF5}/hdf5.h`, flags: [`-I${HDF5}`, '-lhdf5_serial'] },
  { name: 'NetCDF', source: 'netcdf.c', header: '/usr/include/netcdf.h', flags: ['-lnetcdf'] },
  { name: 'MPI-IO of Open MPI', source: 'mpi-io.c', mpi: DEBIAN_OPEN_MPI },
  { name: 'MPI-IO of MPICH', source: 'mpi-io.c', mpi: DEBIAN_MPICH, isSlow: true },
];

export function canRun({ mpi, compiler = 'gcc', header }: Layer): boolean {
  return (mpi ? needsMpi(mpi) : needs(compiler)) && (!header || needsThat(existsSync(header), header));
}

export interface MeasuredFile {
  name: string;
  /** What the program itself found, over all ranks. */
  seconds: number;
  bytesRead: number;
  bytesWritten: number;
  reported: Report['io']['files'][number] | undefined;
}

const built = new Map<string, Promise<string>>();

function programOf({ source, compiler, flags, mpi }: Layer): Promise<string> {
  const [path, key] = [join(import.meta.dirname, 'programs', source), `${source} ${mpi?.name}`];
  if (!built.has(key)) built.set(key, mpi ? compile(mpi, path, ['-O2']) : build(path, flags, compiler));
  return built.get(key) as Promise<string>;
}

/** A block is 256 kB. `options` are those of `ranklens run`. */
export async function measure(layer: Layer, blocks: number, options: string[] = []): Promise<MeasuredFile[]> {
  const { mpi, use } = layer;
  const program = [await programOf(layer), String(blocks), ...(use ? [use] : [])];
  const [cwd, folder] = [tempDir('files'), tempDir('recording')];
  const command = mpi ? launch(mpi, 2, program) : program;
  const { stdout } = await mustRun(
    [RANKLENS, 'run', ...ONLY_RECORD, ...options, '-o', folder, '--', ...command],
    { cwd, env: mpi?.env },
  ).finally(() => rmSync(cwd, { recursive: true }));
  const { files } = (await jsonReport<Report>(folder)).io;
  const lines = stdout.split('\n').flatMap((line) => (line ? [line.trim().split(/ +/)] : []));
  return [...groupBy(lines, ([name]) => name as string)].map(([name, ofRanks]) => {
    const column = (at: number): number => sumOf(ofRanks, (words) => Number(words[at]));
    const reported = files.find(({ path }) => basename(path) === name);
    return { name, seconds: column(1), bytesRead: column(2), bytesWritten: column(3), reported };
  });
}
