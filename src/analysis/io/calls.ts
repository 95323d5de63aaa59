/** One process's sampled system calls on files, each with its file, the user's line, its seconds and its bytes. */
import { getOrCreate, groupBy, maxOf, minOf, sumOf } from '../../model/collections.js';
import { NO_STACK, type StackIndex } from '../../model/frames.js';
import {
  DIRECTIONS,
  type Direction,
  FILE_OPERATIONS,
  type FileOperation,
  isStored,
  type RecordedFile,
  UNKNOWN_FILE,
} from '../../model/io.js';
import type { SourceLocation } from '../../model/names.js';
import type { Nanoseconds, ProcessTime } from '../../model/units.js';
import { type ChargeSite, siteOfStack } from '../charges.js';
import { locationKey } from '../code-places.js';
import { blockedScales } from '../placement/stalls.js';
import { measuredSpan } from '../placement/threads.js';
import { type SelectedProfile, selectedPart } from '../selection.js';
import { type Counted, shareBytes, type Traffic } from './bytes.js';
import { estimateMembers, findSeries } from './series.js';

/** The request whose bytes take as long as the system call itself: about a microsecond, on a local file system. */
export const BREAK_EVEN_BYTES = 2000;

/** What the user's line called. */
export interface Caller {
  location: SourceLocation | null;
  /** Such as `fwrite`, `H5Dwrite` or `MPI_File_write_at`. */
  entry: string | null;
}

export interface SampledCalls extends Caller {
  /** A row of the profile's threads. */
  thread: number;
  /** Of its period. */
  start: ProcessTime;
  stack: StackIndex;
  file: RecordedFile;
  operation: FileOperation;
  /** False for what MPI, a GPU's driver or the loader does for itself. */
  isUsers: boolean;
  /** The selected share of the amounts below. */
  selected: number;
  /** The calls that were found, on the CPU or blocked. */
  seen: number;
  samples: number;
  returns: number;
  nearestOffset: number;
  furthestOffset: number;
  cpuNs: Nanoseconds;
  blockedNs: Nanoseconds;
  /** The mean of those that were seen; 0 for calls that move nothing. */
  requestBytes: number;
  /** Of all the calls that these stand for. Null when the kernel kept no count. */
  share: { bytes: number; isExact: boolean } | null;
}

/** Files through which ranks talk to one another, or learn about the node. */
const NODE_FILE = /^\/(proc|sys|dev)\/|\/(ompi|prte|pmix)[._-]/;

/** An interpreter's search for its modules touches hundreds of files that the user never named. */
const PYTHON_MODULE = /\.pyc?$|\/(site|dist)-packages(\/|$)|\/lib\/python[\d.*]+(\/|$)/;

export function isMpiIo(entry: string | null): boolean {
  return entry?.startsWith('MPI_File_') === true;
}

export function fileLibraryOf(entry: string | null): 'HDF5' | 'NetCDF' | 'MPI-IO' | null {
  if (isMpiIo(entry)) return 'MPI-IO';
  if (/^(__)?h5/i.test(entry ?? '')) return 'HDF5';
  return /^(nc(mpi)?_|nf(90)?(mpi)?_|(__)?p?netcdf)/i.test(entry ?? '') ? 'NetCDF' : null;
}

function isUsersFile({ activity, entry }: ChargeSite, path: string): boolean {
  if (activity !== 'mpi') return !['gpu', 'openmp'].includes(activity) && path !== '(anon_inode)';
  const isShared = /^\/dev\/shm\/(?!vader_|sm_segment|mpich|psm|ucx_)/.test(path);
  return isMpiIo(entry?.name ?? null) && isStored(path) && (isShared || !NODE_FILE.test(path));
}

function readCalls(profile: SelectedProfile): SampledCalls[] {
  const { calls } = profile.io;
  if (calls.thread.length === 0) return [];
  const modules = { path: '(Python modules)', sizeBytes: null };
  const files = profile.io.files.map((file) => (PYTHON_MODULE.test(file.path) ? modules : file));
  const scales = blockedScales(profile, measuredSpan(profile));
  const sites = new Map<number, ChargeSite>();
  return Array.from({ length: calls.thread.length }, (_, row): SampledCalls => {
    const [thread, stack] = [calls.thread.get(row), calls.stack.get(row)];
    const [samples, waits] = [calls.samples.get(row), calls.waits.get(row)];
    const file = files[calls.file.get(row)] as RecordedFile;
    const site = stack === NO_STACK ? null : getOrCreate(sites, stack, () => siteOfStack(profile, stack));
    return {
      thread,
      start: calls.start.get(row),
      stack,
      file,
      operation: FILE_OPERATIONS[calls.operation.get(row)] as FileOperation,
      location: site?.location ?? null,
      entry: site?.entry?.name ?? null,
      isUsers: !profile.threads[thread]?.isHelper && (site === null || isUsersFile(site, file.path)),
      selected: selectedPart(profile, calls, row),
      seen: samples + waits,
      samples,
      returns: calls.returns.get(row),
      nearestOffset: calls.nearestOffset.get(row),
      furthestOffset: calls.furthestOffset.get(row),
      cpuNs: calls.cpuNs.get(row),
      blockedNs: calls.blockedNs.get(row) * (scales.get(thread) ?? 1),
      requestBytes: (calls.bytes.get(row) + calls.blockedBytes.get(row)) / (samples + waits || 1),
      share: null,
    };
  });
}

