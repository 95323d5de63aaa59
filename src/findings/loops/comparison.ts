/** Which of a run's findings about loops explains why its own code takes longer than another run's. */
import type { Match } from '../../analysis/compare/compare.js';
import type { Finding } from '../../model/finding.js';
import { LIMIT_WORDS } from '../../model/loop-limits.js';

/** Faults that grow with the cores, so that the other run may have them too. */
const OF_MORE_CORES = ['memory-bound', 'false-sharing', 'contended-atomic'];

/** A fault that both runs have alike explains no difference. */
export function loopCause({ subject, reference }: Match): Finding | undefined {
  const hasMoreCores = (subject.cores ?? 0) > (reference.cores ?? Number.POSITIVE_INFINITY);
  return subject.typical.findings.find(
    ({ id }) =>
      Object.hasOwn(LIMIT_WORDS, id) &&
      ((hasMoreCores && OF_MORE_CORES.includes(id)) ||
        !reference.typical.findings.some((other) => other.id === id)),
  );
}
