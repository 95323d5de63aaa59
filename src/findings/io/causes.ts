/** Sorts a rank's file I/O by what makes it slow, so that no second is claimed by two rules. */
import { BREAK_EVEN_BYTES, fileLibraryOf, isMpiIo } from '../../analysis/io/calls.js';
import { lineOf, type RankIo, sumUses } from '../../analysis/io/rank.js';
import { type FileUse, timeOf } from '../../analysis/io/uses.js';
import type { RankFacts } from '../../analysis/rank-facts.js';
import { groupBy, memoised, sumOf } from '../../model/collections.js';
import { isDirection, isStored } from '../../model/io.js';
import type { Nanoseconds } from '../../model/units.js';
import type { Waste } from '../waste.js';

export type SmallCause = 'small-requests' | 'small-items' | 'rereads';
export const METADATA_CAUSES = [
  'opens',
  'look-ups',
  'seeks',
  'syncs',
  'listings',
  'locks',
  'truncations',
] as const;
export type MetadataCause = (typeof METADATA_CAUSES)[number];
/** `bulk` is reading and writing that is as quick as it can be. */
export type Cause = SmallCause | MetadataCause | 'bulk';

export interface IoWaste extends Waste {
  cause: Cause;
  use: FileUse;
}

/** Fewer calls may be one slow one, such as the opening of a named pipe or a wait for a lock. */
const MIN_CALLS_SEEN = 8;
/** Less may be HDF5 or NetCDF starting up. */
const MIN_LIBRARY_NS = 50e6;

/**
 * Opening, closing, removing and syncing a file also drop or flush its data, which no tidier use of it would save.
 * These rates are on the slow side, so that such time is not blamed: 2 GB/s on the CPU, and 50 MB/s to a disk.
 */
const CPU_NS_A_BYTE = 0.5;
const BLOCKED_NS_A_BYTE = 20;

/** Calls that copy the user's items to or from a buffer, and would copy a whole array as well. */
const ITEM_CALL =
  /^_*(IO_)?(fwrite|fread|f?putc|f?getc|(put|get)char)(_|$)|^_gfortran_(st_(read|write)|transfer_)|^_FortranAio|^for_(read|write)_/;
/** These may be on a string stream, so they count only where a sample shows their file. */
const STREAM_CALL = /stream(<.*>)?::(write|read|put|get)\b/;
/** Those of HDF5 and NetCDF, with what HDF5 needs round each transfer. */
const SLAB_CALL = /^(__)?h5[ds]|_(put|get)_var/i;
export const READ_CALL = /read|get|Input/;
const LIBRARY_OPEN = /h5f(create|open|close)|(nc|nf|nf90)(mpi)?_+(create|open|close)/i;
/**
 * The system calls of kind `other`, told apart by the call that the user made. Each is the cause once it takes so many
 * times as long as opening and closing the file; until then, those are.
 */
const OTHER_CALLS = [
  ['listings', /(read|scan)dir|getdents|glob|ftw|directory_iterator/, 1],
  ['locks', /flock|lockf|fcntl/, 2],
  // A sequential WRITE after a REWIND cuts off the rest of the file.
  ['truncations', /truncate|endfile|rewind|st_write|for_write|_FortranAioEnd/i, 10],
] as const;
const LIBRARY_SYNC = /h5[fd]flush|(nc|nf|nf90)(mpi)?_sync/i;

/**
 * Copying takes a fraction of a nanosecond for each byte, even with a swap of their order. A call of stdio or of a
 * Fortran runtime takes 10 to 100 ns, and one of HDF5 or NetCDF 1 to 10 µs. So above these rates, a call moves no more
 * than some tens or hundreds of bytes.
 */
const COPY_NS_A_BYTE = 0.15;
const ITEM_NS_A_BYTE = 0.8;
const SLAB_NS_A_BYTE = 20;

/** A runtime's buffer is at most this large, and is filled again after each seek. */
const MAX_BUFFER_BYTES = 2 ** 17;
const MIN_REREADS = 8;

/** The share of a call's time that is the call's own cost, and not that of its bytes. */
function overheadShare(use: FileUse): number {
  return BREAK_EVEN_BYTES / (BREAK_EVEN_BYTES + use.requestBytes);
}

function isSmall(use: FileUse): boolean {
  return isDirection(use.operation) && use.requestBytes > 0 && use.requestBytes < BREAK_EVEN_BYTES;
}

