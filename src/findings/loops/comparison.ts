/** Memory bandwidth as the reason why more cores each do their work more slowly. */
import type { Match } from '../../analysis/compare/compare.js';
import type { Cause } from '../../model/comparison.js';
import type { Finding } from '../../model/finding.js';

/** With as many cores in both runs, a limit that both have explains no difference. */
export function bandwidthFindingIn(cause: Cause, { subject, reference }: Match): Finding | undefined {
  const hasMoreCores = (subject.cores ?? 0) > (reference.cores ?? Number.POSITIVE_INFINITY);
  if (cause !== 'work' || !hasMoreCores) return undefined;
  return subject.typical.findings.find(({ id }) => id === 'memory-bound');
}
