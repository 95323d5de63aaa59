/** What is worth a line about placement, short of a finding. */

import { busyThreadsOf, findSharedCpuSets } from '../../analysis/placement/shared-cpus.js';
import { maxOf } from '../../model/collections.js';
import type { BusyThread, JobLayout, NodeLayout } from '../../model/layout.js';
import { coresOf, numaNodesOf } from '../../model/machine.js';
import { NOTE_IDS, type Note } from '../../model/note.js';
import { rangesOf } from '../../model/ranges.js';
import { type Seconds, toSeconds } from '../../model/units.js';
import { capitalise, describeRanks, describeSeconds, describeShare, plural } from '../../model/wording.js';
import type { Remark } from '../rule.js';
import { hasFinding } from '../table.js';
import { idleCores } from './idle-cores.js';
import { hasSharedCpus, roomOn } from './nodes.js';

/** A shorter run says little about its placement. */
const SHORTEST_SECONDS = 0.1;

/** Of the run. */
const NOTICEABLE_WAITING = 0.1;

const waitingOf = ({ times }: BusyThread): Seconds => times?.waiting ?? 0;

/**
 * Waiting for a CPU that no finding explains. It is the machine's doing and differs from run to run, so it is a note.
 * Judged by the thread that waited longest, since one late thread holds up all the others.
 */
export function starvationNote({ nodes }: JobLayout, elapsedSeconds: Seconds): Note | null {
  const starved = nodes
    .flatMap((node) => busyThreadsOf(node).map((thread) => ({ node, thread, seconds: waitingOf(thread) })))
    .filter(({ seconds }) => seconds >= NOTICEABLE_WAITING * elapsedSeconds);
  const longest = maxOf(starved, ({ seconds }) => seconds);
  const worst = starved.find(({ seconds }) => seconds === longest);
  if (worst === undefined) return null;

  const others = starved.length > 1 ? ` ${plural(starved.length - 1, 'more thread')} waited too.` : '';
  const cause = hasSharedCpus(worst.node)
    ? "The job's threads share CPUs there, probably with other programs too."
    : 'The job has a CPU for each busy thread, so other programs or a CPU quota probably took the time.';
  return {
    id: NOTE_IDS.waitedForCpu,
    message:
      `Starved of CPU: a thread of rank ${worst.thread.rank} on ${worst.node.host} waited ${describeSeconds(longest)} ` +
      `for one, ${describeShare(longest / elapsedSeconds)} of the run.${others} ${cause} ` +
      'Look at `top` on that node, or ask for whole nodes, and record again.',
  };
}

function fineNote({ nodes }: JobLayout): Note {
  const sharesCores = nodes.some(
    (node) => findSharedCpuSets(busyThreadsOf(node), (cpus) => coresOf(cpus, node.topology)).length > 0,
  );
  const spanning = nodes.flatMap(({ ranks, topology }) =>
    ranks.filter(
      ({ cpus, busyThreads }) => busyThreads.length > 1 && (numaNodesOf(cpus, topology)?.length ?? 0) > 1,
    ),
  );
  if (spanning.length > 0) {
    const ranks = capitalise(describeRanks(rangesOf(spanning.map(({ rank }) => rank))));
    return {
      id: NOTE_IDS.spansNumaNodes,
      message: `${ranks} may run on several NUMA nodes, so some memory is remote. One rank for each NUMA node avoids that.`,
    };
  }
  return {
    id: NOTE_IDS.placementFine,
    message: `Placement is fine: a ${sharesCores ? 'hyperthread' : 'core'} for each busy thread.`,
  };
}

function crowdedPoolNote(node: NodeLayout): Note {
  const { cpus } = roomOn(node);
  return {
    id: 'more-workers-than-cpus',
    message: `${plural(node.ranks.length, 'worker')} take turns on ${plural(cpus, 'CPU')}. That costs little time, but ${cpus} would do the same work with less memory.`,
  };
}

export const placementRemark: Remark = ({ layout: job, elapsedNs }, findings) => {
  if (job === null || (job.wallSeconds ?? 0) < SHORTEST_SECONDS) return [];
  if (hasFinding(findings, 'threads-share-core', 'oversubscribed')) return [];
  const crowded = job.hasWorkers
    ? job.nodes.find((node) => hasSharedCpus(node) && node.ranks.length > roomOn(node).cpus)
    : undefined;
  if (crowded !== undefined) return [crowdedPoolNote(crowded)];
  const starved = starvationNote(job, toSeconds(elapsedNs ?? 0));
  if (starved !== null) return [starved];
  return job.nodes.some(hasSharedCpus) || idleCores({ layout: job }).length > 0 ? [] : [fineNote(job)];
};
