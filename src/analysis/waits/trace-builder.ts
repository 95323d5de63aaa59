/** Puts each thread's stretch of the timeline into the trace, on the common clock. */

import { EMPTY_POLLS, MAIN_THREAD, Part, type Thinning, type Timeline } from '../../model/profile.js';
import type { ProcessTime, RunTime, TimeSpan } from '../../model/units.js';
import { NONE } from '../messages.js';
import { IN_MPI } from '../own-code.js';
import { type ClockError, corrected, uncorrected } from './clock-fit.js';
import { addMainSamples } from './main-samples.js';
import type { Slice } from './slices.js';
import { groupKey, type LaneSource, type TraceSite, type TraceSource } from './source.js';
import {
  CallFlag,
  type CallIndex,
  type Lane,
  levelAt,
  SMALL_MESSAGE_BYTES,
  Trace,
  type TraceProcess,
} from './trace.js';

/** Gives one thread's records that overlap a span of its process's time, and may give more. */
export type ReadLane = (thread: number, span: TimeSpan) => Timeline;

export const SYNCHRONISING = new Set(['barrier', 'allreduce']);
/** MPI_Finalize is where a rank with less work waits, in a program that ends without another collective. */
const FINALIZE_ID = -1;

/** Reused from slice to slice, as allocating its columns costs more than filling them. */
const sharedTrace = new Trace();

/**
 * What stays the same for a lane's calls in one slice. Its numbers start as NaN so that V8 stores them as doubles from
 * the start: the hot loops then meet one hidden class, and stay optimised.
 */
class LaneSlice {
  readonly offset: number = Number.NaN;
  readonly offsetNs: number = Number.NaN;
  readonly drift: number = Number.NaN;
  readonly inclusionProbability: number = Number.NaN;
  readonly ownStart: RunTime = Number.NaN;
  readonly ownEnd: RunTime = Number.NaN;
  readonly seenStart: ProcessTime = Number.NaN;
  readonly seenEnd: ProcessTime = Number.NaN;

  constructor(
    readonly source: TraceSource,
    readonly lane: number,
    readonly laneSource: LaneSource,
    clock: ClockError,
    { own, seen, inclusionProbability }: Slice,
  ) {
    this.offset = source.offset;
    this.offsetNs = clock.offsetNs;
    this.drift = clock.drift;
    this.inclusionProbability = inclusionProbability;
    this.ownStart = own.start;
    this.ownEnd = own.end;
    this.seenStart = uncorrected(clock, seen.start) - source.offset;
    this.seenEnd = uncorrected(clock, seen.end) - source.offset;
  }

  seenInLife(): TimeSpan {
    return { start: Math.max(0, this.seenStart), end: Math.min(this.source.end - this.offset, this.seenEnd) };
  }

  inRun(time: ProcessTime): RunTime {
    return (time + this.offset - this.offsetNs) / (1 + this.drift);
  }
}

/** Its trace lasts until the next builder is made. */
export class TraceBuilder {
  readonly trace = sharedTrace;
  /** By the dictionary's site. */
  private readonly siteFlags: Int32Array;

  /** `slices` are in order, and only without margins may there be more than one. Only their order needs main samples. */
  constructor(
    sites: readonly TraceSite[],
    private readonly slices: readonly Slice[],
    private readonly hasMainSamples = false,
  ) {
    this.trace.reset(slices[0]?.seen.start ?? 0);
    this.siteFlags = Int32Array.from(sites, ({ family }) => {
      if (family === 'finalize') return CallFlag.finalize;
      return SYNCHRONISING.has(family) ? CallFlag.synchronising : 0;
    });
  }

