/** A thread as a row of events: its MPI calls as they were timed, and between them what its samples saw. */
import { getOrCreate } from '../../model/collections.js';
import { POLLING } from '../../model/detail.js';
import { type CallSite, EMPTY_POLLS, firstPart, MAIN_THREAD, Part } from '../../model/profile.js';
import type { Nanoseconds, ProcessTime, RunTime, TimeSpan } from '../../model/units.js';
import { atLine, describeLine } from '../../model/wording.js';
import { innermostLocation } from '../code-places.js';
import { placeOfSite } from '../mpi-calls.js';
import { placeOfStack } from '../named-profile.js';
import { IN_MPI, IN_OPENMP_RUNTIME, ownLocation } from '../own-code.js';
import type { DetailPlan } from './plan.js';
import { findSleepyGaps } from './sleepy-gaps.js';
import { callsMpi, type ThreadRows, TICK_SLACK_NS } from './thread-rows.js';
import { type Activities, addSpan, Events, UNFINISHED_CALL, WITHIN_A_WINDOW_NS } from './track.js';

/**
 * The parts of a thread that could reach the page, so that the rest of a long run is never made into events.
 * A step is an MPI call with the time before it; the last step is what follows the last call.
 */
interface Steps {
  /** By step: 1 if it is picked. */
  picked: Uint8Array;
  /** What those cover, on the axis. */
  spans: TimeSpan[];
  /** None in the thread's life was passed over. */
  isAll: boolean;
}

/** Those that last a bin, and on each side of each anchor as many as have `most` calls from kept windows. */
export function pickSteps(
  { profile, calls, clock, life }: ThreadRows,
  most: number,
  { anchors, axis }: DetailPlan,
): Steps {
  const { afterGaps } = profile.timeline;
  const { exit, inWindow } = profile.timeline.calls;
  const endOf = (step: number): RunTime =>
    step < calls.length ? Math.round(clock.time(exit.get(calls[step] as number))) : Number.POSITIVE_INFINITY;
  const picked = new Uint8Array(calls.length + 1);
  for (const anchor of anchors) {
    let [middle, high] = [0, calls.length];
    while (middle < high) {
      const step = (middle + high) >>> 1;
      if (endOf(step) < anchor) middle = step + 1;
      else high = step;
    }
    for (const direction of [-1, 1]) {
      for (
        let step = middle, left = most;
        left >= 0 && step >= 0 && step <= calls.length;
        step += direction
      ) {
        picked[step] = 1;
        if (step < calls.length && inWindow.get(calls[step] as number) !== 0) left--;
      }
    }
  }

  const steps: Steps = { picked, spans: [], isAll: true };
  for (let step = 0, start = life.start; step <= calls.length; step++) {
    const end = Math.min(life.end, endOf(step));
    if (end - start >= axis.binNs) picked[step] = 1;
    if (afterGaps.size > 0 && afterGaps.has(calls[step] as number)) picked[step] = 0;
    if (end < start || start === life.end) picked[step] = 0;
    else if (picked[step]) addSpan(steps.spans, start, end);
    else steps.isAll = false;
    start = Math.max(start, end);
  }
  return steps;
}

/** What two lists of spans, each in order and apart, have in common. */
export function commonSpans(a: readonly TimeSpan[], b: readonly TimeSpan[]): TimeSpan[] {
  const common: TimeSpan[] = [];
  for (let [inA, inB] = [0, 0]; inA < a.length && inB < b.length; ) {
    const [first, second] = [a[inA] as TimeSpan, b[inB] as TimeSpan];
    const [start, end] = [Math.max(first.start, second.start), Math.min(first.end, second.end)];
    if (end > start) common.push({ start, end });
    if (first.end < second.end) inA++;
    else inB++;
  }
  return common;
}

/** A full ring drops calls until the collector's thread wakes, which takes longer than this. */
const WITHIN_A_RING_NS = 1e5;
/** Until a sample tells. */
const USUAL_SAMPLE_NS = 10e6;
/** In thousandths. A run of polls that took less of its time is left to the samples. */
const BUSY_POLLING = 500;

/** No sample stands for less. */
function periodOf({ profile }: ThreadRows): Nanoseconds {
  const { cpuNs } = profile.timeline.samples;
  let least = Number.POSITIVE_INFINITY;
  for (let row = 0; row < cpuNs.length; row++) least = Math.min(least, cpuNs.get(row) || least);
  return Number.isFinite(least) ? least : USUAL_SAMPLE_NS;
}

