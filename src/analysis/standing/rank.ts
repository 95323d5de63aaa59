/** How a rank's record ends, and what it was doing then. */
import { type Ending, wasCutOff, withoutReplaced } from '../../model/process.js';
import type { Rank } from '../../model/units.js';
import type { NamedProfile } from '../named-profile.js';
import { findStall, type Stall } from './stall.js';
import { findThreadStands, hasCrashed, type Stand, type ThreadStand, UNKNOWN_STAND } from './threads.js';

export interface RankStanding extends Stand {
  ending: Ending | null;
  isRunning: boolean | null;
  /** The thread that speaks for the rank. */
  thread: number | null;
  /** The ranks that its stalled call sends to or receives from. */
  peers: Rank[];
  /** Null for a rank that may yet communicate. */
  stall: Stall | null;
}

/** Such a thread only waits for another of the same process. */
function isHeldUp({ activity, blockedOn }: Stand): boolean {
  return activity === 'openmp' || blockedOn === 'futex' || blockedOn === 'gil';
}

const MAX_TELLING_FIRST = ['mpi', 'polling', 'computing', 'blocked'];

/** The thread that ended the process; else the main one, unless it waits for another. */
function chooseSpeaker(profile: NamedProfile, stands: readonly ThreadStand[]): ThreadStand | undefined {
  const ender = stands.find(({ thread, call }) => hasCrashed(profile, thread) || call === 'MPI_Abort');
  const [main] = stands;
  if (ender !== undefined || main === undefined || !isHeldUp(main)) return ender ?? main;
  // Outside OpenMP, another thread that is blocked is as likely to be a watchdog as the cause.
  const others = stands.filter((stand) => stand.activity !== 'blocked' || main.activity === 'openmp');
  return (
    MAX_TELLING_FIRST.flatMap((wanted) => others.find(({ activity }) => activity === wanted) ?? [])[0] ?? main
  );
}

/** `profiles` are all of the rank's processes, in order of their start. */
export function findStanding(profiles: readonly NamedProfile[]): RankStanding {
  const last = withoutReplaced(profiles.map(({ info }) => info));
  const info = last.findLast(wasCutOff) ?? last.at(-1);
  const profile = profiles.find((candidate) => candidate.info === info) as NamedProfile;
  const { ending, isRunning = null } = profile.info;
  const record = {
    ending,
    isRunning: ending === null ? isRunning : false,
    thread: null,
    peers: [],
    stall: null,
  };

  const hasEnded =
    !wasCutOff(profile.info) && profile.threads.every(({ unfinishedCall }) => unfinishedCall === null);
  const stands = hasEnded ? [] : findThreadStands(profile);
  const stall = findStall(profile, stands);
  const speaker = chooseSpeaker(profile, stands);
  if (speaker === undefined)
    return { ...record, ...UNKNOWN_STAND, activity: hasEnded ? 'ended' : 'unknown', stall };

  const { thread, ...stand } = speaker;
  const awaited = stand.activity === 'mpi' ? (thread.unfinishedCall?.awaited ?? []) : [];
  const peers = awaited.flatMap(({ kind, peer }) =>
    (kind === 'send' || kind === 'receive') && peer >= 0 ? peer : [],
  );
  return { ...record, ...stand, thread: thread.number, peers: [...new Set(peers)], stall };
}
