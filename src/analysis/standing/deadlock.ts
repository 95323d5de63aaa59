/** Finds the ranks that can never go on. Whatever is in doubt counts as able to end, so a slow job has none. */
import { getOrCreate, maxOf, minOf } from '../../model/collections.js';
import { NO_RANK } from '../../model/profile.js';
import type { Awaited } from '../../model/standing.js';
import type { Rank, RunTime } from '../../model/units.js';
import { CollectiveWaits, membersOf } from './collectives.js';
import { WaitGraph, type WaitNode } from './graph.js';
import type { Stall, StalledCall } from './stall.js';

const ANY = -1;

type Envelope = Pick<Awaited, 'communicator' | 'tag'> & { from: Rank; to: Rank };

function keyOf({ communicator, from, to, tag }: Envelope): string {
  return `${communicator} ${Math.max(from, ANY)} ${to} ${Math.max(tag, ANY)}`;
}

/** The keys of the receives that would take the message. */
function patternsFor(message: Envelope): string[] {
  return [message.from, ANY].flatMap((from) =>
    [message.tag, ANY].map((tag) => keyOf({ ...message, from, tag })),
  );
}

function envelopeOf(
  rank: Rank,
  isSend: boolean,
  { communicator, peer, tag }: Omit<Awaited, 'kind' | 'number'>,
): Envelope {
  return { communicator, tag, from: isSend ? rank : peer, to: isSend ? peer : rank };
}

function isWildcard({ kind, peer, tag }: Awaited): boolean {
  return kind === 'receive' && (peer === NO_RANK || tag < 0);
}

/** Counts include blocking calls. NaN is a count in doubt, which no comparison shows to be short. */
interface Channel {
  envelope: Envelope;
  sent: number;
  received: number;
}

/** Tells whether the other end of a message has been started, from the counts that stalled ranks recorded. */
class MessageCounts {
  private readonly channels = new Map<string, Channel>();
  private readonly pendingWildcards = new Set<string>();
  /** The patterns that match a message for which no receive was counted. */
  private readonly available = new Set<string>();

  constructor(private readonly stalls: ReadonlyMap<Rank, Stall>) {
    for (const [rank, stall] of stalls) this.addRank(rank, stall);
    for (const { envelope, sent, received } of this.channels.values()) {
      if (!(sent <= received)) for (const pattern of patternsFor(envelope)) this.available.add(pattern);
    }
  }

  /** Whether everything that the rank has sent on the communicator is counted here. */
  knowsSends(rank: Rank, communicator: number): boolean {
    const stall = this.stalls.get(rank);
    return stall !== undefined && stall.channels !== null && stall.communicators.has(communicator);
  }

  /** For a receive from any source it speaks only of the ranks whose sends are known. */
  isSurelyUnmatched(rank: Rank, awaited: Awaited): boolean {
    const { kind, communicator, peer, number } = awaited;
    const envelope = envelopeOf(rank, kind === 'send', awaited);
    const isSenderKnown = envelope.from === NO_RANK || this.knowsSends(envelope.from, communicator);
    if (!isSenderKnown || !this.knowsReceives(kind === 'send' ? peer : rank, communicator)) return false;
    if (isWildcard(awaited)) return !this.available.has(keyOf(envelope));

    const { sent, received } = this.channel(envelope);
    if (kind === 'receive') return sent < (number ?? received);
    return (
      received < (number ?? sent) && !patternsFor(envelope).some((key) => this.pendingWildcards.has(key))
    );
  }

  private knowsReceives(rank: Rank, communicator: number): boolean {
    const counts = this.stalls.get(rank)?.communicators.get(communicator);
    return this.knowsSends(rank, communicator) && counts?.hasDoubtfulReceives === false;
  }

  private channel(envelope: Envelope): Channel {
    return getOrCreate(this.channels, keyOf(envelope), () => ({ envelope, sent: 0, received: 0 }));
  }

  private addRank(rank: Rank, { channels, calls }: Stall): void {
    for (const counted of channels ?? []) {
      const envelope = envelopeOf(rank, counted.kind === 'sent', counted);
      if (counted.kind === 'wildcard') this.pendingWildcards.add(keyOf(envelope));
      else this.channel(envelope)[counted.kind] += counted.count ?? Number.NaN;
    }
    for (const awaited of calls.flatMap((call) => call.awaited)) {
      const isSend = awaited.kind === 'send';
      if (awaited.number !== null || (!isSend && awaited.kind !== 'receive')) continue;
      const envelope = envelopeOf(rank, isSend, awaited);
      if (isWildcard(awaited)) this.pendingWildcards.add(keyOf(envelope));
      else this.channel(envelope)[isSend ? 'sent' : 'received']++;
    }
  }
}

const WAITS_FOR_ANY = new Set(['MPI_Waitany', 'MPI_Waitsome']);

/** One reason why a rank can't go on. */
export interface Link {
  rank: Rank;
  call: StalledCall;
  awaited: Awaited;
  blocker: Rank;
}

