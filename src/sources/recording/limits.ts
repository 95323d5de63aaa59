/** What a reader accepts of a process's file. Each limit is above what the collector can write. */
import { Damage, RecordKind } from './format.js';

export const LIMITS = {
  fileBytes: 2 ** 34,
  chunkBytes: 2 ** 28,
  /** A slot is added only when one of the two has to double. */
  slots: 128,
  stackDepth: 1024,
  cpuMaskBytes: 1024,
  /** Different masks of its threads, and the CPUs in all of those together. */
  cpuMasks: 4096,
  cpusInMasks: 2 ** 17,
  nameBytes: 512,
  pathBytes: 4096,
  /** The kernel's own limit. */
  variableBytes: 2 ** 17,
  kernelNameBytes: 2 ** 14,
  cudaFrames: 64,
  gpus: 1024,
  thinningLevel: 64,
  pastCollectives: 64,
  durationNs: 10 * 366 * 86_400e9,
} as const;

/** Analyses compare records of these kinds with each other, or with every measurement. */
const MAX_RECORDS = new Map<number, { most: number; noun: string }>([
  [RecordKind.variable, { most: 1024, noun: 'variables' }],
  [RecordKind.module, { most: 8192, noun: 'modules' }],
  [RecordKind.node, { most: 2 ** 21, noun: 'stack nodes' }],
  [RecordKind.thread, { most: 2 ** 22, noun: 'threads' }],
  [RecordKind.thinning, { most: 256, noun: 'changes of thinning' }],
  [RecordKind.gpuDriver, { most: 64, noun: 'GPU drivers' }],
  [RecordKind.cudaDevice, { most: LIMITS.gpus, noun: 'GPUs' }],
  [RecordKind.cudaEntry, { most: 2 ** 17, noun: 'CUDA names and sites' }],
  [RecordKind.topology, { most: 16, noun: 'topologies' }],
  [RecordKind.site, { most: 2 ** 22, noun: 'call sites' }],
  [RecordKind.group, { most: 2 ** 17, noun: 'groups of ranks' }],
  [RecordKind.communicator, { most: 2 ** 17, noun: 'communicators' }],
  [RecordKind.openMpRuntime, { most: 64, noun: 'OpenMP runtimes' }],
  [RecordKind.offloadRow, { most: 2 ** 22, noun: 'rows of directives' }],
]);

/** Returns `amount`. */
export function atMost(amount: number, most: number, noun: string): number {
  if (amount > most) throw new Damage(`it has more than ${most.toLocaleString('en-US')} ${noun}`);
  return amount;
}

export class RecordCounter {
  private readonly counts = new Map<number, number>();

  add(kind: number): void {
    const limit = MAX_RECORDS.get(kind);
    if (limit !== undefined)
      this.counts.set(kind, atMost((this.counts.get(kind) ?? 0) + 1, limit.most, limit.noun));
  }
}
