/** The numbers of the recording format (docs/reference/format.md). */

export const MAGIC = 'RANKLENS';
export const FORMAT_VERSION = 2;
export const FILE_EXTENSION = '.rlens';
export const FILE_HEADER_SIZE = 16;
export const CHUNK_HEADER_SIZE = 32;

export const ChunkKind = {
  facts: 1,
  totals: 2,
  /** Only version 1 has these two. */
  samples: 3,
  calls: 4,
  slot: 5,
  snapshot: 6,
  stalls: 7,
  packedSamples: 8,
  packedCalls: 9,
  cudaTotals: 96,
  cudaTimeline: 97,
} as const;

export function holdsCalls(chunkKind: number): boolean {
  return chunkKind === ChunkKind.packedCalls || chunkKind === ChunkKind.calls;
}

export const RecordKind = {
  process: 1,
  variable: 2,
  anchor: 3,
  usage: 4,
  ending: 5,
  module: 6,
  node: 7,
  thread: 8,
  affinity: 9,
  thinning: 10,
  world: 11,
  finalize: 12,
  function: 13,
  site: 14,
  group: 15,
  communicator: 16,
  topology: 17,
  usableCpus: 18,
  countersRefused: 19,
  loopSampleAgain: 20,
  parents: 30,
  children: 31,
  sampleTotal: 32,
  callTotal: 33,
  peerTotal: 34,
  threadState: 35,
  inCall: 36,
  cpuTotals: 37,
  blockedTotal: 38,
  counters: 39,
  position: 48,
  polling: 49,
  awaited: 50,
  progress: 51,
  collectiveCounts: 52,
  messageCounts: 53,
  pastCollective: 54,
  fetchedTotal: 55,
  openMpRuntime: 64,
  gpuDriver: 96,
  cudaStatus: 97,
  cudaDevice: 98,
  cudaEntry: 99,
  offloadRow: 128,
  offloadTotal: 144,
  loopSample: 192,
  vectorLength: 193,
  processor: 204,
  bandwidth: 205,
  instructionTimes: 206,
  forked: 224,
  service: 225,
} as const;

/** In the low three bits of a call's site and of a part's kind. */
export const FLAG_VALUES = 8;
export const CallFlag = { inWindow: 1, hasBytes: 2, bytesAreFirstValue: 4 } as const;
export const PartFlag = { hasCommunicator: 1, hasTag: 2, hasValue: 4 } as const;
export const FIRST_COMMUNICATOR = 1;

export const SpecialModule = { unknown: 0, lostCallers: 1, mpiFunction: 2, python: 3 } as const;
/** The first module with a file is the program's own. */
export const MAIN_MODULE = 8;
/** From 1. The second is the end of the last thread. */
export const ENDING_KINDS = ['exit', 'exit', 'mpi-abort', 'signal', 'exec', 'seccomp'] as const;
export const POOLS = ['samples', 'windows', 'longCalls'] as const;
export const BUCKET_COUNT = 48;

/** The file is a recording, but from here on it makes no sense. What came before stands. */
export class Damage extends Error {}

/** What a reader accepts of a process's file. Each limit is above what the collector can write. */
export const LIMITS = {
  fileBytes: 2 ** 34,
  chunkBytes: 2 ** 28,
  /** A slot is added only when one of the two has to double. */
  slots: 128,
  packedCalls: 4096,
  packedPartsAByte: 4,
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
