/** Copies of a few bytes between kernels add up. The saving is a ceiling: all of their time. */
import type { GpuUser } from '../../analysis/gpu/summary.js';
import { NOWHERE } from '../../model/finding.js';
import { capitalise, plural } from '../../model/wording.js';
import type { Rule } from '../rule.js';
import {
  areOfArrays,
  describeDirectives,
  directivesOf,
  type RecurringCopies,
  recurringCopies,
} from './recurring-copies.js';
import { describeGpuNs, kernelNsOf, worstLoss } from './shared.js';

/** Of the kernels' time. Below it, they are the usual price of reading a reduction's result. */
const SMALLEST_SHARE = 1 / 3;

function lossOf(user: GpuUser): RecurringCopies | null {
  const copies = recurringCopies(user);
  if (copies === null || areOfArrays(copies, user)) return null;
  return copies.copyNs >= SMALLEST_SHARE * kernelNsOf(user) ? copies : null;
}

export const smallTransfers: Rule<'small-transfers'> = (facts) => {
  const worst = worstLoss(facts, lossOf);
  if (worst === null) return [];
  const { loss, user, where, verdict } = worst;
  const directives = directivesOf(user);
  const copies = `${plural(loss.count, 'copy', 'copies')} between host and GPU take ${describeGpuNs(loss.copyNs / loss.count)} each`;
  return [
    {
      id: 'small-transfers',
      title: 'Many small copies to or from the GPU',
      evidence: [
        capitalise(
          `${where}${copies}, ${describeGpuNs(loss.copyNs)} in all, against ${describeGpuNs(kernelNsOf(user))} of kernels.`,
        ),
        ...describeDirectives(directives),
      ].join('\n'),
      fix: "Each costs its latency, whatever its size. Keep scalars and reductions' results in a data region and read them less often, or pack small arrays into one copy.",
      ...verdict,
      location: directives[0]?.[0]?.location ?? NOWHERE,
    },
  ];
};
