/** Measures a process's file by what decides the cost of reading it. */
import { median } from '../../src/analysis/compare/noise.js';
import { groupBy } from '../../src/model/collections.js';
import { emptyTimeline } from '../../src/model/profile.js';
import { type Chunk, withChunkFile } from '../../src/sources/recording/chunks.js';
import { TickClock } from '../../src/sources/recording/clock.js';
import { Fields } from '../../src/sources/recording/fields.js';
import { ChunkKind, holdsCalls, RecordKind } from '../../src/sources/recording/format.js';
import { readProfile } from '../../src/sources/recording/process-file.js';
import { TimelineReader } from '../../src/sources/recording/timeline.js';

/** The ticks of a call site, its calls in one bucket of duration, or the samples of a stack. */
type Sums = Map<string, number>;

/** With these, calls read with the file's own site ids, and in ticks. */
const SITES = Float64Array.from({ length: 1000 }, (_, id) => id);
const OWN_IDS = { samplePeriodNs: 1, stackCount: 0, siteIds: SITES, siteRows: SITES, numbering: [] };
const TICKS = new TickClock({ ticks: Float64Array.of(0, 1), times: Float64Array.of(0, 1) });

function add(sums: Sums, key: string, amount: number): void {
  sums.set(key, (sums.get(key) ?? 0) + amount);
}

export class Shape {
  readonly chunks: Omit<Chunk, 'payload'>[] = [];
  readonly recordCounts = new Map<number, number>();
  readonly byTimeline: Sums = new Map();
  readonly byTotals: Sums = new Map();
  private readonly inTicks = new TimelineReader(OWN_IDS, TICKS, emptyTimeline());
  private readonly sampleDepths: number[] = [];
  private readonly anchors: { ticks: number; seconds: number }[] = [];
  private rows = { stacks: [] as number[], calls: [] as number[] };

  constructor(private readonly path: string) {
    const damage = withChunkFile(path, (file) =>
      file.forEachChunk(
        () => true,
        (chunk) => this.read(chunk),
      ),
    );
    if (damage !== null) throw new Error(`${path}: ${damage}`);
    this.readTimeline();
    const { site, enter, exit } = this.inTicks.timeline.calls;
    for (const [row, id] of site.toArray().entries())
      add(this.byTimeline, `ticks of ${id}`, exit.get(row) - enter.get(row));
  }

  get seconds(): number {
    return (this.anchors.at(-1)?.seconds ?? 0) - (this.anchors[0]?.seconds ?? 0);
  }

  /** Of each chunk of the main thread, in seconds since the process started. */
  spans(kind: number): { start: number; end: number }[] {
    const secondsATick = this.seconds / ((this.anchors.at(-1)?.ticks ?? 0) - (this.anchors[0]?.ticks ?? 0));
    return this.chunks
      .filter((chunk) => chunk.kind === kind && chunk.thread === 0 && !chunk.isProvisional)
      .map(({ start, end }) => ({ start: start * secondsATick, end: end * secondsATick }));
  }

  figures(): Record<string, number> {
    const cadence = (kind: number) => median(this.spans(kind).map(({ start, end }) => end - start));
    const count = (kind: number) => this.recordCounts.get(kind) ?? 0;
    return {
      'samples a second': this.sampleDepths.length / this.seconds,
      'chunks a second': this.chunks.length / this.seconds,
      'seconds a chunk of samples': cadence(ChunkKind.samples),
      'seconds a chunk of calls': cadence(ChunkKind.calls),
      'seconds a period': cadence(ChunkKind.totals),
      'stacks a period': median(this.rows.stacks),
      'call totals a period': median(this.rows.calls),
      'distinct stacks': [...this.byTimeline.keys()].filter((key) => key.startsWith('samples')).length,
      'frames a stack': median(this.sampleDepths),
      nodes: count(RecordKind.node),
      sites: count(RecordKind.site),
      modules: count(RecordKind.module),
      threads: count(RecordKind.thread),
      anchors: count(RecordKind.anchor),
    };
  }

  private read({ payload, ...chunk }: Chunk): void {
    // Both versions of the format then have the same kinds.
    const kind = holdsCalls(chunk.kind)
      ? ChunkKind.calls
      : chunk.kind === ChunkKind.packedSamples
        ? ChunkKind.samples
        : chunk.kind;
    this.chunks.push({ ...chunk, kind });
    if (kind === ChunkKind.calls) this.inTicks.read({ payload, ...chunk }, 0);
    if (kind !== ChunkKind.calls && kind !== ChunkKind.samples && !chunk.isProvisional)
      this.readRecords(new Fields(payload));
  }

  private readTimeline(): void {
    const { timeline, stacks, totals } = readProfile(this.path);
    const depthOf = (stack: number): number => (stack < 0 ? 0 : 1 + depthOf(stacks.parent.get(stack)));
    const { samples, calls } = timeline;
    for (const stack of samples.stack.toArray()) {
      this.sampleDepths.push(depthOf(stack));
      add(this.byTimeline, `samples of ${stack}`, 1);
    }
    for (const [row, site] of calls.site.toArray().entries())
      add(this.byTimeline, `calls of ${site} ${calls.bucket.get(row)}`, 1);
    const mainRows = (table): number[] =>
      [
        ...groupBy(
          [...table.end.toArray()].filter((_, row) => table.thread.get(row) === 0),
          Number,
        ).values(),
      ].map(({ length }) => length);
    this.rows = { stacks: mainRows(totals.samples), calls: mainRows(totals.calls) };
    for (const [row, stack] of totals.samples.stack.toArray().entries())
      add(this.byTotals, `samples of ${stack}`, totals.samples.count.get(row));
    for (const [row, site] of totals.calls.site.toArray().entries())
      add(this.byTotals, `calls of ${site} ${totals.calls.bucket.get(row)}`, totals.calls.count.get(row));
  }

  private readRecords(fields: Fields): void {
    fields.forEachRecord((kind) => {
      this.recordCounts.set(kind, (this.recordCounts.get(kind) ?? 0) + 1);
      while (kind === RecordKind.callTotal && fields.hasMore) {
        const [site, , , ticks = 0] = Array.from({ length: 5 }, () => fields.number());
        add(this.byTotals, `ticks of ${site}`, ticks);
      }
      if (kind !== RecordKind.anchor) return;
      const [ticks, seconds, ns] = [fields.number(), fields.number(), fields.number()];
      this.anchors.push({ ticks, seconds: seconds + ns / 1e9 });
    });
  }
}
