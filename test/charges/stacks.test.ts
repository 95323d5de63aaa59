import { describe, expect, it } from 'vitest';
import { siteOfStack } from '../../src/analysis/charges.js';
import { placeOfStack } from '../../src/analysis/named-profile.js';
import { findOwnStacks, ownLocation, timeInOwnCode } from '../../src/analysis/own-code.js';
import { drawnProfile } from './drawn.js';

function sitesOf(...stacks: string[]) {
  const { profile, leaves } = drawnProfile(stacks.map((stack) => ({ stack })));
  return leaves.map((leaf) => siteOfStack(profile, leaf));
}

/** The user's function, what the time is, and the entry. */
function charged(stack: string): string {
  const [{ location, activity, entry }] = sitesOf(stack);
  return [location?.function ?? '-', activity, entry?.name].filter(Boolean).join(' ');
}

const PYTHON = 'python3:_start libc.so.6:__libc_start_main libc.so.6:?1 libpython3.11.so:Py_BytesMain';
const NUMPY = '/env/site-packages/numpy/core/_multiarray_umath.so';
const THREAD = 'libc.so.6:?1 libc.so.6:?2';

describe('a stack is charged', () => {
  it.each([
    ['app:f libc.so.6:fprintf libc.so.6:__vfprintf_internal libc.so.6:malloc', 'f formatted-io fprintf'],
    ['app:f libc.so.6:__fprintf_chk libc.so.6:_IO_file_write libc.so.6:write', 'f io __fprintf_chk'],
    ['app:f libc.so.6:__isoc99_fscanf libc.so.6:?1', 'f formatted-io __isoc99_fscanf'],
    ['app:f libc.so.6:fwrite libc.so.6:memcpy', 'f io fwrite'],
    [
      'app:f libstdc++.so.6:std::ostream::_M_insert<double>',
      'f formatted-io std::ostream::_M_insert<double>',
    ],
    ['app:f libstdc++.so.6:std::ostream::flush libc.so.6:write', 'f io std::ostream::flush'],
    ['app:f libifcore.so.5:for_write_seq_lis libifcore.so.5:?1', 'f formatted-io for_write_seq_lis'],
    ['app:f libifcore.so.5:for_write_seq_xmit', 'f io for_write_seq_xmit'],
    ['app:f libnvf.so:pgf90io_sc_d_fmt_write', 'f formatted-io pgf90io_sc_d_fmt_write'],
    ['app:f libf.so.1:_FWF', 'f formatted-io _FWF'],
    ['app:f libnetcdff.so.7:nf_put_vara libhdf5.so.103:H5Dwrite libz.so.1:?1', 'f compression nf_put_vara'],
    ['app:f libhdf5.so.103:H5Dwrite libc.so.6:snprintf', 'f io H5Dwrite'],
    ['app:f libnetcdf.so.19:nc_open libcurl-gnutls.so.4:get libidn2.so.0:find', 'f io nc_open'],
    ['app:f libz.so.1:gzwrite libc.so.6:write', 'f io gzwrite'],
    ['app:f libc.so.6:realloc libc.so.6:memcpy', 'f allocation realloc'],
    ['app:f libtcmalloc.so.4:tc_newarray libc.so.6:madvise', 'f allocation tc_newarray'],
    ['app:f libstdc++.so.6:std::string::_M_mutate libc.so.6:malloc', 'f allocation malloc'],
    ['app:f libc.so.6:__memset_avx2_unaligned_erms', 'f copy __memset_avx2_unaligned_erms'],
    ['app:f libgfortran.so.5:_gfortran_internal_pack libc.so.6:malloc', 'f packing _gfortran_internal_pack'],
    ['app:f app:exp@plt', 'f libm exp'],
    ['app:f app:refine@plt', 'f own-code'],
    ['app:f libfftw3.so.3:fftw_execute libm.so.6:sincos', 'f fft fftw_execute'],
    ['app:f libmkl_rt.so:DftiComputeForward libmkl_avx2.so:?1', 'f fft DftiComputeForward'],
    ['app:f libpetsc.so:KSPSolve libc.so.6:malloc', 'f library KSPSolve'],
    ['app:f libpetsc.so:KSPSolve libblas.so.3:daxpy_', 'f blas daxpy_'],
    ['app:f libc.so.6:getrusage', 'f kernel getrusage'],
    ['app:f libc.so.6:write vmlinux:vfs_write', 'f io write'],
    ['app:f vmlinux:asm_exc_page_fault', 'f kernel asm_exc_page_fault'],
    ['ld-linux-x86-64.so.2:_dl_start', '- start-and-end _dl_start'],
    ['app:f MPI:MPI_Send libc.so.6:memcpy', 'f mpi MPI_Send'],
  ])('by its outermost call, unless an inner one tells more: %s', (stack, expected) => {
    expect(charged(stack)).toBe(expected);
  });

  it.each([
    ['app:f>memcpy libc.so.6:?1', 'f copy memcpy'],
    ['app:f>sin libm.so.6:?1', 'f libm sin'],
    ['app:f>free libc.so.6:?1', 'f allocation free'],
    ['app:f>_gfortran_st_write libgfortran.so.5:?1 libc.so.6:pthread_mutex_lock', 'f io _gfortran_st_write'],
  ])('by the name in its call, where the library is stripped: %s', (stack, expected) => {
    expect(charged(stack)).toBe(expected);
  });

  it.each([
    ['app:f libc.so.6:qsort app:compare', 'compare own-code'],
    ['app:f libpetsc.so:SNESSolve libmodel.so:residual libm.so.6:exp', 'residual libm exp'],
    ['libmodel.so:f libhdf5.so.103:H5Literate libmodel.so:visit', 'visit own-code'],
    [`${THREAD} libgomp.so.1:?1 liblammps.so.0:compute`, 'compute own-code'],
    ['lmp:main liblammps.so.0:run libm.so.6:erfc', 'run libm erfc'],
    [`${PYTHON} /env/site-packages/mine.cpython-311.so:step`, 'step own-code'],
    ['app:f app:std::sort<int*> app:compare', 'compare own-code'],
    ['app:f app:std::vector<int>::resize libc.so.6:malloc', 'f allocation malloc'],
  ])("to the user's code, wherever that is: %s", (stack, expected) => {
    expect(charged(stack)).toBe(expected);
  });

  it.each([
    [
      'app:f>_gfortran_transfer_real_write app:formatted_transfer app:write_float',
      'f formatted-io _gfortran_transfer_real_write',
    ],
    [
      'app:f#f.f90 app:_gfortran_st_write#libgfortran/io/transfer.c app:get_unit#io/unit.c',
      'f io _gfortran_st_write',
    ],
    [
      'app:f app:_FortranAioOutputReal64 app:Fortran::decimal::Convert',
      'f formatted-io _FortranAioOutputReal64',
    ],
    ['app:f app:compress2 app:deflate app:deflate_slow app:fill_window', 'f compression compress2'],
    ['app:f app:H5Dwrite app:H5D__chunk_write app:deflate app:deflate_fast', 'f compression H5Dwrite'],
    ['app:f#f.c app:H5Literate app:visit#f.c', 'visit own-code'],
    ['app:f app:dgemm_ app:dgemm_nn app:dgemm_kernel_HASWELL', 'f blas dgemm_'],
    ['app:f#f.f90 app:dgemm_#src/dgemm.f', 'f blas dgemm_'],
    ['app:f app:__svml_exp4_l9', 'f libm __svml_exp4_l9'],
    ['app:f#f.c app:KSPSolve app:KSP_MatMult app:MatMult', 'f library KSPSolve'],
    [
      'app:f#/u/sim/f.c app:SNESSolve#/u/petsc/snes/snes.c app:apply#/u/petsc/ksp/pc.c',
      'f library SNESSolve',
    ],
    ['app:f#/u/sim/f.c app:SNESSolve#/u/petsc/snes/snes.c app:residual#/u/sim/ode/r.c', 'residual own-code'],
    ['app:f app:SNESSolve app:residual', 'residual own-code'],
    [
      'app:f app:std::ostream::_M_insert<double> app:helper',
      'f formatted-io std::ostream::_M_insert<double>',
    ],
    ['app:f app:__dynamic_cast app:helper', 'f library __dynamic_cast'],
  ])('past a library that is linked in: %s', (stack, expected) => {
    expect(charged(stack)).toBe(expected);
  });

  it.each([
    ['app:f app:compress', 'compress own-code'],
    ['app:f app:deflate app:project', 'project own-code'],
    ['app:f#f.c app:compress#f.c app:deflate app:deflate_slow', 'compress compression deflate'],
    ['app:f#mm.f90>dgemm_ app:dgemm_#mm.f90', 'dgemm_ own-code'],
    ['app:f#f.c>exp app:exp#series.c', 'exp own-code'],
    ['app:f>write app:write', 'write own-code'],
  ])("to a function of the user's that is named like a library's: %s", (stack, expected) => {
    expect(charged(stack)).toBe(expected);
  });

  it.each([
    ['app:f libopenblas.so.0:dgemm_ libopenblas.so.0:exec_blas_async_wait', 'spinning'],
    ['app:f libopenblas.so.0:dgemm_ libopenblas.so.0:?1 libc.so.6:sched_yield', 'spinning'],
    [`${THREAD} libopenblas.so.0:?1`, 'spinning'],
    [`${THREAD} libopenblas.so.0:?1 libopenblas.so.0:?2`, 'spinning'],
    [`${THREAD} libopenblas.so.0:?1 libopenblas.so.0:?2 libopenblas.so.0:dgemm_kernel_ZEN`, 'blas'],
    ['app:f libopenblas.so.0:dgemm_ libopenblas.so.0:?1', 'blas'],
    ['app:f libopenblas.so.0:dgesv_ libopenblas.so.0:dgetrf_parallel', 'spinning'],
    ['app:f libopenblas.so.0:dgesv_ libopenblas.so.0:dgetrf_parallel libopenblas.so.0:dlaswp_plus', 'blas'],
    ['app:f libmkl_rt.so:dgemm_ libiomp5.so:__kmp_invoke_microtask libmkl_avx2.so:?1', 'blas'],
    ['app:f libmkl_rt.so:dgemm_ libiomp5.so:__kmp_barrier libc.so.6:sched_yield', 'openmp'],
  ])("as a pool's spinning only where it does no work: %s", (stack, activity) => {
    expect(sitesOf(stack)[0].activity).toBe(activity);
  });
});

