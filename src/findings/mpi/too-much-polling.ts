/** Polls between pieces of work, so many that they cost more than the messages. */
import { toSeconds } from '../../model/units.js';
import { describeNs, plural } from '../../model/wording.js';
import type { Rule } from '../rule.js';
import { describePlace } from './shared.js';

const POLL = /^MPI_(Test|Iprobe|Improbe|Request_get_status|Parrived|Win_test)/;

export const tooMuchPolling: Rule<'too-much-polling'> = (facts) => {
  const pollingNs = facts.budget.mean['mpi-polling'] ?? 0;
  const [site] = [...facts.summary.mpi.sites.values()]
    .filter(({ name }) => POLL.test(name))
    .sort((a, b) => b.time.sum - a.time.sum);
  if (site === undefined || pollingNs <= 0) return [];
  return [
    {
      id: 'too-much-polling',
      title: 'Polling',
      evidence: `Each rank spends ${describeNs(pollingNs)} asking whether messages have arrived.\n${site.name} (${describePlace(site.location)}) is called ${plural(site.count, 'time')}.`,
      fix: 'Do more work between polls. If the loop only waits, use a blocking call: the report then shows for whom.',
      recoverableSeconds: toSeconds(pollingNs),
      culpritRanks: [],
      location: site.location,
    },
  ];
};