class FileJudge {
  readonly verdicts = new Map<FileUse, { cause: Cause; savedNs: Nanoseconds }>();
  private readonly writtenBytes: number;

  constructor(private readonly uses: readonly FileUse[]) {
    this.writtenBytes = sumOf(this.of('write'), ({ moved }) => moved?.bytes ?? 0);
  }

  private of(...operations: FileUse['operation'][]): FileUse[] {
    return this.uses.filter((use) => operations.includes(use.operation) && !this.verdicts.has(use));
  }

  private blame(cause: Cause, uses: readonly FileUse[], share: (use: FileUse) => number = () => 1): void {
    for (const use of uses) this.verdicts.set(use, { cause, savedNs: timeOf(use) * share(use) });
  }

  /** The library's work at the lines of these calls. */
  private around(calls: readonly FileUse[]): FileUse[] {
    const lines = new Set(calls.map(lineOf));
    return this.of('buffering').filter((use) => lines.has(lineOf(use)));
  }

  private calling(entries: RegExp): FileUse[] {
    return this.of('buffering').filter(({ entry }) => entries.test(entry ?? ''));
  }

  /** Each close or sync empties the buffer, so the small requests between them go with them. */
  judgeRepeated(cause: MetadataCause, entries: RegExp | null, ...operations: FileUse['operation'][]): void {
    const [inKernel, inLibrary] = [this.of(...operations), entries ? this.calling(entries) : []];
    // One opening of a file with many variables is slow too, but no sample would fall in its few system calls.
    const isRepeatedInLibrary =
      sumOf(inLibrary, timeOf) >= MIN_LIBRARY_NS &&
      (cause === 'syncs' || inKernel.some(({ cpuNs }) => cpuNs > 0));
    if (!isRepeatedInLibrary && sumOf(inKernel, ({ seen }) => seen) < MIN_CALLS_SEEN) return;
    const calls = [...inKernel, ...inLibrary];
    const { cpuNs, blockedNs } = sumUses(calls);
    const needlessNs =
      Math.max(0, cpuNs - this.writtenBytes * CPU_NS_A_BYTE) +
      Math.max(0, blockedNs - this.writtenBytes * BLOCKED_NS_A_BYTE);
    const share = needlessNs / (cpuNs + blockedNs);
    if (!(share >= 0.5)) return;
    const data = this.of('read', 'write');
    this.blame(cause, calls, () => share);
    if (sumOf(data, timeOf) > 4 * needlessNs) {
      this.blame(cause, this.around(calls));
      return;
    }
    this.blame(cause, data, overheadShare);
    const others = this.of('stat', 'seek');
    this.blame(cause, [...others, ...this.around([...calls, ...others, ...data.filter(isSmall)])]);
  }

  judgeOthers(): void {
    const opensNs = sumOf(this.of('open', 'close'), timeOf);
    for (const [cause, entries, timesOpens] of OTHER_CALLS) {
      const calls = this.of('other').filter(({ entry }) => entries.test(entry ?? ''));
      if (sumOf(calls, timeOf) > timesOpens * opensNs)
        this.judgeRepeated(cause, null, 'other', 'open', 'close');
    }
  }

  /** Seeks are part of the cost of small requests, as in direct access. */
  judgeRequests(): void {
    const small = this.of('read', 'write').filter(isSmall);
    if (sumOf(small, ({ seen }) => seen) < MIN_CALLS_SEEN) return;
    this.blame('small-requests', small, overheadShare);
    const seeks = this.of('seek');
    this.blame('small-requests', [...seeks, ...this.around([...small, ...seeks])]);
  }

  /** Small reads at scattered places each fill a whole buffer, so the kernel sees large ones, and far too many bytes. */
  judgeRereads(): void {
    const reads = this.of('read').filter(({ entry }) =>
      [ITEM_CALL, STREAM_CALL, /seek/].some((calls) => calls.test(entry ?? '')),
    );
    if (reads.length === 0) return;
    const { moved, sizeBytes, seen, returns, requestBytes } = sumUses(reads);
    if (!moved || !sizeBytes || seen < MIN_CALLS_SEEN || requestBytes > MAX_BUFFER_BYTES) return;
    if (moved.bytes < MIN_REREADS * sizeBytes || returns < seen / 4) return;
    this.blame('rereads', reads, () => 1 - sizeBytes / moved.bytes);
    const seeks = this.of('seek');
    this.blame('rereads', [...seeks, ...this.around([...reads, ...seeks])]);
  }

