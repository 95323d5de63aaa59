/**
 * Matches the sends and receives of MPI messages. Wait states, the page's arrows and the exports all pair calls here.
 *
 * MPI's messages don't overtake each other within a channel: one communicator, sender, receiver and tag. So the n-th
 * send of a channel goes to the n-th receive that was posted, and (channel, n) identifies a message. The collector
 * counts n on both sides for every message, also for those that a thinned timeline drops, and for each start of a
 * persistent request. Peers are world ranks, so an inter-communicator is no special case.
 *
 * A wildcard receive is the exception. Its channel is known only when it completes, so it is numbered after receives
 * that were posted later. The matcher puts these back in posting order.
 */
import { getOrCreate } from '../model/collections.js';
import { PairIndex } from '../model/pair-index.js';
import { type Communicator, firstPart, Part, type Timeline } from '../model/profile.js';
import { Column, clearTable, IndexColumn } from '../model/table.js';
import type { Rank } from '../model/units.js';

/** No row, or no call. */
export const NONE = -1;

/** Bounds the search for a wildcard receive's place, which would otherwise take quadratic time. */
const MAX_OVERTAKERS = 1024;

/** A message runs from the call that started its send to the call that completed its receive. */
const startsSend = (kind: number): boolean => kind === Part.send || kind === Part.sendStarted;
const endsReceive = (kind: number): boolean => kind === Part.received || kind === Part.receivedOutOfOrder;

/** A process, as far as the channels of its messages depend on it. */
export interface Endpoint {
  rank: Rank;
  communicators: ReadonlyMap<number, Pick<Communicator, 'id'>>;
}

const RECENT_BITS = 8;
const RECENT_CHANNELS = 2 ** RECENT_BITS;
/** The endpoint's count, the communicator, the tag, the peer with the direction, and the channel. */
const RECENT_FIELDS = 5;

/** Numbers channels from 0. Pairs of integers are hashed, since a string for each message would cost too much. */
export class Channels {
  readonly from = new IndexColumn();
  readonly to = new IndexColumn();
  private readonly communicatorRows = new Map<number, number>();
  private lastCommunicator = { id: Number.NaN, row: NONE };
  /** A communicator and a tag make a context, two ranks make a route, and a context and a route make a channel. */
  private readonly contexts = new PairIndex();
  private readonly routes = new PairIndex();
  private readonly rows = new PairIndex();
  /** A direct-mapped cache of one endpoint's channels. The indexes above are too large for the processor's cache. */
  private readonly recent = new Float64Array(RECENT_CHANNELS * RECENT_FIELDS);
  private endpoint: Endpoint | null = null;
  private endpointCount = 0;

  /** Keeps its memory, to be filled again. */
  clear(): void {
    for (const index of [this.communicatorRows, this.contexts, this.routes, this.rows]) index.clear();
    this.from.length = this.to.length = 0;
    this.lastCommunicator = { id: Number.NaN, row: NONE };
    this.endpoint = null;
  }

  /** For a point-to-point part of a call. NONE when the collector could not number it, so it can't be matched. */
  of(endpoint: Endpoint, parts: Timeline['parts'], part: number): number {
    if (parts.number.get(part) === 0) return NONE;
    if (endpoint !== this.endpoint) {
      this.endpoint = endpoint;
      this.endpointCount++;
    }
    const { recent, endpointCount } = this;
    const communicator = parts.communicator.get(part);
    const tag = parts.tag.get(part);
    const isSend = parts.kind.get(part) <= Part.sendDone;
    const peer = parts.peer.get(part);
    const way = 2 * peer + Number(isSend);
    const at =
      (Math.imul(way + 4099 * tag + 257 * communicator, 0x9e3779b1) >>> (32 - RECENT_BITS)) * RECENT_FIELDS;
    const isKnown =
      recent[at] === endpointCount &&
      recent[at + 1] === communicator &&
      recent[at + 2] === tag &&
      recent[at + 3] === way;
    if (!isKnown) {
      recent[at] = endpointCount;
      recent[at + 1] = communicator;
      recent[at + 2] = tag;
      recent[at + 3] = way;
      recent[at + 4] = this.find(
        endpoint.communicators.get(communicator),
        tag,
        isSend ? endpoint.rank : peer,
        isSend ? peer : endpoint.rank,
      );
    }
    return (recent[at + 4] as number) | 0;
  }

  private find(
    communicator: Pick<Communicator, 'id'> | undefined,
    tag: number,
    from: Rank,
    to: Rank,
  ): number {
    if (communicator === undefined) return NONE;
    const { contexts, routes } = this;
    const context = contexts.getOrAdd(this.communicatorRow(communicator.id), tag, contexts.size);
    const channel = this.rows.getOrAdd(context, routes.getOrAdd(from, to, routes.size), this.from.length);
    if (channel === this.from.length) {
      this.from.push(from);
      this.to.push(to);
    }
    return channel;
  }

