/** CPU time summed by the user's line that caused it and by what it is, for a rank and for the job. */
import type { Activity } from '../model/activities.js';
import type { BlasLibrary } from '../model/code-kinds.js';
import { compareText, getOrCreate, memoised, mergeMaps, sumOf } from '../model/collections.js';
import { NO_STACK, type StackIndex } from '../model/frames.js';
import type { SourceLocation } from '../model/names.js';
import type { Nanoseconds, Rank } from '../model/units.js';
import { chargeStacks, type StackCharge } from './charged-stacks.js';
import { locationKey, ownLocation } from './code-places.js';
import { type NamedProfile, placeOfStack, workingSpan } from './named-profile.js';
import { shareIn } from './selection.js';
import { mergeSpreads, type Spread, spreadOf } from './spread.js';

/** A rank keeps this many lines of each activity, so that the lines of a large program don't crowd out its calls. */
const MAX_LINES_AN_ACTIVITY = 6;

export interface ChargeSite {
  activity: Activity;
  /** The user's line, and its module. Null and empty where the stack has none, as in a library's thread. */
  location: SourceLocation | null;
  module: string;
  /** The call into the library, such as `pow` in libm.so.6. Null in own code; `name` is null if it has none. */
  entry: { name: string | null; module: string } | null;
  /** Whether the user's line made that call itself, and not through another library. */
  isDirect: boolean;
  /** Whose BLAS does the work, where that is known. */
  library: BlasLibrary | null;
}

/** Sampled CPU time. The main thread's is wall time of the rank; the other threads' runs side by side. */
export interface ThreadTimes {
  mainNs: Nanoseconds;
  otherNs: Nanoseconds;
}

export type Charge = ChargeSite & ThreadTimes;

/** Of the program's threads, without runtimes' helpers. */
export interface RankCharges {
  /** Whole: these add up to the sampled CPU time. */
  totals: Partial<Record<Activity, ThreadTimes>>;
  /** The part of each total between MPI_Init and MPI_Finalize, which is what the budget divides. */
  workingNs: Partial<Record<Activity, Nanoseconds>>;
  /** The longest few of each activity but `mpi` and `openmp`, longest first. */
  lines: Charge[];
  /** Whether any of this could be an MPI library whose calls were not intercepted. */
  mayHoldMpi: boolean;
}

export interface JobCharge extends ChargeSite {
  /** Of the program's threads, over ranks. */
  time: Spread;
}

export function cpuNsOf(times: ThreadTimes | undefined): Nanoseconds {
  return times === undefined ? 0 : times.mainNs + times.otherNs;
}

/** Where a stack's time is charged, for any stack of the profile: a sample's, an allocation's or a blocked thread's. */
export function siteOfStack(profile: NamedProfile, stack: StackIndex): ChargeSite {
  const { activity, line, entry, entryName, isDirect, library } = chargeStacks(profile)[stack] as StackCharge;
  const own = line === NO_STACK ? null : placeOfStack(profile, line);
  return {
    activity,
    location: own && ownLocation(own),
    module: own?.module ?? '',
    entry: entry === NO_STACK ? null : { name: entryName, module: placeOfStack(profile, entry).module },
    isDirect,
    library,
  };
}

/** The same on every rank. */
export function chargeKey({ activity, location, module, entry, isDirect, library }: ChargeSite): string {
  return [
    activity,
    module,
    location && locationKey(location),
    entry?.module,
    entry?.name,
    isDirect,
    library,
  ].join('\n');
}

interface KeyedSite {
  site: ChargeSite;
  key: string;
}

const sitesAt = memoised((_: SourceLocation): KeyedSite[] => []);

/** Ranks share their lines, and so can share the keys, which are slow to make and to hash. */
function withKey(site: ChargeSite): KeyedSite {
  const known = site.location === null ? [] : sitesAt(site.location);
  const found = known.find(
    ({ site: other }) =>
      other.activity === site.activity &&
      other.module === site.module &&
      other.entry?.name === site.entry?.name &&
      other.entry?.module === site.entry?.module &&
      other.isDirect === site.isDirect &&
      other.library === site.library,
  );
  if (found) return found;
  const keyed = { site, key: chargeKey(site) };
  known.push(keyed);
  return keyed;
}

interface SampledSite extends KeyedSite, ThreadTimes {
  workingNs: Nanoseconds;
  hasLostCallers: boolean;
}

/**
 * A library's own threads have no frame of the user's, and nor have its kernels in assembler, which can't be unwound.
 * They work for the main thread's calls whose stacks are whole, so their time is shared among those in proportion.
 */
