/** MPI-IO takes much of the run. The saving is a ceiling: all of the mean rank's time in it. */
import { BREAK_EVEN_BYTES } from '../../analysis/io/calls.js';
import { isFileCall } from '../../analysis/waits/summary.js';
import { sumOf } from '../../model/collections.js';
import { describeFile } from '../../model/io.js';
import { toSeconds } from '../../model/units.js';
import { describeBytes, describeNs, plural } from '../../model/wording.js';
import type { Rule } from '../rule.js';
import { describePlace } from './shared.js';

export const mpiFileIo: Rule<'mpi-file-io'> = ({ summary, waits }) => {
  const sites = [...summary.mpi.sites.values()].filter(isFileCall).sort((a, b) => b.time.sum - a.time.sum);
  const [site] = sites;
  if (site === undefined) return [];
  // A collective file call also holds the wait for a late rank, which is imbalance. The quickest rank's has none.
  const ranks = summary.ranks.length;
  const ownTime = ({ name, time }: (typeof sites)[number]): number =>
    /_(all|ordered|close|sync|set_\w+)/.test(name) ? time.min.ns * ranks : time.sum;
  const openingWaitNs = sumOf(waits.rows, (row) => (isFileCall(row.site) ? row.ns : 0));
  const costNs = Math.max(0, sumOf(sites, ownTime) - openingWaitNs) / ranks;
  const bytes = site.bytesSent + site.bytesFetched;
  const use = summary.ranks
    .flatMap(({ io }) => io?.uses ?? [])
    .find(
      ({ entry, location, path }) => entry === site.name && location?.line === site.location.line && path,
    );
  const moved = describeBytes(bytes) + (use ? ` of ${describeFile(use.path)}` : '');
  const isSmall = bytes > 0 && bytes < BREAK_EVEN_BYTES * site.count;
  return [
    {
      id: 'mpi-file-io',
      title: 'File access through MPI',
      evidence: `Each rank spends ${describeNs(costNs)} in MPI-IO.\nThe most goes to ${site.name} (${describePlace(site.location)}), which moves ${moved} in ${plural(site.count, 'call')}.`,
      fix: isSmall
        ? `Each call moves only ${describeBytes(Math.round(bytes / site.count))}. Gather the values, or describe them with a file view, and move many in each call.`
        : 'Write less often or in larger blocks, use the collective (_all) calls, or stripe the file over more servers.',
      recoverableSeconds: toSeconds(costNs),
      culpritRanks: [],
      location: site.location,
    },
  ];
};
