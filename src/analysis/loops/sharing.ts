/** Finds the cache lines that several threads store to at the same time. */
import { groupBy, maxOf, minOf, sumOf } from '../../model/collections.js';
import type { SharedLine } from '../../model/loops.js';
import type { Sample } from './solve.js';
import { addressIn, LINE_BYTES, type Stream } from './streams.js';

interface Store {
  thread: number;
  time: number;
  address: number;
}

type Sharing = Omit<SharedLine, 'access'>;

const LEAST_STORES = 8;
/** Fewer repeats than this are too few to show that each thread keeps to addresses of its own. */
const LEAST_REPEATS = 4;

const byThread = (stores: readonly Store[]): Store[][] => [
  ...groupBy(stores, ({ thread }) => thread).values(),
];
const pairsAmong = (count: number): number => (count * (count - 1)) / 2;

/** Whether the threads' spans of `valueFor` overlap, so that they are longer apart than together. */
function overlap(threads: readonly Store[][], valueFor: (store: Store) => number): boolean {
  const length = (stores: readonly Store[]): number => maxOf(stores, valueFor) - minOf(stores, valueFor);
  return sumOf(threads, length) > 1.25 * length(threads.flat());
}

function leastGap(stores: readonly Store[]): number {
  const rising = stores.toSorted((a, b) => a.address - b.address);
  return minOf(rising.slice(1).entries(), ([at, { thread, address }]) => {
    const before = rising[at] as Store;
    return before.thread === thread ? LINE_BYTES : address - before.address;
  });
}

/**
 * Threads that update one table at random meet at an address as often as one thread meets itself. Only where a thread
 * repeats its addresses, and the others stay away from them, is the sharing false.
 */
function describe(shared: readonly Store[], all: readonly Store[]): Sharing {
  const atOneAddress = [...groupBy(shared, ({ address }) => address).values()];
  const repeats = sumOf(atOneAddress.flatMap(byThread), ({ length }) => pairsAmong(length));
  const meetings = sumOf(atOneAddress, ({ length }) => pairsAmong(length)) - repeats;
  const isSameAddress = repeats < LEAST_REPEATS || meetings > repeats / 4;
  return {
    threads: byThread(shared).length,
    isSameAddress,
    gapBytes: isSameAddress ? 0 : leastGap(shared),
    share: shared.length / all.length,
  };
}

/** Threads that take an array's elements in turn, as with `schedule(static, 1)`, share each line though samples seldom meet. */
function interleaving(stores: readonly Store[], stride: number): Sharing | null {
  const threads = byThread(stores).filter(({ length }) => length >= LEAST_STORES / 2);
  const phases = threads.flat().map((store) => ({ ...store, address: store.address % stride }));
  const keepsPhase = groupBy(phases, ({ address, thread }) => `${address} ${thread}`).size === threads.length;
  const gapBytes = leastGap(phases);
  const isInterleaved = keepsPhase && gapBytes > 0 && gapBytes < LINE_BYTES;
  if (!isInterleaved || !overlap(threads, ({ address }) => address) || !overlap(threads, ({ time }) => time))
    return null;
  return { threads: threads.length, isSameAddress: false, gapBytes, share: phases.length / stores.length };
}

export function sharingOf(
  { members, bytes }: Stream,
  samples: readonly Sample[],
  iterations: number,
): Sharing | null {
  const storing = members.filter(({ planned }) => planned.isStore);
  const stores = samples.flatMap((sample) => {
    const address = storing.reduce((found, member) => found || addressIn(sample, member), Number.NaN);
    return Number.isNaN(address) || sample.gapNs > 0
      ? []
      : { thread: sample.thread, time: sample.time, address };
  });
  if (stores.length < LEAST_STORES || byThread(stores).length < 2) return null;
  const stride = Math.abs(members[0].step) / iterations;
  const interleaved = stride > bytes ? interleaving(stores, stride) : null;
  if (interleaved) return interleaved;
  const lines = [...groupBy(stores, ({ address }) => Math.floor(address / LINE_BYTES)).values()];
  const shared = lines.filter((line) => overlap(byThread(line), ({ time }) => time)).flat();
  return shared.length > 0 ? describe(shared, stores) : null;
}
