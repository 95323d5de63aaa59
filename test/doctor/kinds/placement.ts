import { leads, repeated, slurm } from '../support.js';

const HYBRID = slurm(
  '--nodes=1 --ntasks=4 --cpus-per-task=8',
  'export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK',
  'srun --cpu-bind=verbose ./flow',
);
const masks = (mask: (rank: number) => string): string =>
  repeated(4, (rank) => `cpu-bind=MASK - n01, task  ${rank}  ${rank} [90${rank}]: mask 0x${mask(rank)} set`);
const OPENBLAS = `$ ldd ./flow
  libopenblas.so.0 => /usr/lib/x86_64-linux-gnu/openblas-pthread/libopenblas.so.0 (0x00007f00)
  libgomp.so.1 => /lib/x86_64-linux-gnu/libgomp.so.1 (0x00007f10)`;

export const PLACEMENT = [
  leads(
    'threads-share-core',
    `$ srun --version\nslurm 22.05.9\n$ cat job.sh\n${HYBRID}`,
    'does not inherit',
    '--cpus-per-task=8',
  ),
  leads('threads-share-core', [HYBRID, 'slurm-wlm 23.02.4'], 'SRUN_CPUS_PER_TASK'),
  leads(
    'threads-share-core',
    [HYBRID, masks((rank) => (1 << rank).toString(16))],
    'does not inherit',
    'input-2:1',
    'input-1:4',
  ),
  leads('threads-share-core', [masks((rank) => (0x10001 << rank).toString(16)), HYBRID], 'does not inherit'),
  leads(
    'threads-share-core',
    `${HYBRID}Output:\n${masks((rank) => (1 << rank).toString(16))}`,
    'does not inherit',
  ),
  leads(
    'threads-share-core',
    [HYBRID, repeated(8, (id) => `OMP: pid 70 tid 7${id} thread ${id} bound to OS proc set {3}`)],
    'does not inherit',
  ),
  leads('threads-share-core', [
    HYBRID,
    `${masks(() => '1')}\nslurmstepd: error: *** JOB 7 ON n01 CANCELLED AT 2024-05-01T10:00:00 DUE TO TIME LIMIT ***`,
  ]),
  leads(
    'threads-share-core',
    slurm('-N1 -n4', 'export OMP_NUM_THREADS=6', 'srun ./flow'),
    '#SBATCH --cpus-per-task=6',
  ),
  leads(
    'threads-share-core',
    `$ OMP_NUM_THREADS=8 srun -n 4 --cpu-bind=verbose ./flow\n${masks((rank) => (1 << rank).toString(16))}`,
    '--cpus-per-task=8',
  ),
  leads(
    'threads-share-core',
    masks(() => '1'),
    'Ranks share a core',
  ),
  leads(
    'threads-share-core',
    `me@n01:~/run$ export OMP_NUM_THREADS=4
me@n01:~/run$ mpirun -np 2 --report-bindings ./flow
[n01:411] MCW rank 0 bound to socket 0[core 0[hwt 0-1]]: [BB/../../..][../../../..]
[n01:411] MCW rank 1 bound to socket 0[core 1[hwt 0-1]]: [../BB/../..][../../../..]`,
    'slot:PE=4',
  ),
  leads(
    'threads-share-core',
    `[n01:411] Rank 0 bound to package[0][core:L0]\n[n01:411] Rank 1 bound to package[0][core:L1]\n  using 12 OpenMP thread(s) per MPI task`,
    'slot:PE=12',
  ),
  leads(
    'threads-share-core',
    repeated(4, (id) => `level 1 thread 0x7f3a0${id}6c0 affinity 0`),
    'CPU 0',
  ),
  leads(
    'threads-share-core',
    repeated(
      4,
      (id) => `OMP: Info #249: KMP_AFFINITY: pid 8 tid 1${id} thread ${id} bound to OS proc set 0,32`,
    ),
  ),
  leads(
    'threads-share-core',
    repeated(
      8,
      (id) => `Hello from rank ${id >> 2}, thread ${id & 3}, on nid001. (core affinity = ${id >> 2})`,
    ),
  ),
  leads(
    'threads-share-core',
    repeated(4, (id) => `host=n01 pid=52 thread=${id} affinity=5`),
  ),
  leads(
    'threads-share-core',
    `$ OMP_PLACES='{0}' ./flow\n${repeated(4, (id) => `level 1 thread 0x7f${id} affinity 0`)}`,
    'Replace OMP_PLACES',
  ),
  leads(
    'threads-share-core',
    [
      'OMP_NUM_THREADS=4',
      repeated(2, (rank) => `[0] MPI startup(): ${rank}       8${rank}    n01  {${rank}}`),
    ],
    'I_MPI_PIN_DOMAIN',
  ),
  leads(
    'threads-share-core',
    '#PBS -l select=1:ncpus=32:mpiprocs=2:ompthreads=16\nmodule load openmpi/5.0.3\nmpirun ./flow',
    'slot:PE=16',
  ),
  leads(
    'threads-share-core',
    '#BSUB -n 4\nexport OMP_NUM_THREADS=4\nmpiexec.mpich -n 4 \\\n  -bind-to core ./flow',
    '-bind-to core:4',
  ),
  leads(
    'threads-share-core',
    '$ time OMP_NUM_THREADS=1 mpirun -np 1 ./flow\nreal\t1m0.2s\n$ time OMP_NUM_THREADS=8 mpirun -np 1 ./flow\nreal\t1m1.0s',
    '61.0 s with 8 threads',
  ),

  leads(
    'oversubscribed',
    '$ nproc\n16\n$ OMP_NUM_THREADS=16 mpirun -np 16 ./flow',
    '256 threads',
    'OMP_NUM_THREADS=1',
  ),
  leads(
    'oversubscribed',
    '$ nproc\n16\n$ mpirun -np 8 ./flow\nranks 8, threads per rank 16',
    'OMP_NUM_THREADS=2',
  ),
  leads(
    'oversubscribed',
    '#PBS -l nodes=2:ppn=8\nNT=$((2 * 4))\nexport OMP_NUM_THREADS=$NT\nmpirun -np 16 ./flow',
    '64 threads',
  ),
  leads(
    'oversubscribed',
    slurm('-N2 --ntasks-per-node=64', 'export OMP_NUM_THREADS=64', 'srun ./flow'),
    'OMP_NUM_THREADS=1',
  ),
  leads('oversubscribed', slurm('-n1 -c4', 'export OMP_NUM_THREADS=32', './flow'), 'OMP_NUM_THREADS=4'),
  leads('oversubscribed', '$ lscpu\nCPU(s):   8\n$ mpirun --oversubscribe -np 32 ./flow', '-n 8'),
  leads(
    'oversubscribed',
    `$ nproc\n32\n$ mpirun -np 16 python3 fit.py &\n$ ps -C python3 -o pid,nlwp,pcpu,comm\n  PID NLWP %CPU COMMAND\n${repeated(3, (id) => `  40${id}   34  190 python3`)}`,
    'OPENBLAS_NUM_THREADS=2',
  ),
  leads(
    'oversubscribed',
    `$ nproc\n8\n$ ps -eo pid,nlwp,comm | grep flow\n${repeated(8, (id) => `40${id} 11 flow`)}`,
  ),
  leads(
    'oversubscribed',
    '$ nproc\n24\n$ mpiexec -n 24 ./flow &\n$ grep Threads /proc/411/status\nThreads:\t26',
  ),
  leads('oversubscribed', '$ nproc\n24\n$ mpiexec -n 24 ./flow &\n$ ls /proc/411/task | wc -l\n26'),
  leads(
    'oversubscribed',
    '$ nproc\n24\n$ mpiexec -n 24 ./flow &\n$ uptime\n 10:00 up 3 days, load average: 551.20, 430.11, 200.00',
  ),
  leads(
    'oversubscribed',
    '$ mpirun -np 8 python fit.py\ntook 412 s\n$ OPENBLAS_NUM_THREADS=1 mpirun -np 8 python fit.py\ntook 31 s',
    '412 s',
  ),
  leads('oversubscribed', `${OPENBLAS}\n$ echo $OMP_NUM_THREADS\n\n$ mpirun -np 8 ./flow`),
  leads(
    'oversubscribed',
    `$ mpirun -np 4 ./flow\n${repeated(32, (id) => `OMP: pid ${id >> 3} tid 9${id} thread ${id & 7} bound to OS proc set {0-7}`)}`,
    'OMP_NUM_THREADS=2',
  ),

  leads(
    'blas-threads-in-openmp',
    'OpenBLAS Warning : Detect OpenMP Loop and this application may hang. Please rebuild the library with USE_OPENMP=1 option.',
  ),
  leads('blas-threads-in-openmp', `${OPENBLAS}\n$ OMP_NUM_THREADS=8 ./flow`, 'OPENBLAS_NUM_THREADS=1'),
  leads('oversubscribed', [
    '#!/bin/bash\nmpirun -np 8 --bind-to none ./flow',
    '$ ldd flow\nlibomp.so.5 => /usr/lib/libomp.so.5 (0x1)',
  ]),
  leads(
    'threads-share-core',
    'slurm 22.05.3\n$ salloc -N1 -n4 -c8\n$ srun ./flow',
    'does not inherit',
    'input-1:2',
  ),
  leads(
    'threads-share-core',
    `PID TID PSR %CPU COMMAND\n${repeated(4, (id) => `41 4${id} 6 24.9 flow`)}`,
    'CPU 6',
  ),
  leads('oversubscribed', `${OPENBLAS}\n$ env | grep NUM_THREADS\n$ mpirun -np 32 --bind-to none ./flow`),
  leads('oversubscribed', '$ nproc\n48\n$ srun -n 48 python fit.py &\n$ ps -o nlwp= -p 411\n49'),
  leads('oversubscribed', '$ nproc\n64\n$ mpirun -np 64 ./flow &\n$ ps -eLf | grep -c flow\n4160'),
  ...[
    '$ cat job.sh\n#!/bin/bash\n#SBATCH -c 1\nsrun ./flow\n$ sbatch -n 4 -c 8 job.sh',
    '$ sbatch --cpus-per-task=8 ./job.sh\nSubmitted batch job 7\n$ cat job.sh\nsrun ./flow',
  ].map((session) => leads('threads-share-core', `slurm 23.02.6\n${session}`, 'sbatch', '--cpus-per-task=8')),
  leads(
    'oversubscribed',
    '$ nproc\n32\n$ mpirun -np 32 ./flow\n running on   32 mpi-ranks, with   32 threads/rank, on    1 nodes',
    '1024 threads',
  ),
  leads(
    'oversubscribed',
    '$ nproc\n64\n$ mpirun -np 16 python fit.py\n$ python -m threadpoolctl -i numpy\n"num_threads": 64,',
    'OMP_NUM_THREADS=4',
  ),
  leads(
    'oversubscribed',
    'WARNING: Oversubscribing the available 16 logical CPU cores with 256 threads.',
    '256 threads take',
  ),
  ...[
    (id: number) => `Node    0, rank    0, thread   ${id}, (affinity =    5)`,
    (id: number) => `MPI 000 - OMP 00${id} - HWT 005 - Node n1`,
    (id: number) => `Hello from rank 0, thread ${id} of 4, running on cpu 5`,
  ].map((line) => leads('threads-share-core', repeated(4, line), 'CPU 5')),
  leads('threads-share-core', 'WARNING: Requested total thread count and/or thread affinity may result in'),
];
