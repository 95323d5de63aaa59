/** Ranks whose memory is drawn as functions of time, judged as `ranklens report` judges recorded ones. */
import { nameProfile } from '../../src/analysis/named-profile.js';
import { EVERYTHING, select } from '../../src/analysis/selection.js';
import { sumOf } from '../../src/model/collections.js';
import { emptyHeap, emptyMemory, type MemoryLimit } from '../../src/model/memory.js';
import type { Ending } from '../../src/model/process.js';
import { emptyTimeline, emptyTotals } from '../../src/model/profile.js';
import { createTable } from '../../src/model/table.js';
import { TEMPLATE } from '../analysis/drawn-run.js';

export const MB = 1e6;
export const SECONDS = 10;
const READINGS = 100;
const BASE_BYTES = 5 * MB;

type Amount = (seconds: number) => number;

export interface DrawnSite {
  /** Its callers and itself, such as `step>xmalloc`. A name that begins with `libc:` is the C library's, and with `MPI_` an MPI call. */
  path: string;
  /** Touched bytes; and those asked for, if they differ. */
  live?: Amount;
  asked?: Amount;
  /** Its one block, which is freed whenever a larger one takes its place. */
  capacity?: Amount;
  /** Blocks that are allocated and freed at once. `isFresh` if the kernel has to supply their pages. */
  churn?: { perSecond: number; bytes: number; isFresh?: boolean };
}

export interface DrawnRank {
  sites?: DrawnSite[];
  /** Resident memory that is in no site. */
  other?: Amount;
  /** Sums since the start. */
  faults?: Amount;
  systemSeconds?: Amount;
  /** CPU seconds by path. The rest is in `solve`. */
  cpu?: Record<string, number>;
  ending?: Ending | null;
  isRunning?: boolean;
  limits?: Partial<MemoryLimit>[];
  refused?: { path: string; bytes: number; seconds: number };
  missesNew?: boolean;
  memory?: Partial<ReturnType<typeof emptyMemory>>;
}

const names: string[] = [];
const NAMES = {
  resolve: (_, address: number) => ({
    function: names[address]?.replace('libc:', ''),
    file: names[address]?.startsWith('libc:') ? null : 'app.c',
    line: address,
    named: true,
    outlined: false,
    inlined: [],
  }),
};

function push(table, row: Record<string, number>): void {
  for (const [name, column] of Object.entries(table)) if (name in row) column.push(row[name]);
}

function stackMaker(profile): (path: string) => number {
  const stacks = new Map<string, number>();
  const stackOf = (path: string): number => {
    if (!stacks.has(path)) {
      const parts = path.split(/(?<!<\w+)>/);
      const name = parts.pop() as string;
      const parent = path === 'main' ? -1 : stackOf(parts.join('>') || 'main');
      if (!names.includes(name)) names.push(name);
      const module = { path: name.startsWith('libc:') ? '/lib/libc.so.6' : '/app', buildId: '1' };
      const code = { kind: 'code', module, address: names.indexOf(name) };
      const frame = profile.frames.push(name.startsWith('MPI_') ? { kind: 'mpi', name } : code) - 1;
      push(profile.stacks, { parent, frame });
      stacks.set(path, frame);
    }
    return stacks.get(path) as number;
  };
  return stackOf;
}

const TIMES = Array.from({ length: READINGS + 1 }, (_, at) => (at * SECONDS) / READINGS);
const ns = (seconds: number): number => Math.round(seconds * 1e9);

