/** How many bytes an iteration moves, and from which level of the memory: the other half of a roofline model. */
import { groupBy, maxOf, sumOf } from '../../model/collections.js';
import type { Access, HotLoop } from '../../model/loops.js';

export const LINE_BYTES = 64;

/** One array of a loop. */
export interface Stream {
  accesses: Access[];
  isStored: boolean;
  /** What must stay in a cache for the next sweep to find it there; null if that was not measured. */
  workingSetBytes: number | null;
  /** Of an iteration: the bytes that it uses, and those of the cache lines that it newly touches. */
  usedBytes: number;
  lineBytes: number;
  /** The cache that the lines of one sweep take up, which the next sweep needs. 0 unless the stride is long. */
  columnBytes: number;
  /** `long` wastes most of each line on a constant stride, and `scattered` on indices that are in no order. */
  kind: 'fixed' | 'dense' | 'long' | 'scattered';
}

/** Indices are in no order when neighbours in time are this far apart, as a part of the array. Random ones give 1/3. */
const SCATTERED_SPREAD = 0.05;
/** A stride is long from the point where the loop uses this part of each line, or less. */
const WASTEFUL_USE = 0.25;

function isScattered({ pattern, spreadBytes, footprintBytes }: Access): boolean {
  if (pattern !== 'indirect' || spreadBytes === null || footprintBytes === null) return false;
  // More than the footprint is the distance between two arrays that the same code was given.
  return spreadBytes >= SCATTERED_SPREAD * footprintBytes && spreadBytes <= footprintBytes;
}

export function longestStride(accesses: readonly Access[]): number {
  return Math.max(
    0,
    maxOf(accesses, ({ strideBytes }) => Math.abs(strideBytes ?? 0)),
  );
}

const PAGE_BYTES = 4096;
/** Rows that the prefetcher can follow side by side, and those whose lines and pages stay at hand for the next column. */
const PREFETCHED_ROWS = 32;
const KEPT_ROWS = 500;
/** A column that stays in the cache fetches each line once, but unforeseen, at about a third of the bandwidth. */
const UNFORESEEN = 3;

export const isShort = (stride: number | null): boolean =>
  stride !== null && Math.abs(stride) < LINE_BYTES / 2;

/** The enclosing loop goes on to the next column, which is in the same cache lines. */
export const walksColumns = ({ outerStrideBytes }: Access): boolean =>
  outerStrideBytes !== 0 && isShort(outerStrideBytes);

/** A stride with a large power of two in it reaches few of a cache's sets, so each line takes the place of many. */
function spacingOf(stride: number): number {
  let spacing = LINE_BYTES;
  while (spacing < PAGE_BYTES && stride % (2 * spacing) === 0) spacing *= 2;
  return spacing;
}

function streamOf(accesses: Access[], { tripCount }: HotLoop): Stream {
  const stride = longestStride(accesses);
  const elementBytes = maxOf(accesses, ({ bytes }) => bytes);
  const footprintBytes = maxOf(accesses, (access) => access.footprintBytes ?? -1);
  // The enclosing loop sweeps the same row again, as in a matrix product.
  const isRow =
    tripCount !== null && stride > 0 && accesses.every(({ outerStrideBytes }) => outerStrideBytes === 0);
  const common = {
    accesses,
    columnBytes: 0,
    isStored: accesses.some(({ isStore }) => isStore),
    workingSetBytes: isRow
      ? tripCount * Math.min(stride, LINE_BYTES)
      : footprintBytes < 0
        ? null
        : footprintBytes,
  };
  if (stride === 0 && accesses.some(isScattered))
    return { ...common, kind: 'scattered', usedBytes: elementBytes, lineBytes: LINE_BYTES };
  if (stride === 0 && accesses.some(({ pattern }) => pattern === 'indirect'))
    return { ...common, kind: 'dense', usedBytes: elementBytes, lineBytes: elementBytes };
  if (stride === 0) return { ...common, workingSetBytes: 0, kind: 'fixed', usedBytes: 0, lineBytes: 0 };

  // Several accesses with a short stride are the fields of a structure. With a long one they are a stencil's
  // neighbours, which the next iterations use again.
  const isStructure = stride <= STRUCTURE_BYTES;
  const usedBytes = Math.min(stride, isStructure ? sumOf(accesses, ({ bytes }) => bytes) : elementBytes);
  const lineBytes = Math.min(stride, LINE_BYTES * Math.ceil(usedBytes / LINE_BYTES));
  if (usedBytes > WASTEFUL_USE * lineBytes) return { ...common, usedBytes, lineBytes, kind: 'dense' };

  const mayWalkColumns = accesses.every((each) => walksColumns(each) || each.outerStrideBytes === null);
  const rows = tripCount !== null && mayWalkColumns ? tripCount : Number.POSITIVE_INFINITY;
  if (rows <= PREFETCHED_ROWS) return { ...common, usedBytes, lineBytes: usedBytes, kind: 'dense' };
  const columnBytes = (tripCount ?? 0) * spacingOf(stride);
  const isKept = rows <= KEPT_ROWS && spacingOf(stride) < PAGE_BYTES;
  const fetchedBytes = isKept ? Math.min(lineBytes, UNFORESEEN * usedBytes) : lineBytes;
  return { ...common, usedBytes, lineBytes: fetchedBytes, columnBytes, kind: 'long' };
}

/** A stride up to this is taken for the size of a structure, or of a short first dimension. */
export const STRUCTURE_BYTES = 512;

export function streamsOf(loop: HotLoop): Stream[] {
  const arrays = groupBy(loop.accesses, ({ array }) => array);
  return [...arrays.values()].map((accesses) => streamOf(accesses, loop));
}

/** A line that is stored to is read first, and written back later. */
export function movedBytes({ lineBytes, isStored }: Stream): number {
  return isStored ? 2 * lineBytes : lineBytes;
}

/** Arrays within this factor of one another are swept together, and so compete for a cache. */
const ALIKE_SIZE = 4;

/** What a cache must hold for this stream to stay in it. A far larger array passes through without evicting it. */
export function competingBytes(stream: Stream, streams: readonly Stream[]): number {
  const own = stream.workingSetBytes ?? 0;
  return sumOf(streams, ({ workingSetBytes: bytes }) =>
    bytes !== null && bytes <= ALIKE_SIZE * own ? bytes : 0,
  );
}
