/**
 * Puts all nodes on the first node's clock, from message latencies: no message arrives before it is sent, so the
 * quickest ones in each direction bound the offset between two clocks. A straight line (offset and drift) is fitted
 * between these bounds. It needs no extra messages during the run. Ranks on one node already share a clock.
 */
import { getOrCreate, groupBy, maxOf, minOf } from '../../model/collections.js';
import type { Nanoseconds, RunTime } from '../../model/units.js';
import { NONE } from '../messages.js';
import type { TraceSource } from './source.js';
import { CallFlag, type CallIndex, type Trace } from './trace.js';

/** How far a clock is ahead at time t: `offsetNs + drift × t`. */
export interface ClockError {
  offsetNs: Nanoseconds;
  drift: number;
}

export const TRUE_CLOCK: ClockError = { offsetNs: 0, drift: 0 };

/** The first node's time when a clock reads `time`. */
export function corrected({ offsetNs, drift }: ClockError, time: RunTime): RunTime {
  return (time - offsetNs) / (1 + drift);
}

export function uncorrected({ offsetNs, drift }: ClockError, time: RunTime): RunTime {
  return time * (1 + drift) + offsetNs;
}

/** A message's latency as two clocks measure it: the true latency, plus the lead of the receiver's clock. */
export interface Latency {
  /** When it was sent, by the sender's clock. */
  time: RunTime;
  ns: Nanoseconds;
}

export interface PairFit extends ClockError {
  /** The most by which the fit can be wrong; Infinity when the messages don't bound it. */
  uncertaintyNs: Nanoseconds;
}

const LARGEST_DRIFT = 1e-3;
const SEARCH_STEPS = 80;

/** Nodes' system clocks usually agree this well, so a looser fit would only make them worse. */
const USEFUL_UNCERTAINTY_NS = 1e6;

/** The range of offsets that keeps every latency positive, given a drift. */
function bounds(
  out: readonly Latency[],
  back: readonly Latency[],
  drift: number,
): { low: number; high: number } {
  return {
    low: maxOf(back, ({ time, ns }) => -ns - drift * time),
    high: minOf(out, ({ time, ns }) => ns - drift * time),
  };
}

function slack(out: readonly Latency[], back: readonly Latency[], drift: number): Nanoseconds {
  const { low, high } = bounds(out, back, drift);
  return high - low;
}

/** Ternary search, which finds the peak because the slack is concave in the drift. */
function driftWithMostSlack(out: readonly Latency[], back: readonly Latency[]): number {
  let [low, high] = [-LARGEST_DRIFT, LARGEST_DRIFT];
  for (let step = 0; step < SEARCH_STEPS; step++) {
    const third = (high - low) / 3;
    if (slack(out, back, low + third) < slack(out, back, high - third)) low += third;
    else high -= third;
  }
  return (low + high) / 2;
}

/** How far the second node's clock is ahead of the first's. `out` went from the first to the second. */
function fitPair(out: readonly Latency[], returns: readonly Latency[]): PairFit {
  // Both are dated by the first node's clock.
  const back = returns.map(({ time, ns }) => ({ time: time + ns, ns }));
  const steadySlack = slack(out, back, 0);
  const best = Number.isFinite(steadySlack) ? driftWithMostSlack(out, back) : 0;
  // Drift is claimed only when the messages need it. A peak at the limit means that they can't tell.
  const isBounded = Math.abs(best) < 0.999 * LARGEST_DRIFT;
  const needsDrift = steadySlack < 0 || (isBounded && steadySlack < 0.5 * slack(out, back, best));
  const drift = needsDrift ? best : 0;

  const { low, high } = bounds(out, back, drift);
  const uncertaintyNs = Math.abs(high - low) / 2;
  const isTight = uncertaintyNs <= USEFUL_UNCERTAINTY_NS || high < low;
  // Otherwise the system clocks stand, moved no further than the messages demand.
  return { offsetNs: isTight ? (low + high) / 2 : Math.min(Math.max(0, low), high), drift, uncertaintyNs };
}

export interface HostClock extends PairFit {
  host: string;
}

export type Clocks = readonly (ClockError & { host: string })[];

/** A host that has no clock among them is taken to be right. */
export function clocksByHost(clocks: Clocks): (host: string) => ClockError {
  const byHost = new Map(clocks.map((clock) => [clock.host, clock]));
  return (host) => byHost.get(host) ?? TRUE_CLOCK;
}

/** Only the lowest latency in each of this many intervals is kept, as higher ones hardly tighten the bounds. */
export const LATENCY_INTERVALS = 64;

/** By sender's host, then receiver's, then interval. Hosts are rows of the run's clocks. */
export type Latencies = Map<number, Map<number, Map<number, Latency>>>;

