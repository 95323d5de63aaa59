/** A fix is worded for the language of its line, which the file's name tells. */

export type Language = 'Fortran' | 'C' | 'C++' | 'Python';

/** Null for code with no line table, which this user may not have built. */
export function languageOf({ file }: { file: string | null }): Language | null {
  if (file === null) return null;
  if (/\.(f|for|ftn|fpp|fypp|f\d\d|cuf)$/i.test(file)) return 'Fortran';
  if (file.endsWith('.py')) return 'Python';
  if (/\.[ch]$/.test(file)) return 'C';
  return /\.(C|cc|cpp|cxx|c\+\+|hh|hpp|hxx|cu|hip)$/.test(file) ? 'C++' : null;
}
