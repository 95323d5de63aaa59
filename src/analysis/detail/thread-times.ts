/** How a thread's time divides in each bin, and that of several together. What the timeline lacks comes from the totals. */
import { LANE_STATES, type TimeAxis } from '../../model/detail.js';
import { EMPTY_POLLS } from '../../model/profile.js';
import { type Nanoseconds, overlap, type TimeSpan } from '../../model/units.js';
import { plural } from '../../model/wording.js';
import { IN_MPI, IN_OPENMP_RUNTIME } from '../own-code.js';
import type { RankDetail } from './rank-detail.js';
import { binOf, lastBinOf, Series } from './series.js';
import { callsMpi, type ThreadRows, TICK_SLACK_NS } from './thread-rows.js';
import { Events, type Track } from './track.js';

/** Wall time. The three states leave the rest of `alive` off the CPU. */
export type ThreadTimes = Record<'alive' | 'compute' | 'mpi' | 'openmp', Series>;

type Sampled = Omit<ThreadTimes, 'alive'>;

export function emptyTimes(axis: TimeAxis): ThreadTimes {
  return {
    alive: new Series(axis),
    compute: new Series(axis),
    mpi: new Series(axis),
    openmp: new Series(axis),
  };
}

export function addTimes(into: ThreadTimes, from: ThreadTimes): void {
  for (const name of Object.keys(into) as (keyof ThreadTimes)[]) into[name].addAll(from[name]);
}

/** CPU time. From the period in which samples began to be left out, it comes from the totals. */
function sampledTimes(rows: ThreadRows, axis: TimeAxis): Sampled {
  const { profile, clock, ownStacks } = rows;
  const sampled = { compute: new Series(axis), mpi: new Series(axis), openmp: new Series(axis) };
  const seriesOf = (stack: number): Series => {
    if (ownStacks[stack] === IN_MPI) return sampled.mpi;
    return ownStacks[stack] === IN_OPENMP_RUNTIME ? sampled.openmp : sampled.compute;
  };

  const totals = profile.totals.samples;
  let totalsFrom = Number.POSITIVE_INFINITY;
  for (const row of rows.allSamplesUntil < profile.span.end ? rows.sampleTotals : []) {
    if (totals.end.get(row) <= rows.allSamplesUntil) continue;
    totalsFrom = Math.min(totalsFrom, totals.start.get(row));
    const from = Math.max(totals.start.get(row), rows.thread.start);
    const { start, end } = clock.span(from, Math.min(totals.end.get(row), rows.thread.end), profile.span);
    seriesOf(totals.stack.get(row)).spread(start, end, totals.cpuNs.get(row));
  }

  const { samples } = profile.timeline;
  let before = clock.time(rows.thread.start);
  for (const row of rows.samples) {
    if (samples.time.get(row) > totalsFrom) break;
    const time = clock.time(samples.time.get(row));
    const cpuNs = samples.cpuNs.get(row);
    const isSteady = time > before && time - before <= cpuNs + TICK_SLACK_NS;
    seriesOf(samples.stack.get(row)).spread(isSteady ? before : time - cpuNs, time, cpuNs);
    before = time;
  }
  return sampled;
}

/** Places time that has no timestamps: where samples saw more MPI than is known, else where there is room. */
function fillIn(mpi: Series, sampledMpi: Series, period: TimeSpan, ns: Nanoseconds): void {
  const { axis } = mpi;
  const bins: { bin: number; room: number; seen: number }[] = [];
  for (let bin = binOf(axis, period.start); bin <= lastBinOf(axis, period); bin++) {
    const start = axis.start + bin * axis.binNs;
    const inside = overlap({ start, end: start + axis.binNs }, period);
    const room = Math.max(0, Math.min(inside, axis.binNs - mpi.get(bin)));
    const seen = (Math.max(0, sampledMpi.get(bin) - mpi.get(bin)) * inside) / axis.binNs;
    bins.push({ bin, room, seen: Math.min(room, seen) });
  }
  const [room, seen] = bins.reduce(([a, b], bin) => [a + bin.room, b + bin.seen], [0, 0]);
  const seenShare = seen > ns ? ns / seen : 1;
  const restShare = ns > seen && room > seen ? Math.min(1, (ns - seen) / (room - seen)) : 0;
  for (const each of bins) mpi.add(each.bin, each.seen * seenShare + (each.room - each.seen) * restShare);
}

