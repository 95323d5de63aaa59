import { findTools, runFilter } from './tools.js';

/** In order of preference. Older llvm-cxxfilt has no option to leave parameters out. */
const DEMANGLERS = [
  { name: 'c++filt', args: ['--no-params', '--no-verbose', '--no-strip-underscore'] },
  { name: 'llvm-cxxfilt', args: ['--no-strip-underscore'] },
];

/** Substitutions let a short symbol stand for megabytes. Such a one stays mangled. */
const MAX_SIGNATURE_LENGTH = 2 ** 14;

function readableName(signature: string): string {
  return signature.length > MAX_SIGNATURE_LENGTH ? '' : qualifiedName(signature);
}

export function isCxxSymbol(symbol: string): boolean {
  return /^_Z[\w$]+$/.test(symbol);
}

/** The qualified name of each C++ symbol, from one run of a demangler; null when none could be run. */
export async function demangleCxx(symbols: readonly string[]): Promise<Map<string, string> | null> {
  if (symbols.length === 0) return new Map();
  for (const { name, args } of DEMANGLERS) {
    for (const program of findTools(name)) {
      const output = await runFilter(program, args, symbols);
      if (output?.length !== symbols.length) continue;
      return new Map(symbols.map((symbol, index) => [symbol, readableName(output[index] ?? '') || symbol]));
    }
  }
  return null;
}

/** What demanglers put before the name of a compiler-made function. */
const DESCRIPTION = /^(?:[a-z -]+ thunk to|TLS \w+ function for|transaction clone for) /;

/** Pieces to take whole: words, and those whose brackets and spaces are not structure. */
const OPAQUE = new RegExp(
  [
    String.raw`\(anonymous namespace\)`,
    String.raw`\boperator(?:\(\)|\[\]|"" ?\w+|<=>|<<=?|>>=?|->\*?|[<>]=?)(?: (?=<))?`,
    // `operator new[]` and conversions such as `operator unsigned int`, which run up to the parameters.
    String.raw`\boperator [^(]+`,
    // In template arguments: `a->b`, `(a)<(b)` and `(a)<<(b)`. Demanglers put `(a)>(b)` in parentheses.
    String.raw`->|(?<=\) ?)(?<!operator\(\))<[<=]? ?(?=\()`,
    String.raw`\w+`,
  ].join('|'),
  'y',
);

/** Reduces a demangled signature to the qualified name: no return type, parameters or ABI tags. */
export function qualifiedName(signature: string): string {
  if (/^[\w:~]+$/.test(signature)) return signature; // most of what c++filt prints
  const description = DESCRIPTION.exec(signature)?.[0] ?? '';
  const pieces = splitAtTopLevel(signature.slice(description.length).replace(/\[abi:\w+\]/g, ''));
  let name = '';
  let afterParameters = false;
  for (const [index, piece] of pieces.entries()) {
    if (/^\([*&].*\(/.test(piece) && !name.endsWith('decltype ')) {
      // A function that returns a function pointer or an array reference is written inside its return type.
      return description + qualifiedName(piece.slice(1, -1).replace(/^[*&]+/, ''));
    }
    if (piece.startsWith('(') && piece !== '(anonymous namespace)') {
      afterParameters = !/\bdecltype ?$/.test(name);
    } else if (afterParameters) {
      // Qualifiers are dropped. A local class or lambda continues the name: `f(int) const::Local::g()`.
      afterParameters = piece !== ':';
      if (!afterParameters) name += piece;
    } else if (piece === ' ' && !pieces[index + 1]?.startsWith('(')) {
      name = ''; // what came before was the return type
    } else if (piece === '(anonymous namespace)' && name.endsWith(' ')) {
      name = piece;
    } else {
      name += piece.replace(/^\{lambda\(.*\)(#\d+)\}$/, '{lambda$1}');
    }
  }
  return (
    description + name.replace(/'lambda(\d*)'/g, (_, count) => `{lambda#${count ? Number(count) + 2 : 1}}`)
  );
}

/** Cuts text into whole bracketed groups, opaque pieces and single characters. */
function splitAtTopLevel(text: string): string[] {
  const pieces: string[] = [];
  const closers: string[] = [];
  for (let start = 0, at = 0; at < text.length; ) {
    OPAQUE.lastIndex = at;
    const opaque = OPAQUE.exec(text)?.[0];
    const token = opaque ? '' : text.charAt(at);
    at += opaque?.length ?? 1;
    if (token === '(') closers.push(')');
    else if (token === '{') closers.push('}');
    // Inside parentheses an angle bracket may be a comparison, and needs no matching in any case.
    else if (token === '<' && closers.at(-1) !== ')') closers.push('>');
    else if (token === closers.at(-1)) closers.pop();
    if (closers.length === 0 || at === text.length) {
      pieces.push(text.slice(start, at));
      start = at;
    }
  }
  return pieces;
}
