/** How many threads this process may fairly use, on what may be a shared login node. */
import { readCpuQuota } from './cgroup.js';
import type { Host } from './host.js';
import { readLimits, readMemory } from './resources.js';

/** More would take a login node from its other users, for little gain. `reduce` is for more. */
const MAX_THREADS = 8;

/** The workers' share of memory. The rest is for the main thread and the user's other programs. */
const MEMORY_SHARE = 0.5;

/** Node reserves about this much address space for each thread, and for itself. It aborts when it can't. */
const RESERVED_BYTES = 1.5e9;

/** `cpus` are those of its affinity, and each thread takes `bytesEach`. At least 1. */
export function usableThreads(host: Host, cpus: number, bytesEach: number): number {
  const { availableBytes, limitBytes } = readMemory(host);
  const addressSpace = readLimits(host).find(({ name }) => name === 'address-space')?.soft;
  const limits = [
    MAX_THREADS,
    cpus,
    readCpuQuota(host),
    availableBytes === null ? null : (MEMORY_SHARE * availableBytes) / bytesEach,
    limitBytes === null ? null : (MEMORY_SHARE * limitBytes) / bytesEach,
    typeof addressSpace === 'number' ? addressSpace / (RESERVED_BYTES + bytesEach) - 1 : null,
  ];
  return Math.max(1, Math.floor(Math.min(...limits.filter((limit) => limit !== null))));
}