describe('a shared library that ranklens does not know', () => {
  const [GDAL, GEOS] = ['/usr/lib/libgdal.so.32', '/opt/geos/lib/libgeos.so'];

  it.each([
    [`app:f#f.c ${GDAL}:GDALWarp ${GEOS}:intersect libm.so.6:sin`, 'f library GDALWarp'],
    [`app:f#f.c ${GDAL}:GDALWarp app:progress#f.c`, 'progress own-code'],
    [`app:f ${GDAL}:GDALWarp`, 'GDALWarp own-code'],
    [`app:f#f.c ${GDAL}:GDALWarp#warp.c`, 'GDALWarp own-code'],
    ['app:f#f.c /home/u/build/libmodel.so:step', 'step own-code'],
  ])('is a library if it is installed without lines, and the program has them: %s', (stack, expected) => {
    expect(charged(stack)).toBe(expected);
  });

  it('is the program if it calls MPI', () => {
    const run = 'app:main#driver.c /usr/lib/liblammps.so.0';
    expect(sitesOf(`${run}:compute`, `${run}:exchange MPI:MPI_Send`)[0].location.function).toBe('compute');
  });
});

it.each([
  [undefined, 'run'],
  ['fprintf', 'wrapper'],
  ['_ZNSo9_M_insertIdEERSoT_', 'wrapper'],
  ['malloc', 'step'],
  ['_Znwm', 'step'],
])('places an inlined call of %s in %s', (calls, expected) => {
  const inlined = [
    { function: 'step', file: 'step.cpp', line: 2 },
    { function: 'wrapper', file: 'util.hpp', line: 3 },
    { function: 'std::inner', file: '/usr/include/c++/12/ostream', line: 4 },
  ];
  const place = { function: 'run', file: 'run.cpp', line: 1, kind: 'own', inlined, calls };
  expect(ownLocation(place).function).toBe(expected);
});