/**
 * A thread can wake before its file or its stack is read, and a closed descriptor has no file. Such a row takes what
 * it lacks from the longest of the thread's rows that are like it.
 */
function fillGaps(rows: SampledCalls[]): void {
  const longestBy = (known: SampledCalls[], keyOf: (row: SampledCalls) => string) => {
    const longest = new Map<string, SampledCalls>();
    for (const row of known.toSorted((a, b) => a.cpuNs + a.blockedNs - b.cpuNs - b.blockedNs))
      longest.set(keyOf(row), row);
    return (row: SampledCalls) => longest.get(keyOf(row));
  };
  const users = rows.filter(({ isUsers }) => isUsers);
  const named = users.filter(({ file }) => file.path !== UNKNOWN_FILE);
  const placed = users.filter(({ location }) => location !== null);
  const sameFile = longestBy(placed, ({ thread, operation, file }) => `${thread} ${operation} ${file.path}`);
  const sameOperation = longestBy(placed, ({ thread, operation }) => `${thread} ${operation}`);
  const sameLine = longestBy(
    named,
    ({ thread, location }) => `${thread} ${location && locationKey(location)}`,
  );
  for (const row of users) {
    const isUnknown = row.file.path === UNKNOWN_FILE;
    if (row.samples === 0 && row.entry === null && row.location === null) {
      const like = isUnknown ? sameOperation(row) : (sameFile(row) ?? sameOperation(row));
      Object.assign(row, { location: like?.location ?? null, entry: like?.entry ?? null });
    }
    if (isUnknown) row.file = sameLine(row)?.file ?? row.file;
  }
}

/** Time blocked says little about bytes, so such a row weighs only the requests that were seen. */
function weightOf({ cpuNs, requestBytes, seen }: SampledCalls): number {
  return Math.max((cpuNs * requestBytes) / (requestBytes + BREAK_EVEN_BYTES), (seen * requestBytes) / 100);
}

/** MPI_Init reads thousands of small files, too quickly for samples to weigh them. Its bytes are set aside. */
function countOf(
  profile: SelectedProfile,
  direction: Direction,
  whose: 'mainThread' | 'process',
  rows: readonly SampledCalls[],
): Counted | null {
  const { readings } = profile.io;
  const counts = readings.at(-1)?.[whose][direction];
  if (counts === undefined) return null;
  const initEnd = profile.info.world?.initEnd ?? Number.POSITIVE_INFINITY;
  const atInitEnd = readings.find(({ time }) => time >= initEnd);
  const isUnrelated =
    atInitEnd !== undefined && !rows.some(({ isUsers, start }) => isUsers && start < initEnd);
  return { ...counts, unrelatedBytes: isUnrelated ? atInitEnd[whose][direction].bytes : 0 };
}

/** For each path that is in a series, the number of the series' files to each one that was seen. */
function weighMembers(paths: readonly string[]): Map<string, number | null> {
  const weights = new Map<string, number | null>();
  for (const series of groupBy(findSeries(paths), ([, name]) => name).values()) {
    const members = series.map(([path]) => path);
    const count = estimateMembers(members);
    for (const path of members) weights.set(path, count && count / members.length);
  }
  return weights;
}

function addBytes(profile: SelectedProfile, direction: Direction, all: readonly SampledCalls[]): void {
  const moving = all.filter(({ operation, requestBytes }) => operation === direction && requestBytes > 0);
  // The main thread's counts hold nothing of MPI's threads or of children, so they are used where they are enough.
  const isAllMain = moving.every(({ thread, isUsers }) => thread === 0 || !isUsers);
  const rows = moving.filter(({ thread }) => thread === 0 || !isAllMain);
  const counted = countOf(profile, direction, isAllMain ? 'mainThread' : 'process', rows);
  if (counted === null) return;
  const groups = [...groupBy(rows, ({ file }) => file)];
  const standsFor = weighMembers(groups.map(([{ path }]) => path));
  const traffic = groups.map(
    ([{ path, sizeBytes }, same]): Traffic => ({
      weight: sumOf(same, weightOf),
      samples: sumOf(same, ({ samples }) => samples),
      sampledBytes: sumOf(same, ({ samples, requestBytes }) => samples * requestBytes),
      requestBytes: maxOf(same, ({ requestBytes }) => requestBytes),
      nearestOffset: minOf(same, ({ nearestOffset }) => nearestOffset || Number.POSITIVE_INFINITY),
      furthestOffset: same.some(({ returns }) => returns > 0) ? 0 : maxOf(same, (row) => row.furthestOffset),
      sizeBytes,
      standsFor: standsFor.has(path) ? (standsFor.get(path) ?? null) : 1,
    }),
  );
  for (const [at, { bytes, isExact }] of shareBytes(traffic, counted).entries())
    for (const row of groups[at]?.[1] ?? [])
      row.share = { bytes: (bytes * weightOf(row)) / (traffic[at] as Traffic).weight, isExact };
}

/** The user's own, where any part is selected. Bytes are shared out over the whole run, as the counts cover that. */
export function sampledCalls(profile: SelectedProfile): SampledCalls[] {
  const rows = readCalls(profile);
  fillGaps(rows);
  for (const direction of DIRECTIONS) addBytes(profile, direction, rows);
  return rows.filter(({ isUsers, selected }) => isUsers && selected > 0);
}