  /** `host` is the row of its node's `clock`. */
  add(source: TraceSource, host: number, clock: ClockError, read: ReadLane): void {
    const { trace } = this;
    const moved = (time: number): number => corrected(clock, time);
    const thinning = source.thinning.map(({ level, since }) => ({ level, since: moved(since) }));
    const process = trace.processes.length;
    const own: TraceProcess = {
      rank: source.rank,
      life: { start: moved(source.offset), end: moved(source.end) },
      lanes: [],
      samples: { start: trace.mainSamples.time.length, end: 0 },
      mpiShare: source.main.mpiShare,
    };
    trace.processes.push(own);
    for (const laneSource of source.lanes) {
      const { thread, isSelected } = laneSource;
      const lane: Lane = {
        rank: source.rank,
        process,
        thread,
        host,
        calls: { start: trace.calls.enter.length, end: 0 },
        samples: { start: trace.samples.time.length, end: 0 },
        earlyMpi: null,
        isSelected,
        span: { start: moved(source.span.start), end: moved(source.span.end) },
        thinning,
        intactUntil: moved(source.intactUntil),
      };
      const row = trace.lanes.push(lane) - 1;
      for (const slice of this.slices) {
        const laneSlice = new LaneSlice(source, row, laneSource, clock, slice);
        const timeline = read(thread, { start: laneSlice.seenStart, end: laneSlice.seenEnd });
        this.addCalls(laneSlice, thinning, timeline);
        this.addSamples(laneSlice, timeline);
        const isSampled = timeline.samples.time.length + timeline.stalls.time.length > 0;
        if (this.hasMainSamples && thread === MAIN_THREAD && isSampled)
          addMainSamples(trace, source, timeline, laneSlice.seenInLife(), (time) => laneSlice.inRun(time));
      }
      if (laneSource.holdsUpRank) own.lanes.push(lane);
      lane.calls.end = trace.calls.enter.length;
      lane.samples.end = trace.samples.time.length;
    }
    own.samples.end = trace.mainSamples.time.length;
  }

  /** Gives a lane its samples from a time before the horizon. They show what it did where its calls don't. */
  lookBack(lane: Lane, from: RunTime, source: TraceSource, clock: ClockError, read: ReadLane): void {
    const { samples, earlyMpi, calls, horizon } = this.trace;
    const slice = this.slices[0] as Slice;
    const longer = { ...slice, seen: { start: from, end: slice.seen.end } };
    const laneSlice = new LaneSlice(source, NONE, source.lanes[0] as LaneSource, clock, longer);
    const timeline = read(lane.thread, { start: laneSlice.seenStart, end: laneSlice.seenEnd });
    const start = samples.time.length;
    this.addSamples(laneSlice, timeline);
    lane.samples = { start, end: samples.time.length };

    const firstCall = lane.calls.end > lane.calls.start ? calls.enter.get(lane.calls.start) : horizon;
    const first = earlyMpi.time.length;
    for (let row = 0; row < timeline.samples.time.length; row++) {
      const time = laneSlice.inRun(timeline.samples.time.get(row));
      if (time >= Math.min(horizon, firstCall) || source.places[timeline.samples.stack.get(row)] !== IN_MPI)
        continue;
      earlyMpi.time.push(time);
      earlyMpi.nsAfter.push(timeline.samples.cpuNs.get(row));
    }
    for (let row = earlyMpi.time.length - 2; row >= first; row--)
      earlyMpi.nsAfter.add(row, earlyMpi.nsAfter.get(row + 1));
    lane.earlyMpi = { start: first, end: earlyMpi.time.length };
  }

  finish(): Trace {
    const { trace } = this;
    const { messages } = trace;
    trace.matcher.finish();
    // Only the sender knows a message's size, so receives learn it here.
    for (let row = 0; row < messages.bytes.length; row++) {
      if (messages.bytes.get(row) <= SMALL_MESSAGE_BYTES) continue;
      trace.mark(messages.sendStart.get(row), CallFlag.large);
      trace.mark(messages.sendDone.get(row), CallFlag.large);
      trace.mark(messages.receivePost.get(row), CallFlag.large);
      trace.mark(messages.receiveDone.get(row), CallFlag.large);
    }
    return trace;
  }

