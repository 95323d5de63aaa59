import type { Clue } from './clues.js';

/** An address as the ELF file numbers it (no load bias), pointing inside an instruction. */
export type ModuleAddress = number;

/** A program or library as it was when the job ran. */
export interface ModuleIdentity {
  path: string;
  /** Lower-case hex; empty when the file has none, and then size and time identify it. */
  buildId: string;
  /** 0 when the collector could not stat the file. */
  sizeBytes: number;
  modifiedEpochSeconds: number;
}

/** The name of code that another tool had no symbol for. */
export const UNNAMED = '???';

export interface SourceLocation {
  function: string;
  file: string | null;
  line: number | null;
}

/** What an address means. `function` holds the machine code, and `file` and `line` are inside it. */
export interface ResolvedAddress extends SourceLocation {
  /** False when no symbol covers the address; `function` is then `library+0xstart`. */
  named: boolean;
  /** True in the body of an OpenMP or OpenACC construct that the compiler moved out of `function`. */
  outlined: boolean;
  /** Functions inlined at the address, outermost first, each with the line inside it. */
  inlined: SourceLocation[];
  /** The library function that a call at this address names, which a tail call or a stripped library would hide. */
  calls?: string | undefined;
  /** The compiler and its options, only where they are known not to have optimised this code. */
  unoptimisedBy?: string | undefined;
  /** Only where the code shows that a call or a copy is avoidable. */
  clue?: Clue | undefined;
}

/** The same for every process that loaded the same file. */
export function moduleKey({ path, buildId, sizeBytes, modifiedEpochSeconds }: ModuleIdentity): string {
  return buildId === '' ? `${path} ${sizeBytes} ${modifiedEpochSeconds}` : buildId;
}

/** What could be learnt of a module's names. */
export interface ModuleQuality {
  /** Why it gave no names at all; the fields below then mean nothing. */
  problem: string | null;
  hasSymbolTable: boolean;
  lines: 'present' | 'no-debug-info' | 'no-symbolizer';
  demangled: boolean;
}

export interface Names {
  resolve(module: ModuleIdentity, address: ModuleAddress): ResolvedAddress;
  quality(module: ModuleIdentity): ModuleQuality;
  /** A GPU kernel's symbol, as a function's name is spelt. */
  demangle(symbol: string): string;
}
