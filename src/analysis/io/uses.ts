/** What one process spent on each file at each of the user's lines: in the kernel, blocked, and in libraries. */
import { addTo, getOrCreate, groupBy, sumOf } from '../../model/collections.js';
import { NO_STACK, type StackIndex } from '../../model/frames.js';
import { type FileOperation, OTHER_FILES, UNKNOWN_FILE } from '../../model/io.js';
import { COPYING } from '../../model/library-names.js';
import type { Nanoseconds } from '../../model/units.js';
import { chargeStacks, type StackCharge } from '../charged-stacks.js';
import { type ChargeSite, siteOfStack } from '../charges.js';
import { locationKey } from '../code-places.js';
import { placeOfStack } from '../named-profile.js';
import type { SelectedProfile } from '../selection.js';
import { type Caller, fileLibraryOf, isMpiIo, type SampledCalls, sampledCalls } from './calls.js';
import { findSeries } from './series.js';

/** What a library does with a file's data outside system calls. `buffering` is all but the others. */
export const LIBRARY_WORK = ['buffering', 'converting', 'formatting', 'compression'] as const;
export type LibraryWork = (typeof LIBRARY_WORK)[number];

export interface FileUse extends Caller {
  /** Null for a library's work at a line whose file no sample showed. */
  path: string | null;
  /** As `--thread` takes it. */
  thread: number;
  operation: FileOperation | LibraryWork;
  cpuNs: Nanoseconds;
  blockedNs: Nanoseconds;
  /** The system calls that samples found, and those of them that went back in the file. */
  seen: number;
  returns: number;
  /** The mean of its system calls; 0 for those that move nothing. */
  requestBytes: number;
  /** Of reads and writes: an estimate, unless `isExact`. Null when the kernel kept no count. */
  moved: { bytes: number; isExact: boolean } | null;
  sizeBytes: number | null;
}

const NO_USE = {
  path: null,
  cpuNs: 0,
  blockedNs: 0,
  seen: 0,
  returns: 0,
  requestBytes: 0,
  moved: null,
  sizeBytes: null,
};

export function timeOf({ cpuNs, blockedNs }: Pick<FileUse, 'cpuNs' | 'blockedNs'>): Nanoseconds {
  return cpuNs + blockedNs;
}

export function isLibraryWork(operation: FileUse['operation']): operation is LibraryWork {
  return LIBRARY_WORK.some((work) => work === operation);
}

/** These convert text in memory, so their time is no file's. */
const ON_A_STRING = /sn?printf|sscanf|strto|ato[fil]|_chars|stringstream/;

/** Where HDF5 and NetCDF convert, filter, fill and copy values. That takes as long in few calls as in many. */
const ON_VALUES =
  /^(H5T_+conv|H5Z_|H5VM_|H5D__(gather|scatter|fill)|ncx_(pad_)?(put|get)n_|nc4_convert_type|fill_NC_var|swapn)/;

function isOnValues(profile: SelectedProfile, stack: StackIndex): boolean {
  if (COPYING.test(placeOfStack(profile, stack).function)) return true;
  for (let at = stack; at !== NO_STACK; at = profile.stacks.parent.get(at))
    if (ON_VALUES.test(placeOfStack(profile, at).function)) return true;
  return false;
}

function workOf(
  profile: SelectedProfile,
  stack: StackIndex,
  { activity, entry }: ChargeSite,
): LibraryWork | null {
  const name = entry?.name ?? null;
  if (activity === 'formatted-io') return ON_A_STRING.test(name ?? '') ? null : 'formatting';
  if (activity === 'compression') return activity;
  if (isMpiIo(name)) return 'buffering';
  if (activity !== 'io') return null;
  return fileLibraryOf(name) !== null && isOnValues(profile, stack) ? 'converting' : 'buffering';
}

function useOf(profile: SelectedProfile, row: SampledCalls): FileUse {
  const { selected, share } = row;
  return {
    path: row.file.path,
    thread: profile.threads[row.thread]?.number ?? 0,
    location: row.location,
    entry: row.entry,
    operation: row.operation,
    cpuNs: row.cpuNs * selected,
    blockedNs: row.blockedNs * selected,
    seen: row.seen * selected,
    returns: row.returns * selected,
    requestBytes: row.requestBytes,
    moved: share && {
      bytes: share.bytes * selected,
      isExact: share.isExact && selected === 1,
    },
    sizeBytes: row.file.sizeBytes,
  };
}

