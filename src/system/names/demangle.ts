import type { ElfFile } from '../elf/file.js';
import { demangleCxx, isCxxSymbol } from './cxx.js';
import { demangleFortran, needsFortranEvidence } from './fortran.js';
import { NO_FORTRAN_EVIDENCE, readFortranEvidence } from './fortran-evidence.js';
import { findOrigin } from './generated.js';

/** A symbol's name in the source code. */
export interface SourceName {
  /** Null for an outlined body that does not name the function it came from. */
  name: string | null;
  outlined: boolean;
}

/** Demangles all of a module's symbols in one batch. `demangled` is false when C++ names had to stay mangled. */
export async function demangleSymbols(
  symbols: ReadonlySet<string>,
  elf: ElfFile,
  debugInfo: ElfFile | undefined,
): Promise<{ sourceNames: Map<string, SourceName>; demangled: boolean }> {
  const origins = new Map([...symbols].map((symbol) => [symbol, findOrigin(symbol)]));
  const sources = [...new Set([...origins.values()].flatMap(({ symbol }) => symbol ?? []))];
  const cxxNames = await demangleCxx(sources.filter(isCxxSymbol));
  const evidence = sources.some(needsFortranEvidence)
    ? readFortranEvidence(elf, debugInfo)
    : NO_FORTRAN_EVIDENCE;

  const sourceNames = new Map<string, SourceName>();
  for (const [generated, { symbol, outlined }] of origins) {
    const name = symbol && printable(cxxNames?.get(symbol) ?? demangleFortran(symbol, evidence) ?? symbol);
    sourceNames.set(generated, { name, outlined });
  }
  return { sourceNames, demangled: cxxNames !== null };
}

/** Text from a binary ends up on terminals, where control characters would act. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, '?');
}