  /** A communicator's id is too wide for a PairIndex. */
  communicatorRow(id: number): number {
    const rows = this.communicatorRows;
    if (id !== this.lastCommunicator.id)
      this.lastCommunicator = { id, row: getOrCreate(rows, id, () => rows.size) };
    return this.lastCommunicator.row;
  }
}

export class MessageMatcher {
  /** One row a message. Calls are as they were given to `add`, or NONE where the timeline lacks them. */
  readonly messages = {
    channel: new IndexColumn(),
    number: new IndexColumn(),
    /** Known only to the sender. */
    bytes: new Column(),
    sendStart: new IndexColumn(),
    sendDone: new IndexColumn(),
    receivePost: new IndexColumn(),
    receiveDone: new IndexColumn(),
    /** The first probe that found it. */
    probe: new IndexColumn(),
    /** When its receive was posted; NaN when the timeline lacks both calls of the receive. */
    postedAt: new Column(),
  };
  /** By channel and number. */
  private readonly rows = new PairIndex();
  private readonly outOfOrder = new IndexColumn();
  private readonly probes = { message: new IndexColumn(), call: new IndexColumn(), enter: new Column() };

  /** Keeps its memory, to be filled again. */
  clear(): void {
    clearTable(this.messages);
    clearTable(this.probes);
    this.rows.clear();
    this.outOfOrder.length = 0;
  }

  /** Adds a part of a call that began at `enter`. `kind`, `number` and `value` are as in `Timeline.parts`. */
  add(kind: number, channel: number, number: number, value: number, call: number, enter: number): void {
    const { messages } = this;
    const row = this.rowFor(channel, number);
    if (kind <= Part.sendDone) {
      if (startsSend(kind)) messages.sendStart.set(row, call);
      if (kind !== Part.sendStarted) messages.sendDone.set(row, call);
      messages.bytes.set(row, Math.max(value, messages.bytes.get(row)));
    } else if (endsReceive(kind)) {
      messages.receiveDone.set(row, call);
      if (messages.receivePost.get(row) === NONE) messages.postedAt.set(row, enter - value);
      if (kind === Part.receivedOutOfOrder) this.outOfOrder.push(row);
    } else if (kind === Part.receivePosted) {
      messages.receivePost.set(row, call);
      messages.postedAt.set(row, enter);
    } else {
      this.probes.message.push(row);
      this.probes.call.push(call);
      this.probes.enter.push(enter);
    }
  }

  /** Once every call has been added. */
  finish(): void {
    const { number } = this.messages;
    // An insertion sort needs the earlier receives sorted already, whichever thread completed them.
    for (const row of this.outOfOrder.toArray().sort((a, b) => number.get(a) - number.get(b)))
      this.restorePostingOrder(row);
    for (let probe = 0; probe < this.probes.call.length; probe++) this.placeProbe(probe);
  }

  /** The message before it in its channel, or NONE. */
  previous(row: number): number {
    return this.rows.get(this.messages.channel.get(row), this.messages.number.get(row) - 1);
  }

  private rowFor(channel: number, number: number): number {
    const { messages } = this;
    const row = this.rows.getOrAdd(channel, number, messages.channel.length);
    if (row < messages.channel.length) return row;
    messages.channel.push(channel);
    messages.number.push(number);
    messages.bytes.push(0);
    messages.sendStart.push(NONE);
    messages.sendDone.push(NONE);
    messages.receivePost.push(NONE);
    messages.receiveDone.push(NONE);
    messages.probe.push(NONE);
    messages.postedAt.push(Number.NaN);
    return row;
  }

  private postedAt(channel: number, number: number): number {
    const row = this.rows.get(channel, number);
    return row === NONE ? Number.NaN : this.messages.postedAt.get(row);
  }

  /**
   * One step of an insertion sort by posting time. Where the timeline lacks receives, the wildcard moves only as far
   * as is certain: past its predecessor, for which the collector flagged it, and past any that is known to be later.
   */
  private restorePostingOrder(start: number): void {
    const channel = this.messages.channel.get(start);
    const predecessor = this.messages.number.get(start) - 1;
    const posted = this.messages.postedAt.get(start);
    let row = start;
    for (let number = predecessor; number !== 0 && number > predecessor - MAX_OVERTAKERS; number--) {
      const otherPosted = this.postedAt(channel, number);
      if (otherPosted <= posted) return;
      if (Number.isNaN(otherPosted) && number !== predecessor) continue;
      row = this.swapReceives(row, this.rowFor(channel, number + 1));
      row = this.swapReceives(row, this.rowFor(channel, number));
    }
  }