  /** Those that HDF5 or NetCDF makes between large requests are not the user's to remove. */
  judgeRest(cause: 'look-ups' | 'seeks', operation: 'stat' | 'seek'): void {
    const calls = this.of(operation).filter(({ entry }) => fileLibraryOf(entry) === null);
    if (sumOf(calls, ({ seen }) => seen) >= MIN_CALLS_SEEN)
      this.blame(cause, [...calls, ...this.around(calls)]);
  }

  /** `mostBytes` stands in for the file's where no sample shows them. An array would also bypass the library's buffer. */
  judgeItems(entries: RegExp, minNsAByte: number, mostBytes: number): void {
    const items = this.calling(entries);
    const isReading = ({ entry }: FileUse): boolean => READ_CALL.test(entry ?? '');
    const directions = items.map((use) => (isReading(use) ? 'read' : 'write'));
    const data = this.uses.filter(({ operation }) => directions.some((each) => each === operation));
    const bytes = sumOf(data, ({ moved }) => moved?.bytes ?? 0) || mostBytes;
    const libraryNs = sumOf(items, timeOf);
    if (libraryNs < minNsAByte * bytes) return;
    this.blame('small-items', items, () => 1 - (COPY_NS_A_BYTE * bytes) / libraryNs);
    const lines = new Set(items.map(lineOf));
    const buffered = this.of('read', 'write').filter((use) => lines.has(lineOf(use)));
    this.blame('small-items', buffered, overheadShare);
  }

  judgeBulk(): void {
    if (this.of('read', 'write').length > 0)
      this.blame('bulk', this.of('read', 'write', 'buffering', 'converting'));
  }
}

/** A slow reader holds up a pipe whatever the size of the writes, so only their CPU time counts. */
function judgeOutput(uses: readonly FileUse[]): FileJudge {
  const judge = new FileJudge(
    uses.filter(({ operation }) => operation !== 'read').map((use) => ({ ...use, blockedNs: 0 })),
  );
  judge.judgeRequests();
  return judge;
}

function judgeFile(path: string | null, uses: readonly FileUse[], io: RankIo): FileJudge | null {
  if (path === '(stdout)' || path === '(stderr)' || path === '(terminal)') return judgeOutput(uses);
  if (path !== null && !isStored(path)) return null;
  const judge = new FileJudge(uses);
  judge.judgeRepeated('syncs', LIBRARY_SYNC, 'sync');
  judge.judgeOthers();
  judge.judgeRepeated('opens', LIBRARY_OPEN, 'open', 'close', 'other');
  judge.judgeRequests();
  judge.judgeRereads();
  judge.judgeRest('look-ups', 'stat');
  judge.judgeRest('seeks', 'seek');
  const mostBytes = io.counted ? io.counted.read.bytes + io.counted.write.bytes : Number.POSITIVE_INFINITY;
  judge.judgeItems(ITEM_CALL, ITEM_NS_A_BYTE, mostBytes);
  if (path !== null) judge.judgeItems(STREAM_CALL, ITEM_NS_A_BYTE, mostBytes);
  // Through MPI-IO, another rank may write this one's bytes.
  if (!io.uses.some(({ entry }) => isMpiIo(entry))) judge.judgeItems(SLAB_CALL, SLAB_NS_A_BYTE, mostBytes);
  judge.judgeBulk();
  return judge;
}

const NO_LINE = { function: 'an unknown function', file: null, line: null };

/** MPI-IO is left to `mpi-file-io`, and formatting and compression to their own rules. */
const wastesOf = memoised(({ rank, io }: RankFacts): IoWaste[] => {
  if (io === null) return [];
  const uses = io.uses.filter(({ entry }) => !isMpiIo(entry));
  return [...groupBy(uses, ({ path }) => path)].flatMap(([path, same]) =>
    [...(judgeFile(path, same, io)?.verdicts ?? [])].map(([use, verdict]) => ({
      rank,
      thread: use.thread,
      location: use.location ?? NO_LINE,
      ns: timeOf(use),
      use,
      ...verdict,
    })),
  );
});

export function findWastes(ranks: readonly RankFacts[], causes: readonly Cause[]): IoWaste[] {
  return ranks.flatMap(wastesOf).filter(({ cause }) => causes.includes(cause));
}
