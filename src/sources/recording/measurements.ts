/** Adds a file's totals and timeline to its profile. */

import type { Thread } from '../../model/profile.js';
import { BLOCK_REASONS } from '../../model/standing.js';
import { addRow } from '../../model/table.js';
import { PeriodRows, TotalsBuilder } from '../../model/totals-builder.js';
import { MAX_RANKS, type TimeSpan } from '../../model/units.js';
import type { Chunk } from './chunks.js';
import type { Definitions } from './definitions.js';
import { Fields } from './fields.js';
import { atMost, BUCKET_COUNT, ChunkKind, Damage, holdsCalls, RecordKind } from './format.js';
import { optionalStackRow, peerRank, siteRow, stackRow } from './id-tables.js';
import { readCounters, readUsage } from './machine.js';
import { StandingReader } from './standing.js';
import { TimelineReader } from './timeline.js';
import { TimelineIndexer } from './timeline-index.js';

/** `sums` leaves the timeline of samples and calls in the file, and joins the periods of their totals into one. */
export type Depth = 'sums' | 'timeline';

const MEASUREMENT_KINDS = new Set<number>([
  ChunkKind.totals,
  ChunkKind.samples,
  ChunkKind.calls,
  ChunkKind.stalls,
  ChunkKind.packedSamples,
  ChunkKind.packedCalls,
]);

export class MeasurementReader {
  /** By the file's thread id: the tick at which its totals so far end. */
  private readonly totalsEnd = new Map<number, number>();
  private readonly standing: StandingReader;
  readonly timeline: TimelineReader | null;
  /** Null while each period has rows of its own. */
  private readonly sums: TotalsBuilder | null;
  readonly indexer: TimelineIndexer;

  constructor(
    private readonly definitions: Definitions,
    depth: Depth,
    /** They are then only indexed. */
    private readonly leavesCalls = false,
  ) {
    const { ids, clock, profile } = definitions;
    this.standing = new StandingReader(definitions);
    this.indexer = new TimelineIndexer(clock);
    this.timeline = depth === 'timeline' ? new TimelineReader(ids, clock, profile.timeline) : null;
    this.sums =
      depth === 'sums' ? new TotalsBuilder(profile.totals, { start: 0, end: profile.info.duration }) : null;
  }

  /** Ignores chunks of other kinds. */
  read(chunk: Chunk): void {
    this.definitions.cuda.readChunk(chunk, this.definitions.clock);
    this.definitions.memory.readChunk(chunk, this.definitions.clock, this.definitions.ids);
    if (!MEASUREMENT_KINDS.has(chunk.kind)) return;
    const row = this.definitions.threadRows.get(chunk.thread) ?? -1;
    const thread = this.definitions.profile.threads[row];
    if (thread === undefined) throw new Damage('it has measurements of a thread that it never describes');
    if (chunk.kind !== ChunkKind.totals) {
      if (!(this.leavesCalls && holdsCalls(chunk.kind))) this.timeline?.read(chunk, row);
      this.indexer.add(chunk, row);
    } else if (chunk.start >= (this.totalsEnd.get(chunk.thread) ?? 0)) {
      this.readTotals(new Fields(chunk.payload), row, thread, chunk);
    } else if (!chunk.isProvisional) {
      throw new Damage('it has the same period twice');
    }
  }

  private readTotals(fields: Fields, row: number, thread: Thread, chunk: Chunk): void {
    const { profile, clock, ids } = this.definitions;
    const start = clock.time(chunk.start);
    const end = clock.time(chunk.end);
    const sums = this.sums ?? new PeriodRows(profile.totals, { start, end });
    this.totalsEnd.set(chunk.thread, chunk.end);
    thread.end = Math.max(thread.end, end);
    this.standing.beginPeriod(thread);

    fields.forEachRecord((kind) => {
      if (kind === RecordKind.sampleTotal) {
        this.readSampleTotals(fields, row, sums);
      } else if (kind === RecordKind.callTotal) {
        this.readCallTotals(fields, row, sums);
      } else if (kind === RecordKind.peerTotal || kind === RecordKind.fetchedTotal) {
        const peer = peerRank(ids, atMost(fields.number(), MAX_RANKS, 'ranks'));
        const [count, bytes] = [fields.number(), fields.number()];
        if (peer >= 0) sums.addMessages(row, peer, count, bytes, kind === RecordKind.fetchedTotal);
      } else if (kind === RecordKind.threadState) {
        this.readThreadState(fields, thread);
      } else if (kind === RecordKind.counters) {
        const reading = thread.readings.at(-1);
        if (reading !== undefined) reading.counters = readCounters(fields);
      } else if (kind === RecordKind.cpuTotals) {
        this.readCpuTotals(fields, row, { start, end });
      } else if (kind === RecordKind.blockedTotal) {
        this.readBlockedTotal(fields, row, { start, end });
      } else if (!this.standing.read(kind, fields, thread)) {
        this.definitions.io.readTotal(kind, fields, row, { start, end }, this.definitions);
        this.definitions.openmp.readTotal(kind, fields, row, { start, end });
        this.definitions.offload.readTotal(kind, fields, row, { start, end });
      }
    });
  }

  private readSampleTotals(fields: Fields, thread: number, sums: PeriodRows): void {
    const { ids } = this.definitions;
    const amounts = [0, 0];
    do {
      const stack = stackRow(ids, fields.number());
      amounts[0] = fields.number();
      amounts[1] = fields.number() * ids.samplePeriodNs;
      sums.addSamples(thread, stack, amounts);
    } while (fields.hasMore);
  }

  private readCallTotals(fields: Fields, thread: number, sums: PeriodRows): void {
    const { ids, clock } = this.definitions;
    do {
      const site = siteRow(ids, fields.number());
      const bucket = atMost(fields.number(), BUCKET_COUNT, 'buckets of duration');
      const count = fields.number();
      const ns = clock.duration(fields.number());
      sums.addCalls(thread, site, bucket, count, ns, fields.number());
    } while (fields.hasMore);
  }

  private readThreadState(fields: Fields, thread: Thread): void {
    const hasEnded = fields.number() !== 0;
    thread.hasEnded = hasEnded;
    thread.cpuNs = fields.number();
    thread.runQueueNs = fields.number();
    thread.droppedSamples = fields.number();
    thread.droppedCalls = fields.number();
    const hasRunQueue = fields.hasMore ? fields.number() !== 0 : !hasEnded;
    const runQueueNs = hasRunQueue ? thread.runQueueNs : null;
    thread.readings.push({
      time: thread.end,
      cpuNs: thread.cpuNs,
      runQueueNs,
      counters: null,
      ...readUsage(fields, thread.cpuNs),
    });
  }

  private readCpuTotals(fields: Fields, thread: number, period: TimeSpan): void {
    const { cpus } = this.definitions.profile.scheduler;
    while (fields.hasMore) {
      const cpu = fields.number();
      const cpuNs = fields.number() * this.definitions.ids.samplePeriodNs;
      addRow(cpus, { start: period.start, end: period.end, thread, cpu, cpuNs });
    }
  }

  private readBlockedTotal(fields: Fields, thread: number, period: TimeSpan): void {
    const { profile, clock, ids } = this.definitions;
    const stack = optionalStackRow(ids, fields.number());
    const stored = fields.number() - 1;
    addRow(profile.scheduler.blocked, {
      ...period,
      thread,
      stack,
      reason: stored in BLOCK_REASONS ? stored : BLOCK_REASONS.indexOf('other'),
      ns: clock.duration(fields.number()),
    });
  }
}
