/**
 * Shares the kernel's exact count of a process's bytes among its files. Samples alone would be some tens of per cent
 * off, so a file that was passed through once, from start to end, gets its size. The others share what is left.
 */
import { sumOf } from '../../model/collections.js';

/** What samples saw of one file's reads, or of its writes. */
export interface Traffic {
  /** In proportion to its bytes, going by its time and the size of its requests. */
  weight: number;
  samples: number;
  /** Of the sampled calls themselves, and of the largest request. */
  sampledBytes: number;
  requestBytes: number;
  /** Zero when a sampled call went back in the file, or no offsets are known. */
  furthestOffset: number;
  sizeBytes: number | null;
  /** It is one of a series, of which samples may have missed others. */
  isInSeries: boolean;
}

export interface Share {
  bytes: number;
  /** They are the file's size, which fits the kernel's count. */
  isExact: boolean;
}

/** The kernel's counts, and the part of the bytes that is known to belong to none of the files. */
export interface Counted {
  bytes: number;
  calls: number;
  unrelatedBytes: number;
}

/** How far above its share by samples a file's size may be. It is more when the file was only appended to, say. */
function maxExcess(samples: number): number {
  return 3 + 20 / samples;
}

function hasSize({ sizeBytes, furthestOffset }: Traffic): boolean {
  return sizeBytes !== null && sizeBytes >= furthestOffset;
}

/** A file that has gone, or was emptied, was at least as long as the furthest that samples saw. */
function lengthOf(file: Traffic): number {
  return hasSize(file) ? (file.sizeBytes as number) : file.furthestOffset;
}

/** Those whose lengths fit the count. Where they don't all fit, the least likely goes first. */
function passedOnce(files: readonly Traffic[], totalBytes: number): Set<Traffic> {
  const bytesAWeight = totalBytes / sumOf(files, ({ weight }) => weight);
  const excess = (file: Traffic): number => lengthOf(file) / (file.weight * bytesAWeight);
  const likely = files
    .filter((file) => file.furthestOffset > 0 && excess(file) <= maxExcess(file.samples))
    .sort((a, b) => excess(a) - excess(b));
  const once = new Set<Traffic>();
  let left = totalBytes - sumOf(files, ({ sampledBytes }) => sampledBytes);
  for (const file of likely) {
    const unsampled = lengthOf(file) - file.sampledBytes;
    if (unsampled < 0 || unsampled > left) continue;
    once.add(file);
    left -= unsampled;
  }
  return once;
}

/** In the order of `files`. The shares never add up to more than the count, unless the sampled calls alone do. */
export function shareBytes(files: readonly Traffic[], counted: Counted): Share[] {
  const once = passedOnce(files, counted.bytes);
  const known = (file: Traffic): number => (once.has(file) ? lengthOf(file) : file.sampledBytes);
  const unknownWeight = (file: Traffic): number => {
    if (!once.has(file)) return file.weight;
    // Without a size, the stretch after the last sample is unknown.
    if (!hasSize(file)) return file.weight / file.samples;
    // The Good-Turing estimate: the members of a series that were seen once weigh as much as those that were missed.
    return file.isInSeries && file.samples === 1 ? file.weight : 0;
  };
  const restBytes = Math.max(0, counted.bytes - counted.unrelatedBytes - sumOf(files, known));
  const restWeight = sumOf(files, unknownWeight);
  return files.map((file) => {
    const weight = unknownWeight(file);
    if (weight === 0) return { bytes: known(file), isExact: once.has(file) };
    // Bytes that no sample saw must not all go to the one short line that a sample did see.
    const mostBytes = Math.max(known(file), counted.calls * file.requestBytes);
    return { bytes: Math.min(mostBytes, known(file) + (restBytes * weight) / restWeight), isExact: false };
  });
}
