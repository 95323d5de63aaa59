/** Which of a recording's code is hot enough to decode. */
import { addTo, getOrCreate, sumOf } from '../model/collections.js';
import type { DecodedFunction } from '../model/loop-plans.js';
import type { LoopSamples } from '../model/loop-samples.js';
import { type ModuleAddress, moduleKey } from '../model/names.js';
import type { Nanoseconds } from '../model/units.js';

/**
 * By `moduleKey`, then by address: the most CPU time that one process spent there. It is not the sum, in which a loop
 * that one rank runs while thousands wait would be lost.
 */
export type HotCode = Map<string, Map<ModuleAddress, Nanoseconds>>;

export function hotCodeOf(samples: LoopSamples | undefined): HotCode {
  const hot: HotCode = new Map();
  if (!samples) return hot;
  const { rows, modules } = samples;
  const keys = modules.map(moduleKey);
  for (let row = 0; row < rows.address.length; row++) {
    const [key, ns] = [keys[rows.module.get(row)], rows.ns.get(row)];
    if (key !== undefined && ns > 0)
      addTo(
        getOrCreate(hot, key, () => new Map()),
        rows.address.get(row),
        ns,
      );
  }
  return hot;
}

export function mergeHotCode(into: HotCode, from: HotCode): void {
  for (const [key, times] of from) {
    const known = getOrCreate(into, key, () => new Map<ModuleAddress, Nanoseconds>());
    for (const [address, ns] of times) known.set(address, Math.max(ns, known.get(address) ?? 0));
  }
}

/** So at most 400 loops are planned. */
const LEAST_SHARE = 1 / 400;

export function leastHotNs(hot: HotCode): Nanoseconds {
  return LEAST_SHARE * sumOf(hot.values(), (times) => sumOf(times.values(), Number));
}

/** What another run of the folder needed stays. */
export function mergeDecoded(
  known: readonly DecodedFunction[],
  found: readonly DecodedFunction[],
): DecodedFunction[] {
  const merged = new Map(known.map((each) => [each.start, each]));
  for (const each of found) {
    const loops = [...(merged.get(each.start)?.loops ?? []), ...each.loops];
    merged.set(each.start, {
      ...each,
      loops: [...new Map(loops.map((loop) => [loop.ranges[0]?.[0], loop])).values()],
    });
  }
  return [...merged.values()].sort((a, b) => a.start - b.start);
}
