/** Where in a file each stretch of its timeline lies, so that a stretch can be read without the rest. */
import { countAtOrBelow, getOrCreate } from '../../model/collections.js';
import type { FileView } from '../../model/process.js';
import { emptyTimeline, MAIN_THREAD, type Timeline } from '../../model/profile.js';
import { clearTable, createTable, type Table } from '../../model/table.js';
import type { TimeSpan } from '../../model/units.js';
import { type Chunk, ChunkFile } from './chunks.js';
import { type ClockPoints, TickClock } from './clock.js';
import { ChunkKind, holdsCalls } from './format.js';
import type { IdTables } from './id-tables.js';
import { unpackedBytes } from './packed-calls.js';
import { TimelineReader } from './timeline.js';

/** One thread's chunks of one kind, in order. */
export interface ChunkList {
  offset: Float64Array;
  /** Of its calls, unpacked. Other kinds have none. */
  bytes: Float64Array;
  /** Of its last record, in the process's time. */
  end: Float64Array;
}

export interface TimelineIndex {
  path: string;
  sizeBytes: number;
  clock: ClockPoints;
  ids: IdTables;
  /** By row of the profile's threads. Only the main thread and those with calls are listed. */
  threads: Map<number, Record<'calls' | 'samples' | 'stalls', ChunkList>>;
}

type GrowingList = Table<keyof ChunkList>;

const emptyList = (): GrowingList => createTable('offset', 'bytes', 'end');

function finishList({ offset, bytes, end }: GrowingList): ChunkList {
  return { offset: offset.toArray(), bytes: bytes.toArray(), end: end.toArray() };
}

export class TimelineIndexer {
  private readonly calls = new Map<number, GrowingList>([[MAIN_THREAD, emptyList()]]);
  private readonly samples = new Map<number, GrowingList>();
  private readonly stalls = new Map<number, GrowingList>();

  constructor(private readonly clock: TickClock) {}

  add({ kind, offset, payload, end, isProvisional }: Chunk, thread: number): void {
    if (isProvisional) return;
    const samples = kind === ChunkKind.stalls ? this.stalls : this.samples;
    const isCalls = holdsCalls(kind);
    const list = getOrCreate(isCalls ? this.calls : samples, thread, emptyList);
    const before = list.end.length === 0 ? 0 : list.end.get(list.end.length - 1);
    list.offset.push(offset);
    if (isCalls) list.bytes.push(kind === ChunkKind.packedCalls ? unpackedBytes(payload) : payload.length);
    list.end.push(Math.max(before, this.clock.time(end)));
  }

  finish(path: string, { sizeBytes }: FileView, ids: IdTables): TimelineIndex {
    const threads: TimelineIndex['threads'] = new Map();
    for (const [thread, calls] of this.calls) {
      const samples = finishList(this.samples.get(thread) ?? emptyList());
      const stalls = finishList(this.stalls.get(thread) ?? emptyList());
      threads.set(thread, { calls: finishList(calls), samples, stalls });
    }
    return { path, sizeBytes, clock: this.clock.points, ids, threads };
  }
}

/** Rows of the chunks that end in the span, and of the next, which has whatever began in it and ended later. */
function chunksOver({ end }: ChunkList, span: TimeSpan): TimeSpan {
  const first = countAtOrBelow(end, span.start - 1);
  return { start: first, end: Math.min(end.length, countAtOrBelow(end, span.end) + 1) };
}

/** Where the list's next chunk begins, if it has one. */
function endInFile({ offset }: ChunkList, rows: TimeSpan): number {
  if (rows.end === rows.start) return 0;
  return rows.end < offset.length ? (offset[rows.end] as number) : Number.POSITIVE_INFINITY;
}

export type Wanted = 'calls without parts' | 'calls' | 'calls and samples' | 'samples';

/** Reads stretches of timelines, one after another, into the same memory. */
export class StretchReader {
  readonly timeline: Timeline = emptyTimeline();

  /**
   * Fills `timeline` with one thread's records that overlap the span, and some on either side. After `Damage`, it
   * holds those that came before.
   */
  read(index: TimelineIndex, thread: number, span: TimeSpan, kinds: Wanted): void {
    const { timeline } = this;
    for (const table of [timeline.calls, timeline.parts, timeline.samples, timeline.stalls])
      clearTable(table);
    const lists = index.threads.get(thread);
    if (lists === undefined) return;

    const chosen = [
      ...(kinds === 'samples' ? [] : [lists.calls]),
      ...(kinds.endsWith('samples') ? [lists.samples, lists.stalls] : []),
    ];
    const wanted = chosen.map((list) => ({ list, rows: chunksOver(list, span) }));
    const reader = new TimelineReader(index.ids, new TickClock(index.clock), timeline);
    reader.from = span.start;
    reader.to = span.end;
    reader.withParts = kinds !== 'calls without parts';
    const view = { sizeBytes: index.sizeBytes, modifiedEpochMs: 0, openedEpochMs: 0, snapshot: null };
    const file = new ChunkFile(index.path, view);
    try {
      file.readAheadEnd = Math.max(...wanted.map(({ list, rows }) => endInFile(list, rows)));
      for (const { list, rows } of wanted) {
        for (let row = rows.start; row < rows.end; row++)
          reader.read(file.chunkAt(list.offset[row] as number), thread);
      }
    } finally {
      file.close();
    }
  }
}
