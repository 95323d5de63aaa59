/** What the trace needs of each process apart from its timeline. It is small, so that every slice can have it all. */

import { addTo, getOrCreate, memoised } from '../../model/collections.js';
import type { SourceLocation } from '../../model/names.js';
import {
  type CallSite,
  type Communicator,
  EMPTY_POLLS,
  MAIN_THREAD,
  type Thinning,
} from '../../model/profile.js';
import { BUCKETS } from '../../model/totals-builder.js';
import type { Nanoseconds, Rank, RunTime, TimeSpan } from '../../model/units.js';
import { type CodePlace, innermostLocation, locationKey } from '../code-places.js';
import { placeOfSite, siteKey } from '../mpi-calls.js';
import { placeOfStack } from '../named-profile.js';
import { describeMainThread, type MainThread, mainWorkNs } from '../order/main-thread.js';
import { findOwnStacks, ownLocation } from '../own-code.js';
import type { SelectedProfile } from '../selection.js';
import { POLLS_KEY } from './trace.js';

/** Of a process's life. If its main thread's work and all its threads' calls fit in that, they don't overlap. */
const MAX_SERIAL_SHARE = 1.05;

export interface TraceSite {
  key: string;
  name: string;
  family: string;
  location: SourceLocation;
}

/** The call sites and the places in the user's code of some processes, each listed once. */
export interface Dictionary {
  sites: TraceSite[];
  places: CodePlace[];
}

/** Each array is by group: the calls of one thread and site with like durations. */
export interface LaneSource {
  /** A row of the profile's threads. */
  thread: number;
  isSelected: boolean;
  /** The main thread is idle during its calls. Otherwise it runs beside that one, as a thread for progress does. */
  holdsUpRank: boolean;
  /** In rising order. */
  keys: Float64Array;
  exactNs: Float64Array;
  /** Sampling weights, 0 until weights.ts finds them: a call of the donor kind counts for factor × (1/p - 1) more. */
  donorKinds: Float64Array;
  factors: Float64Array;
}

/** By row of one dictionary: the row in another. */
export interface Renumbering {
  sites: Int32Array;
  places: Int32Array;
}

/** In place. */
export function renumber(source: TraceSource, { sites, places }: Renumbering): void {
  const change = (rows: Float64Array, into: Int32Array): void => {
    for (let at = 0; at < rows.length; at++)
      if ((rows[at] as number) >= 0) rows[at] = into[rows[at] as number] as number;
  };
  change(source.sites, sites);
  change(source.places, places);
}

/** Its times are run times by its own node's clock. */
export interface TraceSource {
  rank: Rank;
  host: string;
  worldSize: number;
  offset: RunTime;
  initEnd: RunTime;
  end: RunTime;
  span: TimeSpan;
  thinning: Thinning[];
  intactUntil: RunTime;
  /** Its timeline accounts for all of its totals. */
  hasEveryCall: boolean;
  hasPolled: boolean;
  main: MainThread;
  /** By the profile's site: its row in the dictionary, and the first of the profile's sites with that row. */
  sites: Float64Array;
  firstAlike: Float64Array;
  /** By stack: the dictionary's row of its place in the user's code, or IN_MPI or IN_OPENMP_RUNTIME. */
  places: Float64Array;
  communicators: Map<number, Pick<Communicator, 'id' | 'size'>>;
  lanes: LaneSource[];
}

export class DictionaryBuilder {
  readonly dictionary: Dictionary = { sites: [], places: [] };
  private readonly siteRows = new Map<string, number>();
  private readonly placeRows = new Map<string, number>();

  rowOfSite(profile: SelectedProfile, site: CallSite): number {
    const key = siteKey(profile, site);
    return getOrCreate(this.siteRows, key, () => {
      const location = innermostLocation(placeOfSite(profile, site));
      return this.dictionary.sites.push({ key, name: site.name, family: site.family, location }) - 1;
    });
  }

