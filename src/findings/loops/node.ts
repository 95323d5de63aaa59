/** What its node gives one thread of a loop: a core, a share of each cache, and a share of the memory's bandwidth. */
import { hostOf } from '../../analysis/placement/layout.js';
import type { RankFacts } from '../../analysis/rank-facts.js';
import { sumOf } from '../../model/collections.js';
import type { HotLoop } from '../../model/loops.js';
import { coresOf } from '../../model/machine.js';
import type { Processor } from '../../model/processor.js';
import type { Nanoseconds, Rank } from '../../model/units.js';
import { type Core, coreOf } from './core.js';
import { competingBytes, movedBytes, type Stream } from './traffic.js';

export interface Surroundings {
  processor: Processor;
  core: Core;
  /** The node's cores, and those that run the loop. */
  nodeCores: number;
  busyCores: number;
  numaNodes: number;
  /** One thread's share of each cache, nearest first. There is at least one. */
  cacheBytes: number[];
  /** One thread's, in bytes a second. */
  bandwidth: number;
  /** `measured` by `ranklens bandwidth`, `seen` in the run's own loops, or `usual` for such a processor. */
  bandwidthSource: 'measured' | 'seen' | 'usual';
  /** The rank's other loops push this one's data out of the last cache before it runs again. */
  isEvicted: boolean;
}

/** A virtual machine shows the whole of a last cache that it shares with others, and no thread gains from more. */
const MAX_CACHE_SHARE = 32 * 2 ** 20;
/** Servers are built with about this much for each core. It is on the high side, as the gains are then ceilings. */
const USUAL_BANDWIDTH_A_CORE = 5e9;
/** A few cores together reach about this many times what one does, in any node. */
const USUAL_SCALING = 1.3;

function bandwidthOf({ bandwidth }: Processor, core: Core, busyCores: number, nodeCores: number): number {
  if (bandwidth === null) {
    const node = Math.max(USUAL_SCALING * core.bandwidth, USUAL_BANDWIDTH_A_CORE * nodeCores);
    return Math.min(core.bandwidth, node / busyCores);
  }
  // Cores beyond those that were measured may have memory of their own, on another socket.
  return Math.min(bandwidth.oneCore, bandwidth.allCores / Math.min(busyCores, bandwidth.cores));
}

/** Null where the recording does not describe the node. `inLoopsNs` is the time of all the run's loops. */
export function surroundingsOf(
  loop: HotLoop,
  ranks: ReadonlyMap<Rank, RankFacts>,
  inLoopsNs: Nanoseconds,
): Surroundings | null {
  const rank = ranks.get(loop.measuredRank);
  const { processor, topology = null } = rank?.placement.machine ?? {};
  const core = processor && coreOf(processor);
  if (!rank || !processor || !core || processor.caches.length === 0) return null;

  const isOnNode = (other: RankFacts | undefined): boolean =>
    other !== undefined && hostOf(other) === hostOf(rank);
  const threads = sumOf(loop.times, (time) => (isOnNode(ranks.get(time.rank)) ? time.threads : 0));
  const cpus = topology?.size ?? threads;
  const nodeCores = topology ? coresOf([...topology.keys()], topology).length : threads;
  const busyCores = Math.max(1, Math.min(threads, nodeCores));
  // Threads that read the same data hold it in a shared cache once.
  const ownThreads = loop.times.find((time) => time.rank === loop.measuredRank)?.threads ?? 1;
  const overlap = (ownThreads * (loop.footprintBytes ?? 0)) / (loop.rankFootprintBytes ?? 0) || 1;
  const cacheBytes = processor.caches.map(({ bytes, sharingCpus }) => {
    const sharers = (Math.min(threads, cpus) * sharingCpus) / cpus / Math.min(ownThreads, overlap);
    return Math.min(MAX_CACHE_SHARE, bytes / Math.max(1, sharers));
  });
  const residentBytes = sumOf(rank.processes, ({ peakResidentBytes }) => peakResidentBytes);
  return {
    processor,
    core,
    nodeCores,
    busyCores,
    numaNodes: new Set([...(topology?.values() ?? [])].map(({ numaNode }) => numaNode)).size,
    cacheBytes,
    bandwidth: bandwidthOf(processor, core, busyCores, nodeCores),
    bandwidthSource: processor.bandwidth ? 'measured' : 'usual',
    isEvicted: loop.ns < inLoopsNs / 2 && residentBytes / ownThreads > 2 * (cacheBytes.at(-1) ?? 0),
  };
}

export function lastCacheBytes({ cacheBytes }: Surroundings): number {
  return cacheBytes.at(-1) ?? 0;
}

/** Data of this many times the second cache gets little from it. */
const WELL_BEYOND = 6;

export function isWellBeyondSecondCache(bytes: number, { cacheBytes }: Surroundings): boolean {
  return bytes > WELL_BEYOND * (cacheBytes[1] ?? Number.POSITIVE_INFINITY);
}

/** Whether a stride of a power of two crowds the lines into so few sets that the caches lose them, however few. */
export function conflictsInCaches(stream: Stream, streams: readonly Stream[], node: Surroundings): boolean {
  const columnBytes = sumOf(streams, (each) => each.columnBytes);
  return (
    stream.columnBytes > 0 &&
    isWellBeyondSecondCache(Math.min(columnBytes, competingBytes(stream, streams)), node)
  );
}

/** Whether the loop's own data is more than the caches hold. */
export function outgrowsCaches(stream: Stream, streams: readonly Stream[], node: Surroundings): boolean {
  return competingBytes(stream, streams) > lastCacheBytes(node);
}

/** Data that fills more of the last cache than this is partly lost to whatever else is in it. */
const USABLE_SHARE = 2 / 3;

export interface Traffic {
  /** Of an iteration, to and from memory. */
  memoryBytes: number;
  /** The least time in which memory and the caches can move an iteration's bytes. */
  ns: Nanoseconds;
}

export function trafficOf(streams: readonly Stream[], node: Surroundings): Traffic {
  const { core, cacheBytes } = node;
  const cached = cacheBytes.map((bytes, level) =>
    level < 2 ? bytes : node.isEvicted ? 0 : USABLE_SHARE * bytes,
  );
  let [memoryBytes, cycles] = [0, 0];
  for (const stream of streams) {
    const needed = competingBytes(stream, streams);
    // An array of unknown size is taken to be in memory, which promises least.
    const level = stream.workingSetBytes === null ? -1 : cached.findIndex((bytes) => needed <= bytes);
    if (level < 0 || conflictsInCaches(stream, streams, node)) memoryBytes += movedBytes(stream);
    else if (level > 0) cycles += movedBytes(stream) / core.cacheBytes[level === 1 ? 0 : 1];
  }
  return { memoryBytes, ns: Math.max((1e9 * memoryBytes) / node.bandwidth, cycles * core.times.cycle) };
}

/** An iteration's time. A core never quite hides its work behind memory or the outer caches, nor those behind its work. */
export function togetherNs(coreNs: Nanoseconds, { ns }: Traffic): Nanoseconds {
  return Math.hypot(coreNs, ns);
}
