/** Which threads must share CPUs or cores, going by their bindings alone. */
import { groupBy, sumOf } from '../../model/collections.js';
import type { BusyThread, NodeLayout } from '../../model/layout.js';

export function busyThreadsOf({ ranks }: NodeLayout): BusyThread[] {
  return ranks.flatMap(({ busyThreads }) => busyThreads);
}

export function cpusOf(owners: readonly { cpus: readonly number[] }[]): number[] {
  return [...new Set([...new Set(owners.map(({ cpus }) => cpus))].flat())].sort((a, b) => a - b);
}

/** More threads than the places (CPUs or cores) that they are confined to. */
export interface SharedCpuSet {
  threads: BusyThread[];
  places: number;
}

/** Those with the most threads a place come first. Sets may overlap. */
export function findSharedCpuSets(
  threads: readonly BusyThread[],
  placesOf: (cpus: readonly number[]) => readonly number[],
): SharedCpuSet[] {
  const groups = [...groupBy(threads, ({ cpus }) => cpus.join()).values()].map((alike) => ({
    threads: alike,
    places: placesOf(alike[0]?.cpus ?? []),
  }));
  const candidates = new Map(
    [...groups.map(({ places }) => places), placesOf(cpusOf(threads))].map((places) => [
      places.join(),
      places,
    ]),
  );
  const sets: SharedCpuSet[] = [];
  const taken = new Set<number>();
  for (const places of [...candidates.values()].sort((a, b) => a.length - b.length)) {
    const inside = new Set(places);
    const confined = groups.filter((group) => group.places.every((place) => inside.has(place)));
    // Threads that have room once the smaller shared sets are left out are no part of one.
    const rest = confined.filter((group) => group.places.some((place) => !taken.has(place)));
    const free = places.filter((place) => !taken.has(place));
    if (sumOf(rest, (group) => group.threads.length) <= free.length) continue;
    sets.push({ threads: confined.flatMap((group) => group.threads), places: places.length });
    for (const place of places) taken.add(place);
  }
  return sets.sort(
    (a, b) => b.threads.length / b.places - a.threads.length / a.places || a.places - b.places,
  );
}
