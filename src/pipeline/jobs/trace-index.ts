/**
 * The trace index: what every worker thread needs of every process to read a slice. As objects it would take ten
 * times the memory, in each thread. So it is packed into one Float64Array a process, in shared memory.
 */
import type { LaneSource, TraceSource } from '../../analysis/waits/source.js';
import { sumOf } from '../../model/collections.js';
import { Column } from '../../model/table.js';
import type { ChunkList, TimelineIndex } from '../../sources/recording/timeline-index.js';

export interface TraceIndex {
  source: TraceSource;
  index: TimelineIndex;
}

export interface PackedTraceIndex {
  numbers: Float64Array;
  host: string;
  path: string;
}

class Packer {
  readonly column = new Column();

  numbers(...values: (number | boolean)[]): void {
    for (const value of values) this.column.push(Number(value));
  }

  arrays(...arrays: Float64Array[]): void {
    for (const values of arrays) {
      this.column.push(values.length);
      for (let row = 0; row < values.length; row++) this.column.push(values[row] as number);
    }
  }

  list<Item>(items: readonly Item[], write: (item: Item) => void): void {
    this.column.push(items.length);
    items.forEach(write);
  }
}

class Unpacker {
  private at = 0;

  constructor(private readonly numbers: Float64Array) {}

  number(): number {
    return this.numbers[this.at++] as number;
  }

  /** Cheaper to use than the same number as a fraction. */
  integer(): number {
    return this.number() | 0;
  }

  flag(): boolean {
    return this.number() !== 0;
  }

  array(): Float64Array {
    const length = this.integer();
    this.at += length;
    return this.numbers.subarray(this.at - length, this.at);
  }

  list<Item>(read: () => Item): Item[] {
    const items: Item[] = [];
    for (let left = this.integer(); left > 0; left--) items.push(read());
    return items;
  }
}

function packSource(to: Packer, source: TraceSource): void {
  to.numbers(
    source.rank,
    source.worldSize,
    source.offset,
    source.initEnd,
    source.span.start,
    source.span.end,
  );
  to.numbers(source.end, source.intactUntil, source.hasEveryCall, source.hasPolled);
  to.numbers(source.main.awayShare, source.main.awayPlace, source.main.mpiShare);
  to.arrays(source.main.gpuStacks, source.sites, source.firstAlike, source.places);
  to.list(source.thinning, ({ level, since }) => to.numbers(level, since));
  to.list([...source.communicators], ([index, { id, size }]) => to.numbers(index, id, size));
  to.list(source.lanes, (lane) => {
    to.numbers(lane.thread, lane.isSelected, lane.holdsUpRank);
    to.arrays(lane.keys, lane.exactNs, lane.donorKinds, lane.factors);
  });
}

function unpackSource(from: Unpacker, host: string): TraceSource {
  const lane = (): LaneSource => ({
    thread: from.integer(),
    isSelected: from.flag(),
    holdsUpRank: from.flag(),
    keys: from.array(),
    exactNs: from.array(),
    donorKinds: from.array(),
    factors: from.array(),
  });
  return {
    host,
    rank: from.integer(),
    worldSize: from.integer(),
    offset: from.number(),
    initEnd: from.number(),
    span: { start: from.number(), end: from.number() },
    end: from.number(),
    intactUntil: from.number(),
    hasEveryCall: from.flag(),
    hasPolled: from.flag(),
    main: {
      awayShare: from.number(),
      awayPlace: from.integer(),
      mpiShare: from.number(),
      gpuStacks: from.array(),
    },
    sites: from.array(),
    firstAlike: from.array(),
    places: from.array(),
    thinning: from.list(() => ({ level: from.integer(), since: from.number() })),
    communicators: new Map(from.list(() => [from.number(), { id: from.number(), size: from.integer() }])),
    lanes: from.list(lane),
  };
}

function packIndex(to: Packer, { sizeBytes, clock, ids, threads }: TimelineIndex): void {
  to.numbers(sizeBytes);
  to.arrays(clock.ticks, clock.times);
  to.numbers(ids.samplePeriodNs, ids.stackCount);
  to.arrays(ids.siteIds, ids.siteRows);
  to.list(ids.numbering, ({ number, first, step, count }) => to.numbers(number, first, step, count));
  to.list([...threads], ([thread, { calls, samples, stalls }]) => {
    to.numbers(thread);
    for (const { offset, bytes, end } of [calls, samples, stalls]) to.arrays(offset, bytes, end);
  });
}

function unpackIndex(from: Unpacker, path: string): TimelineIndex {
  const chunks = (): ChunkList => ({
    offset: from.array(),
    bytes: from.array(),
    end: from.array(),
  });
  return {
    path,
    sizeBytes: from.number(),
    clock: { ticks: from.array(), times: from.array() },
    ids: {
      samplePeriodNs: from.number(),
      stackCount: from.integer(),
      siteIds: from.array(),
      siteRows: from.array(),
      numbering: from.list(() => ({
        number: from.integer(),
        first: from.integer(),
        step: from.integer(),
        count: from.integer(),
      })),
    },
    threads: new Map(
      from.list(() => [from.integer(), { calls: chunks(), samples: chunks(), stalls: chunks() }]),
    ),
  };
}

export function pack({ source, index }: TraceIndex): Float64Array {
  const packer = new Packer();
  packSource(packer, source);
  packIndex(packer, index);
  return packer.column.toArray();
}

/** Its arrays are parts of `numbers`, so that a change to one reaches every thread. */
export function unpack({ numbers, host, path }: PackedTraceIndex): TraceIndex {
  const from = new Unpacker(numbers);
  return { source: unpackSource(from, host), index: unpackIndex(from, path) };
}

export function inSharedMemory(parts: readonly Float64Array[]): Float64Array[] {
  const memory = new Float64Array(new SharedArrayBuffer(sumOf(parts, ({ byteLength }) => byteLength)));
  let end = 0;
  return parts.map((part) => {
    memory.set(part, end);
    end += part.length;
    return memory.subarray(end - part.length, end);
  });
}
