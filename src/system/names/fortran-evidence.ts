import { Attribute, type CompilationUnit, type DebugEntry, readCompilationUnits, Tag } from '../elf/dwarf.js';
import { readNeededLibraries } from '../elf/dynamic.js';
import { unlessDamaged } from '../elf/error.js';
import type { ElfFile } from '../elf/file.js';
import { type FortranEvidence, MAIN_PROGRAM_SYMBOLS } from './fortran.js';

/** DW_LANG_* for Fortran 77, 90, 95, 2003, 2008, 2018 and 2023. */
const FORTRAN_LANGUAGES: readonly unknown[] = [0x07, 0x08, 0x0e, 0x22, 0x23, 0x2d, 0x41];
const DW_CC_PROGRAM = 2;

/** Fortran allows 63 characters, and a procedure in a procedure in a submodule. */
const MAX_NAME_LENGTH = 256;
const MAX_SCOPES = 8;

/** The runtime libraries of NVHPC, PGI and classic flang. */
const UNDERSCORE_RUNTIME = /^lib(?:nvf|pgf90|flang)\.so/;

export const NO_FORTRAN_EVIDENCE: FortranEvidence = { declared: new Map(), joinsWithUnderscore: false };

/** Reads the Fortran units of the debug information. The symbolizers hide modules and programs' names. */
export function readFortranEvidence(elf: ElfFile, debugInfo: ElfFile | undefined): FortranEvidence {
  const declared = new Map<string, string>();
  const readUnits = (file: ElfFile): void => {
    for (const unit of readCompilationUnits(file)) {
      if (FORTRAN_LANGUAGES.includes(unit.root.attributes.get(Attribute.language))) addUnit(unit, declared);
    }
  };
  if (debugInfo) unlessDamaged(() => readUnits(debugInfo), undefined);
  const libraries = unlessDamaged(() => readNeededLibraries(elf), []);
  return { declared, joinsWithUnderscore: libraries.some((name) => UNDERSCORE_RUNTIME.test(name)) };
}

function addUnit(unit: CompilationUnit, declared: Map<string, string>): void {
  const scopes: { name: string; depth: number }[] = [];
  for (const entry of unit.entries()) {
    while ((scopes.at(-1)?.depth ?? -1) >= entry.depth) scopes.pop();
    if (entry.tag !== Tag.module && entry.tag !== Tag.subprogram) continue;
    const name = unit.string(entry, Attribute.name)?.toLowerCase();
    if (!name || name.length > MAX_NAME_LENGTH || scopes.length === MAX_SCOPES) continue;
    scopes.push({ name, depth: entry.depth });
    if (entry.tag === Tag.module || entry.attributes.has(Attribute.declaration)) continue;

    const path = scopes.flatMap((scope) => scope.name.split('.'));
    for (const symbol of symbolsOf(unit, entry, path)) declared.set(symbol, path.join('::'));
  }
}

function symbolsOf(unit: CompilationUnit, procedure: DebugEntry, path: string[]): readonly string[] {
  const { attributes } = procedure;
  if (
    attributes.has(Attribute.mainSubprogram) ||
    attributes.get(Attribute.callingConvention) === DW_CC_PROGRAM
  ) {
    // gfortran calls a program with no PROGRAM statement MAIN__ here too.
    return /^main_+$/.test(path.join()) ? [] : MAIN_PROGRAM_SYMBOLS;
  }
  const stated =
    unit.string(procedure, Attribute.linkageName) ?? unit.string(procedure, Attribute.mipsLinkageName);
  // A compiler need not state the symbol. NVHPC's, and any external procedure's, follow from the scopes.
  return [stated ?? `${path.join('_')}_`];
}