  private swapReceives(from: number, to: number): number {
    const { receivePost, receiveDone, postedAt } = this.messages;
    for (const column of [receivePost, receiveDone, postedAt]) {
      const value = column.get(from);
      column.set(from, column.get(to));
      column.set(to, value);
    }
    return to;
  }

  /** A probe can't find a message that a pending wildcard receive has taken, though it was given that one's number. */
  private placeProbe(probe: number): void {
    const { messages, probes } = this;
    const channel = messages.channel.get(probes.message.get(probe));
    const recorded = messages.number.get(probes.message.get(probe));
    let number = recorded;
    while (number < recorded + MAX_OVERTAKERS && this.postedAt(channel, number) < probes.enter.get(probe))
      number++;
    const row = this.rowFor(channel, number);
    if (messages.probe.get(row) === NONE) messages.probe.set(row, probes.call.get(probe));
  }
}

/** Both ends of a message have the same `channel` and `number`. These are null when it can't be matched. */
export interface MessageEnd<Channel = number> {
  peer: Rank;
  tag: number;
  channel: Channel | null;
  number: number | null;
  /** Known only to the sender. */
  bytes: number | null;
}

const NO_ENDS: readonly never[] = [];

/**
 * The ends of one process's messages, for the page and the exports, which read one rank at a time. Posting order is
 * the receiver's own affair, so each end gets its final identity without the other.
 */
export class MessageEnds<Channel> {
  private readonly channels = new Channels();
  private readonly channelIds: Channel[] = [];
  /** By row of `parts`: the right number less the recorded one, where they differ. */
  private readonly shifts = new Map<number, number>();

  /** `idOf` is asked once for each channel, with a name that is the same in every process. */
  constructor(
    private readonly process: Endpoint & { timeline: Timeline },
    private readonly idOf: (name: string) => Channel,
  ) {
    const { kind } = process.timeline.parts;
    let part = 0;
    while (part < kind.length && kind.get(part) !== Part.receivedOutOfOrder) part++;
    if (part < kind.length) this.renumberReceives();
  }

  sentBy(call: number): readonly MessageEnd<Channel>[] {
    return this.endsOf(call, true);
  }

  receivedBy(call: number): readonly MessageEnd<Channel>[] {
    return this.endsOf(call, false);
  }

  /** Of any point-to-point part that has a peer. */
  endAt(part: number): MessageEnd<Channel> {
    const { parts } = this.process.timeline;
    const channel = this.channelOf(part);
    return {
      peer: parts.peer.get(part),
      tag: parts.tag.get(part),
      channel,
      number: channel === null ? null : parts.number.get(part) + (this.shifts.get(part) ?? 0),
      bytes: startsSend(parts.kind.get(part)) ? parts.value.get(part) : null,
    };
  }

  private endsOf(call: number, isSend: boolean): readonly MessageEnd<Channel>[] {
    const { timeline } = this.process;
    const { parts, calls } = timeline;
    let ends: MessageEnd<Channel>[] | undefined;
    for (let part = firstPart(timeline, call); part < calls.partsEnd.get(call); part++) {
      const kind = parts.kind.get(part);
      if (!(isSend ? startsSend(kind) : endsReceive(kind)) || parts.peer.get(part) < 0) continue;
      ends ??= [];
      ends.push(this.endAt(part));
    }
    return ends ?? NO_ENDS;
  }

  private channelOf(part: number): Channel | null {
    const { process, channels } = this;
    const { parts } = process.timeline;
    const row = channels.of(process, parts, part);
    if (row === NONE) return null;
    this.channelIds[row] ??= this.idOf(
      [
        process.communicators.get(parts.communicator.get(part))?.id,
        channels.from.get(row),
        channels.to.get(row),
        parts.tag.get(part),
      ].join(' '),
    );
    return this.channelIds[row];
  }

  /** The matcher is given rows of `parts` for calls, since one call may complete many receives. */
  private renumberReceives(): void {
    const { calls, parts } = this.process.timeline;
    const matcher = new MessageMatcher();
    for (let call = 0, part = 0; call < calls.enter.length; call++) {
      for (; part < calls.partsEnd.get(call); part++) {
        const kind = parts.kind.get(part);
        if (kind !== Part.receivePosted && !endsReceive(kind)) continue;
        const channel = this.channels.of(this.process, parts, part);
        if (channel !== NONE)
          matcher.add(
            kind,
            channel,
            parts.number.get(part),
            parts.value.get(part),
            part,
            calls.enter.get(call),
          );
      }
    }
    matcher.finish();
    const { receiveDone, number } = matcher.messages;
    for (let row = 0; row < number.length; row++) {
      const part = receiveDone.get(row);
      // The matcher keeps only the low 32 bits of a number.
      const shift = part === NONE ? 0 : (number.get(row) - parts.number.get(part)) | 0;
      if (shift !== 0) this.shifts.set(part, shift);
    }
  }
}
