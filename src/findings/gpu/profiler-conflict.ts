/** CUPTI serves one tool, and another had it. */
import { NOWHERE } from '../../model/finding.js';
import { rangesOf } from '../../model/ranges.js';
import { describeRanks } from '../../model/wording.js';
import { ranksOf } from '../job-gain.js';
import type { Rule } from '../rule.js';

export const profilerConflict: Rule<'profiler-conflict'> = ({ gpu: { gaps } }) => {
  const taken = gaps.filter(({ reason }) => reason === 'taken');
  const [first] = taken;
  if (first === undefined) return [];
  const culpritRanks = ranksOf(taken);
  const [variable] = first.detail.split('=');
  const cause = variable
    ? `${first.detail} is set, which gives CUPTI to another tool`
    : 'CUPTI already has a subscriber';
  return [
    {
      id: 'profiler-conflict',
      title: 'Another profiler has the GPU',
      evidence: `On ${describeRanks(rangesOf(culpritRanks))}, ${cause}. It serves one at a time, so ranklens did not trace CUDA, and the times here include the other tool's cost.`,
      fix: variable
        ? `Run with one profiler: unset ${variable}, or leave out the tool that sets it.`
        : 'Run with one profiler: leave out nsys, ncu, cuda-gdb or compute-sanitizer, or the profiling library that the program is linked with.',
      recoverableSeconds: null,
      culpritRanks,
      location: NOWHERE,
    },
  ];
};
