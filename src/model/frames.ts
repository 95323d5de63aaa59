/** The frames of a profile's stacks. */
import { MPI_MODULE } from './code-kinds.js';
import type { ModuleAddress, ModuleIdentity, SourceLocation } from './names.js';

/** A frame of a source that has looked up its own names. A C++ name may still be mangled. */
export interface NamedFrame extends SourceLocation {
  kind: 'named';
  /** The file's name without its folder; empty when unknown. */
  module: string;
  /** Set for a function of the interpreted program. Its module is then its source file, as `pythonModuleOf` names it. */
  language?: 'Python';
}

export type Frame =
  /** An address, whose name is looked up in the module's file. */
  | { kind: 'code'; module: ModuleIdentity; address: ModuleAddress }
  | NamedFrame
  /** Stands for everything inside an MPI call. */
  | { kind: 'mpi'; name: string }
  /** Code in no file, such as a just-in-time compiler's. */
  | { kind: 'unknown' }
  /** The root of a stack whose outer frames could not be found. */
  | { kind: 'lost-callers' };

export type FrameIndex = number;
export type StackIndex = number;
export const NO_STACK = -1;

/** Whether it stands for an MPI call whose time counts as MPI's. A mere address in libmpi, such as MPI_Wtime, does not. */
export function isMpiFrame(frame: Frame): boolean {
  return frame.kind === 'mpi' || (frame.kind === 'named' && frame.module === MPI_MODULE);
}