  private addCalls(laneSlice: LaneSlice, thinning: readonly Thinning[], { calls, parts }: Timeline): void {
    const { source, lane, laneSource } = laneSlice;
    const { sites, firstAlike, worldSize } = source;
    const into = this.trace.calls;
    for (let row = 0, partsEnd = 0; row < calls.exit.length; row++) {
      const partsStart = partsEnd;
      partsEnd = calls.partsEnd.get(row);
      const isPolled = partsEnd > partsStart && parts.kind.get(partsEnd - 1) === Part.polled;
      const pollingNs = isPolled ? parts.value.get(partsEnd - 1) : 0;
      const enter = calls.enter.get(row) - pollingNs;
      const exit = calls.exit.get(row);
      if (exit < laneSlice.seenStart || enter > laneSlice.seenEnd) continue;

      const call = into.enter.length;
      const ownSite = calls.site.get(row);
      const site = sites[ownSite] as number;
      let flags = this.siteFlags[site] as number;
      if (calls.inWindow.get(row) !== 0) flags |= CallFlag.inWindow;
      if (calls.bytes.get(row) > SMALL_MESSAGE_BYTES) flags |= CallFlag.large;
      if (isPolled) flags |= CallFlag.polled;
      const key = groupKey(firstAlike, ownSite, isPolled ? EMPTY_POLLS : calls.bucket.get(row));
      into.enter.push(laneSlice.inRun(enter));
      const end = laneSlice.inRun(exit);
      const level = flags & CallFlag.inWindow ? levelAt(thinning, end) : 0;
      const isOwn = end >= laneSlice.ownStart && end < laneSlice.ownEnd;
      into.exit.push(end);
      into.inverseProbability.push(
        isOwn ? (level === 0 ? 1 : 2 ** level) / laneSlice.inclusionProbability : 0,
      );
      into.lane.push(lane);
      into.site.push(site);
      into.group.push(this.trace.groups.findOrAdd(lane, key, laneSource));
      into.density.push(isPolled ? Math.min(1000, parts.number.get(partsEnd - 1)) : 1000);
      into.flags.push(flags);

      const lastEnter = laneSlice.inRun(calls.enter.get(row));
      for (let part = partsStart; part < partsEnd; part++) this.addPart(source, parts, part, call, lastEnter);
      if (flags & CallFlag.finalize && worldSize > 1)
        this.trace.addMember(Part.collective, { id: FINALIZE_ID, size: worldSize }, 1, call);
    }
  }

  /** For a loop of polls, `enter` is that of the poll that succeeded, from which its parts count time. */
  private addPart(
    source: TraceSource,
    parts: Timeline['parts'],
    part: number,
    call: CallIndex,
    enter: RunTime,
  ): void {
    const { trace } = this;
    const kind = parts.kind.get(part);
    if (kind < Part.send || kind > Part.collectiveDone) return;
    const number = parts.number.get(part);
    const value = parts.value.get(part);
    if (kind < Part.collective) {
      const channel = trace.channels.of(source, parts, part);
      if (channel === NONE) trace.mark(call, CallFlag.unnumbered);
      else trace.matcher.add(kind, channel, number, value, call, enter);
      return;
    }
    const communicator = source.communicators.get(parts.communicator.get(part));
    if (communicator === undefined || number === 0) {
      trace.mark(call, CallFlag.unnumbered);
    } else {
      if (value > SMALL_MESSAGE_BYTES) trace.mark(call, CallFlag.large);
      trace.addMember(kind, communicator, number, call);
    }
  }

  private addSamples(laneSlice: LaneSlice, { samples }: Timeline): void {
    const { places } = laneSlice.source;
    const into = this.trace.samples;
    for (let row = 0; row < samples.time.length; row++) {
      const time = samples.time.get(row);
      const place = places[samples.stack.get(row)] as number;
      if (place < 0 || time < laneSlice.seenStart || time > laneSlice.seenEnd) continue;
      into.time.push(laneSlice.inRun(time));
      into.place.push(place);
      into.cpuNs.push(samples.cpuNs.get(row));
    }
  }
}
