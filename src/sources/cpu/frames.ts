/** CPU profilers' names for code, brought into line with a recording's. */
import { codeKindOf, MPI_MODULE, mpiCallOf } from '../../model/code-kinds.js';
import { demangleFortran } from '../../system/names/fortran.js';
import { findOrigin } from '../../system/names/generated.js';
import type { ImportedFrame } from '../profile-builder.js';

const NO_EVIDENCE = { declared: new Map<string, string>(), joinsWithUnderscore: false };

export type Frame = Required<Pick<ImportedFrame, 'name' | 'module'>>;

/** The last part of a Linux or Windows path. */
export function fileName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
}

/** Gives a frame that enters MPI the call's name, as C has it. */
export function nameMpiCall({ name, module = '' }: ImportedFrame): Frame {
  const call = mpiCallOf(module, name);
  return call === null ? { name, module } : { name: call, module: MPI_MODULE };
}

/** An OpenMP region's body, such as `solve$omp$parallel_for@83`, counts to the function that holds it. */
export function frameOf(symbol: string, modulePath: string): Frame {
  const module = fileName(modulePath);
  const frame = nameMpiCall({ name: symbol, module });
  if (isMpiCall(frame)) return frame;
  const holder = symbol.split(/\$omp\$| \[clone /, 1)[0] || symbol;
  const source = holder.includes(' ') ? holder : (findOrigin(holder).symbol ?? holder);
  return { name: demangleFortran(source, NO_EVIDENCE) ?? source, module };
}

export function isMpiCall({ module }: ImportedFrame): boolean {
  return module === MPI_MODULE;
}

export function isInsideMpi({ module }: Frame): boolean {
  const kind = codeKindOf(module);
  return kind === 'mpi' || kind === 'mpi-transport';
}

/** `frames` run from the outermost. An MPI call stands for everything inside it. */
export function foldMpi(frames: Frame[]): Frame[] {
  const call = frames.findIndex(isMpiCall);
  return call < 0 ? frames : frames.slice(0, call + 1);
}
