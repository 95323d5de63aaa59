/** Advice on allocation differs by language, which a line's file tells. */
import type { SourceLocation } from '../../model/names.js';

export function isFortran({ file }: SourceLocation): boolean {
  return /\.f(or|\d\d)?$/i.test(file ?? '');
}

export function isCpp({ file }: SourceLocation): boolean {
  return /\.(cc|cpp|cxx|C|cu|hh|hpp|hxx)$/.test(file ?? '');
}
