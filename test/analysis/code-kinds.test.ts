import { describe, expect, it } from 'vitest';
import { nameProfile, placeOfStack } from '../../src/analysis/named-profile.js';
import { findOwnStacks, IN_MPI, IN_OPENMP_RUNTIME } from '../../src/analysis/own-code.js';
import { codeKindOf, mpiCallOf } from '../../src/model/code-kinds.js';
import { StackBuilder } from '../../src/model/stack-builder.js';
import { createTable } from '../../src/model/table.js';
import { TEMPLATE } from './drawn-run.js';

const MODULES = {
  mpi: 'MPI libmpi.so.40 libmpich.so.12 libmpifort.so.12 libmpi_mpifh.so.40 libmpi_gnu_123.so.12 impi.dll',
  'mpi-transport':
    'libopen-pal.so.80 libpmix.so.2 libuct_ib.so.0 libpsm2.so.2 mca_btl_vader.so libverbs-fi.so',
  openmp: 'libgomp.so.1 libgomp-a34b3233.so.1 libomp.so.5 libiomp5.so libnvomp.so libcraymp.so.1',
  loader: 'ld-linux-x86-64.so.2 ld-2.28.so',
  system: 'libc.so.6 libc-2.28.so libstdc++.so.6 libc++.so.1 libgfortran.so.5 linux-vdso.so.1',
  math: 'libm.so.6 libmvec.so.1 libsvml.so',
  blas: 'libblas.so.3 libopenblasp-r0.3.21.so libscipy_openblas64_.so libblis-mt.so.4',
  io: 'libhdf5_openmpi.so.103 libpnetcdf.so.4',
  compressor: 'libz.so.1 libzstd.so.1 libsz.so.2',
  interpreter: 'python3.11 libpython3.11.so.1.0',
  'gpu-runtime': 'libcuda.so.1 libcudart.so.12 libamdhip64.so.6',
  'gpu-library': 'libcublas.so.12 libnccl.so.2',
  offload: 'libacchost.so libaccdevice.so libomptarget.so.18',
  own: 'lmp liblammps.so.0 libmpir.so.23 libblast.so libaccelerator.so libompl.so libmesh.so pythonic',
};

describe('the kind of code', () => {
  it.each(Object.entries(MODULES))('is %s for its libraries', (kind, modules) => {
    expect(modules.split(' ').filter((module) => codeKindOf(module) !== kind)).toEqual([]);
  });

  it.each([
    ['libmpi.so.40', 'PMPI_Allreduce', 'MPI_Allreduce'],
    ['libmpifort.so.12', 'mpi_send_f08ts_', 'MPI_Send'],
    ['', 'PMPI_Wait', 'MPI_Wait'],
    ['', 'mpi_setup_', null],
    ['app', 'mpi_setup_', null],
    ['libmpi.so.40', 'ompi_request_default_wait', null],
  ])('in "%s", %s enters the MPI call %s', (module, name, call) => {
    expect(mpiCallOf(module, name)).toBe(call);
  });
});

describe('a stack of named frames is charged', () => {
  it.each([
    ['app:solve libm.so.6:exp libc.so.6:memcpy', 'solve'],
    ['app:solve app:exp@plt', 'solve'],
    ['app:solve libmesh.so:refine', 'refine'],
    ['app:solve libcraymp.so.1:omp_get_wtime', 'solve'],
    ['app:solve libcraymp.so.1:barrier libc.so.6:sched_yield', IN_OPENMP_RUNTIME],
    ['app:solve MPI:MPI_Send libfabric.so.1:fi_send', IN_MPI],
  ])('for %s to %s', (path, expected) => {
    const profile = { ...TEMPLATE, frames: [], stacks: createTable('parent', 'frame') };
    const frames = path.split(' ').map((frame) => frame.split(':'));
    const stack = new StackBuilder(profile).stack(
      frames.map(([module, name]) => ({ module, function: name })),
    );
    const named = nameProfile(profile, { demangle: (symbol) => symbol }, 0, 0);
    const own = findOwnStacks(named)[stack];
    expect(own < 0 ? own : placeOfStack(named, own).function).toBe(expected);
  });
});