it.each([
  ['libblas.so.3:dgemm_', 'reference BLAS'],
  ['liblapack.so.3:dgetrf_ libblas.so.3:dgemm_', 'reference BLAS'],
  ['liblapack.so.3:dsteqr_ liblapack.so.3:dlasr_', 'reference LAPACK'],
  ['libblas.so.3:dgemm_ libopenblas.so.0:?1', 'OpenBLAS'],
  ['/usr/lib/openblas-pthread/libblas.so.3:dgemm_', 'OpenBLAS'],
  ['libblas.so.3:dgemm_ libblas.so.3:bli_gemm_ex', 'BLIS'],
  ['libsci_gnu.so.6:dgemm_', 'LibSci'],
  ['libblas.so.3:dgemm_ libblas.so.3:?1', null],
])('%s is the BLAS of %s', (stack, library) => {
  expect(sitesOf(`app:f ${stack}`)[0].library).toBe(library);
});

it('takes all of a Fortran statement for formatted if any of it is, but for its system calls', () => {
  const start = (name: string) => `app:${name}#a.f90 libgfortran.so.5:_gfortran_st_write`;
  const sites = sitesOf(
    'app:text#a.f90 libgfortran.so.5:_gfortran_transfer_real_write libc.so.6:snprintf',
    start('text'),
    `${start('text')} libc.so.6:write libc.so.6:__syscall_cancel`,
    start('binary'),
  );
  expect(sites.map(({ activity }) => activity)).toEqual(['formatted-io', 'formatted-io', 'io', 'io']);
});

it.each([
  [`${PYTHON} libpython3.11.so:PyFloat_FromDouble libc.so.6:malloc`, 'Python code', 'interpreter'],
  [`${PYTHON} libpython3.11.so:PyOS_double_to_string libpython3.11.so:?1`, 'Python code', 'formatted-io'],
  [`${PYTHON} ${NUMPY}:array_add ${NUMPY}:npy_get_floatstatus_barrier`, 'array_add', 'library'],
  [
    `${PYTHON} ${NUMPY}:array_matmul libopenblas64_.so:cblas_dgemm64_ libopenblas64_.so:?1`,
    'cblas_dgemm64_',
    'blas',
  ],
])('blames the call into a library in Python: %s', (stack, name, activity) => {
  const { profile, leaves } = drawnProfile([{ stack }]);
  expect(ownLocation(placeOfStack(profile, findOwnStacks(profile)[leaves[0]])).function).toBe(name);
  expect(siteOfStack(profile, leaves[0])).toMatchObject({ activity, location: null });
});

it("the C library's start-up is no caller of main", () => {
  const { profile } = drawnProfile([{ stack: 'app:_start libc.so.6:__libc_start_main app:main' }]);
  expect(timeInOwnCode([profile], () => true)).toMatchObject([{ name: 'main', callers: [] }]);
});