  readonly placeRow = memoised((place: CodePlace): number => {
    const key = `${place.module}\n${locationKey(ownLocation(place))}`;
    return getOrCreate(this.placeRows, key, () => this.dictionary.places.push(place) - 1);
  });

  adopt({ sites, places }: Dictionary): Renumbering {
    return {
      sites: Int32Array.from(sites, (site) =>
        getOrCreate(this.siteRows, site.key, () => this.dictionary.sites.push(site) - 1),
      ),
      places: Int32Array.from(places, (place) => this.placeRow(place)),
    };
  }
}

export function groupKey(firstAlike: Float64Array, site: number, bucket: number): number {
  return bucket === EMPTY_POLLS ? POLLS_KEY : ((firstAlike[site] as number) * BUCKETS + bucket) | 0;
}

/** By thread, then by group's key. `threads` get an entry even if they have no totals. */
function groupTotals(
  { totals: { calls } }: SelectedProfile,
  firstAlike: Float64Array,
  threads: Iterable<number>,
): Map<number, Map<number, Nanoseconds>> {
  const byThread = new Map([...threads].map((thread) => [thread, new Map<number, Nanoseconds>()]));
  for (let row = 0; row < calls.thread.length; row++) {
    const groups = getOrCreate(byThread, calls.thread.get(row), () => new Map<number, Nanoseconds>());
    addTo(groups, groupKey(firstAlike, calls.site.get(row), calls.bucket.get(row)), calls.ns.get(row));
  }
  return byThread;
}

/** `threads` are the main one and those with calls on the timeline. */
export function describeSource(
  profile: SelectedProfile,
  threads: Iterable<number>,
  isRankSelected: boolean,
  builder: DictionaryBuilder,
): TraceSource {
  const { rank, info, offset, span, timeline, isThreadSelected } = profile;
  const sites = new Float64Array(profile.sites.map((site) => builder.rowOfSite(profile, site)));
  const firstByRow = new Map<number, number>();
  const firstAlike = sites.map((row, site) => getOrCreate(firstByRow, row, () => site));
  const callers = groupTotals(profile, firstAlike, threads);
  const hasPolled = [...callers.values()].some((groups) => groups.has(POLLS_KEY));
  const hasGaps = profile.threads.some(({ droppedCalls }) => droppedCalls > 0);
  const main = describeMainThread(profile);
  const takeTurns =
    callers.size > 1 && main.mpiShare + mainWorkNs(profile) / info.duration <= MAX_SERIAL_SHARE;
  return {
    rank,
    host: info.host,
    worldSize: info.world?.place?.size ?? 0,
    offset,
    initEnd: (info.world?.initEnd ?? 0) + offset,
    end: info.duration + offset,
    span: { start: span.start + offset, end: span.end + offset },
    thinning: timeline.thinning.windows.map(({ level, since }) => ({ level, since: since + offset })),
    intactUntil: hasGaps ? Number.NEGATIVE_INFINITY : info.duration + offset,
    hasEveryCall: !hasGaps && !hasPolled && timeline.thinning.windows.length === 0 && info.ending !== null,
    hasPolled,
    main,
    sites,
    firstAlike,
    places: new Float64Array(findOwnStacks(profile)).map((own) =>
      own < 0 ? own : builder.placeRow(placeOfStack(profile, own)),
    ),
    communicators: new Map([...profile.communicators].map(([index, { id, size }]) => [index, { id, size }])),
    lanes: [...callers].map(([thread, groups]) => {
      const keys = Float64Array.from(groups.keys()).sort();
      const isSelected = isRankSelected && isThreadSelected[thread] === true;
      return {
        thread,
        isSelected,
        holdsUpRank: thread === MAIN_THREAD || takeTurns,
        keys,
        exactNs: keys.map((key) => groups.get(key) as number),
        donorKinds: new Float64Array(keys.length),
        factors: new Float64Array(keys.length),
      };
    }),
  };
}
