/** One rank's file I/O, of a bounded size. */
import { compareText, groupBy, sumOf } from '../../model/collections.js';
import { DIRECTIONS, type Direction, isDirection, OTHER_FILES, UNKNOWN_FILE } from '../../model/io.js';
import type { SourceLocation } from '../../model/names.js';
import { locationKey } from '../code-places.js';
import { growthOf } from '../placement/readings.js';
import type { SelectedProfile } from '../selection.js';
import { type FileUse, fileUses, timeOf } from './uses.js';

/** The shortest of the rest lose their path, or their line. */
const MAX_FILES = 24;
const MAX_LINES = 24;

export interface RankIo {
  /** One for each thread, file, line and operation, longest first. */
  uses: FileUse[];
  /** The kernel's counts for the whole of its processes; null where it keeps none. */
  counted: Record<Direction, { bytes: number; calls: number }> | null;
}

/** Bytes over calls. Where bytes were not counted, time stands in for them. */
function meanRequest(uses: readonly FileUse[]): number {
  const bytesOf = (use: FileUse): number => use.moved?.bytes ?? timeOf(use);
  return sumOf(uses, bytesOf) / sumOf(uses, (use) => bytesOf(use) / use.requestBytes) || 0;
}

/** Adds uses up. The longest gives all that is no amount. */
export function sumUses(uses: readonly FileUse[]): FileUse {
  const longest = uses.reduce((top, use) => (timeOf(use) > timeOf(top) ? use : top));
  const moved = uses.flatMap((use) => use.moved ?? []);
  return {
    ...longest,
    cpuNs: sumOf(uses, ({ cpuNs }) => cpuNs),
    blockedNs: sumOf(uses, ({ blockedNs }) => blockedNs),
    seen: sumOf(uses, ({ seen }) => seen),
    returns: sumOf(uses, ({ returns }) => returns),
    requestBytes: meanRequest(uses.filter(({ requestBytes }) => requestBytes > 0)),
    moved:
      moved.length === 0
        ? null
        : {
            bytes: sumOf(moved, ({ bytes }) => bytes),
            isExact: moved.every(({ isExact }) => isExact),
          },
  };
}

export function lineOf({ location }: Pick<FileUse, 'location'>): string {
  return location === null ? '' : locationKey(location);
}

function longestKeys(uses: readonly FileUse[], keyOf: (use: FileUse) => string, most: number): Set<string> {
  const ranked = [...groupBy(uses, keyOf)]
    .map(([key, same]) => ({ key, ns: sumOf(same, timeOf) }))
    .sort((a, b) => b.ns - a.ns || compareText(a.key, b.key));
  return new Set(ranked.slice(0, most).map(({ key }) => key));
}

function countsOf(profiles: readonly SelectedProfile[]): RankIo['counted'] {
  if (profiles.every(({ io }) => io.readings.length === 0)) return null;
  const total = (direction: Direction, amount: 'bytes' | 'calls'): number =>
    sumOf(profiles, ({ io, span }) => {
      const points = io.readings.map(({ time, process }) => ({ time, value: process[direction][amount] }));
      return growthOf([{ time: 0, value: 0 }, ...points], span);
    });
  const entries = DIRECTIONS.map((each) => [
    each,
    { bytes: total(each, 'bytes'), calls: total(each, 'calls') },
  ]);
  return Object.fromEntries(entries);
}

/** Null when the recording did not look for file I/O. `profiles` are all of the rank's processes. */
export function analyseIo(profiles: readonly SelectedProfile[]): RankIo | null {
  if (!profiles.some(({ io }) => io.isMeasured)) return null;
  const all = profiles.flatMap(fileUses);
  const paths = longestKeys(all, ({ path }) => path ?? '', MAX_FILES);
  const lines = longestKeys(all, lineOf, MAX_LINES);
  const bounded = all.map((use) => ({
    ...use,
    ...(use.path === null || paths.has(use.path) ? {} : { path: OTHER_FILES, sizeBytes: null }),
    ...(lines.has(lineOf(use)) ? {} : { location: null }),
  }));
  const groups = groupBy(bounded, (use) => [use.thread, use.operation, lineOf(use), use.path].join('\n'));
  const uses = [...groups.values()].map(sumUses).sort((a, b) => timeOf(b) - timeOf(a));
  return { uses, counted: countsOf(profiles) };
}

export interface UsedFile {
  path: string;
  direction: Direction;
  /** All that the rank moved in that direction, from any line; null when not counted. */
  bytes: number | null;
}

/** The file that has most of a line's reads and writes, or failing that of its function's. Null if there is none. */
export function fileUsedAt(io: RankIo | null, at: SourceLocation): UsedFile | null {
  const moving = (io?.uses ?? []).filter(({ operation }) => isDirection(operation));
  const atLine = moving.filter((each) => lineOf(each) === locationKey(at));
  const near =
    atLine.length > 0
      ? atLine
      : moving.filter(({ location }) => location?.function === at.function && location.file === at.file);
  const [use] = near;
  if (!use?.path || use.path === UNKNOWN_FILE || use.path === OTHER_FILES) return null;
  if (sumOf(near, (each) => (each.path === use.path ? timeOf(each) : 0)) <= sumOf(near, timeOf) / 2)
    return null;
  const same = moving.filter(({ path, operation }) => path === use.path && operation === use.operation);
  return { path: use.path, direction: use.operation as Direction, bytes: sumUses(same).moved?.bytes ?? null };
}
