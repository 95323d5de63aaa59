/** What is worth a line about a pool, short of a finding. */
import { poolOfRun } from '../../analysis/workers/pool.js';
import { describeNs, describeShare, inCode } from '../../model/wording.js';
import { FINDING_SHARE, type Remark } from '../rule.js';

/** It is the serial part of Amdahl's law: more workers would not shorten it. */
export const parentRemark: Remark = ({ summary: { ranks }, elapsedNs }) => {
  const pool = poolOfRun(ranks);
  if (pool === null || !elapsedNs || pool.width < 2) return [];
  const { cpuNs } = pool.alone;
  if (cpuNs < 2 * FINDING_SHARE * elapsedNs) return [];
  const hottest = ranks.find(({ rank }) => rank === 0)?.ownCode[0];
  const where = hottest && !pool.workingRanks.has(0) ? `, mostly${inCode(hottest.location)}` : '';
  const message = `The parent works alone for ${describeNs(cpuNs)} (${describeShare(cpuNs / elapsedNs)} of the run)${where}. More workers would not shorten that.`;
  return [{ id: 'parent-alone', message }];
};
