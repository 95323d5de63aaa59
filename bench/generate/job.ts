/** Where the ranks run, who their neighbours are, and which of them are slow. */
import type { Call, Direction } from './calls.js';
import { noise, streamOf } from './noise.js';
import { callsOfRun } from './program.js';

export interface JobSize {
  ranks: number;
  seconds: number;
  seed?: number;
}

export interface Host {
  name: string;
  /** What its clock is ahead of the first host's when the job starts, and how much faster it goes. */
  offsetNs: number;
  drift: number;
}

export interface Job {
  ranks: number;
  seed: number;
  calls: Call[];
  ranksAHost: number;
  hosts: Host[];
  /** By direction, then rank. */
  neighbours: Int32Array[];
  culprits: number[];
}

const MAX_RANKS_A_HOST = 40;
const RANKS_A_CULPRIT = 40;
const LARGEST_OFFSET_NS = 2e6;
const LARGEST_DRIFT = 5e-6;

/** The keys of `streamOf`. Those from 0 up belong to calls. */
export const Stream = { offsets: -1, drifts: -2, culprits: -3, starts: -4, samples: -5, sizes: -6 } as const;

function largestFactor(count: number, most: number): number {
  let factor = Math.floor(most + 1e-9);
  while (count % factor !== 0) factor--;
  return factor;
}

/** On a periodic grid that is as near a cube as the count allows. */
function neighboursOf(ranks: number, direction: Direction): Int32Array {
  const depth = largestFactor(ranks, Math.cbrt(ranks));
  const height = largestFactor(ranks / depth, Math.sqrt(ranks / depth));
  const axis = direction >> 1;
  const size = [depth, height, ranks / depth / height][axis] as number;
  const stride = [1, depth, depth * height][axis] as number;
  return Int32Array.from({ length: ranks }, (_, rank) => {
    const place = Math.floor(rank / stride) % size;
    const next = (place + (direction % 2 === 0 ? size - 1 : 1)) % size;
    return rank + (next - place) * stride;
  });
}

function hostAt(seed: number, index: number): Host {
  const spread = (stream: number): number => (index === 0 ? 0 : 2 * noise(streamOf(seed, stream), index) - 1);
  return {
    name: `node${String(index + 1).padStart(4, '0')}`,
    offsetNs: Math.round(spread(Stream.offsets) * LARGEST_OFFSET_NS),
    drift: spread(Stream.drifts) * LARGEST_DRIFT,
  };
}

export function planJob({ ranks, seconds, seed = 1 }: JobSize): Job {
  const ranksAHost = Math.min(MAX_RANKS_A_HOST, Math.ceil(ranks / 2));
  const culprits = Array.from({ length: Math.ceil(ranks / RANKS_A_CULPRIT) }, (_, group) => {
    const first = group * RANKS_A_CULPRIT;
    const size = Math.min(RANKS_A_CULPRIT, ranks - first);
    return first + Math.floor(noise(streamOf(seed, Stream.culprits), group) * size);
  });
  return {
    ranks,
    seed,
    calls: callsOfRun(seconds),
    ranksAHost,
    hosts: Array.from({ length: Math.ceil(ranks / ranksAHost) }, (_, index) => hostAt(seed, index)),
    neighbours: Array.from({ length: 6 }, (_, direction) => neighboursOf(ranks, direction)),
    culprits,
  };
}

/** When the rank's process starts. All times of a job are true nanoseconds since the launcher started. */
export function startOf({ seed }: Job, rank: number): number {
  return Math.round(20e6 * noise(streamOf(seed, Stream.starts), rank));
}
