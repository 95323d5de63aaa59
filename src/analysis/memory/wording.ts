/** The sentences about memory that notes, findings and views share. */
import type { LimitSource, UnsampledReason } from '../../model/memory.js';
import { rangesOf } from '../../model/ranges.js';
import { describeBytes, describeCode, describeRanks, describeShare } from '../../model/wording.js';
import { type MemoryEnding, wasKilled } from './ending.js';
import type { Holding } from './holdings.js';
import { freeBytes, type SharedLimit } from './limits.js';
import type { AllocationPlace } from './lines.js';

/** About what a rank can touch in the half second that a kill loses. */
const SUDDEN_BYTES = 2e9;
/** A line that holds less of the resident memory explains nothing. */
const MIN_NAMED_SHARE = 0.1;

export const LIMIT_NAMES: Record<LimitSource, string> = {
  cgroup: "the job's limit (its cgroup)",
  slurm: 'what the job asked of Slurm',
  'address-space': '`ulimit -v`',
  'data-size': '`ulimit -d`',
  node: "the node's memory",
};

/** Each completes "Allocations were not sampled: ...". */
export const UNSAMPLED_WORDS: Record<UnsampledReason, string> = {
  'not-recorded': 'this input does not have them',
  'turned-off': 'that was turned off for this run',
  'own-allocator':
    "the program has a malloc of its own, linked in or preloaded, which comes before ranklens's",
  sanitizer: 'the program was built with a sanitizer, which has its own malloc',
  'no-memory': 'ranklens could not get memory for its tables',
};

export const NEW_IS_MISSED =
  'The allocator has its own operator new, so what C++ allocates by it has no lines.';

/** `save (io.c:9)`, and the library call that allocated for it. */
export function describePlace({ location, through }: Pick<AllocationPlace, 'location' | 'through'>): string {
  return `${describeCode(location)}${through === null ? '' : `, through ${through}`}`;
}

/** `the job's limit (its cgroup), 4.0 GB for ranks 0-3`. */
export function describeLimit({
  source,
  bytes,
  ranks,
}: Pick<SharedLimit, 'source' | 'bytes' | 'ranks'>): string {
  const shared = ranks.length > 1 ? ` for ${describeRanks(rangesOf(ranks))}` : '';
  return `${LIMIT_NAMES[source]}, ${describeBytes(bytes)}${shared}`;
}

/** `1.2 GB, with 1.1 GB from save (io.c:9)`. */
export function describeHolding({ bytes, lines, heapBytes }: Holding): string {
  const named = lines.filter((line) => line.bytes >= MIN_NAMED_SHARE * bytes);
  const parts = named.map(
    (line) => `${describeBytes(Math.min(bytes, line.bytes))} from ${describePlace(line)}`,
  );
  if (heapBytes !== null && heapBytes < bytes / 2 && bytes - heapBytes > 100e6)
    parts.push(
      `${describeBytes(bytes - heapBytes)} in no sampled allocation (such as static arrays, stacks or mmap)`,
    );
  return parts.length === 0 ? describeBytes(bytes) : `${describeBytes(bytes)}: ${parts.join('; ')}`;
}

/** `was killed`, as the verb of a sentence about the rank. */
export function describeStop({ atEnd: { process }, sign }: MemoryEnding): string {
  if (sign === 'refused') return 'failed';
  if (!wasKilled(process)) return 'was stopped';
  return process.isRunning === false || sign === 'oom-killer' ? 'was killed' : 'was last recorded';
}

/** Whether memory is the likely cause, and why. */
export function describeCause({ sign, limit, atEnd: { refused, process } }: MemoryEnding): string {
  if (sign === 'refused' && refused !== null) {
    const under = limit === null ? '' : ` The nearest limit is ${describeLimit(limit)}.`;
    return `It was refused ${describeBytes(refused.bytes)} in ${describePlace(refused)}.${under}`;
  }
  if (limit === null) return 'No limit on memory is known.';
  const use = `${describeShare(limit.usedBytes / limit.bytes)} of ${describeLimit(limit)}, was in use`;
  if (sign === 'oom-killer')
    return `Memory is the cause: the kernel's out-of-memory killer acted under ${describeLimit(limit)}.`;
  if (sign === 'full') return `Memory is the likely cause: ${use}.`;
  if (sign === 'rising')
    return `Memory may be the cause: ${use}, rising by ${describeBytes(limit.lastBytesPerSecond)} a second, and a kill loses the last half second.`;
  const isOpen = sign === 'none' && wasKilled(process) && freeBytes(limit) < SUDDEN_BYTES;
  if (isOpen) return `Nothing points to memory, though a kill loses the last half second: ${use}.`;
  const witnessed = sign === 'no-oom-kill' ? ", and the kernel's out-of-memory killer did not act" : '';
  return `Memory is not the likely cause: ${use}${witnessed}.`;
}
