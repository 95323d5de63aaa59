/** Limits of this machine that are too low for a parallel job, before any job has failed of them. */
import { type Evidence, type Fact, THIS_MACHINE } from '../../../model/evidence.js';
import type { LimitName } from '../../../model/facts.js';
import { HIGHEST_PERMITTING_PARANOID } from '../../../model/machine.js';
import { describeCapacity, describeList, plural } from '../../../model/wording.js';
import type { DoctorRule } from '../problem.js';

const MEBIBYTE = 2 ** 20;
/** Half of Linux's default. */
const MIN_STACK_BYTES = 4 * MEBIBYTE;
/** Above the defaults of every distribution, which are 64 KiB to 64 MiB. */
const MIN_LOCKED_BYTES = 128 * MEBIBYTE;
/** A rank's own thread, its MPI library's helpers, and the launcher's share. */
const THREADS_PER_RANK = 4;
/** The size of Open MPI 4's segment. */
const SHARED_BYTES_PER_RANK = 4 * MEBIBYTE;
const CONTAINER_SHARED_BYTES = 64 * MEBIBYTE;

const RISK = { severity: 'risk', certainty: 'likely' } as const;

function limitUnder(evidence: Evidence, name: LimitName, least: number): Fact<'limit'> | undefined {
  return evidence.first(
    'limit',
    (limit) => limit.origin.file === THIS_MACHINE && limit.name === name && limit.value < least,
  );
}

function raise(command: string): string {
  return `Run \`${command}\` before the launcher. If the hard limit forbids it, an administrator must raise that.`;
}

export const smallStack: DoctorRule = (evidence) => {
  const limit = limitUnder(evidence, 'stack', MIN_STACK_BYTES);
  if (limit === undefined) return null;
  const cause =
    "Linux's default is 8 MiB. A large automatic array overflows this stack, and that shows only as a segmentation fault.";
  const title = `The stack is limited to ${describeCapacity(limit.value)}`;
  return { ...RISK, id: 'stack-overflow', title, seen: [limit], cause, fix: raise('ulimit -s unlimited') };
};

export const littleLockedMemory: DoctorRule = (evidence) => {
  const [limit, rdma] = [limitUnder(evidence, 'locked-memory', MIN_LOCKED_BYTES), evidence.first('rdma')];
  if (limit === undefined || rdma === undefined) return null;
  return {
    ...RISK,
    id: 'locked-memory-limit',
    title: `Only ${describeCapacity(limit.value)} of memory may be locked`,
    seen: [limit, rdma],
    cause: `MPI pins its buffers to send them through ${describeList(rdma.devices)}. Under this limit it fails to, or falls back on a slower network.`,
    fix: raise('ulimit -l unlimited'),
  };
};

export const fewThreads: DoctorRule = (evidence) => {
  const local = evidence.first('localRanks');
  const limit = local && limitUnder(evidence, 'processes', THREADS_PER_RANK * local.ranks);
  if (local === undefined || limit === undefined) return null;
  return {
    ...RISK,
    id: 'thread-limit',
    title: `Only ${plural(limit.value, 'process and thread', 'processes and threads')} may run`,
    seen: [limit, local],
    cause: `The limit counts all of a user's threads, and ${plural(local.ranks, 'rank')} need about ${THREADS_PER_RANK * local.ranks} before OpenMP adds any.`,
    fix: raise('ulimit -u "$(ulimit -Hu)"'),
  };
};

export const limitedAddressSpace: DoctorRule = (evidence) => {
  const memory = evidence.first('memory', ({ origin }) => origin.file === THIS_MACHINE);
  const limit = memory && limitUnder(evidence, 'address-space', memory.bytes);
  if (limit === undefined) return null;
  return {
    ...RISK,
    id: 'address-space-limit',
    title: `A process may map only ${describeCapacity(limit.value)}`,
    seen: [limit, memory],
    cause:
      'The limit counts addresses that are reserved and never used, as by CUDA, MPI and the stacks of threads, so allocations fail while memory is free.',
    fix: raise('ulimit -v unlimited'),
  };
};

export const smallSharedMemory: DoctorRule = (evidence) => {
  const shared = evidence.first('sharedMemory', ({ origin }) => origin.file === THIS_MACHINE);
  const local = evidence.first('localRanks');
  if (shared === undefined || local === undefined) return null;
  const needed = local.ranks * SHARED_BYTES_PER_RANK;
  const isSmall = shared.bytes < needed || (!local.isKnown && shared.bytes <= CONTAINER_SHARED_BYTES);
  if (!isSmall && shared.freeBytes >= needed) return null;
  return {
    ...RISK,
    id: 'shared-memory-full',
    title: isSmall ? `/dev/shm has only ${describeCapacity(shared.bytes)}` : '/dev/shm is nearly full',
    seen: [shared, local],
    cause: `Ranks on one node pass messages through it, and take ${describeCapacity(SHARED_BYTES_PER_RANK)} or more each. When it runs out, they fail in MPI_Init or die of a bus error.`,
    fix: isSmall
      ? `Start the container with \`--shm-size=${Math.ceil(local.ranks / 16)}g\` or \`--ipc=host\`; outside a container, have /dev/shm mounted with a larger size.`
      : 'Look with `ls -l /dev/shm`, and delete what your own killed jobs left there.',
  };
};

export const countersDenied: DoctorRule = (evidence) =>
  evidence.all('countersDenied').map((seen) => ({
    id: 'cpu-counters-denied',
    title: "The processor's counters are closed to users",
    severity: 'risk',
    certainty: 'likely',
    seen: [seen],
    cause:
      'At this level the kernels of Debian and Ubuntu refuse perf_event_open, which perf, PAPI and VTune need. ranklens still records time, but no instructions or cache misses.',
    fix: `Ask an administrator for \`sysctl kernel.perf_event_paranoid=${HIGHEST_PERMITTING_PARANOID}\`.`,
  }));
