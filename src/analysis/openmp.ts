/** One rank's use of OpenMP. */
import { maxOf, sumOf } from '../model/collections.js';
import { addSums, emptySums, presentNs } from '../model/openmp.js';
import { type Nanoseconds, overlap } from '../model/units.js';
import { type Region, regionSums, sumRegions, wallNs } from './openmp/regions.js';
import { findRuntimes, type RuntimeUse } from './openmp/runtimes.js';
import { findSerialTime, type SerialTime, timeOutsideMpi } from './openmp/serial.js';
import { shareTotals } from './openmp/totals.js';
import type { SelectedProfile } from './selection.js';

/** How the threads' time inside outermost parallel regions divides. What these leave is the runtime's overhead. */
export interface ParallelTime {
  /** The most threads that worked at once. */
  threads: number;
  /** Wall time of the thread that starts the regions. The rest are sums over threads. */
  wallNs: Nanoseconds;
  /** In the program's own code: without MPI calls, barriers and lock waits. */
  workNs: Nanoseconds;
  mpiNs: Nanoseconds;
  lockWaitNs: Nanoseconds;
  /** Waiting at barriers for a thread that is in MPI, and for the last thread otherwise. */
  heldByMpiNs: Nanoseconds;
  imbalanceNs: Nanoseconds;
  /** Of threads that were left out of a smaller team. */
  absentNs: Nanoseconds;
}

export interface RankOpenMp {
  /** Null when no parallel region was measured. */
  parallel: ParallelTime | null;
  /** Null likewise. */
  serial: SerialTime | null;
  regions: Region[];
  /** A list for each process, since runtimes clash only inside one. */
  runtimes: RuntimeUse[][];
  /** The main thread's, between MPI_Init and MPI_Finalize. The rank with the most sets the job's pace. */
  outsideMpiNs: Nanoseconds;
  /** How long the teams' threads waited for a core, in or out of regions. */
  runQueueNs: Nanoseconds;
}

interface Members {
  /** The most threads that the nested teams of one outermost region had together. */
  widest: number;
  runQueueNs: Nanoseconds;
}

function findMembers(profile: SelectedProfile): Members {
  const rows = new Set<number>();
  let widest = 0;
  for (const { thread, share } of shareTotals(profile)) {
    rows.add(thread);
    widest = Math.max(widest, share.teamSize * Math.max(1, share.outerThreads));
  }
  const members = profile.threads.filter((_, row) => rows.has(row));
  const runQueueNs = sumOf(members, (thread) =>
    Math.round((thread.runQueueNs * overlap(thread, profile.span)) / Math.max(1, thread.end - thread.start)),
  );
  return { widest: Math.min(widest, rows.size), runQueueNs };
}

function divideParallelTime(regions: Region[], widest: number, lifeNs: Nanoseconds): ParallelTime {
  const sums = emptySums();
  for (const region of regions) addSums(sums, regionSums(region));
  // Time in a nested region is in that region's sums.
  const inTeamsNs = presentNs(sums) - sums.nestedNs;
  const outermostNs = sumOf(regions, (region) => (region.isNested ? 0 : wallNs(region)));
  // Regions overlap when several of the program's own threads start them, and then the teams add up.
  const wall = Math.min(outermostNs, lifeNs);
  const threads = Math.max(widest, Math.round(inTeamsNs / Math.max(1, wall)));
  const heldByMpiNs = Math.max(0, Math.min(sums.imbalanceNs - sums.unevenNs, (threads - 1) * sums.mpiNs));
  return {
    threads,
    wallNs: wall,
    workNs: sums.workNs,
    mpiNs: sums.mpiNs,
    lockWaitNs: sums.lockWaitNs,
    heldByMpiNs,
    imbalanceNs: sums.imbalanceNs - heldByMpiNs,
    absentNs: Math.max(0, threads * wall - inTeamsNs),
  };
}

/** The profiles are one rank's. */
export function analyseOpenMp(profiles: readonly SelectedProfile[]): RankOpenMp {
  const regions = sumRegions(profiles);
  const members = profiles.map(findMembers);
  const widest = maxOf(members, (each) => each.widest);
  const lifeNs = sumOf(profiles, ({ info, span }) => overlap({ start: 0, end: info.duration }, span));
  return {
    parallel: regions.length === 0 ? null : divideParallelTime(regions, widest, lifeNs),
    serial: regions.length === 0 ? null : findSerialTime(profiles),
    regions,
    runtimes: profiles.map(findRuntimes),
    outsideMpiNs: sumOf(profiles, timeOutsideMpi),
    runQueueNs: sumOf(members, (each) => each.runQueueNs),
  };
}