function drawMemory(
  { sites = [], other = () => 0, limits = [], refused, memory, missesNew = false }: DrawnRank,
  stackOf,
) {
  const residentAt = (time: number): number =>
    BASE_BYTES + other(time) + sumOf(sites, ({ live }) => live?.(time) ?? 0);
  const passingBytes = sumOf(sites, ({ churn }) => churn?.bytes ?? 0);
  const peakTime = TIMES.reduce((a, b) => (residentAt(b) > residentAt(a) ? b : a));
  const { resident } = emptyMemory();
  const heap = { ...emptyHeap(2 ** 16), missesNew };
  heap.sites = sites.map(({ path, live = () => 0 }) => ({
    stack: stackOf(path),
    peakBytes: live(peakTime),
    lastBytes: live(SECONDS),
  }));
  heap.failure = refused
    ? { time: ns(refused.seconds), stack: stackOf(refused.path), bytes: refused.bytes }
    : null;
  for (const [at, time] of TIMES.entries()) {
    const bytes = residentAt(time);
    push(resident, { time: ns(time), bytes, highestBytes: bytes + passingBytes, sharedBytes: BASE_BYTES });
    for (const [site, { live = () => 0, asked = live, capacity, churn }] of sites.entries()) {
      push(heap.live, { time: ns(time), site, bytes: live(time) });
      const before = TIMES[at - 1];
      const [now, then] = [time, before].map((each) => (each === undefined ? 0 : (capacity ?? asked)(each)));
      const period = { start: ns(before ?? 0), end: ns(time), site, samples: 1 };
      const [allocatedBytes, freedBytes] =
        capacity && now !== then ? [now, then] : [Math.max(0, now - then), Math.max(0, then - now)];
      push(heap.totals, {
        ...period,
        sizeClass: capacity ? Math.ceil(Math.log2(Math.max(now, then, 1))) : 20,
        allocatedBytes,
        freshBytes: allocatedBytes,
        freedBytes,
        allocations: allocatedBytes / MB,
        frees: freedBytes / MB,
      });
      if (churn === undefined || before === undefined) continue;
      const count = churn.perSecond * (time - before);
      const all = count * churn.bytes;
      const sizeClass = Math.ceil(Math.log2(churn.bytes));
      push(heap.totals, {
        ...period,
        sizeClass,
        allocatedBytes: all,
        freshBytes: churn.isFresh ? all : 0,
        freedBytes: all,
        allocations: count,
        frees: count,
      });
    }
  }
  const unknown = { usedBytes: null, peakUsedBytes: null, oomKills: null };
  return {
    ...emptyMemory(),
    resident,
    peak: { bytes: residentAt(peakTime) + passingBytes, time: ns(peakTime) },
    limits: [...limits, { source: 'node', bytes: 100_000 * MB }].map((limit) => ({
      source: 'cgroup',
      sharedBy: 'all',
      ...unknown,
      ...limit,
    })),
    allocator: 'glibc',
    pageBytes: 4096,
    heap,
    unsampled: null,
    ...memory,
  };
}

export function drawRanks(ranks: readonly DrawnRank[], selection = EVERYTHING) {
  return ranks.map((drawn, rank) => {
    const { ending = { kind: 'exit', status: 0 }, isRunning = false, cpu = {} } = drawn;
    const { faults = () => 0, systemSeconds = () => 0 } = drawn;
    const end = ns(SECONDS);
    const finalizeStart = ending?.kind === 'exit' && ending.status === 0 ? end : null;
    const world = { ...TEMPLATE.info.world, place: { rank, size: ranks.length }, initEnd: 0, finalizeStart };
    const readings = TIMES.filter((_, at) => at % 5 === 0).map((time) => ({
      time: ns(time),
      cpuNs: ns(time),
      runQueueNs: 0,
      counters: null,
      usage: {
        userNs: ns(time - systemSeconds(time)),
        systemNs: ns(systemSeconds(time)),
        minorFaults: faults(time),
        majorFaults: 0,
      },
    }));
    const profile = {
      ...TEMPLATE,
      info: { ...TEMPLATE.info, variables: new Map(), world, duration: end, ending, isRunning },
      frames: [],
      stacks: createTable('parent', 'frame'),
      sites: [],
      threads: [
        { ...TEMPLATE.threads[0], start: 0, end, affinities: [], cpuNs: end, runQueueNs: 0, readings },
      ],
      totals: emptyTotals(),
      timeline: emptyTimeline(),
    };
    const stackOf = stackMaker(profile);
    for (const [path, seconds] of Object.entries({
      ...cpu,
      solve: SECONDS - sumOf(Object.values(cpu), Number),
    }))
      push(profile.totals.samples, {
        thread: 0,
        start: 0,
        end,
        stack: stackOf(path),
        count: 250 * seconds,
        cpuNs: ns(seconds),
      });
    return select(nameProfile({ ...profile, memory: drawMemory(drawn, stackOf) }, NAMES, rank, 0), selection);
  });
}