/**
 * Ranks leave MPI_Init at about the same moment. That tells well enough where on each node's clock to look for the
 * other ends of some messages, however wrong the clocks are. The first rank's node comes first.
 */
export function roughClocks(sources: readonly Pick<TraceSource, 'host' | 'initEnd'>[]): Clocks {
  const hosts = [...groupBy(sources, ({ host }) => host)].map(([host, onHost]) => ({
    host,
    initEnd: minOf(onHost, ({ initEnd }) => initEnd),
  }));
  return hosts.map(({ host, initEnd }) => ({
    ...TRUE_CLOCK,
    host,
    offsetNs: initEnd - (hosts[0]?.initEnd ?? 0),
  }));
}

function byInterval(latencies: Latencies, from: number, to: number): Map<number, Latency> {
  const byReceiver = getOrCreate(latencies, from, () => new Map<number, Map<number, Latency>>());
  return getOrCreate(byReceiver, to, () => new Map<number, Latency>());
}

function keepQuicker(known: Map<number, Latency>, interval: number, time: number, ns: Nanoseconds): void {
  if (ns < (known.get(interval)?.ns ?? Number.POSITIVE_INFINITY)) known.set(interval, { time, ns });
}

/** The trace was built with the `rough` clocks. The latencies are by the nodes' own. */
export function collectLatencies(
  trace: Trace,
  rough: readonly ClockError[],
  intervalNs: Nanoseconds,
): Latencies {
  const { calls, messages, collectives, members } = trace;
  const latencies: Latencies = new Map();
  const add = (cause: CallIndex, effect: CallIndex): void => {
    if (cause === NONE || effect === NONE) return;
    const from = trace.laneOf(cause).host;
    const to = trace.laneOf(effect).host;
    if (from === to) return;
    const time = calls.enter.get(cause) + (rough[from] as ClockError).offsetNs;
    const ns = calls.exit.get(effect) + (rough[to] as ClockError).offsetNs - time;
    keepQuicker(byInterval(latencies, from, to), Math.floor(calls.enter.get(cause) / intervalNs), time, ns);
  };

  for (let row = 0; row < messages.channel.length; row++)
    add(messages.sendStart.get(row), messages.receiveDone.get(row));
  for (let row = 0; row < collectives.size.length; row++) {
    const first = collectives.firstMember.get(row);
    const start = members.start.get(first);
    if (start === NONE || !trace.has(start, CallFlag.synchronising)) continue;
    for (let other = members.next.get(first); other !== NONE; other = members.next.get(other)) {
      add(start, members.done.get(other));
      add(members.start.get(other), members.done.get(first));
    }
  }
  return latencies;
}

export function mergeLatencies(into: Latencies, from: Latencies): void {
  for (const [sender, byReceiver] of from) {
    for (const [receiver, intervals] of byReceiver) {
      const known = byInterval(into, sender, receiver);
      for (const [interval, { time, ns }] of intervals) keepQuicker(known, interval, time, ns);
    }
  }
}

/** In the order of `hosts`. Dijkstra's algorithm ties each node to the first by the pairs with the least uncertainty. */
export function fitClocks(hosts: readonly string[], latencies: Latencies): HostClock[] {
  const between = (from: number, to: number): Latency[] => [
    ...(latencies.get(from)?.get(to)?.values() ?? []),
  ];
  const clocks = hosts.map((host, row) => ({
    host,
    ...TRUE_CLOCK,
    uncertaintyNs: row === 0 ? 0 : Number.POSITIVE_INFINITY,
  }));
  const clockAt = (row: number): HostClock => clocks[row] as HostClock;
  const open = new Set(hosts.keys());
  while (open.size > 0) {
    const nearRow = [...open].reduce((best, row) =>
      clockAt(row).uncertaintyNs < clockAt(best).uncertaintyNs ? row : best,
    );
    const near = clockAt(nearRow);
    open.delete(nearRow);
    for (const farRow of open) {
      if (!latencies.get(nearRow)?.has(farRow) && !latencies.get(farRow)?.has(nearRow)) continue;
      const pair = fitPair(between(nearRow, farRow), between(farRow, nearRow));
      const uncertaintyNs = near.uncertaintyNs + pair.uncertaintyNs;
      if (uncertaintyNs > clockAt(farRow).uncertaintyNs) continue;
      Object.assign(clockAt(farRow), {
        offsetNs: near.offsetNs * (1 + pair.drift) + pair.offsetNs,
        drift: near.drift * (1 + pair.drift) + pair.drift,
        uncertaintyNs,
      });
    }
  }
  return clocks;
}
