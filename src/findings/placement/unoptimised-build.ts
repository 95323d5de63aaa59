/** The time goes to code that was compiled without optimisation. */
import { maxOf } from '../../model/collections.js';
import { toSeconds } from '../../model/units.js';
import { atLine, baseName, describeNs, describeShare } from '../../model/wording.js';
import { ranksOf } from '../job-gain.js';
import type { Rule } from '../rule.js';
import { rankGain } from '../workers/gain.js';

/** From this share of the run, the profile describes the build more than the program, and no gain is given. */
const MAX_OF_THE_RUN = 0.5;
/** An assumption, at the low end of what optimisation gives. */
const SPEED_UP = 2;

export const unoptimisedBuild: Rule<'unoptimised-build'> = ({ summary: { ranks } }) => {
  const gain = rankGain(
    ranks,
    ranks.flatMap(({ rank, placement: { unoptimised } }) => (unoptimised ? [{ rank, ...unoptimised }] : [])),
  );
  if (gain === null) return [];

  const [{ ns, hottest, producer, rank }] = gain.culprits;
  const share = Math.min(1, ns / maxOf(ranks, ({ placement }) => placement.wallNs));
  const isMost = share >= MAX_OF_THE_RUN;
  const file = hottest.location.file === null ? hottest.module : baseName(hottest.location.file);
  const compiler = producer.split(' -')[0];
  const how = /\s-O0\b/.test(producer) ? 'with -O0' : 'without optimisation';
  return [
    {
      id: 'unoptimised-build',
      title: 'The hot code was compiled without optimisation',
      evidence: [
        `Rank ${rank} spends ${describeNs(ns)} (${describeShare(share)}) in code that ${compiler} built ${how}, most of all in ${hottest.name}${atLine(hottest.location)}.`,
        isMost
          ? 'Optimised code often runs several times faster, and its profile will differ from this one.'
          : `The gain is modelled: it takes optimised code to run ${SPEED_UP} times as fast.`,
      ].join('\n'),
      fix: `Compile ${file} and the rest of ${hottest.module} with \`-O2 -g\` (in CMake, -DCMAKE_BUILD_TYPE=RelWithDebInfo), and profile again.`,
      recoverableSeconds: isMost ? null : toSeconds(gain.ns) * (1 - 1 / SPEED_UP),
      culpritRanks: ranksOf(gain.culprits),
      location: hottest.location,
    },
  ];
};
