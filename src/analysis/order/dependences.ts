/**
 * Which calls of a slice can't end before which others have begun. Wait states name only the partner that came last.
 * A replay needs the others too, since any of them may come last once that one is quicker.
 */
import { IndexColumn } from '../../model/table.js';
import { NONE } from '../messages.js';
import type { WaitStates } from '../waits/detect.js';
import type { TraceSite } from '../waits/source.js';
import { CallFlag, type CallIndex, type Trace } from '../waits/trace.js';

/** Above the usual eager limits: the send can't end before its receive is posted. */
const RENDEZVOUS_BYTES = 65536;

/** A shorter wait may be a send that happened to overlap with the posting of its receive. */
const SHORTEST_WAIT_NS = 2000;

/** In `sentTo`, for a call that sends to more than one rank, and for one that ends a collective. */
export const SEVERAL = -2;
export const COLLECTIVE = -3;

/** Reused from slice to slice, as the trace is. */
const columns = {
  source: new IndexColumn(),
  next: new IndexColumn(),
  members: new IndexColumn(),
  membersEnd: new IndexColumn(),
};

/** A collective is one meeting, on which each member depends, so that n members need 2n edges and not n². */
export class Dependences {
  /** By call: its first edge, or NONE. */
  readonly first: Int32Array;
  /** By edge: a call, or the bitwise complement of a meeting; and the same call's next edge. */
  readonly source = columns.source;
  readonly next = columns.next;
  /** The calls that start each meeting end at its row of `membersEnd`. */
  readonly members = columns.members;
  readonly membersEnd = columns.membersEnd;
  /** By call: 1 if the trace lacks a call that it depends on. */
  readonly lacksSource: Uint8Array;
  /** By call: the rank that it sends to, NONE, SEVERAL or COLLECTIVE; and when the last of its messages was received. */
  readonly sentTo: Int32Array;
  readonly receivedAt: Float64Array;
  /** By site: 1 for a send that needs its receive at any size. */
  private readonly isSynchronous: Uint8Array;

  constructor(
    private readonly trace: Trace,
    private readonly states: WaitStates,
    private readonly sites: readonly TraceSite[],
    private readonly clockErrorNs: number,
  ) {
    for (const column of Object.values(columns)) column.length = 0;
    const count = trace.calls.enter.length;
    this.first = trace.scratch.take('firstEdge', Int32Array, count).fill(NONE);
    this.lacksSource = trace.scratch.take('lacksSource', Uint8Array, count);
    this.sentTo = trace.scratch.take('sentTo', Int32Array, count).fill(NONE);
    this.receivedAt = trace.scratch.take('receivedAt', Float64Array, count);
    this.isSynchronous = Uint8Array.from(sites, ({ name }) => Number(/ssend/i.test(name)));
    for (let row = 0; row < trace.messages.channel.length; row++) this.addMessage(row);
    for (let row = 0; row < trace.collectives.size.length; row++) this.addCollective(row);
    this.addWaitsAndStart(Uint8Array.from(sites, ({ family }) => Number(family === 'init')));
  }

  private add(call: CallIndex, source: number): void {
    this.next.push(this.first[call] as number);
    this.first[call] = this.source.length;
    this.source.push(source);
  }

  private addIfKnown(call: CallIndex, source: CallIndex): void {
    if (call === NONE) return;
    if (source === NONE) this.lacksSource[call] = 1;
    else this.add(call, source);
  }

  private noteSend(call: CallIndex, to: number): void {
    if (call === NONE) return;
    const known = this.sentTo[call];
    this.sentTo[call] = known === NONE || known === to ? to : SEVERAL;
  }

  private addMessage(row: number): void {
    const { messages, calls, channels } = this.trace;
    const start = messages.sendStart.get(row);
    const done = messages.sendDone.get(row);
    const received = messages.receiveDone.get(row);
    const to = channels.to.get(messages.channel.get(row));
    this.addIfKnown(received, start);
    this.addIfKnown(messages.probe.get(row), start);
    this.noteSend(start, to);
    this.noteSend(done, to);
    if (start !== NONE && received !== NONE)
      this.receivedAt[start] = Math.max(this.receivedAt[start] as number, calls.exit.get(received));
    if (done === NONE) return;
    const poster = messages.receivePost.get(row) === NONE ? received : messages.receivePost.get(row);
    const isSynchronous = start !== NONE && this.isSynchronous[calls.site.get(start)] === 1;
    const isRendezvous = isSynchronous || messages.bytes.get(row) > RENDEZVOUS_BYTES;
    if (poster === NONE || (isRendezvous && calls.enter.get(poster) < calls.exit.get(done)))
      this.addIfKnown(done, poster);
  }

