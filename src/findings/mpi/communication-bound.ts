/** Moving data takes much of the run, with no rank late. The saving is a ceiling: all of that time, hidden or avoided. */
import { isFileCall } from '../../analysis/waits/summary.js';
import { toSeconds } from '../../model/units.js';
import { describeBytes, plural } from '../../model/wording.js';
import type { Rule } from '../rule.js';
import { bytesOf, smallMessageSites } from './many-small-messages.js';
import { describeNs, describePlace, transferCost } from './shared.js';

/** Calls whose time is set by what other calls sent. */
const PASSIVE = new Set(['receive', 'complete', 'probe']);

export const communicationBound: Rule = (facts) => {
  const { smallNs, largeNs } = transferCost(facts);
  const costNs = largeNs + (smallMessageSites(facts).length === 0 ? smallNs : 0);
  const [costliest] = [...facts.waits.communicationBySite]
    .sort(([, a], [, b]) => b - a)
    .map(([site]) => site);
  if (costliest === undefined || costNs <= 0) return [];

  const senders = [...facts.summary.mpi.sites.values()].filter(
    (site) => bytesOf(site) > 0 && !isFileCall(site),
  );
  const [largest] = senders.sort((a, b) => bytesOf(b) - bytesOf(a));
  const evidence = [
    `Each rank spends ${describeNs(costNs)} communicating, the most in ${costliest.name} (${describePlace(costliest.location)}).`,
  ];
  if (largest !== undefined) {
    const amount = `${describeBytes(bytesOf(largest))} in ${plural(largest.count, 'call')}`;
    evidence.push(
      `The most data, ${amount}, goes through ${largest.name} (${describePlace(largest.location)}).`,
    );
  }
  return [
    {
      id: 'communication-bound',
      title: 'Communication',
      evidence: evidence.join('\n'),
      fix: 'Send less, or less often; overlap the transfer with computing by non-blocking calls; or use fewer ranks with more threads.',
      recoverableSeconds: toSeconds(costNs),
      culpritRanks: [],
      location: (largest !== undefined && PASSIVE.has(costliest.family) ? largest : costliest).location,
    },
  ];
};
