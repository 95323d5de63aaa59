/** Amounts of memory over time, as step functions. */
import { countAtOrBelow } from '../../model/collections.js';
import type { HeapProfile, MemoryProfile } from '../../model/memory.js';
import type { ProcessTime } from '../../model/units.js';

/** Each amount holds from its time until the next. Before the first there is none. */
export interface Series {
  times: Float64Array;
  bytes: Float64Array;
}

export function bytesAt({ times, bytes }: Series, time: ProcessTime): number {
  return bytes[countAtOrBelow(times, time) - 1] ?? 0;
}

/** Resident memory without files and shared memory, which other processes may count too. */
export function privateSeries({ resident }: MemoryProfile): Series {
  return {
    times: resident.time.toArray(),
    bytes: resident.bytes.toArray().map((bytes, row) => bytes - resident.sharedBytes.get(row)),
  };
}

/** The most that had been resident by each time. */
export function highWaterSeries({ resident }: MemoryProfile): Series {
  let highest = 0;
  const bytes = resident.highestBytes.toArray().map((each) => {
    highest = Math.max(highest, each);
    return highest;
  });
  return { times: resident.time.toArray(), bytes };
}

/** The live bytes of each group of sites. `groups` gives a site's group, from 0. */
export function liveSeries({ live }: HeapProfile, groups: readonly number[]): Map<number, Series> {
  const bySite = new Float64Array(groups.length);
  const rows = new Map<number, { times: number[]; bytes: number[] }>();
  for (let row = 0; row < live.time.length; row++) {
    const [time, site] = [live.time.get(row), live.site.get(row)];
    const group = groups[site] as number;
    const series = rows.get(group) ?? { times: [], bytes: [] };
    rows.set(group, series);
    const bytes = (series.bytes.at(-1) ?? 0) + live.bytes.get(row) - (bySite[site] as number);
    bySite[site] = live.bytes.get(row);
    if (series.times.at(-1) === time) series.bytes.pop();
    else series.times.push(time);
    series.bytes.push(bytes);
  }
  return new Map(
    [...rows].map(([group, { times, bytes }]) => [
      group,
      { times: Float64Array.from(times), bytes: Float64Array.from(bytes) },
    ]),
  );
}
