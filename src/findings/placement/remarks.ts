/** What is worth a line about placement, short of a finding. */

import { busyThreadsOf, findSharedCpuSets } from '../../analysis/placement/shared-cpus.js';
import type { JobLayout } from '../../model/layout.js';
import { coresOf, numaNodesOf } from '../../model/machine.js';
import { NOTE_IDS, type Note } from '../../model/note.js';
import { rangesOf } from '../../model/ranges.js';
import { toSeconds } from '../../model/units.js';
import { capitalise, describeRanks } from '../../model/wording.js';
import type { Remark } from '../rule.js';
import { hasFinding } from '../table.js';
import { idleCores } from './idle-cores.js';
import { hasSharedCpus } from './nodes.js';
import { starvationNote } from './starvation.js';

/** A shorter run says little about its placement. */
const SHORTEST_SECONDS = 0.1;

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

export const placementRemark: Remark = ({ layout: job, elapsedNs }, findings) => {
  if (job === null || (job.wallSeconds ?? 0) < SHORTEST_SECONDS) return [];
  if (hasFinding(findings, 'threads-share-core', 'oversubscribed')) return [];
  const starved = starvationNote(job, toSeconds(elapsedNs ?? 0));
  if (starved !== null) return [starved];
  return job.nodes.some(hasSharedCpus) || idleCores({ layout: job }).length > 0 ? [] : [fineNote(job)];
};
