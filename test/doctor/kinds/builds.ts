import { leads, messages, slurm } from '../support.js';

export const BUILDS = [
  leads(
    'illegal-instruction',
    '$ mpicc -O3 -march=native -o flow a.c\n$ srun ./flow\nsrun: error: n01: task 0: Illegal instruction (core dumped)',
    'with -march=native',
  ),
  ...messages(
    'illegal-instruction',
    'forrtl: severe (168): Program Exception - illegal instruction',
    'Program received signal SIGILL: Illegal instruction.',
    'Please verify that both the operating system and the processor support Intel(R) AVX512F instructions.',
  ),
  ...messages(
    'static-data-too-large',
    "a.f90:(.text+0x1f): relocation truncated to fit: R_X86_64_PC32 against symbol `work_' defined in COMMON section",
    'ld: failed to convert GOTPCREL relocation; relink with --no-relax',
  ),
  ...messages(
    'two-openmp-runtimes',
    'OMP: Error #15: Initializing libiomp5.so, but found libomp.so already initialized.',
  ),
  leads(
    'two-openmp-runtimes',
    '$ ldd flow\nlibiomp5.so => /opt/intel/libiomp5.so (0x1)\nlibgomp.so.1 => /lib64/libgomp.so.1 (0x2)',
  ),
  ...messages(
    'library-not-found',
    './flow: error while loading shared libraries: libhdf5.so.200: cannot open shared object file: No such file or directory',
  ),
  leads('library-not-found', '\tlibfftw3.so.3 => not found', 'libfftw3.so.3'),
  leads(
    'library-too-old',
    "./flow: /lib64/libstdc++.so.6: version `GLIBCXX_3.4.29' not found (required by ./flow)",
    '/lib64/libstdc++.so.6 lacks',
  ),
];

export const PROFILERS = [
  ...messages(
    'cupti-not-found',
    'libcupti.so not found',
    './flow: error while loading shared libraries: libcupti.so.12: cannot open shared object file',
    "Could not load dynamic library 'libcupti.so.11.2'",
  ),
  ...messages(
    'gpu-counters-denied',
    '==ERROR== ERR_NVGPUCTRPERM - The user does not have permission to access NVIDIA GPU Performance Counters on the target device 0.',
  ),
  ...messages(
    'cpu-counters-denied',
    'vtune: Error: Cannot start data collection because the scope of ptrace system call application is limited.',
  ),
  ...messages(
    'profiler-conflict',
    'cuptiSubscribe failed with error CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED',
  ),
  leads(
    'profiler-conflict',
    slurm('-n1', 'export NV_ACC_TIME=1', 'srun nsys profile -o out ./flow'),
    'unset NV_ACC_TIME',
  ),
  leads('profiler-conflict', '#!/bin/csh\nsetenv PGI_ACC_TIME 1\ntime nvprof ./flow'),
  leads('profile-names-collide', '$ mpirun -np 4 nvprof -o out.prof ./flow', 'Every rank writes out.prof'),
  ...messages(
    'result-not-writable',
    'vtune: Error: 0x40000006 (Insufficient permissions) -- /work/r000hs/sqlite-db',
  ),
  leads('vtune-no-data', 'vtune: Error: Cannot load raw collector data.'),
  leads('viewer-too-old', 'You are trying to import unsupported data.'),
  leads(
    'uprof-translation-stalls',
    '$ srun -n 64 AMDuProfCLI collect --mpi -o /tmp/out ./flow\n$ AMDuProfCLI report -i /tmp/out\nTranslation started ...',
    'srun -n 64 ./flow',
  ),
  leads('profiler-conflict', '$ pgcc -ta=tesla:cc70,time a.c\n$ nvprof ./a.out', 'without "time"'),
];