/** A sample on the CPU, or a look at the thread in sleep or I/O. It stands for the `ns` before its time. */
interface Sighting {
  time: ProcessTime;
  ns: Nanoseconds;
  stack: number;
  isOnCpu: boolean;
}

class EventWriter {
  readonly events: Events;
  private readonly bySite = new Map<number, number>();
  private readonly byStack = new Map<number, number>();
  private readonly unsampled: number;
  private readonly polling: number;
  private readonly hasPolls: boolean;
  private readonly byStall = new Map<number, number>();
  private readonly stallCount: number;
  private nextSample = 0;
  private nextStall = 0;
  /** Whether the gap that is being filled is mostly off the CPU. */
  private isSleepy = false;
  private sampleNs = USUAL_SAMPLE_NS;
  private until: ProcessTime;

  constructor(
    private readonly rows: ThreadRows,
    private readonly activities: Activities,
  ) {
    this.events = new Events(rows.life);
    this.until = rows.thread.start;
    const { threads, timeline } = rows.profile;
    this.stallCount = rows.thread === threads[MAIN_THREAD] ? timeline.stalls.time.length : 0;
    this.unsampled = activities.row('compute', '', 'between MPI calls, where no sample fell');
    this.polling = activities.row('mpi', POLLING, 'tests and probes that found nothing');
    this.hasPolls = rows.callTotals.some((row) => rows.profile.totals.calls.bucket.get(row) === EMPTY_POLLS);
  }

  write(picked: Uint8Array): Events {
    const { thread, profile } = this.rows;
    const { calls, parts } = profile.timeline;
    const isSleepy = findSleepyGaps(this.rows, periodOf(this.rows));
    for (let step = 0; step < this.rows.calls.length; step++) {
      const row = this.rows.calls[step] as number;
      if (!picked[step]) {
        this.until = calls.exit.get(row);
        continue;
      }
      this.isSleepy = isSleepy(step);
      const enter = calls.enter.get(row);
      const last = calls.partsEnd.get(row) - 1;
      const isPolled = last >= firstPart(profile.timeline, row) && parts.kind.get(last) === Part.polled;
      if (isPolled && parts.number.get(last) >= BUSY_POLLING)
        this.addTimed(enter - parts.value.get(last), enter, this.polling);
      this.addTimed(enter, calls.exit.get(row), this.ofSite(calls.site.get(row)), row);
    }
    this.isSleepy = false;
    if (thread.unfinishedCall === null) this.fillGap(thread.end);
    else
      this.addTimed(
        thread.unfinishedCall.since,
        thread.end,
        this.ofSite(thread.unfinishedCall.site),
        UNFINISHED_CALL,
      );
    return this.events;
  }

  private add(start: ProcessTime, end: ProcessTime, activity: number, call?: number): void {
    const { clock } = this.rows;
    this.events.add(clock.time(start), clock.time(end), activity, call);
  }

  private addTimed(start: ProcessTime, end: ProcessTime, activity: number, call?: number): void {
    this.fillGap(start);
    this.add(start, end, activity, call);
    this.until = Math.max(this.until, end);
  }

  /** Those of steps that were not picked. */
  private passSamples(until: ProcessTime): void {
    const { time, cpuNs } = this.rows.profile.timeline.samples;
    const { samples } = this.rows;
    let next = this.nextSample;
    while (next < samples.length && time.get(samples[next] as number) <= until) next++;
    if (next > this.nextSample) this.sampleNs = cpuNs.get(samples[next - 1] as number);
    this.nextSample = next;
  }

  /** The next sample or stall, if it comes by `end`. */
  private nextSighting(end: ProcessTime): Sighting | null {
    const { samples, stalls } = this.rows.profile.timeline;
    const sample = this.rows.samples[this.nextSample];
    const sampleTime = sample === undefined ? Infinity : samples.time.get(sample);
    const stallTime = this.nextStall < this.stallCount ? stalls.time.get(this.nextStall) : Infinity;
    if (Math.min(sampleTime, stallTime) > end) return null;
    if (sample === undefined || stallTime < sampleTime) {
      const stall = this.nextStall++;
      return { time: stallTime, ns: stalls.ns.get(stall), stack: stalls.stack.get(stall), isOnCpu: false };
    }
    this.nextSample++;
    this.sampleNs = samples.cpuNs.get(sample);
    return { time: sampleTime, ns: this.sampleNs, stack: samples.stack.get(sample), isOnCpu: true };
  }

