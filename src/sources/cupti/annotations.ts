/** What NVTX names and ranges say of MPI. */

import type { Rank, TimeSpan } from '../../model/units.js';
import type { ImportedProcess } from '../imported.js';
import type { Trace } from './trace.js';

/** From a name such as `MPI Rank 3`, which the tools' manuals tell users to give each process. */
export function rankInName(name: string): Rank | null {
  const digits = /^(?:MPI[ _-]?)?rank[ _:#-]{0,3}(\d{1,7})\b/i.exec(name)?.[1];
  return digits === undefined ? null : Number(digits);
}

/** Both tools have traced MPI by a range round each call. */
export function addRange(
  { profile }: Trace,
  { process, thread }: { process: ImportedProcess; thread: number | null },
  name: string,
  { start, end }: TimeSpan,
  mayBeMpi = true,
): void {
  const ns = Math.max(0, end - start);
  if (mayBeMpi && /^MPI_[A-Z][a-z0-9_]+$/.test(name))
    process.addMpiCalls({ name, count: 1, ns }, profile.wantsEvents ? { thread, time: start } : {});
  else process.gpu.addEvent({ kind: 'range', name }, { start, ns });
}
