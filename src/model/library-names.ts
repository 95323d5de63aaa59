/** The names of libraries' functions, for the table in code-kinds.ts. C++ names are mangled only in calls. */

/** The alternatives are separated by white space. */
function anyOf(alternatives: string): string {
  return `(?:${alternatives.trim().split(/\s+/).join('|')})`;
}

/** A whole name that is one of the alternatives. */
function oneOf(alternatives: string): RegExp {
  return new RegExp(`^${anyOf(alternatives)}$`);
}

/** As `oneOf`, with the prefixes and suffixes of glibc's aliases and variants, such as `__GI___libc_pwrite64`. */
function inLibc(alternatives: string): RegExp {
  const suffix = '(?:64|_chk|_internal|_unlocked|_nocancel|_l|_r|_2)*';
  return new RegExp(`^(?:__GI_)?_*(?:libc_|IO_new_|IO_|new_|isoc\\d\\d_)?${anyOf(alternatives)}${suffix}$`);
}

/** The prefixes of the runtimes of gfortran, Intel, LLVM's flang, classic flang and NVHPC, and Cray. */
export const FORTRAN_RUNTIME = oneOf(String.raw`
  _gfortrani?_\w+  for__\w+  for_(read|write|rewrite)_(seq|dir|int)\w*  for_(de)?alloc_allocatable\w*
  _Fortran(A|Aio)[A-Z]\w+  Fortran::(runtime|decimal)::.*  (pg|cr)?f90(io)?_(fmt[rw]|ldr|ldw|unf|usw|nml|sc_)\w*
  pg(f90|hpf)(io)?_\w+  __fort(io)?_\w+  __c_m(copy|zero|set)\d+\w*  _(F[RW][FUN]|FW?CD_\w+)`);

/** The parts of the C++ runtime that are no mere templates. */
export const CXX_RUNTIME = oneOf(String.raw`
  std::(__cxx11::)?(basic_)?([io]?(f|string)?stream|filebuf|streambuf)\b.*  __cxxabiv1::.*  __cxa_\w+  __dynamic_cast
  std::(num_(put|get)|__ostream_insert|__basic_file|ios_base|locale)\b.*`);

/** Where a program enters an interpreter that is linked into it, and where that runs its functions. */
export const PYTHON_ENTRIES =
  /^_?Py(_(Initialize|Finalize|RunMain|(Bytes)?Main)|(Eval|Run|Import)_[A-Z]|Object_\w*[Cc]all)/;
export const PYTHON_SOURCES = /(^|\/)(Objects|Python|Modules|Include|Parser)\/[\w/.-]+\.[ch]$/;
export const PYTHON_FORMATTING = oneOf('PyOS_(double_to_string|string_to_double)');

/** A READ or WRITE statement. Its entry does not say whether it is formatted; what it calls does. */
export const FORTRAN_TRANSFER = oneOf(String.raw`
  _gfortran_(st_(read|write)(_done)?|transfer_\w+)  _FortranAio(Input|Output|End)\w+`);

export const FORMATTING = [
  inLibc(
    'v?(f|s|sn|as|d)?w?printf v?(f|s)?w?scanf printf_fp\\w* strto(d|f|ld|f128|u?ll?) ato(f|i|ll?) [efg]cvt',
  ),
  oneOf(String.raw`
    (_gfortrani_)?(formatted_transfer\w*|list_formatted_\w+|namelist_(read|write)|parse_format|next_format)
    _gfortrani_(read|write)_(f|i|d|e|es|en|a|l|x|real\w*|decimal)  quadmath_snprintf  strtoflt128
    for_(read|write)_(seq|dir|int)_(fmt|lis|nml)\w*  for__(format_value|interp_fmt|cvt_value)
    _FortranAioBegin\w*(List|Formatted)(Input|Output)  Fortran::decimal::.*
    Fortran::runtime::io::(\w*Editing|Edit\w+|FormatControl|descr::Formatted).*
    (pg|cr)?f90(io)?_(sc_(\w+_)?)?(fmt|ldr|ldw|nml|print)\w*  _F[RW][FN]
    std::(basic_)?[io]stream(<.*>)?::(_M_insert|_M_extract|operator(<<|>>)).*  std::operator(<<|>>).*
    std::num_(put|get)\b.*  std::__ostream_insert.*  std::(to|from)_chars.*
    std::(__cxx11::)?(basic_)?[io]?stringstream\b.*  std::(ios_base|locale|basic_ios<.*>)::.*`),
];

