/**
 * Picks, from hundreds of regular expressions, the few that could match a line, in one pass over the line. It is a
 * literal prefilter: each pattern is indexed by five characters that all its matches contain, and a rolling key over
 * the line looks them up.
 */
import { getOrCreate, groupBy } from '../../model/collections.js';

const KEY_LENGTH = 5;
const BITS_PER_CHARACTER = 5;
const KEY_MASK = 2 ** (KEY_LENGTH * BITS_PER_CHARACTER) - 1;
const FILTER_BITS = 16;

/** An escape, a class or a character of a pattern's source, with its quantifier. */
const TOKEN = /(\\x[\da-f]{2}|\\u[\da-f]{4}|\\k<\w+>|\\.|\[(?:\\.|[^\]\\])*\]|.)([*+?]\??|\{[\d,]+\}\??)?/gi;
const PLAIN_CHARACTER = /^(?:[^\\^$.[()|]|\\[^a-z\d])$/i;

/** The longest literal outside the pattern's groups, which every match must contain. */
export function requiredText({ source }: RegExp): string {
  let longest = '';
  let run = '';
  let depth = 0;
  for (const [, token = '', quantifier] of source.matchAll(TOKEN)) {
    if (token === '|' && depth === 0) return '';
    depth += Number(token === '(') - Number(token === ')');
    const isRequired = depth === 0 && quantifier === undefined && PLAIN_CHARACTER.test(token);
    run = isRequired ? run + token.at(-1) : '';
    if (run.length > longest.length) longest = run;
  }
  return longest;
}

/** Five bits tell the letters apart, and are the same in either case. */
function extend(key: number, character: number): number {
  return ((key << BITS_PER_CHARACTER) | (character & 31)) & KEY_MASK;
}

function filterSlot(key: number): number {
  return Math.imul(key, 0x9e3779b1) >>> (32 - FILTER_BITS);
}

/** Cached, since each input builds its own index of mostly the same patterns. Null for too little fixed text. */
const keys = new Map<string, number | null>();

function keyOf(pattern: RegExp): number | null {
  return getOrCreate(keys, pattern.source, () => {
    const text = requiredText(pattern);
    return text.length < KEY_LENGTH
      ? null
      : [...text].reduce((key, character) => extend(key, character.charCodeAt(0)), 0);
  });
}

/** Matches where any of the patterns does. They have the same flags. */
function anyOf(patterns: readonly RegExp[]): RegExp {
  const sources = patterns.map(({ source }) => source.replace(/\(\?<\w+>/g, '(?:'));
  return new RegExp(sources.join('|'), patterns[0]?.flags);
}

export class PatternIndex<Row extends { pattern: RegExp }> {
  private readonly filter = new Uint8Array(2 ** FILTER_BITS);
  private readonly byKey = new Map<number, number[]>();
  /** Patterns with no key are tried on every line, many in one expression. */
  private readonly gates: { gate: RegExp; positions: number[] }[];

  constructor(private readonly rows: readonly Row[]) {
    const patternAt = (position: number): RegExp => (rows[position] as Row).pattern;
    const unfiled: number[] = [];
    for (const position of rows.keys()) {
      const key = keyOf(patternAt(position));
      if (key === null) unfiled.push(position);
      else getOrCreate(this.byKey, key, () => []).push(position);
    }
    for (const key of this.byKey.keys()) this.filter[filterSlot(key)] = 1;
    // An expression is searched for quickest alone, unless it is tied to the line's start.
    const groups = groupBy(unfiled, (position) =>
      patternAt(position).source.startsWith('^') ? patternAt(position).flags : position,
    );
    this.gates = [...groups.values()].map((positions) => ({
      gate: anyOf(positions.map(patternAt)),
      positions,
    }));
  }

  /** Every row that matches is among them, and they keep the table's order. */
  candidates(line: string): Row[] {
    const found: number[] = [];
    for (const { gate, positions } of this.gates) if (gate.test(line)) found.push(...positions);
    const { filter } = this;
    for (let at = 0, key = 0; at < line.length; at++) {
      key = extend(key, line.charCodeAt(at));
      const filed = filter[filterSlot(key)] === 0 ? undefined : this.byKey.get(key);
      if (filed !== undefined && !found.includes(filed[0] as number)) found.push(...filed);
    }
    if (found.length > 1) found.sort((a, b) => a - b);
    return found.map((position) => this.rows[position] as Row);
  }
}
