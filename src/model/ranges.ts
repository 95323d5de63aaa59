/** A set of whole numbers (ranks, CPUs) as sorted, separate runs from `first` to `last`. */
export type Ranges = { first: number; last: number }[];

/** Adds a run in place. Quickest when runs arrive in order. */
export function addRange(ranges: Ranges, first: number, last: number): void {
  let end = ranges.length;
  while (end > 0 && (ranges[end - 1]?.first ?? 0) > last + 1) end--;
  let start = end;
  while (start > 0 && (ranges[start - 1]?.last ?? 0) >= first - 1) start--;
  const touched = ranges.slice(start, end);
  ranges.splice(start, end - start, {
    first: Math.min(first, touched[0]?.first ?? first),
    last: Math.max(last, touched.at(-1)?.last ?? last),
  });
}

export function rangesOf(numbers: Iterable<number>): Ranges {
  const ranges: Ranges = [];
  for (const number of [...numbers].sort((a, b) => a - b)) addRange(ranges, number, number);
  return ranges;
}

export function rangesInclude(ranges: Ranges, number: number): boolean {
  return ranges.some(({ first, last }) => first <= number && number <= last);
}

export function rangesSize(ranges: Ranges): number {
  return ranges.reduce((size, { first, last }) => size + last - first + 1, 0);
}

/** The numbers of `all` that `present` lacks. */
export function subtractRanges(all: Ranges, present: Ranges): Ranges {
  const absent: Ranges = [];
  let next = 0;
  for (const { first, last } of all) {
    let from = first;
    for (let run = present[next]; run !== undefined && run.first <= last; run = present[++next]) {
      if (run.first > from) absent.push({ first: from, last: run.first - 1 });
      from = Math.max(from, run.last + 1);
      if (run.last > last) break;
    }
    if (from <= last) absent.push({ first: from, last });
  }
  return absent;
}

/** As `0-3,7`. Past `most` runs it ends with an ellipsis. */
export function formatRanges(ranges: Ranges, most = Number.POSITIVE_INFINITY): string {
  const runs = ranges.slice(0, most).map(({ first, last }) => (first === last ? first : `${first}-${last}`));
  return runs.join(',') + (ranges.length > most ? ',…' : '');
}

/** The reverse of `formatRanges`; null for anything else. */
export function parseRanges(text: string): Ranges | null {
  const ranges: Ranges = [];
  for (const run of text.split(',')) {
    const match = /^\s*(\d+)(?:-(\d+))?\s*$/.exec(run);
    const first = Number(match?.[1]);
    const last = Number(match?.[2] ?? first);
    if (!(first <= last)) return null;
    addRange(ranges, first, last);
  }
  return ranges;
}

/** The numbers of a list such as the kernel's `0-3,7`; none for anything else. */
export function parseNumberList(text: string | null): number[] {
  return (parseRanges(text ?? '') ?? []).flatMap(({ first, last }) =>
    Array.from({ length: last - first + 1 }, (_, at) => first + at),
  );
}