export interface Deadlock {
  /** Each is a cycle of links, or one link to a rank that has called MPI_Finalize. */
  causes: Link[][];
  /** All that wait for ever, with those that only wait for the others. */
  links: Map<Rank, Link>;
  /** When the first of the ranks at the cause began its call. */
  since: RunTime;
}

interface Leg {
  call: StalledCall;
  awaited: Awaited;
  node: WaitNode;
}

class WaitBuilder {
  readonly graph: WaitGraph;
  private readonly messages: MessageCounts;
  private readonly collectives: CollectiveWaits;
  private readonly anySender = new Map<number, WaitNode>();

  constructor(
    stalls: ReadonlyMap<Rank, Stall>,
    private readonly recordedRanks: number,
  ) {
    this.graph = new WaitGraph(stalls.keys());
    this.messages = new MessageCounts(stalls);
    this.collectives = new CollectiveWaits(this.graph, stalls, recordedRanks);
  }

  /** Returns what the rank waits for, the surest first. */
  addCall(rank: Rank, stall: Stall, call: StalledCall): Leg[] {
    const { graph } = this;
    const legs = call.awaited.map((awaited) => ({ call, awaited, node: this.nodeOf(rank, stall, awaited) }));
    // A receive that nothing matches is certainly unfinished. A send may have been buffered, and a collective may
    // have needed only those who came: of these it is known only that something keeps the call from returning.
    const needed = legs.filter(({ awaited, node }) => awaited.kind === 'receive' && node !== graph.free);
    const waitsForAll = needed.length > 0 && !WAITS_FOR_ANY.has(call.name);
    const nodes = (waitsForAll ? needed : legs).map(({ node }) => node);
    graph.rank(rank).waitFor(waitsForAll ? graph.all(nodes) : graph.any(nodes));
    return waitsForAll ? needed : legs;
  }

  private nodeOf(rank: Rank, stall: Stall, awaited: Awaited): WaitNode {
    const { graph, messages } = this;
    const { kind, peer, communicator } = awaited;
    if (kind === 'collective') return this.collectives.nodeOf(awaited);
    if (kind === 'unknown' || !messages.isSurelyUnmatched(rank, awaited)) return graph.free;
    if (peer !== NO_RANK) return graph.rank(peer);
    return getOrCreate(this.anySender, communicator, () => {
      const members = membersOf(stall.groups.get(communicator), this.recordedRanks) ?? [];
      return graph.any(
        members.map((member) =>
          messages.knowsSends(member, communicator) ? graph.rank(member) : graph.free,
        ),
      );
    });
  }
}

/** One link for each stuck rank. */
function findLinks(stalls: ReadonlyMap<Rank, Stall>, recordedRanks: number): Map<Rank, Link> {
  const builder = new WaitBuilder(stalls, recordedRanks);
  const legsByRank = [...stalls].map(([rank, stall]) => ({
    rank,
    legs: stall.calls.flatMap((call) => builder.addCall(rank, stall, call)),
  }));
  builder.graph.settle();

  const links = new Map<Rank, Link>();
  for (const { rank, legs } of legsByRank) {
    if (builder.graph.rank(rank).isFree) continue;
    const choices = legs.flatMap(({ node, ...leg }) =>
      node.firstBlockers().map((blocker) => ({ ...leg, rank, blocker })),
    );
    const others = choices.filter(({ blocker }) => blocker !== rank);
    const link = others.find(({ awaited, blocker }) => awaited.peer === blocker) ?? others[0] ?? choices[0];
    if (link !== undefined) links.set(rank, link);
  }
  return links;
}

/** Follows the links from every rank, each of them once. */
function findCauses(links: ReadonlyMap<Rank, Link>): Link[][] {
  const causes: Link[][] = [];
  const seen = new Set<Link>();
  for (const start of links.values()) {
    const path: Link[] = [];
    let link: Link | undefined = start;
    for (; link !== undefined && !seen.has(link); link = links.get(link.blocker)) {
      seen.add(link);
      path.push(link);
    }
    const from = link === undefined ? path.length - 1 : path.indexOf(link);
    if (from >= 0) causes.push(path.slice(from));
  }
  return causes;
}

/** A record that stopped early, as on a full disk, tells of a call that may have returned since. */
function wasSeenAtOnce(cause: readonly Link[]): boolean {
  return maxOf(cause, ({ call }) => call.span.start) < minOf(cause, ({ call }) => call.span.end);
}

/** `stalls` has the ranks that can do nothing by themselves. It takes time in proportion to their waits. */
export function findDeadlock(stalls: ReadonlyMap<Rank, Stall>, recordedRanks: number): Deadlock | null {
  if (![...stalls.values()].some(({ calls }) => calls.length > 0)) return null;
  const links = findLinks(stalls, recordedRanks);
  const causes = findCauses(links).filter(wasSeenAtOnce);
  if (causes.length === 0) return null;
  return { causes, links, since: minOf(causes.flat(), ({ call }) => call.span.start) };
}
