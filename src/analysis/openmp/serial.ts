/** What the main thread does outside parallel regions and MPI. */
import { hasTrait } from '../../model/code-kinds.js';
import { sumOf } from '../../model/collections.js';
import { presentNs } from '../../model/openmp.js';
import { isWorkerInRank } from '../../model/process.js';
import { isStartOrEnd } from '../../model/profile.js';
import { type Nanoseconds, overlap } from '../../model/units.js';
import { forEachCallTotal } from '../mpi-calls.js';
import { type NamedProfile, workingSpan } from '../named-profile.js';
import { type OwnFunction, timeInOwnCode } from '../own-code.js';
import type { SelectedProfile } from '../selection.js';
import { isInRuntime, stacksThrough } from './runtimes.js';
import { shareTotals } from './totals.js';

export interface SerialTime {
  /** Between MPI_Init and MPI_Finalize, outside regions and MPI calls. */
  wallNs: Nanoseconds;
  /** The part of that which ran the program's code: without loading, sleep, I/O waits and waiting for a core. */
  workNs: Nanoseconds;
  /** The CPU time of the program's threads that are no part of OpenMP, such as a BLAS pool. */
  otherThreadsNs: Nanoseconds;
  /** The longest few. */
  functions: OwnFunction[];
}

const MAX_FUNCTIONS = 8;

const isMain = ({ threads }: NamedProfile, thread: number): boolean => threads[thread]?.number === 0;

/** The main thread's time outside MPI, between MPI_Init and MPI_Finalize. */
export function timeOutsideMpi(profile: SelectedProfile): Nanoseconds {
  if (isWorkerInRank(profile.info)) return 0;
  let ns = overlap(workingSpan(profile), profile.span);
  forEachCallTotal(profile, (thread, site, _count, callNs) => {
    if (isMain(profile, thread) && !isStartOrEnd(site)) ns -= callNs;
  });
  return Math.max(0, ns);
}

function serialWallNs(profile: SelectedProfile): Nanoseconds {
  if (!profile.isThreadSelected.some((isSelected, thread) => isSelected && isMain(profile, thread))) return 0;
  const inRegions = sumOf(shareTotals(profile), ({ thread, sums }) =>
    isMain(profile, thread) ? presentNs(sums) - sums.nestedNs - sums.mpiNs : 0,
  );
  return Math.max(0, timeOutsideMpi(profile) - inRegions);
}

function otherThreadsNs(profile: SelectedProfile): Nanoseconds {
  const { shareTotals: shares } = profile.openmp;
  const members = new Set(Array.from({ length: shares.thread.length }, (_, row) => shares.thread.get(row)));
  const { samples } = profile.totals;
  let ns = 0;
  for (let row = 0; row < samples.thread.length; row++) {
    const thread = samples.thread.get(row);
    if (!members.has(thread) && !isMain(profile, thread) && !profile.threads[thread]?.isHelper)
      ns += samples.cpuNs.get(row);
  }
  return ns;
}

export function findSerialTime(profiles: readonly SelectedProfile[]): SerialTime {
  const marks = new Map(
    profiles.map((profile): [NamedProfile, { isNotWork: Uint8Array; isInRegion: Uint8Array }] => [
      profile,
      {
        isNotWork: stacksThrough(profile, ({ kind }) => hasTrait(kind, 'not-work')),
        isInRegion: stacksThrough(profile, (place) => place.outlined || isInRuntime(profile, place)),
      },
    ]),
  );
  // By the user's own frame, since serial code may call the runtime's clock.
  const functions = timeInOwnCode(profiles, (profile, thread, stack, ownStack) => {
    const { isNotWork, isInRegion } = marks.get(profile) ?? {};
    return isMain(profile, thread) && !isNotWork?.[stack] && !isInRegion?.[ownStack];
  });
  const wallNs = sumOf(profiles, serialWallNs);
  return {
    wallNs,
    // Each is an upper bound: the clock includes waiting, and the samples what came before MPI_Init.
    workNs: Math.min(
      wallNs,
      sumOf(functions, ({ ns }) => ns),
    ),
    otherThreadsNs: sumOf(profiles, otherThreadsNs),
    functions: functions.slice(0, MAX_FUNCTIONS),
  };
}
