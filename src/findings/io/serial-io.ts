/** One rank reads or writes for all, in requests that are large enough, while the others wait. */
import { groupBy, sumOf } from '../../model/collections.js';
import { describeBytes, describeNs } from '../../model/wording.js';
import type { Rule } from '../rule.js';
import { findWastes } from './causes.js';
import { weighIo } from './shared.js';

/** Of the job's reading and writing. */
const MIN_SHARE_OF_ONE_RANK = 0.8;

export const serialIo: Rule<'serial-io'> = (facts) => {
  const { ranks } = facts.summary;
  const bulk = findWastes(ranks, ['bulk']);
  const totalNs = sumOf(bulk, ({ ns }) => ns);
  const ofOneRank = [...groupBy(bulk, ({ rank }) => rank).values()].find(
    (rows) => sumOf(rows, ({ ns }) => ns) >= MIN_SHARE_OF_ONE_RANK * totalNs,
  );
  if (ranks.length < 2 || ofOneRank === undefined) return [];
  // The others take on their shares, so this is all that the job can gain, and only where they wait for it now.
  const loss = weighIo(facts, ofOneRank);
  const waitedSeconds = loss?.claim.overlaps?.['load-imbalance'] ?? 0;
  if (!loss?.data || waitedSeconds === 0) return [];
  const { who, ns, where, files, data } = loss;
  const seconds = Math.min(waitedSeconds, (loss.claim.recoverableSeconds ?? 0) * (1 - 1 / ranks.length));
  const isRead = data.operation === 'read';
  const amount = data.moved === null ? '' : `${describeBytes(data.moved.bytes)} ${isRead ? 'of' : 'to'} `;
  return [
    {
      id: 'serial-io',
      title: `One rank ${isRead ? 'reads' : 'writes'} while the others wait`,
      evidence: [
        `${who} spends ${describeNs(ns)}${where} ${isRead ? 'reading' : 'writing'} ${amount}${files}.`,
        ...loss.others,
        'The gain is a ceiling: it takes a file system that serves every rank at once as fast as it serves one.',
      ].join('\n'),
      fix: isRead
        ? 'Let each rank read its own part, with MPI-IO or parallel HDF5 or NetCDF.'
        : 'Let each rank write its own part, with MPI-IO, parallel HDF5 or NetCDF, or a file of its own. Or write less often.',
      recoverableSeconds: seconds,
      culpritRanks: loss.claim.culpritRanks,
      location: loss.claim.location,
      isSampled: true,
      overlaps: { 'blocked-time': Math.min(seconds, loss.claim.explainedSeconds ?? 0) },
    },
  ];
};