  /**
   * Neighbouring sightings of one function make one event. A long wait for a sample is time off the CPU. So is any time
   * that no sample stands for, where the thread is known to sleep.
   */
  private fillGap(end: ProcessTime): void {
    const sampledEnd = Math.min(end, this.rows.allSamplesUntil);
    this.passSamples(Math.min(this.until, sampledEnd));
    let start = this.until;
    let until = start;
    let activity = this.unsampled;
    let isBlocked = false;
    for (let seen = this.nextSighting(sampledEnd); seen !== null; seen = this.nextSighting(sampledEnd)) {
      const { time, ns, stack, isOnCpu } = seen;
      if (time <= until || (!isOnCpu && (this.rows.ownStacks[stack] as number) < 0)) continue;
      const sighted = isOnCpu ? this.ofStack(stack) : this.ofStall(stack);
      const slackNs = isOnCpu && (this.isSleepy || isBlocked) ? 0 : TICK_SLACK_NS;
      const isSteady = time - until <= ns + slackNs;
      if (!isSteady || sighted !== activity) {
        if (until > start) this.add(start, until, activity);
        start = isSteady ? until : time - ns;
        activity = sighted;
      }
      until = time;
      isBlocked = !isOnCpu;
    }
    const goesOn = (isBlocked || !this.isSleepy) && sampledEnd - until <= this.sampleNs + TICK_SLACK_NS;
    if (goesOn) until = Math.max(until, sampledEnd);
    if (until > start) this.add(start, until, activity);
    const rest = Math.max(until, sampledEnd);
    if (end > rest && !this.isSleepy) this.add(rest, end, this.unsampled);
  }

  private ofStall(stack: number): number {
    const own = this.rows.ownStacks[stack] as number;
    return getOrCreate(this.byStall, own, () => {
      const location = ownLocation(placeOfStack(this.rows.profile, own));
      const place = `seen asleep or in I/O${atLine(location)}`;
      return this.activities.row('blocked', location.function, place);
    });
  }

  private ofSite(row: number): number {
    const known = this.bySite.get(row);
    if (known !== undefined) return known;
    const { profile } = this.rows;
    const site = profile.sites[row] as CallSite;
    const location = innermostLocation(placeOfSite(profile, site));
    const place = `from ${location.function} ${describeLine(location)}`.trim();
    return getOrCreate(this.bySite, row, () => this.activities.row('mpi', site.name, place));
  }

  private ofStack(stack: number): number {
    const own = this.rows.ownStacks[stack] as number;
    // Without polls, a sample in MPI between two calls only grazed one of them.
    if (own === IN_MPI) return this.hasPolls ? this.polling : this.unsampled;
    return getOrCreate(this.byStack, own, () => {
      if (own === IN_OPENMP_RUNTIME) return this.activities.row('openmp', 'OpenMP runtime', 'sampled');
      const place = placeOfStack(this.rows.profile, own);
      return this.activities.row('compute', ownLocation(place).function, `sampled in ${place.module}`);
    });
  }
}

/** `picked` is as in Steps. */
export function threadEvents(rows: ThreadRows, picked: Uint8Array, activities: Activities): Events {
  return new EventWriter(rows, activities).write(picked);
}

/** Where the thread's events are all there: until the timeline was thinned, then in its windows and long calls. */
export function wholeSpans(rows: ThreadRows): TimeSpan[] {
  const { thread, clock, profile } = rows;
  const spans: TimeSpan[] = [];
  const add = (start: ProcessTime, end: ProcessTime): void =>
    addSpan(spans, Math.round(clock.time(start)), Math.round(clock.time(end)));
  const until = callsMpi(rows) ? rows.allCallsUntil : rows.allSamplesUntil;
  add(thread.start, Math.min(until, thread.end));
  if (until >= thread.end) return spans;

  const { enter, exit, inWindow } = profile.timeline.calls;
  let before = Number.NEGATIVE_INFINITY;
  for (const row of rows.calls) {
    const isNext =
      inWindow.get(row) !== 0 &&
      exit.get(row) - before < WITHIN_A_WINDOW_NS &&
      (thread.droppedCalls === 0 || enter.get(row) - before < WITHIN_A_RING_NS);
    add(isNext ? before : enter.get(row), exit.get(row));
    before = inWindow.get(row) !== 0 ? exit.get(row) : Number.NEGATIVE_INFINITY;
  }
  if (thread.unfinishedCall !== null) add(thread.unfinishedCall.since, thread.end);
  return spans;
}
