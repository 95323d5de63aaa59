/** Finds the user's line in the stack of a CUDA call. */

import { type CodeKind, MPI_MODULE } from '../../model/code-kinds.js';
import type { FindingLocation } from '../../model/finding.js';
import type { GpuEntry } from '../../model/gpu-profile.js';
import type { SourceLocation } from '../../model/names.js';
import type { CodePlace } from '../code-places.js';
import type { NamedProfile } from '../named-profile.js';

const GPU_CODE: CodeKind[] = ['gpu-runtime', 'gpu-library', 'profiler'];

/** What nvcc links into a program: the runtime, and the stubs that launch a kernel. */
const RUNTIME_FUNCTION =
  /^(libcudart_static_|_*cudart|_*(wrapper__)?device_stub_|_*cuda(Launch|Graph|Mem|Malloc|Free|SetDevice|Device|Stream|Event|Host))/;
const TEMPLATE_LIBRARY = /^(thrust|cub|Kokkos|RAJA)::/;

function placesOf({ places }: NamedProfile, { call }: GpuEntry): CodePlace[] {
  return (call?.frames ?? []).map((frame) => places[frame] as CodePlace);
}

function isOffloadRuntime({ kind }: CodePlace): boolean {
  return kind === 'offload' || kind === 'openmp';
}

export function isByOffloadRuntime(profile: NamedProfile, entry: GpuEntry): boolean {
  return placesOf(profile, entry).some(isOffloadRuntime);
}

/** The MPI function in which the call was made, as a GPU-aware MPI does. */
export function enclosingMpiCall(profile: NamedProfile, entry: GpuEntry): string | null {
  return placesOf(profile, entry).find(({ module }) => module === MPI_MODULE)?.function ?? null;
}

/** Of the call that caused `entry`, or else as the source states it. On the host, a kernel's name is that of its stub. */
export function callLocation(profile: NamedProfile, entry: GpuEntry): FindingLocation {
  const isOwn = ({ function: name }: SourceLocation): boolean =>
    name !== entry.name && !RUNTIME_FUNCTION.test(name) && !TEMPLATE_LIBRARY.test(name);
  const own = placesOf(profile, entry)
    .filter((place) => place.identity !== null && !GPU_CODE.includes(place.kind) && !isOffloadRuntime(place))
    .flatMap((place) => [...place.inlined.toReversed(), place])
    .find(isOwn);
  return own === undefined ? entry.location : { function: own.function, file: own.file, line: own.line };
}