/** These enter the kernel at once, so their time is the file's and not the formatting's. */
export const FILE_SYSTEM_CALLS = inLibc(`
  p?(read|write)v?2? open(at)? creat close lseek f(data)?sync sync msync f?x?stat(at|x|v?fs)? lx?stat f?access(at)?
  unlink(at)? rename(at2?)? mkdir(at)? rmdir f?truncate (posix_)?fallocate posix_fadvise flock fcntl getdents
  sendfile copy_file_range readlink(at)?`);

export const BUFFERED_IO = [
  inLibc(`
    f(re|d)?open fclose fread fwrite fflush f?(put|get)[cs] (put|get)char get(line|delim) fseeko? ftello? rewind
    f[gs]etpos (open|read|close)dir remove mk[sd]temp tmpfile file_\\w+ do_write u?flow (over|under)flow`),
  oneOf(String.raw`
    _gfortran_(st_\w+|flush_\w+)  for_(read|write|rewrite)_(seq|dir)\w*  for_(open|close|inquire|rewind|backspace|flush)
    _FortranAio\w+  Fortran::runtime::io::.*  (pg|cr)?f90io_\w+  __fortio_\w+  _F[RW]U  _(OPEN|CLOSE|INQUIRE|REWIND)
    std::(basic_)?([io]?fstream|filebuf|[io]stream)\b.*  std::__basic_file\b.*  std::(endl|flush|getline)\b.*
    std::filesystem::.*  _ZNS[oid]\w+  _ZSt(4endl|16__ostream_insert|ls|rs|7getline)\w+  _ZNSt1[34]basic_([io]?fstream|filebuf)\w+`),
];

export const ALLOCATION = [
  inLibc(`
    (m|c|re|p?v)alloc reallocarray c?free (posix_)?memalign aligned_alloc malloc_(trim|consolidate) int_(malloc|free)
    sysmalloc m(un|re)?map madvise s?brk`),
  oneOf(String.raw`
    operator\s(new|delete)\b.*  _Z(n[wa]m|d[la]Pv)\w*  for_(de)?alloc(ate|_allocatable)\w*
    _FortranA(Allocatable|Pointer)(Dea|A)llocate\w*  (pg)?f90_(ptr_|auto_)?(de)?alloc\w*  _(DE)?ALLOC\w*`),
];

export const COPYING = oneOf(String.raw`
  (__GI_)?_*(w?mem(cpy|pcpy|move|set)|bcopy|bzero)(_\w+)?  _+intel_\w*mem(cpy|move|set)\w*  __c_m(copy|zero|set)\d+\w*
  __cray_\w*(copy|set)\w*`);

export const PACKING = oneOf(String.raw`
  _gfortrani?_(internal_(un)?pack|(un)?pack|reshape|spread|transpose|cshift\d|eoshift\d)\w*  for_array_copy_(in|out)
  _FortranA(Copy(In|Out)Assign|Assign\w*|ShallowCopy\w*|Pack|Unpack|Reshape|Spread|Transpose|[CE]o?shift\w*)
  (pg)?f90_(copy_f(77|90)_arg|copy_(in|out)|reshape|spread|pack|unpack|cshift|eoshift)\w*  _(Copyin|Copyout)`);

/** A compiler's own matrix product does the BLAS's job. */
export const MATMUL = oneOf(
  String.raw`_gfortrani?_matmul_\w+ _FortranAMatmul\w* (pg)?f90_(matmul|mmul|mm)_\w+`,
);

export const OTHER_SYSTEM_CALLS = inLibc(`
  syscall sched_\\w+ getrusage times getp?pid gettid v?fork execv?[lep]* wait(pid|id|4)? kill ioctl p?poll p?select
  epoll_p?wait (clock_)?nanosleep u?sleep sig(action|procmask) mprotect (send|recv)(to|from|msg)? system popen`);

/** Frames at the root of every stack. They say nothing about what runs below them. */
export const THREAD_ROOTS = oneOf(String.raw`
  _start  __libc_start_(call_)?main\w*  (__GI_)?_*clone3?  start_thread  execute_native_thread_routine`);

export const START_AND_END = inLibc('exit run_exit_handlers cxa_finalize dl(m?open|close) csu_init');

const ELEMENTARY = anyOf(`
  a?(sin|cos|tan)h? sincos atan2 exp(2|10|m1)? log(2|10|1p)? pow sqrt cbrt hypot erfc? [lt]gamma fmod remainder
  [jy][01n] c(exp|log|pow|sqrt|abs|sin|cos)`).concat('[fl]?');

