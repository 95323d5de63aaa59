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
  /** Where sampled calls ended. The furthest is 0 when one went back in the file, or no offsets are known. */
  nearestOffset: number;
  furthestOffset: number;
  sizeBytes: number | null;
  /** In a series, of which samples may have missed some: how many files this one stands for. Null if none can tell. */
  standsFor: number | null;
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

/** What is known of a file's bytes, and the weight with which it shares in the bytes that are left. */
interface Evidence {
  bytes: number;
  openWeight: number;
  isSize: boolean;
}

/** With this many samples, their offsets show which part of the file was used. */
const MANY_SAMPLES = 20;
/** The stretches before the first sample and after the last are together shorter than this many mean gaps. */
const MAX_UNSEEN_GAPS = 10;

function bySamples({ sampledBytes, weight }: Traffic): Evidence {
  return { bytes: sampledBytes, openWeight: weight, isSize: false };
}

/** For a file that samples saw move only forward. `estimate` is its share of the count by weight. */
function byOffsets(file: Traffic, estimate: number): Evidence {
  const { samples, weight, nearestOffset, furthestOffset, sizeBytes } = file;
  const hasSize = sizeBytes !== null && sizeBytes >= furthestOffset;
  const length = hasSize ? sizeBytes : furthestOffset;
  const covered = furthestOffset - nearestOffset;
  const isWhole =
    samples >= MANY_SAMPLES
      ? covered >= length * (1 - MAX_UNSEEN_GAPS / samples)
      : length <= estimate * (3 + MANY_SAMPLES / samples);
  // It was appended to, or read in part.
  if (!isWhole) return { bytes: covered, openWeight: weight * Math.min(1, 2 / samples), isSize: false };
  // It has gone, or was emptied, so the stretch after the last sample is unknown.
  if (!hasSize) return { bytes: length, openWeight: weight / samples, isSize: false };
  // The Good-Turing estimate: the members of a series that were seen once weigh as much as those that were missed.
  const openWeight = file.standsFor === null && samples === 1 ? weight : 0;
  return { bytes: length, openWeight, isSize: true };
}

/**
 * Offsets mislead where a program skips forward, or ranks share a file. So they count only as far as they fit the
 * kernel's count. The smallest come first, as a file that is refused gets what is left, which is nearly right for a large one.
 */
function weighEvidence(files: readonly Traffic[], counted: Counted): Map<Traffic, Evidence> {
  const evidence = new Map(files.map((file) => [file, bySamples(file)]));
  const bytesAWeight = counted.bytes / sumOf(files, ({ weight }) => weight);
  const candidates = files
    .filter(({ furthestOffset }) => furthestOffset > 0)
    .map((file) => ({ file, found: byOffsets(file, file.weight * bytesAWeight) }))
    .sort((a, b) => a.found.bytes - b.found.bytes);
  let leftBytes = counted.bytes - sumOf(files, ({ sampledBytes }) => sampledBytes);
  for (const { file, found } of candidates) {
    const unsampledBytes = found.bytes - file.sampledBytes;
    if (unsampledBytes < 0 || unsampledBytes > leftBytes || found.bytes > counted.calls * file.requestBytes)
      continue;
    evidence.set(file, found);
    leftBytes -= unsampledBytes;
  }
  return evidence;
}

/** The members of a series that no sample saw are as large as those that one did, as far as the count allows. */
function addUnseenMembers(evidence: Map<Traffic, Evidence>, leftBytes: number): void {
  const unseenBytes = ([{ standsFor }, { bytes, isSize }]: [Traffic, Evidence]): number =>
    isSize ? bytes * ((standsFor ?? 1) - 1) : 0;
  const fitting = Math.min(1, leftBytes / sumOf(evidence, unseenBytes));
  for (const [file, found] of evidence) {
    const bytes = unseenBytes([file, found]) * fitting;
    if (bytes > 0) evidence.set(file, { ...found, bytes: found.bytes + bytes, isSize: false });
  }
}

/** In the order of `files`. The shares never add up to more than the count, unless the sampled calls alone do. */
export function shareBytes(files: readonly Traffic[], counted: Counted): Share[] {
  const evidence = weighEvidence(files, counted);
  const leftBytes = (): number =>
    Math.max(0, counted.bytes - counted.unrelatedBytes - sumOf(evidence.values(), ({ bytes }) => bytes));
  addUnseenMembers(evidence, leftBytes());
  const restBytes = leftBytes();
  const restWeight = sumOf(evidence.values(), ({ openWeight }) => openWeight);
  return [...evidence].map(([file, { bytes, openWeight, isSize }]) => {
    if (openWeight === 0) return { bytes, isExact: isSize };
    // Bytes that no sample saw must not all go to the one short line that a sample did see.
    const mostBytes = Math.max(bytes, counted.calls * file.requestBytes);
    return { bytes: Math.min(mostBytes, bytes + (restBytes * openWeight) / restWeight), isExact: false };
  });
}
