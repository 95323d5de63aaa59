/** Loops that are vectorised, but for an older processor. Many codes are built so on purpose, so it is no finding. */
import { toSeconds } from '../../model/units.js';
import { describeSeconds, describeShare, plural } from '../../model/wording.js';
import { NOTE_SHARE, type Remark } from '../rule.js';
import { weighWaste } from '../waste.js';
import { loopsLimitedBy, wastesOf } from './claims.js';
import { compilerOf } from './compilers.js';

export const narrowVectors: Remark = (facts, findings) => {
  // That finding's gain has these loops in it.
  if (findings.some(({ id }) => id === 'not-vectorised')) return [];
  const verdicts = loopsLimitedBy(facts, 'narrow-vectors');
  const waste = weighWaste(
    facts,
    verdicts.flatMap((verdict) => wastesOf(verdict)),
  );
  const seconds = waste?.claim.recoverableSeconds ?? 0;
  const share = seconds / toSeconds(facts.elapsedNs ?? Number.POSITIVE_INFINITY);
  if (waste === null || share < NOTE_SHARE) return [];
  const { loop, node } = waste.sites[0].rows[0].verdict.model;
  const flags = compilerOf(loop)?.vectorise ?? '-march=native';
  return [
    {
      id: 'narrow-vectors',
      message: `${plural(verdicts.length, 'hot loop uses', 'hot loops use')} ${loop.vectorBits}-bit vectors, where the processor has ${node.processor.vectorBits}. Compiling with \`${flags}\` could save ${describeSeconds(seconds)} (${describeShare(share)}).`,
    },
  ];
};
