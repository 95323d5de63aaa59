import type { Evidence } from '../model/evidence.js';
import { describeCapacity } from '../model/wording.js';
import { addLimits, addSharedMemory, here } from '../sources/machine/machine-facts.js';
import { isPrivileged } from '../system/machine/counters.js';
import type { Host } from '../system/machine/host.js';
import { readRdmaDevices } from '../system/machine/mpi.js';
import { readLimits, readMemory } from '../system/machine/resources.js';

/** Adds limits, memory and RDMA adapters. It only reads files, so it is quick enough before every launch. */
export function addResources(evidence: Evidence, host: Host): void {
  const memory = readMemory(host);
  const isRoot = isPrivileged(host);
  // Two of the limits don't bind root.
  addLimits(
    evidence,
    readLimits(host).filter(({ name }) => !isRoot || (name !== 'locked-memory' && name !== 'processes')),
  );
  addSharedMemory(evidence, memory);
  const bytes = memory.limitBytes ?? memory.totalBytes;
  if (bytes !== null)
    evidence.add('memory', { bytes }, here(`there is ${describeCapacity(bytes)} of memory`));
  const devices = readRdmaDevices(host);
  if (devices.length > 0) evidence.add('rdma', { devices }, here(`has RDMA adapters: ${devices.join(', ')}`));
}