export const LIBM = oneOf(String.raw`${ELEMENTARY}(\.[A-Z])?`);

/** Inside glibc's, Intel's and NVHPC's maths libraries, their vector forms, and what compilers call for `x**n`. */
export const LIBM_INTERNALS = oneOf(String.raw`
  __(ieee754_)?${ELEMENTARY}_(fma4?|avx2?|sse2|finite)  __(libm|svml)_\w+  _ZGV\w+_${ELEMENTARY}
  __[fgpr][sdcz]_${ELEMENTARY}_\d+\w*  __mth_i_\w+  __powi[sdx]f2  __(mul|div)[sdx]c3  _gfortran_pow_\w+`);

const BLAS_ROUTINES = anyOf(`
  [sdcz](ge|sy|he|tr|gb|sb|hb|tb|sp|hp|tp)(mm|mv|sm|sv|r[uc2]?|r2?k) [sdcz](axpy|copy|scal|swap|dot[uc]?|rot|nrm2|asum)
  (dz|sc)(nrm2|asum) zdscal csscal i[sdcz]amax`);

const LAPACK_ROUTINES = '[sdcz](ge|sy|he|po|pp|pb|gb|gt|pt|tr|or|un|st|gg)'.concat(
  anyOf('sv[dx]? sdd trf2? trs tri ev[drx]? gv[dx]? qrf qp3 lqf ls[dy]? trd brd hrd [gm]qr edc eqr con'),
);

export const BLAS_ROUTINE = oneOf(`(cblas_)?(${BLAS_ROUTINES})(_|_?64_)?`);
export const LAPACK_ROUTINE = oneOf(`(LAPACKE_)?${LAPACK_ROUTINES}(_|_?64_)?`);

export const OPENBLAS_INTERNALS = oneOf(String.raw`
  [sdcz](gemm|trsm|trmm|gemv|symv|axpy|dot|scal)_(kernel|[io][nt]copy|beta|thread|[nt][nt]|[knt])(_\w+)?
  blas_(thread_\w+|memory_\w+|level1_thread\w*)  exec_blas\w*  (open|goto)blas_\w+`);

/** Where a BLAS's threads wait on a CPU: OpenBLAS's pool, its drivers of matrix products and LU, and BLIS's barrier. */
export const POOL_WAITS = oneOf(String.raw`
  blas_thread_server  exec_blas(_async(_wait)?)?  inner_(advanced_)?thread  [sdcz]getrf_parallel  bli_thrcomm_barrier\w*`);

export const YIELDS = inLibc('sched_yield pthread_yield');

export const COMPRESSOR_INTERNALS = oneOf(String.raw`
  deflate_(slow|fast|stored|huff|rle)  longest_match  inflate_(fast|table)  _tr_flush_block  (de|in)flate(Init2?_|End)
  gz(write|read|printf|puts|gets|open|close)  (ZSTD|HUF|FSE|LZ4F?|BZ2|lzma|zng|blosc2?|aec|SZ|zfp)_\w+
  H5Z_+filter_(deflate|szip|shuffle|nbit|scaleoffset)`);

/** Entries of solvers and toolkits that are often linked statically. */
export const SOLVER_ENTRIES = oneOf(String.raw`
  (KSP|SNES|TS|EPS|Tao)(Solve|SetUp)  PCApply  Petsc[A-Z]\w+  (Mat|Vec|PC|KSP|SNES)[A-Z]\w*_(Seq|MPI)\w*
  (HYPRE|hypre|(Par)?METIS|libmetis_|SCOTCH|gsl|umfpack|cholmod)_\w+  [sdcz]mumps_\w*  p?[sdcz]gs(svx?|trf|trs)
  (CVode|IDASolve|KINSol|ARKStepEvolve)  N_V[A-Z]\w+  xc_(lda|gga|mgga)_\w+`);

/** zlib's entries are ordinary words. */
export const COMPRESSOR_ENTRIES = oneOf('(de|in)flate (un)?compress2?');
export const ZLIB_SOURCES = /(^|\/)((de|in)flate|compress|uncompr)\.c$/;

export const FILE_LIBRARIES = oneOf(String.raw`
  H5[A-Z]{1,2}_{0,2}[a-z]\w+  h5[a-z]{1,2}::h5\w+  nc(mpi)?_(put|get)_(var|att)\w*  NC[34]?_\w+
  nc(mpi)?_(create|open|close|sync|enddef|def_(var|dim)\w*)  (p?netcdf::)nf90\w+  nf(mpi)?_(put|get)_var\w*  adios2(::|_).*`);
