/** A process's profile, as the exports see it. */

import { type CodePlace, innermostLocation } from '../../analysis/code-places.js';
import { type GpuEvent, gpuEvents } from '../../analysis/gpu/events.js';
import {
  allocationsByStack,
  type ResidentReading,
  residentReadings,
  type StackAllocations,
} from '../../analysis/memory/stacks.js';
import { MessageEnds } from '../../analysis/messages.js';
import { forEachCallTotal, placeOfSite, siteKey } from '../../analysis/mpi-calls.js';
import type { SelectedProfile } from '../../analysis/selection.js';
import { type ClockError, corrected } from '../../analysis/waits/clock-fit.js';
import { getOrCreate } from '../../model/collections.js';
import { hasUnit, type Metric } from '../../model/metrics.js';
import type { SourceLocation } from '../../model/names.js';
import { type CallSite, fetchesBytes, firstPart, NO_RANK, NO_STACK, Part } from '../../model/profile.js';
import type { Nanoseconds, ProcessTime, Rank, RunTime, TimeSpan } from '../../model/units.js';
import type { Numbering } from './numbering.js';
import type { FrameId, StackId, StackTable } from './stacks.js';

/** As `--thread` takes it. */
export type ThreadNumber = number;

export interface ExportThread extends TimeSpan {
  number: ThreadNumber;
  tid: number;
  isHelper: boolean;
  cpuNs: Nanoseconds;
  runQueueNs: Nanoseconds;
}

/** The CPU time of one thread in one stack, without its callees. It is exact, whatever the timeline kept. */
export interface StackTime extends Partial<Record<Metric, number>> {
  thread: ThreadNumber | null;
  stack: StackId;
  cpuNs: Nanoseconds;
}

export interface MpiTotal {
  thread: ThreadNumber | null;
  name: string;
  location: SourceLocation | null;
  ns: Nanoseconds;
  /** These are NaN where the source does not give them. */
  count: number;
  bytesSent: number;
  bytesFetched: number;
}

export interface Sample {
  thread: ThreadNumber;
  time: RunTime;
  stack: StackId;
  cpuNs: Nanoseconds;
  cpu: number | null;
}

/** Both ends of a message have the same `channel` and `number`. These are null when it has no known other end. */
export interface MessageEnd {
  peer: Rank;
  tag: number;
  channel: number | null;
  number: number | null;
  /** Known only to the sender. */
  bytes: number | null;
}

export interface MpiEvent extends TimeSpan {
  thread: ThreadNumber;
  name: string;
  /** One object for each call site of a process. */
  location: SourceLocation;
  bytes: number | null;
  /** How long before `start` the polls that found nothing began. */
  pollingNs: Nanoseconds;
  hasReturned: boolean;
  /** The messages that it started to send, and those that it finished receiving. */
  sent: readonly MessageEnd[];
  received: readonly MessageEnd[];
}

/** What the processes of a run share. */
export interface Shared {
  stacks: StackTable;
  /** By a channel's name, as `MessageEnds` gives it. */
  channels: Numbering<string>;
}

/** The selected part of one process. A null rank stands for sums over the whole job. */
export class ExportProcess {
  readonly rank: Rank | null;
  readonly host: string | null;
  readonly program: string | null;
  readonly pid: number | null;
  readonly threads: ExportThread[];
  /** By the profile's row; null for a thread that is not selected. */
  private readonly numbers: (ThreadNumber | null)[];
  private readonly locations: SourceLocation[];
  private readonly knowsBytes: boolean;
  private stackIds: Int32Array | undefined;

  constructor(
    private readonly profile: SelectedProfile,
    private readonly clock: ClockError,
    private readonly shared: Shared,
  ) {
    const { info, threads, isThreadSelected } = profile;
    this.rank = profile.rank === NO_RANK ? null : profile.rank;
    this.host = info.host || null;
    this.program = info.program || null;
    this.pid = info.pid || null;
    this.knowsBytes = info.world?.abi !== null;
    this.numbers = threads.map(({ number }, row) => (isThreadSelected[row] ? number : null));
    this.locations = profile.sites.map((site) => innermostLocation(placeOfSite(profile, site)));
    this.threads = threads
      .filter((_, row) => isThreadSelected[row])
      .map(({ number, tid, isHelper, cpuNs, runQueueNs, start, end }) => {
        return { number, tid, isHelper, cpuNs, runQueueNs, start: this.moved(start), end: this.moved(end) };
      })
      .sort((a, b) => a.number - b.number);
  }

  stackTimes(): Iterable<StackTime> {
    const { samples } = this.profile.totals;
    const metrics = this.profile.totals.metrics.filter(hasUnit);
    const times = new Map<number, StackTime>();
    for (let row = 0; row < samples.stack.length; row++) {
      const thread = this.numbers[samples.thread.get(row)] ?? null;
      const stack = this.stackId(samples.stack.get(row));
      const key = stack * (this.numbers.length + 1) + (thread ?? this.numbers.length);
      const time = getOrCreate(times, key, (): StackTime => ({ thread, stack, cpuNs: 0 }));
      for (const metric of metrics) time[metric] = (time[metric] ?? 0) + samples[metric].get(row);
    }
    return [...times.values()].filter((time) => metrics.some((metric) => metric !== 'count' && time[metric]));
  }

