/** By another profiler's own header, a node ran more threads than it has CPUs. */
import { NOWHERE } from '../../model/finding.js';
import { plural } from '../../model/wording.js';
import type { ImportRule } from '../rule.js';

export const reportedOversubscription: ImportRule = ({ run: { node, threadsPerRank } }) => {
  const threads = threadsPerRank ?? 1;
  if (node === null || node.ranks * threads <= node.cpus) return [];
  const { ranks, cpus } = node;
  const load =
    threads === 1
      ? `${ranks} ranks`
      : `${plural(ranks, 'rank')} × ${threads} threads = ${ranks * threads} threads`;
  const fewerRanks = `run at most ${plural(Math.floor(cpus / threads), 'rank')} a node`;
  const fewerThreads = `set OMP_NUM_THREADS=${Math.floor(cpus / ranks)}`;
  const ways = [...(ranks <= cpus ? [fewerThreads] : []), ...(threads <= cpus ? [fewerRanks] : [])];
  return [
    {
      id: 'oversubscribed',
      variant: 'reported',
      title: `More ${threads === 1 ? 'ranks' : 'threads'} than CPUs`,
      evidence:
        `Each node runs ${load} on ${plural(cpus, 'logical CPU')}. ` +
        'Waiting for a CPU shows up as imbalance and MPI time, so other findings may be only its effects.',
      fix: `Give each a CPU: ${ways.join(', or ') || 'run fewer ranks and threads a node'}. Then profile again.`,
      recoverableSeconds: null,
      culpritRanks: [],
      location: NOWHERE,
    },
  ];
};
