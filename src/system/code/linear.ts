/** Linear expressions over named symbols. They never change, and equal ones have the same `key`. */

export interface Linear {
  readonly constant: number;
  readonly terms: ReadonlyMap<string, number>;
  readonly key: string;
}

export function linear(constant: number, terms: Iterable<readonly [string, number]> = []): Linear {
  const sorted = [...terms].filter((term) => term[1] !== 0).sort((a, b) => (a[0] < b[0] ? -1 : 1));
  let key = String(constant);
  for (const [name, factor] of sorted) key += `+${factor}*${name}`;
  return { constant, terms: new Map(sorted), key };
}

export const ZERO = linear(0);

export function symbol(name: string): Linear {
  return linear(0, [[name, 1]]);
}

/** `a + factor × b`. */
export function add(a: Linear, b: Linear, factor = 1): Linear {
  const terms = new Map(a.terms);
  for (const [name, each] of b.terms) terms.set(name, (terms.get(name) ?? 0) + factor * each);
  return linear(a.constant + factor * b.constant, terms);
}

export function scale(a: Linear, factor: number): Linear {
  return add(ZERO, a, factor);
}

export function isConstant({ terms }: Linear): boolean {
  return terms.size === 0;
}

/** Null if one is not a constant. */
export function multiply(a: Linear, b: Linear): Linear | null {
  return isConstant(a) ? scale(b, a.constant) : isConstant(b) ? scale(a, b.constant) : null;
}

/** Replaces each symbol. Null if one has no replacement. */
export function substitute(a: Linear, replace: (name: string) => Linear | null): Linear | null {
  let result = linear(a.constant);
  for (const [name, factor] of a.terms) {
    const replacement = replace(name);
    if (replacement === null) return null;
    result = add(result, replacement, factor);
  }
  return result;
}
