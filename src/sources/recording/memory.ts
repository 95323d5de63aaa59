/** Reads the records of collector/memory, which docs/reference/records.md describes. */
import { getOrCreate } from '../../model/collections.js';
import {
  ALLOCATORS,
  emptyHeap,
  emptyMemory,
  type HeapProfile,
  type HeapSite,
  LIMIT_SOURCES,
  type LimitSource,
  type MemoryLimit,
  type MemoryProfile,
  UNSAMPLED_REASONS,
} from '../../model/memory.js';
import { addRow } from '../../model/table.js';
import type { ProcessTime } from '../../model/units.js';
import type { Chunk } from './chunks.js';
import type { TickClock } from './clock.js';
import { Fields } from './fields.js';
import { atMost } from './format.js';
import { type IdTables, stackRow } from './id-tables.js';

const MEMORY_CHUNK = 176;
const Kind = { allocator: 176, resident: 177, limit: 178, site: 179, failure: 180, dropped: 181 } as const;
const MAX_SITES = 2 ** 16;
const MAX_LIMITS = 64;
const MAX_SIZE_CLASS = 64;

/** In the order of a site's record. */
const SUMS = ['samples', 'allocatedBytes', 'allocations', 'freedBytes', 'frees', 'freshBytes'] as const;
type Sums = Record<(typeof SUMS)[number], number>;

/** What the file last said of one of its sites. It has one for each size class of a stack. */
interface StoredSite {
  row: number;
  sums: Sums;
  liveBytes: number;
  peakBytes: number;
}

function sumsBy(value: (name: keyof Sums) => number): Sums {
  return Object.fromEntries(SUMS.map((name) => [name, value(name)])) as Sums;
}

/** Stored plus 1, with 0 for unknown. */
function readOptional(fields: Fields): number | null {
  const stored = fields.number();
  return stored === 0 ? null : stored - 1;
}

function sharerKey(source: LimitSource, identity: number): string | null {
  if (source === 'address-space' || source === 'data-size') return null;
  return source === 'cgroup' ? `cgroup ${identity}` : source;
}

export class MemoryReader {
  readonly profile: MemoryProfile = emptyMemory();

  private readonly stored = new Map<number, StoredSite>();
  private readonly rowsByStack = new Map<number, number>();
  private readonly limits = new Map<string, MemoryLimit>();
  private lastTick = -1;
  private lastTime: ProcessTime = 0;

  readFact(kind: number, fields: Fields): void {
    if (kind !== Kind.allocator) return;
    const { profile } = this;
    profile.allocator = ALLOCATORS[fields.number()] ?? 'other';
    const status = fields.number();
    const heap = { ...emptyHeap(fields.number()), missesNew: fields.number() !== 0 };
    profile.pageBytes = fields.number() || null;
    profile.heap = status === 0 ? heap : null;
    profile.unsampled = status === 0 ? null : (UNSAMPLED_REASONS[status] ?? 'not-recorded');
  }

  /** Each chunk is one reading. Ignores other kinds, and a snapshot's reading that the file has passed. */
  readChunk(chunk: Chunk, clock: TickClock, ids: IdTables): void {
    if (chunk.kind !== MEMORY_CHUNK || chunk.end <= this.lastTick) return;
    const { heap } = this.profile;
    const time = Math.max(this.lastTime, clock.time(chunk.end));
    const changedRows = new Set<number>();
    const limits = new Set<MemoryLimit>();
    const fields = new Fields(chunk.payload);
    fields.forEachRecord((kind) => {
      if (kind === Kind.resident) this.readResident(fields, time, clock);
      else if (kind === Kind.limit) this.readLimit(fields, limits);
      else if (heap === null) return;
      else if (kind === Kind.site) this.readSite(fields, heap, time, ids, changedRows);
      else if (kind === Kind.dropped) heap.droppedSamples = fields.number();
      else if (kind === Kind.failure)
        heap.failure = {
          stack: stackRow(ids, fields.number()),
          bytes: fields.number(),
          time: clock.time(fields.number()),
        };
    });
    if (heap !== null)
      for (const site of changedRows)
        addRow(heap.live, { time, site, bytes: (heap.sites[site] as HeapSite).lastBytes });
    if (limits.size > 0) this.profile.limits = [...limits].sort((a, b) => a.bytes - b.bytes);
    this.lastTick = chunk.end;
    this.lastTime = time;
  }

  private readResident(fields: Fields, time: ProcessTime, clock: TickClock): void {
    const row = { time, bytes: fields.number(), highestBytes: fields.number(), sharedBytes: fields.number() };
    addRow(this.profile.resident, row);
    // The kernel updates its high-water mark lazily, so it can be a little below a reading.
    const bytes = Math.max(fields.number(), row.highestBytes, this.profile.peak?.bytes ?? 0);
    this.profile.peak = { bytes, time: Math.min(time, clock.time(fields.number())) };
  }

  private readLimit(fields: Fields, current: Set<MemoryLimit>): void {
    const source = LIMIT_SOURCES[fields.number()];
    if (source === undefined) return;
    const sharedBy = sharerKey(source, fields.number());
    const key = sharedBy ?? source;
    const bytes = fields.number();
    const usedBytes = readOptional(fields);
    const earlierPeak = this.limits.get(key)?.peakUsedBytes ?? null;
    const peakUsedBytes = usedBytes === null ? earlierPeak : Math.max(usedBytes, earlierPeak ?? 0);
    const limit = { source, bytes, sharedBy, usedBytes, peakUsedBytes, oomKills: readOptional(fields) };
    atMost(Math.max(this.limits.set(key, limit).size, current.add(limit).size), MAX_LIMITS, 'memory limits');
  }

  private readSite(
    fields: Fields,
    heap: HeapProfile,
    end: ProcessTime,
    ids: IdTables,
    changedRows: Set<number>,
  ): void {
    const id = atMost(fields.number(), MAX_SITES, 'allocation sites');
    const stack = stackRow(ids, fields.number());
    const sizeClass = atMost(fields.number(), MAX_SIZE_CLASS, 'sizes of block');
    const now = {
      sums: sumsBy(() => fields.number()),
      liveBytes: fields.number(),
      peakBytes: fields.number(),
    };
    const before = getOrCreate(this.stored, id, () => ({
      row: getOrCreate(
        this.rowsByStack,
        stack,
        () => heap.sites.push({ stack, peakBytes: 0, lastBytes: 0 }) - 1,
      ),
      sums: sumsBy(() => 0),
      liveBytes: 0,
      peakBytes: 0,
    }));
    const added = sumsBy((name) => Math.max(0, now.sums[name] - before.sums[name]));
    if (SUMS.some((name) => added[name] > 0))
      addRow(heap.totals, { start: this.lastTime, end, site: before.row, sizeClass, ...added });
    const site = heap.sites[before.row] as HeapSite;
    site.lastBytes += now.liveBytes - before.liveBytes;
    site.peakBytes += now.peakBytes - before.peakBytes;
    if (now.liveBytes !== before.liveBytes) changedRows.add(before.row);
    Object.assign(before, now);
  }
}
