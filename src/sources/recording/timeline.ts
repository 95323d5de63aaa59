/** Decodes a file's timestamped samples and calls. */
import { Part, type Timeline } from '../../model/profile.js';
import { MAX_RANKS } from '../../model/units.js';
import type { Chunk } from './chunks.js';
import type { TickClock } from './clock.js';
import { Fields } from './fields.js';
import { atMost, CallFlag, ChunkKind, FIRST_COMMUNICATOR, FLAG_VALUES, PartFlag } from './format.js';
import { bucketOf, type IdTables, peerRank, siteRow, stackRow } from './id-tables.js';
import { unpackCalls } from './packed-calls.js';

export class TimelineReader {
  /** Records that end before `from` are passed over, as are those after the first that ends after `to`. */
  from = Number.NEGATIVE_INFINITY;
  to = Number.POSITIVE_INFINITY;
  /** Without them, a call's bytes may read as 0. */
  withParts = true;

  constructor(
    readonly ids: IdTables,
    readonly clock: TickClock,
    readonly timeline: Timeline,
  ) {}

  /** `thread` is a row of the profile's threads. */
  read({ kind, payload, start }: Chunk, thread: number): void {
    const fields = new Fields(payload);
    if (kind === ChunkKind.packedCalls) unpackCalls(this, fields, thread, start);
    else if (kind === ChunkKind.calls) this.readCalls(fields, thread, start);
    else if (kind === ChunkKind.stalls) this.readStalls(fields, start);
    else this.readSamples(fields, thread, start, kind === ChunkKind.packedSamples);
  }

  private readSamples(fields: Fields, thread: number, start: number, isPacked: boolean): void {
    const { ids, clock } = this;
    const { samples } = this.timeline;
    let periods = 0;
    let cpu = 0;
    for (let ticks = start, time = this.from; fields.hasMore && time <= this.to; ) {
      ticks += fields.number();
      const stored = fields.number();
      const stack = stackRow(ids, isPacked ? Math.floor(stored / 2) : stored);
      if (!isPacked || stored & 1) {
        periods = fields.number();
        cpu = fields.number();
      }
      time = clock.time(ticks);
      if (time < this.from) continue;
      samples.thread.push(thread);
      samples.time.push(time);
      samples.stack.push(stack);
      samples.cpuNs.push(periods * ids.samplePeriodNs);
      samples.cpu.push(cpu);
    }
  }

  private readStalls(fields: Fields, start: number): void {
    const { ids, clock } = this;
    const { stalls } = this.timeline;
    for (let ticks = start; fields.hasMore; ) {
      ticks += fields.number();
      const stack = stackRow(ids, fields.number());
      const ns = clock.duration(fields.number());
      stalls.time.push(clock.time(ticks));
      stalls.stack.push(stack);
      stalls.ns.push(ns);
    }
  }

  /** Version 1's. */
  private readCalls(fields: Fields, thread: number, start: number): void {
    const { ids, clock, withParts } = this;
    const { calls, parts } = this.timeline;
    for (let ticks = start, exit = this.from; fields.hasMore && exit <= this.to; ) {
      fields.enter();
      ticks += fields.number();
      exit = clock.time(ticks);
      if (exit < this.from) {
        fields.leave();
        continue;
      }
      const duration = fields.number();
      const siteAndFlags = fields.number();
      const site = siteRow(ids, Math.floor(siteAndFlags / FLAG_VALUES));
      let bytes = siteAndFlags & CallFlag.hasBytes ? fields.number() : 0;
      const firstValue = withParts && fields.hasMore ? this.readPart(fields) : 0;
      if (siteAndFlags & CallFlag.bytesAreFirstValue) bytes = firstValue;
      while (withParts && fields.hasMore) this.readPart(fields);
      fields.leave();

      calls.thread.push(thread);
      calls.enter.push(clock.time(ticks - duration));
      calls.exit.push(exit);
      calls.site.push(site);
      calls.bucket.push(bucketOf(duration));
      calls.bytes.push(bytes);
      calls.inWindow.push(siteAndFlags & CallFlag.inWindow);
      calls.partsEnd.push(parts.kind.length);
    }
  }

  /** Returns its value as stored. */
  private readPart(fields: Fields): number {
    const { parts } = this.timeline;
    const kindAndFlags = fields.number();
    const kind = Math.floor(kindAndFlags / FLAG_VALUES);
    const peer = peerRank(this.ids, atMost(fields.number(), MAX_RANKS, 'ranks') - 1);
    const number = fields.number();
    const communicator = kindAndFlags & PartFlag.hasCommunicator ? fields.number() : FIRST_COMMUNICATOR;
    const tag = kindAndFlags & PartFlag.hasTag ? fields.number() : 0;
    const value = kindAndFlags & PartFlag.hasValue ? fields.number() : 0;
    const isDuration = kind === Part.received || kind === Part.receivedOutOfOrder || kind === Part.polled;
    parts.kind.push(kind);
    parts.communicator.push(communicator);
    parts.peer.push(peer);
    parts.tag.push(tag);
    parts.number.push(number);
    parts.value.push(isDuration ? this.clock.duration(value) : value);
    return value;
  }
}
