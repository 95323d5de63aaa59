/** What NVTX names and ranges say of MPI. */
import type { ImportedProcess } from '../../model/imported.js';
import type { Rank, TimeSpan } from '../../model/units.js';
import { gpuOf } from '../gpu-bridge.js';

/** From a name such as `MPI Rank 3`, which the tools' manuals tell users to give each process. */
export function rankInName(name: string): Rank | null {
  const digits = /^(?:MPI[ _-]?)?rank[ _:#-]{0,3}(\d{1,7})\b/i.exec(name)?.[1];
  return digits === undefined ? null : Number(digits);
}

/** Both tools have traced MPI by a range round each call. */
export function addRange(
  process: ImportedProcess,
  name: string,
  { start, end }: TimeSpan,
  mayBeMpi = true,
): void {
  const ns = Math.max(0, end - start);
  if (mayBeMpi && /^MPI_[A-Z][a-z0-9_]+$/.test(name)) process.mpiCalls.add({ name, count: 1, ns });
  else gpuOf(process).addEvent({ kind: 'range', name }, { start, ns });
}