  allocations(): StackAllocations[] {
    return allocationsByStack(this.profile).map((row) => ({ ...row, stack: this.stackId(row.stack) }));
  }

  *resident(): Generator<ResidentReading> {
    for (const reading of residentReadings(this.profile))
      yield { ...reading, time: this.moved(reading.time) };
  }

  mpiTotals(): Iterable<MpiTotal> {
    const { profile } = this;
    const keys = new Map<CallSite, string>();
    const totals = new Map<string, MpiTotal>();
    forEachCallTotal(profile, (row, site, count, ns, bytes) => {
      const key = getOrCreate(keys, site, () => siteKey(profile, site));
      const thread = this.numbers[row] ?? null;
      const total = getOrCreate(totals, `${thread} ${key}`, () => ({
        thread,
        name: site.name,
        location: profile.stated ? null : innermostLocation(placeOfSite(profile, site)),
        count: 0,
        ns: 0,
        bytesSent: this.knowsBytes ? 0 : Number.NaN,
        bytesFetched: this.knowsBytes && !profile.stated ? 0 : Number.NaN,
      }));
      total.count += count;
      total.ns += ns;
      total[fetchesBytes(site) ? 'bytesFetched' : 'bytesSent'] += bytes;
    });
    return totals.values();
  }

  /** These and the MPI events are in time order within a thread. */
  *samples(): Generator<Sample> {
    const { samples } = this.profile.timeline;
    for (let row = 0; row < samples.time.length; row++) {
      const thread = this.numbers[samples.thread.get(row)] ?? null;
      const time = samples.time.get(row);
      if (thread === null || !this.holds(time)) continue;
      const cpu = samples.cpu.get(row);
      const stack = this.stackId(samples.stack.get(row));
      yield {
        thread,
        time: this.moved(time),
        stack,
        cpuNs: samples.cpuNs.get(row),
        cpu: cpu < 0 ? null : cpu,
      };
    }
  }

  *mpiEvents(): Generator<MpiEvent> {
    const { timeline, span } = this.profile;
    const { calls, parts } = timeline;
    const messages = new MessageEnds(this.profile, (name) => this.shared.channels.of(name));
    for (let row = 0; row < calls.enter.length; row++) {
      const enter = calls.enter.get(row);
      const exit = calls.exit.get(row);
      const event = this.mpiEvent(calls.thread.get(row), calls.site.get(row), enter, exit);
      if (event === null) continue;
      const last = calls.partsEnd.get(row) - 1;
      if (last >= firstPart(timeline, row) && parts.kind.get(last) === Part.polled)
        event.pollingNs = Math.max(0, Math.min(parts.value.get(last), enter - span.start));
      // As in the report, a call counts where it ends.
      if (this.holds(exit)) {
        event.hasReturned = true;
        event.bytes = this.knowsBytes ? calls.bytes.get(row) : null;
        event.sent = messages.sentBy(row);
        event.received = messages.receivedBy(row);
      }
      yield event;
    }
    for (const [row, { unfinishedCall, end }] of this.profile.threads.entries()) {
      const event = unfinishedCall && this.mpiEvent(row, unfinishedCall.site, unfinishedCall.since, end);
      if (event) yield event;
    }
  }

  gpuEvents(): Iterable<GpuEvent> {
    return gpuEvents(this.profile, (time) => this.moved(time));
  }

  private mpiEvent(row: number, site: number, enter: ProcessTime, exit: ProcessTime): MpiEvent | null {
    const thread = this.numbers[row] ?? null;
    const times = this.clipped(enter, exit);
    if (thread === null || times === null) return null;
    return {
      thread,
      start: times.start,
      end: times.end,
      name: (this.profile.sites[site] as CallSite).name,
      location: this.locations[site] as SourceLocation,
      bytes: null,
      pollingNs: 0,
      hasReturned: false,
      sent: [],
      received: [],
    };
  }

  private holds(time: ProcessTime): boolean {
    return time >= this.profile.span.start && time < this.profile.span.end;
  }

  private moved(time: ProcessTime): RunTime {
    return Math.round(corrected(this.clock, time + this.profile.offset));
  }

  /** The selected part of a span; null when there is none. */
  private clipped(start: ProcessTime, end: ProcessTime): TimeSpan | null {
    const { span } = this.profile;
    if (end < span.start || start >= span.end) return null;
    return { start: this.moved(Math.max(start, span.start)), end: this.moved(Math.min(end, span.end)) };
  }

  /** All are numbered at once, so that the numbers don't depend on which tables are written. */
  private stackId(stack: number): StackId {
    this.stackIds ??= this.numberStacks();
    return this.stackIds[stack] as StackId;
  }

  private numberStacks(): Int32Array {
    const { stacks, places, foldedStacks } = this.profile;
    const into = this.shared.stacks;
    const frames: FrameId[] = [];
    const ids = new Int32Array(foldedStacks.length);
    for (const [stack, folded] of foldedStacks.entries()) {
      if (folded !== stack) {
        ids[stack] = ids[folded] as StackId;
        continue;
      }
      const frame = stacks.frame.get(stack);
      frames[frame] ??= into.addFrame(places[frame] as CodePlace);
      ids[stack] = into.addStack(ids[stacks.parent.get(stack)] ?? NO_STACK, frames[frame]);
    }
    return ids;
  }
}