/** The CPU time of I/O libraries by thread and line. Their system calls have samples too, and are taken off. */
function libraryWork(profile: SelectedProfile, calls: readonly SampledCalls[]): FileUse[] {
  const charges = chargeStacks(profile);
  const sites = new Map<StackCharge, ChargeSite>();
  const uses = new Map<string, FileUse>();
  const { samples } = profile.totals;
  const add = (threadRow: number, stack: StackIndex, ns: Nanoseconds): void => {
    const { number: thread = 0, isHelper = true } = profile.threads[threadRow] ?? {};
    if (stack === NO_STACK || isHelper) return;
    const site = getOrCreate(sites, charges[stack] as StackCharge, () => siteOfStack(profile, stack));
    const operation = workOf(profile, stack, site);
    if (operation === null) return;
    const [location, entry] = [site.location, site.entry?.name ?? null];
    const key = [thread, operation, entry, location && locationKey(location)].join('\n');
    getOrCreate(uses, key, () => ({ ...NO_USE, thread, operation, location, entry })).cpuNs += ns;
  };
  for (let row = 0; row < samples.stack.length; row++)
    add(samples.thread.get(row), samples.stack.get(row), samples.cpuNs.get(row));
  for (const { thread, stack, cpuNs, selected } of calls)
    if (cpuNs > 0) add(thread, stack, -cpuNs * selected);
  return [...uses.values()].filter(({ cpuNs }) => cpuNs > 0);
}

/**
 * The time of some system calls, by file. Among several files, one that was seen only once stands for others that were
 * missed, as in the Good-Turing estimate.
 */
function weighFiles(calls: readonly FileUse[]): Map<string | null, Nanoseconds> {
  const files = groupBy(calls, ({ path }) => path);
  const weights = new Map<string | null, Nanoseconds>();
  for (const [path, same] of files) {
    const isChance = files.size > 2 && sumOf(same, ({ seen }) => seen) <= 1;
    addTo(weights, isChance ? OTHER_FILES : path, sumOf(same, timeOf));
  }
  return weights;
}

/**
 * A library's work goes to the files of its line's system calls, in proportion. A buffer can be filled at one line and
 * emptied at another, so a line with no such calls takes its function's file, if there is only one. HDF5, NetCDF and
 * MPI-IO work on nothing but files, so failing that, their work goes to all the files that they used.
 */
function placeWork(work: readonly FileUse[], inKernel: readonly FileUse[]): FileUse[] {
  const filesBy = (keyOf: (use: FileUse) => string | null) => {
    const files = new Map([...groupBy(inKernel, keyOf)].map(([key, calls]) => [key, weighFiles(calls)]));
    files.delete(null);
    return (use: FileUse) => files.get(keyOf(use));
  };
  const filesOfLine = filesBy(({ location, entry }) => (location ? locationKey(location) : entry));
  const filesOfFunction = filesBy(({ location }) => location && `${location.function}\n${location.file}`);
  const filesOfLibrary = filesBy(({ entry }) => fileLibraryOf(entry));
  return work.flatMap((use) => {
    const files =
      filesOfLine(use) ?? (filesOfFunction(use)?.size === 1 ? filesOfFunction(use) : filesOfLibrary(use));
    const totalNs = sumOf(files?.values() ?? [], Number);
    if (files === undefined || totalNs === 0)
      return [{ ...use, path: fileLibraryOf(use.entry) && UNKNOWN_FILE }];
    return [...files].map(([path, ns]) => ({ ...use, path, cpuNs: (use.cpuNs * ns) / totalNs }));
  });
}

/** A series of numbered files has one path, with a star. */
export function fileUses(profile: SelectedProfile): FileUse[] {
  if (!profile.io.isMeasured) return [];
  const calls = sampledCalls(profile);
  const series = findSeries(calls.map(({ file }) => file.path));
  const inKernel = calls.map((row) => {
    const use = useOf(profile, row);
    const name = series.get(row.file.path);
    return name === undefined ? use : { ...use, path: name, sizeBytes: null };
  });
  return [...inKernel, ...placeWork(libraryWork(profile, calls), inKernel)];
}
