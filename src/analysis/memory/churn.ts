/** Time in the allocator, by the line that allocates, for the lines whose blocks are freed and asked for again. */
import { addTo, compareText, getOrCreate, maxOf, sumOf } from '../../model/collections.js';
import type { Nanoseconds } from '../../model/units.js';
import { chargeStacks } from '../charged-stacks.js';
import type { SelectedProfile } from '../selection.js';
import { type AllocationPlace, heapLines, placeKey, placeOfAllocation, sumByLine } from './lines.js';
import { sortSamples } from './sampled.js';
import { liveSeries } from './series.js';
import { sumBySite } from './traffic.js';

const FREEING = /free|delete|dealloc|_Zd[la]Pv/i;
/** A line that allocates less than this many times the most that it holds is building something. */
const MIN_TURNOVER = 4;
/** Without sampled allocations: freeing takes at least this share of the allocator's time if blocks don't last. */
const MIN_FREEING_SHARE = 0.15;
const MAX_LINES = 6;

export interface ChurningLine extends AllocationPlace {
  /** By thread number, with its part of the time spent freeing. */
  times: { thread: number; ns: Nanoseconds }[];
  /** How many it allocated, and their mean size. Null when none was sampled. */
  blocks: { count: number; bytes: number } | null;
}

interface Turnover {
  count: number;
  bytes: number;
  mostLiveBytes: number;
}

function turnovers(profile: SelectedProfile): Map<string, Turnover> {
  const { heap } = profile.memory;
  if (heap === null) return new Map();
  const [bytes, counts] = [
    sumBySite(heap, 'allocatedBytes', profile.span),
    sumBySite(heap, 'allocations', profile.span),
  ];
  const { lineOfSite, sitesOfLine } = heapLines(profile);
  const live = liveSeries(heap, lineOfSite);
  return new Map(
    sumByLine(profile, (site) => bytes[site] as number).map((each) => [
      placeKey(each),
      {
        count: sumOf(sitesOfLine[each.line] ?? [], (site) => counts[site] as number),
        bytes: each.amount,
        mostLiveBytes: Math.max(0, maxOf(live.get(each.line)?.bytes ?? [], Number)),
      },
    ]),
  );
}

/**
 * A block is often freed at a closing brace, far from the line that can be changed. So a thread's time in `free` is
 * shared among the lines that allocate, as its time in `malloc` is. `faultShare` of all time is page faults.
 */
export function findChurn(profile: SelectedProfile, faultShare: number): ChurningLine[] {
  const charges = chargeStacks(profile);
  const lines = new Map<string, { place: AllocationPlace; byThread: Map<number, Nanoseconds> }>();
  let [allNs, freeingNs] = [0, 0];
  for (const [row, { allocator }] of sortSamples(profile)) {
    const allocating = [...allocator].filter(([stack]) => !FREEING.test(charges[stack]?.entryName ?? ''));
    const [threadNs, allocatingNs] = [sumOf(allocator.values(), Number), sumOf(allocating, ([, ns]) => ns)];
    allNs += threadNs;
    freeingNs += threadNs - allocatingNs;
    for (const [stack, ns] of allocating) {
      const place = placeOfAllocation(profile, stack);
      const { byThread } = getOrCreate(lines, placeKey(place), () => ({ place, byThread: new Map() }));
      addTo(byThread, profile.threads[row]?.number ?? 0, ((ns * threadNs) / allocatingNs) * (1 - faultShare));
    }
  }
  if (lines.size === 0) return [];

  const turnoverAt = turnovers(profile);
  const churning = [...lines].flatMap(([key, { place, byThread }]): ChurningLine[] => {
    const turnover = turnoverAt.get(key);
    const isChurn = turnover
      ? turnover.bytes >= MIN_TURNOVER * turnover.mostLiveBytes
      : (profile.memory.heap?.missesNew ?? true) && freeingNs >= MIN_FREEING_SHARE * allNs;
    if (!isChurn || !place.isOwnCode) return [];
    const times = [...byThread].map(([thread, ns]) => ({ thread, ns: Math.round(ns) }));
    return [
      {
        ...place,
        times,
        blocks: turnover ? { count: turnover.count, bytes: turnover.bytes / turnover.count } : null,
      },
    ];
  });
  const totalNs = ({ times }: ChurningLine): Nanoseconds => sumOf(times, ({ ns }) => ns);
  return churning
    .sort((a, b) => totalNs(b) - totalNs(a) || compareText(placeKey(a), placeKey(b)))
    .slice(0, MAX_LINES);
}