/** For each period of the totals, in order: the time in MPI that the timeline has no calls for. */
function missingByPeriod(rows: ThreadRows): (TimeSpan & { ns: Nanoseconds })[] {
  const { span, totals, timeline } = rows.profile;
  const isWhole = rows.allCallsUntil >= span.end && timeline.afterGaps.size === 0;
  const periods: (TimeSpan & { ns: Nanoseconds })[] = [];
  for (const row of rows.callTotals) {
    if (isWhole && totals.calls.bucket.get(row) !== EMPTY_POLLS) continue;
    const end = totals.calls.end.get(row);
    if (periods.at(-1)?.end !== end) periods.push({ start: totals.calls.start.get(row), end, ns: 0 });
    (periods.at(-1) as { ns: Nanoseconds }).ns += totals.calls.ns.get(row);
  }
  if (isWhole) return periods;

  // A call counts in the period in which it ends. One that slips into the next is carried over.
  const { enter, exit } = timeline.calls;
  let [next, surplus] = [0, 0];
  for (const period of periods) {
    for (; next < rows.calls.length && exit.get(rows.calls[next] as number) <= period.end; next++) {
      const row = rows.calls[next] as number;
      surplus += Math.max(0, Math.min(exit.get(row), span.end) - Math.max(enter.get(row), span.start));
    }
    const known = Math.min(surplus, period.ns);
    period.ns -= known;
    surplus -= known;
  }
  return periods;
}

function mpiTimes(rows: ThreadRows, sampledMpi: Series): Series {
  const { profile, clock, thread } = rows;
  const { enter, exit } = profile.timeline.calls;
  const mpi = new Series(sampledMpi.axis);
  for (const row of rows.calls) mpi.spread(clock.time(enter.get(row)), clock.time(exit.get(row)));
  if (thread.unfinishedCall !== null)
    mpi.spread(clock.time(thread.unfinishedCall.since), clock.time(thread.end));
  for (const { start, end, ns } of missingByPeriod(rows))
    if (ns > 0) fillIn(mpi, sampledMpi, clock.span(start, end, profile.span), ns);
  return mpi;
}

export function threadTimes(rows: ThreadRows, axis: TimeAxis): ThreadTimes {
  const sampled = sampledTimes(rows, axis);
  const times = { ...emptyTimes(axis), mpi: mpiTimes(rows, sampled.mpi) };
  times.alive.spread(rows.life.start, rows.life.end);
  for (let bin = 0; bin < axis.bins; bin++) {
    const mpi = Math.min(times.mpi.get(bin), times.alive.get(bin));
    const outside = sampled.compute.get(bin) + sampled.openmp.get(bin);
    // Where MPI spins, all CPU time less the calls' is a steadier figure than the samples outside them.
    const running = Math.min(
      times.alive.get(bin) - mpi,
      Math.max(outside, outside + sampled.mpi.get(bin) - mpi),
    );
    const openmp = outside > 0 ? (running * sampled.openmp.get(bin)) / outside : 0;
    times.mpi.values[bin] = mpi;
    times.openmp.add(bin, openmp);
    times.compute.add(bin, running - openmp);
  }
  return times;
}

/** MPI's share is of the threads that call it. The others are of all the program's threads. */
export class ThreadHeat {
  private readonly all: ThreadTimes;
  private readonly mpiThreads: Series;

  constructor(private readonly axis: TimeAxis) {
    this.all = emptyTimes(axis);
    this.mpiThreads = new Series(axis);
  }

  add(rows: ThreadRows): ThreadTimes {
    const times = threadTimes(rows, this.axis);
    addTimes(this.all, times);
    if (callsMpi(rows) || rows.thread.number === 0) this.mpiThreads.addAll(times.alive);
    return times;
  }

  shares(): RankDetail['heat'] {
    const { alive, compute, mpi, openmp } = this.all;
    const offCpu = new Series(this.axis);
    for (let bin = 0; bin < this.axis.bins; bin++)
      offCpu.add(bin, Math.max(0, alive.get(bin) - compute.get(bin) - mpi.get(bin) - openmp.get(bin)));
    return {
      mpi: mpi.sharesOf(this.mpiThreads),
      compute: compute.sharesOf(alive),
      openmp: openmp.sharesOf(alive),
      'off-cpu': offCpu.sharesOf(alive),
    };
  }
}

/** The mean of threads that have no lanes of their own. */
export function joinedTrack(threads: readonly ThreadRows[], sum: ThreadTimes): Track {
  const life = threads
    .map((rows) => rows.life)
    .reduce((a, b) => ({ start: Math.min(a.start, b.start), end: Math.max(a.end, b.end) }));
  const lived = new Series(sum.alive.axis);
  lived.spread(life.start, life.end);
  const times = LANE_STATES.thread.map((state) => {
    const mean = new Series(lived.axis);
    for (const [bin, share] of sum[state].sharesOf(sum.alive).entries())
      mean.add(bin, (share || 0) * lived.get(bin));
    return mean;
  });
  return {
    kind: 'thread',
    name: plural(threads.length, 'more thread'),
    life,
    times,
    events: new Events(life),
    whole: [],
  };
}