  /** A member that outlasted the last arrival is taken to need them all, unless the times show which is the root. */
  private addCollective(row: number): void {
    const { collectives, members } = this.trace;
    const before = this.members.length;
    for (let member = collectives.firstMember.get(row); member !== NONE; member = members.next.get(member))
      if (members.start.get(member) !== NONE) this.members.push(members.start.get(member));
    const isWhole = this.members.length - before >= collectives.size.get(row);
    const family = isWhole ? this.familyIfEager(row) : null;
    if (family === 'bcast' || family === 'scatter') this.keepOnlyRoot(before);
    const leaf = family === 'reduce' || family === 'gather' ? this.lateLeaf(before) : NONE;
    const last = this.closeMeeting(before);
    for (let member = collectives.firstMember.get(row); member !== NONE; member = members.next.get(member)) {
      const done = members.done.get(member);
      if (done === NONE) continue;
      this.sentTo[done] = COLLECTIVE;
      if (!isWhole) this.lacksSource[done] = 1;
      if (done !== leaf) this.join(done, last);
    }
  }

  /** Of a collective that blocks, and is so small that whoever has data can send it and leave. */
  private familyIfEager(row: number): string | null {
    const { trace } = this;
    const { start, done, next } = trace.members;
    const first = trace.collectives.firstMember.get(row);
    if (start.get(first) === NONE || trace.has(start.get(first), CallFlag.synchronising)) return null;
    for (let member = first; member !== NONE; member = next.get(member))
      if (start.get(member) !== done.get(member) || trace.has(start.get(member), CallFlag.large)) return null;
    return this.sites[trace.calls.site.get(start.get(first))]?.family ?? null;
  }

  /** Of the members from that row on, the last to come by then. */
  private lastToCome(firstMember: number, time: number): CallIndex {
    const { enter } = this.trace.calls;
    let last = NONE;
    for (let at = firstMember; at < this.members.length; at++) {
      const call = this.members.get(at);
      if (enter.get(call) <= time && (last === NONE || enter.get(call) > enter.get(last))) last = call;
    }
    return last;
  }

  /** Nobody leaves a broadcast before its root has come, and somebody does at once then. */
  private keepOnlyRoot(firstMember: number): void {
    let firstExit = Number.POSITIVE_INFINITY;
    for (let at = firstMember; at < this.members.length; at++)
      firstExit = Math.min(firstExit, this.trace.calls.exit.get(this.members.get(at)));
    const root = this.lastToCome(firstMember, firstExit + this.clockErrorNs);
    this.members.length = firstMember;
    this.members.push(root);
  }

  /** The last to come to a reduction, if another waited for it. Then that one needs its data, and not the reverse. */
  private lateLeaf(firstMember: number): CallIndex {
    const last = this.lastToCome(firstMember, Number.POSITIVE_INFINITY);
    for (let at = firstMember; at < this.members.length; at++) {
      const call = this.members.get(at);
      if (this.states.partner[call] === last && this.states.length(call) >= SHORTEST_WAIT_NS) return last;
    }
    return NONE;
  }

  /** Makes a meeting of the members from that row on, and returns when the last of them came. */
  private closeMeeting(firstMember: number): number {
    let last = Number.NEGATIVE_INFINITY;
    for (let at = firstMember; at < this.members.length; at++)
      last = Math.max(last, this.trace.calls.enter.get(this.members.get(at)));
    this.membersEnd.push(this.members.length);
    return last;
  }

  private join(call: CallIndex, lastArrival: number): void {
    if (Number.isFinite(lastArrival) && lastArrival <= this.trace.calls.exit.get(call) + this.clockErrorNs)
      this.add(call, ~(this.membersEnd.length - 1));
  }

  /** Wait states know of late receivers, and of messages that needed their sender to progress. MPI_Init meets too. */
  private addWaitsAndStart(isInit: Uint8Array): void {
    const { states, trace } = this;
    const before = this.members.length;
    for (let call = 0; call < this.first.length; call++) {
      if (isInit[trace.calls.site.get(call)]) this.members.push(call);
      const partner = states.partner[call] as number;
      if (partner === NONE || states.length(call) < SHORTEST_WAIT_NS) continue;
      // Where only a receive's completion was kept, that began after the wait ended.
      if (trace.calls.enter.get(partner) <= trace.calls.exit.get(call)) this.add(call, partner);
    }
    const last = this.closeMeeting(before);
    for (let at = before; at < this.members.length; at++) this.join(this.members.get(at), last);
  }
}
