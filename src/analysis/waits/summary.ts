/** A run's waits, by where they happened and who caused them. */
import { addTo, maxOf } from '../../model/collections.js';
import type { SourceLocation } from '../../model/names.js';
import type { Nanoseconds, Rank } from '../../model/units.js';
import type { CodePlace } from '../code-places.js';
import { OwnCodeTally, type OwnFunction, ownLocation } from '../own-code.js';
import type { HostClock } from './clock-fit.js';
import { WAIT_KINDS, type WaitKind } from './detect.js';
import type { Dictionary, TraceSite } from './source.js';
import type { Communication, PairList, WaitSums } from './sums.js';

export interface WaitRow {
  kind: WaitKind;
  /** The call that waited. */
  site: TraceSite;
  /** The head of the chain. */
  culprit: Rank;
  ns: Nanoseconds;
  /** The part for which the culprit was outside MPI. For the rest it was moving other data. */
  computeNs: Nanoseconds;
  /** Without those whose part is negligible. */
  waitingRanks: Rank[];
  /** What the culprit ran meanwhile, most first. */
  meanwhile: OwnFunction[];
  /** The same, by `lineKey`. */
  meanwhileByLine: Map<string, Nanoseconds>;
}

export interface SliceCounts {
  inAll: number;
  matched: number;
}

export interface WaitSummary {
  rows: WaitRow[];
  /** Without MPI_Finalize, like a rank's MPI time. */
  waitedByRank: Map<Rank, Nanoseconds>;
  /** Without start-up, ending and file I/O. */
  communication: Communication;
  /** The same by site, without polling. */
  communicationBySite: Map<TraceSite, Nanoseconds>;
  /** MPI time whose division was taken from other calls, and time that could not be divided. */
  estimatedNs: Nanoseconds;
  unexplainedNs: Nanoseconds;
  clocks: HostClock[];
  /** Of time: how many the run has, and in how many messages were matched. */
  slices: SliceCounts;
}

/** Of a source whose messages can't be matched. */
export const NO_WAITS: WaitSummary = {
  rows: [],
  waitedByRank: new Map(),
  communication: { smallNs: 0, largeNs: 0, pollingNs: 0 },
  communicationBySite: new Map(),
  estimatedNs: 0,
  unexplainedNs: 0,
  clocks: [],
  slices: { inAll: 0, matched: 0 },
};

/** Of the longest-waiting rank's time. */
const SMALLEST_WAITER_SHARE = 0.01;

export function isFileCall({ name }: { name: string }): boolean {
  return name.startsWith('MPI_File_');
}

interface Entry {
  key: number;
  ns: Nanoseconds;
}

/** Gives the second numbers and the times of the pairs with a first number. */
function byFirst({ first, second, ns }: PairList, count: number): (wanted: number) => Entry[] {
  const heads = new Int32Array(count).fill(-1);
  const next = new Int32Array(first.length);
  for (let row = first.length - 1; row >= 0; row--) {
    next[row] = heads[first[row] as number] as number;
    heads[first[row] as number] = row;
  }
  return (wanted) => {
    const entries: Entry[] = [];
    for (let row = heads[wanted] as number; row >= 0; row = next[row] as number)
      entries.push({ key: second[row] as number, ns: ns[row] as number });
    return entries;
  };
}

function noticeableWaiters(waiters: readonly Entry[]): Rank[] {
  const leastNs = SMALLEST_WAITER_SHARE * maxOf(waiters, ({ ns }) => ns);
  const ranks = waiters.filter(({ ns }) => ns >= leastNs).map(({ key }) => key);
  return ranks.sort((a, b) => a - b);
}

function rankedCode(entries: readonly Entry[], places: readonly CodePlace[]): OwnFunction[] {
  if (entries.length === 0) return [];
  const tally = new OwnCodeTally();
  for (const { key, ns } of entries) tally.add(places[key] as CodePlace, ns);
  return tally.ranked();
}

/** The same for a line whichever function it was inlined into. Code with no line is told apart by its function. */
export function lineKey({ function: name, file, line }: SourceLocation): string {
  return line === null ? name : `${file}:${line}`;
}

function byLine(entries: readonly Entry[], places: readonly CodePlace[]): Map<string, Nanoseconds> {
  const lines = new Map<string, Nanoseconds>();
  for (const { key, ns } of entries) addTo(lines, lineKey(ownLocation(places[key] as CodePlace)), ns);
  return lines;
}

function toMap<Key>({ first, ns }: PairList, keyFor: (first: number) => Key): Map<Key, Nanoseconds> {
  return new Map(Array.from(first, (key, row) => [keyFor(key), ns[row] as number]));
}

/** `sums` are of all slices. */
export function summariseWaits(
  sums: WaitSums,
  { sites, places }: Dictionary,
  { clocks, slices }: Pick<WaitSummary, 'clocks' | 'slices'>,
): WaitSummary {
  const { waits, communication, shortfall } = sums;
  const waitersOf = byFirst(sums.waiters, waits.ns.length);
  const placesOf = byFirst(sums.meanwhile, waits.ns.length);
  const rows = Array.from(
    waits.second,
    (siteAndKind, row): WaitRow => ({
      kind: WAIT_KINDS[siteAndKind % WAIT_KINDS.length] as WaitKind,
      site: sites[Math.floor(siteAndKind / WAIT_KINDS.length)] as TraceSite,
      culprit: waits.first[row] as number,
      ns: waits.ns[row] as number,
      computeNs: sums.computeNs[row] as number,
      waitingRanks: noticeableWaiters(waitersOf(row)),
      meanwhile: rankedCode(placesOf(row), places),
      meanwhileByLine: byLine(placesOf(row), places),
    }),
  );
  return {
    rows: rows.sort((a, b) => b.ns - a.ns),
    waitedByRank: toMap(sums.waitedByRank, (rank) => rank),
    communication: { ...communication, pollingNs: communication.pollingNs + shortfall.fruitlessPollingNs },
    communicationBySite: toMap(sums.communicationBySite, (site) => sites[site] as TraceSite),
    estimatedNs: shortfall.estimatedNs,
    unexplainedNs: shortfall.unexplainedNs,
    clocks,
    slices,
  };
}
