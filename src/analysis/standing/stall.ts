/** Tells whether a rank can do nothing more unless a partner acts, and keeps what is needed to see if one can. */
import type { SourceLocation } from '../../model/names.js';
import type { CallSite, Communicator } from '../../model/profile.js';
import type { Awaited, Progress } from '../../model/standing.js';
import type { Rank, TimeSpan } from '../../model/units.js';
import { innermostLocation } from '../code-places.js';
import { placeOfSite } from '../mpi-calls.js';
import type { NamedProfile } from '../named-profile.js';
import type { ThreadStand } from './threads.js';

/** Long enough for a small message to have left, and for the ranks' last snapshots to overlap. */
const SHORTEST_STALL_NS = 1e9;
const MAX_STALLED_THREADS = 256;

export interface NamedCall {
  name: string;
  location: SourceLocation | null;
}

export interface StalledCall extends NamedCall {
  /** In the run's time, from its start to the end of the record. */
  span: TimeSpan;
  awaited: Awaited[];
}

export interface Stall extends Pick<Progress, 'communicators' | 'channels'> {
  /** One for each thread in MPI. There is none once the rank has called MPI_Finalize. */
  calls: StalledCall[];
  finalize: NamedCall | null;
  pastCollectives: (NamedCall & { communicator: number; number: number; root: Rank })[];
  /** The communicators that its calls name, by id. */
  groups: Map<number, Communicator>;
}

function nameSite(profile: NamedProfile, site: CallSite): NamedCall {
  return { name: site.name, location: innermostLocation(placeOfSite(profile, site)) };
}

function stalledCall(profile: NamedProfile, { thread, activity, ns }: ThreadStand): StalledCall | null {
  const call = thread.unfinishedCall;
  if (call === null || activity !== 'mpi' || (ns ?? 0) < SHORTEST_STALL_NS) return null;
  const span = { start: call.since + profile.offset, end: thread.end + profile.offset };
  return { ...nameSite(profile, profile.sites[call.site] as CallSite), span, awaited: call.awaited };
}

/** Under MPI_THREAD_MULTIPLE, any thread that is not stalled itself could send what the others wait for. */
function findCalls(profile: NamedProfile, stands: readonly ThreadStand[], progress: Progress): StalledCall[] {
  // A watchdog that gave up does not clear the thread that it watched.
  const active = stands.filter(({ activity, call }) => activity !== 'openmp' && call !== 'MPI_Abort');
  const calls = active.flatMap((stand) => stalledCall(profile, stand) ?? []);
  const isCurrent = calls.every(({ span }) => span.start <= progress.time + profile.offset);
  return isCurrent &&
    calls.length <= MAX_STALLED_THREADS &&
    (progress.isSerialized || calls.length === active.length)
    ? calls
    : [];
}

export function findStall(profile: NamedProfile, stands: readonly ThreadStand[]): Stall | null {
  const { progress, info, sites } = profile;
  if (progress === undefined || !info.world?.place) return null;
  const hasFinalized = progress.time >= (info.world.finalizeStart ?? Number.POSITIVE_INFINITY);
  const calls = info.world.finalizeStart === null ? findCalls(profile, stands, progress) : [];
  if (calls.length === 0 && !hasFinalized) return null;

  const finalize = sites.find(({ family }) => family === 'finalize');
  const named = new Set(calls.flatMap(({ awaited }) => awaited.map(({ communicator }) => communicator)));
  const groups = [...profile.communicators.values()].filter(({ id }) => named.has(id));
  return {
    calls,
    finalize: hasFinalized && finalize !== undefined ? nameSite(profile, finalize) : null,
    communicators: progress.communicators,
    channels: progress.channels,
    pastCollectives: progress.pastCollectives.map(({ site, ...past }) => ({
      ...past,
      ...nameSite(profile, sites[site] as CallSite),
    })),
    groups: new Map(groups.map((group) => [group.id, group])),
  };
}