function chargePools(sites: SampledSite[]): SampledSite[] {
  const callsOf = (activity: Activity) =>
    sites.filter(
      ({ site, mainNs, hasLostCallers }) => site.activity === activity && mainNs > 0 && !hasLostCallers,
    );
  const [blasCalls, fftCalls] = [callsOf('blas'), callsOf('fft')];
  return sites.flatMap((pool) => {
    const { activity, location, library } = pool.site;
    const calls = activity === 'fft' ? fftCalls : blasCalls;
    const isPool = location === null && (pool.mainNs === 0 || pool.hasLostCallers);
    if (!isPool || !['blas', 'fft', 'spinning'].includes(activity) || calls.length === 0) return pool;
    const allNs = sumOf(calls, ({ mainNs }) => mainNs);
    let beforeNs = 0;
    return calls.map((call) => {
      // Rounding the running sum keeps the nanoseconds whole, and their total exact.
      const [from, to] = [beforeNs / allNs, (beforeNs + call.mainNs) / allNs];
      beforeNs += call.mainNs;
      const share = (ns: Nanoseconds): Nanoseconds => Math.round(ns * to) - Math.round(ns * from);
      const site = { ...call.site, activity, library: library ?? call.site.library };
      return {
        ...pool,
        site,
        key: chargeKey(site),
        mainNs: share(pool.mainNs),
        otherNs: share(pool.otherNs),
        workingNs: share(pool.workingNs),
      };
    });
  });
}

function rootOf({ stacks }: NamedProfile, stack: StackIndex): StackIndex {
  let root = stack;
  while (stacks.parent.get(root) !== NO_STACK) root = stacks.parent.get(root);
  return root;
}

const sampledSites = memoised((profile: NamedProfile): SampledSite[] => {
  const charges = chargeStacks(profile);
  // Stacks inside one call share their charge, so few sites need to be made.
  const [siteOf, sites] = [new Map<StackCharge, SampledSite>(), new Map<string, SampledSite>()];
  const { samples } = profile.totals;
  const span = workingSpan(profile);
  for (let row = 0; row < samples.stack.length; row++) {
    const [stack, ns] = [samples.stack.get(row), samples.cpuNs.get(row)];
    const thread = profile.threads[samples.thread.get(row)];
    if (ns === 0 || thread?.isHelper) continue;
    const sums = getOrCreate(siteOf, charges[stack] as StackCharge, () => {
      const { site, key } = withKey(siteOfStack(profile, stack));
      const hasLostCallers =
        site.location === null && placeOfStack(profile, rootOf(profile, stack)).kind === 'unknown';
      return getOrCreate(sites, hasLostCallers ? `${key}\nlost` : key, () => ({
        site,
        key,
        mainNs: 0,
        otherNs: 0,
        workingNs: 0,
        hasLostCallers,
      }));
    });
    if (thread?.number === 0) sums.mainNs += ns;
    else sums.otherNs += ns;
    sums.workingNs += ns * shareIn(span, samples.start.get(row), samples.end.get(row));
  }
  return chargePools([...sites.values()]);
});

function addTimes(into: ThreadTimes, { mainNs, otherNs }: ThreadTimes): void {
  into.mainNs += mainNs;
  into.otherNs += otherNs;
}

/** An MPI that is linked statically shows by its functions' names. In code of the user's that has none, it could hide. */
function mayHoldMpi(profile: NamedProfile): boolean {
  return profile.places.some(({ kind, named }) => kind === 'mpi' || (kind === 'own' && !named));
}

/** `profiles` are all of one rank's processes. */
export function chargeRank(profiles: readonly NamedProfile[]): RankCharges {
  const totals: RankCharges['totals'] = {};
  const workingNs: RankCharges['workingNs'] = {};
  const all = new Map<string, { site: ChargeSite } & ThreadTimes>();
  for (const sampled of profiles.flatMap(sampledSites)) {
    if (cpuNsOf(sampled) === 0) continue;
    const { site, key } = sampled;
    workingNs[site.activity] = (workingNs[site.activity] ?? 0) + sampled.workingNs;
    totals[site.activity] ??= { mainNs: 0, otherNs: 0 };
    addTimes(totals[site.activity] as ThreadTimes, sampled);
    if (site.activity !== 'mpi' && site.activity !== 'openmp')
      addTimes(
        getOrCreate(all, key, () => ({ site, mainNs: 0, otherNs: 0 })),
        sampled,
      );
  }
  const kept = new Map<Activity, number>();
  const lines = [...all]
    .sort(([keyA, a], [keyB, b]) => cpuNsOf(b) - cpuNsOf(a) || compareText(keyA, keyB))
    .map(([, charge]) => charge)
    .filter(({ site: { activity } }) => {
      kept.set(activity, (kept.get(activity) ?? 0) + 1);
      return (kept.get(activity) as number) <= MAX_LINES_AN_ACTIVITY;
    })
    .map(({ site, mainNs, otherNs }) => ({ ...site, mainNs, otherNs }));
  return { totals, workingNs, lines, mayHoldMpi: profiles.some(mayHoldMpi) };
}

/** Every charge of one rank, by `chargeKey`. */
export function sumCharges(profiles: readonly NamedProfile[], rank: Rank): Map<string, JobCharge> {
  const charges = new Map<string, JobCharge>();
  for (const sampled of profiles.flatMap(sampledSites)) {
    const ns = (charges.get(sampled.key)?.time.sum ?? 0) + cpuNsOf(sampled);
    const { activity, location, module, entry, isDirect, library } = sampled.site;
    charges.set(sampled.key, {
      activity,
      location,
      module,
      entry,
      isDirect,
      library,
      time: spreadOf(rank, ns),
    });
  }
  return charges;
}

/** The two are of different ranks. `from` must not be used afterwards. */
export function mergeCharges(into: Map<string, JobCharge>, from: Map<string, JobCharge>): void {
  mergeMaps(into, from, (target, source) => mergeSpreads(target.time, source.time));
}
