/** What the MPI rules share. */

import type { FindingLocation } from '../../model/finding.js';
import { isStartOrEnd } from '../../model/profile.js';
import type { Nanoseconds } from '../../model/units.js';
import { describeLine } from '../../model/wording.js';
import type { RunFacts } from '../rule.js';

/** `solve, solver.f90:210`. */
export function describePlace(location: FindingLocation): string {
  return [location.function, describeLine(location)].filter(Boolean).join(', ');
}

/** The mean thread's time in moving data, by the size of the messages. */
export function transferCost({ budget, waits }: RunFacts): { smallNs: Nanoseconds; largeNs: Nanoseconds } {
  const { smallNs, largeNs } = waits.communication;
  const scale = (budget.mean['mpi-transfer'] ?? 0) / (smallNs + largeNs || 1);
  return { smallNs: smallNs * scale, largeNs: largeNs * scale };
}

/** The MPI function with the most time, apart from starting and ending. */
export function costliestCall({ summary }: RunFacts): string | undefined {
  const calls = [...summary.mpi.calls.values()].filter((call) => !isStartOrEnd(call));
  return calls.sort((a, b) => b.time.sum - a.time.sum)[0]?.name;
}

export function describeCostliestCall(facts: RunFacts): string {
  const name = costliestCall(facts);
  return name === undefined ? '' : ` The costliest call is ${name}.`;
}
