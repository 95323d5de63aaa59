/** Puts all nodes on the first one's clock. Ranks on one node already share theirs. */
import { getOrCreate, groupBy, minOf } from '../../model/collections.js';
import type { Nanoseconds } from '../../model/units.js';
import { NONE } from '../messages.js';
import { type ClockError, type Flight, fitPair, type PairFit, TRUE_CLOCK } from './clock-fit.js';
import type { TraceSource } from './source.js';
import { CallFlag, type CallIndex, type Trace } from './trace.js';

export interface HostClock extends PairFit {
  host: string;
}

export type Clocks = readonly (ClockError & { host: string })[];

export function clocksByHost(clocks: Clocks): (host: string) => ClockError {
  const byHost = new Map(clocks.map((clock) => [clock.host, clock]));
  return (host) => byHost.get(host) as ClockError;
}

/** The run is cut into this many stretches, and the quickest flight of each is kept. */
export const STRETCHES = 64;

/** By sender's host, then receiver's, then stretch. Hosts are rows of the run's clocks. */
export type Flights = Map<number, Map<number, Map<number, Flight>>>;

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

function byStretch(flights: Flights, from: number, to: number): Map<number, Flight> {
  const byReceiver = getOrCreate(flights, from, () => new Map<number, Map<number, Flight>>());
  return getOrCreate(byReceiver, to, () => new Map<number, Flight>());
}

function keepQuicker(known: Map<number, Flight>, stretch: number, time: number, ns: Nanoseconds): void {
  if (ns < (known.get(stretch)?.ns ?? Number.POSITIVE_INFINITY)) known.set(stretch, { time, ns });
}

/** The trace was built with the `rough` clocks. The flights are by the nodes' own. */
export function collectFlights(trace: Trace, rough: readonly ClockError[], stretchNs: Nanoseconds): Flights {
  const { calls, messages, collectives, members } = trace;
  const flights: Flights = new Map();
  const add = (cause: CallIndex, effect: CallIndex): void => {
    if (cause === NONE || effect === NONE) return;
    const from = trace.laneOf(cause).host;
    const to = trace.laneOf(effect).host;
    if (from === to) return;
    const time = calls.enter.get(cause) + (rough[from] as ClockError).offsetNs;
    const ns = calls.exit.get(effect) + (rough[to] as ClockError).offsetNs - time;
    keepQuicker(byStretch(flights, from, to), Math.floor(calls.enter.get(cause) / stretchNs), time, ns);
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
  return flights;
}

export function mergeFlights(into: Flights, from: Flights): void {
  for (const [sender, byReceiver] of from) {
    for (const [receiver, stretches] of byReceiver) {
      const known = byStretch(into, sender, receiver);
      for (const [stretch, { time, ns }] of stretches) keepQuicker(known, stretch, time, ns);
    }
  }
}

/** In the order of `hosts`. Each node is tied to the first through the chain of pairs with the least uncertainty. */
export function fitClocks(hosts: readonly string[], flights: Flights): HostClock[] {
  const between = (from: number, to: number): Flight[] => [...(flights.get(from)?.get(to)?.values() ?? [])];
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
      if (!flights.get(nearRow)?.has(farRow) && !flights.get(farRow)?.has(nearRow)) continue;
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
