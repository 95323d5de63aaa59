/**
 * What may be shown of a line of output: what a rule's pattern spelt out or read, and the common words of error
 * messages. It is an allow-list, since a secret can have any name and any form.
 */
import type { Origin } from './evidence.js';
import { joinShown, OMITTED } from './quoting.js';
import { isCommonPart, isCommonWord } from './vocabulary.js';

/** In a pattern's source: a group's start or end, or else an escape, a class or a character with its quantifier. */
const TOKEN = /(\(\?<\w+>|\(|\))|(\\.|\[(?:\\.|[^\]\\])*\]|.)(?:[*+?]\??|\{[\d,]+\}\??)?/g;
const WILDCARD = /^(?:\.|\\[SD]|\[\^.*)$/;
const GAP = 'gap_';
/** Letters, digits and underscores in any script. Punctuation parts them. */
const PART = /[\p{L}\p{N}\p{M}_]+/gu;

/** The same pattern, with a group round each wildcard that passes over text which the rule does not read. */
function withGaps({ source, flags }: RegExp): RegExp {
  const open: string[] = [];
  const marked = source.replace(TOKEN, (token: string, bracket = '', atom = '', at: number) => {
    if (bracket === ')') open.pop();
    else if (bracket !== '') open.push(bracket);
    const isRead = open.some((group) => group !== '(');
    return WILDCARD.test(atom) && !isRead ? `(?<${GAP}${at}>${token})` : token;
  });
  return new RegExp(marked, `${flags}d`);
}

/** For each character of `text`, whether a pattern spelt it out or read it. */
function matchedBy(patterns: readonly RegExp[], text: string): boolean[] {
  const masks = patterns.map((pattern) => {
    const mask: boolean[] = Array(text.length).fill(false);
    const indices = withGaps(pattern).exec(text)?.indices;
    if (indices?.[0] !== undefined) mask.fill(true, ...indices[0]);
    for (const [name, span] of Object.entries(indices?.groups ?? {}))
      if (name.startsWith(GAP) && span !== undefined) mask.fill(false, ...span);
    return mask;
  });
  return Array.from({ length: text.length }, (_, at) => masks.some((mask) => mask[at]));
}

/** A word is judged whole, so that the common words inside an address or a password do not show. */
function showWord(word: string, matched: readonly boolean[]): string {
  const unmatched = [...word.matchAll(PART)].filter(({ 0: part, index }) =>
    matched.slice(index, index + part.length).includes(false),
  );
  const isCommon = !word.includes('@') && unmatched.every(([part]) => isCommonPart(part));
  if (unmatched.length === 0 || isCommon || isCommonWord(word)) return word;
  const kept = word.split('').map((character, at) => (matched[at] ? character : OMITTED));
  // A match may begin or end inside a part, as `Error:` does in `jax.XlaRuntimeError:`.
  const touched = word.replace(PART, (part: string, at: number) => {
    const own = matched.slice(at, at + part.length);
    return own.includes(true) && isCommonPart(part) ? part : kept.slice(at, at + part.length).join('');
  });
  const text = touched.replace(/…(?:\W*…)*/g, OMITTED);
  return /\w/.test(text) ? text : OMITTED;
}

/** For any message of another program's. `patterns` are those that matched it. */
export function excerptOf(text: string, patterns: readonly RegExp[] = []): string {
  const matched = matchedBy(patterns, text);
  const words = [...text.matchAll(/\S+/g)];
  return joinShown(
    words.map(({ 0: word, index }) => showWord(word, matched.slice(index, index + word.length))),
  );
}

/** `origins` are all of one line, which several patterns may have matched. */
export function quoteOf(origins: readonly [Origin, ...Origin[]]): string {
  const [{ line, text, quote }] = origins;
  const patterns = origins.flatMap(({ pattern }) => pattern ?? []);
  return quote ?? (line === null ? text : excerptOf(text, patterns));
}
