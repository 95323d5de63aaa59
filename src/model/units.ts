export type Seconds = number;

/** Whole nanoseconds. Sums of them are exact, so summaries come out the same in whatever order they merge. */
export type Nanoseconds = number;

/** Nanoseconds since a process began recording. */
export type ProcessTime = number;

/** Nanoseconds since the first process of a run began. */
export type RunTime = number;

export type Rank = number;

export const MAX_RANKS = 2 ** 24;

export const NS_PER_SECOND = 1e9;

export function toSeconds(nanoseconds: Nanoseconds): Seconds {
  return nanoseconds / NS_PER_SECOND;
}

export interface TimeSpan {
  start: number;
  end: number;
}

/** The length of time that two spans share. */
export function overlap(a: TimeSpan, b: TimeSpan): Nanoseconds {
  return Math.max(0, Math.min(a.end, b.end) - Math.max(a.start, b.start));
}

export function toNanoseconds(seconds: Seconds): Nanoseconds {
  return Math.round(seconds * NS_PER_SECOND);
}

/** Columns and sums hold an unknown amount as NaN, so that whatever it is added to is unknown too. */
export function known(amount: number): number | null {
  return Number.isNaN(amount) ? null : amount;
}

export function knownSeconds(nanoseconds: Nanoseconds | null): Seconds | null {
  return nanoseconds === null ? null : known(toSeconds(nanoseconds));
}
