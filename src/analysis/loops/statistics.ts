/** Estimates from a few dozen samples, some of which are NaN. */

/** Without NaNs, rising. */
export function sorted(values: readonly number[]): Float64Array {
  return Float64Array.from(values.filter((value) => !Number.isNaN(value))).sort();
}

/** NaN if there are none. */
export function quantile(rising: Float64Array, share: number): number {
  return rising[Math.min(rising.length - 1, Math.floor(share * rising.length))] ?? Number.NaN;
}

/** One of the values. */
export function middle(values: readonly number[]): number {
  return quantile(sorted(values), 0.5);
}

export function orNull(value: number): number | null {
  return Number.isFinite(value) ? value : null;
}

export function gcd(a: number, b: number): number {
  return b > 0 ? gcd(b, a % b) : a;
}
