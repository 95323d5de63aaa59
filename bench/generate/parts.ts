/** Numbers one rank's messages and collectives, and writes what each call did with them. */
import { zigzag } from './bytes.js';
import { type Call, type Direction, opposite } from './calls.js';
import { type Job, Stream } from './job.js';
import { noise, streamOf } from './noise.js';
import type { CallPacker } from './packing.js';

const Part = { send: 1, sendStarted: 2, sendDone: 3, posted: 4, received: 5, collective: 8 } as const;
const ROOT = 0;
const NO_PEER = -1;
/** Messages above this size differ from rank to rank, by up to a fifth. */
const SMALL_BYTES = 64;

export class Parts {
  /** On a narrow grid one rank is the neighbour in several directions, which then share a channel. */
  readonly peers: number[];
  private readonly peerIndices: number[];
  private readonly sizeFactor: number;
  /** By peer. */
  private readonly sent: number[];
  private readonly received: number[];
  /** By direction: the requests that are pending. */
  private readonly sendNumbers = [0, 0, 0, 0, 0, 0];
  private readonly receiveNumbers = [0, 0, 0, 0, 0, 0];
  private readonly postedAt = new Float64Array(6);
  private collectives = 0;

  constructor(job: Job, rank: number) {
    const neighbours = job.neighbours.map((byRank) => byRank[rank] as number);
    this.peers = [...new Set(neighbours)];
    this.peerIndices = neighbours.map((peer) => this.peers.indexOf(peer));
    this.sent = this.peers.map(() => 0);
    this.received = this.peers.map(() => 0);
    this.sizeFactor = 0.9 + 0.2 * noise(streamOf(job.seed, Stream.sizes), rank);
  }

  peerIndex(direction: Direction): number {
    return this.peerIndices[direction] as number;
  }

  sizeOf({ bytes }: Call): number {
    return bytes > SMALL_BYTES ? 8 * Math.round((bytes * this.sizeFactor) / 8) : bytes;
  }

  /** `size` is in bytes, and `entry` in ticks. */
  write(to: CallPacker, { site, directions }: Call, size: number, entry: number): void {
    const direction = directions[0] ?? 0;
    switch (site.name) {
      case 'Send':
      case 'Isend':
        this.send(to, site.name === 'Send' ? Part.send : Part.sendStarted, direction, size);
        break;
      case 'Irecv':
        this.post(direction, entry);
        this.receivePart(to, Part.posted, direction);
        break;
      case 'Sendrecv':
        this.send(to, Part.send, direction, size);
        this.post(direction, entry);
        this.receivePart(to, Part.received, direction);
        break;
      case 'Wait':
        this.receivePart(to, Part.received, direction);
        break;
      case 'Waitall':
        for (const each of directions) this.receivePart(to, Part.received, each);
        for (const each of directions) this.sendPart(to, Part.sendDone, each, size);
        break;
      case 'Allreduce':
      case 'Barrier':
      case 'Bcast':
        to.part(Part.collective, site.name === 'Bcast' ? ROOT : NO_PEER, ++this.collectives, size);
    }
  }

  /** The fields of records 52 and 53. */
  counts(): { collectives: number[]; messages: number[] } {
    const channels = (kind: number, counts: number[]): number[] =>
      this.peers.flatMap((peer, index) => [4 + kind, zigzag(peer), 0, (counts[index] as number) + 1]);
    return {
      collectives: [1, this.collectives, 0],
      messages: [...channels(0, this.sent), ...channels(1, this.received)],
    };
  }

  private send(to: CallPacker, kind: number, direction: Direction, size: number): void {
    const peer = this.peerIndex(direction);
    this.sent[peer] = this.sendNumbers[direction] = (this.sent[peer] as number) + 1;
    this.sendPart(to, kind, direction, size);
  }

  private post(direction: Direction, entry: number): void {
    const peer = this.peerIndex(opposite(direction));
    this.received[peer] = this.receiveNumbers[direction] = (this.received[peer] as number) + 1;
    this.postedAt[direction] = entry;
  }

  private sendPart(to: CallPacker, kind: number, direction: Direction, size: number): void {
    const peer = this.peers[this.peerIndex(direction)] as number;
    to.part(kind, peer, this.sendNumbers[direction] as number, size);
  }

  private receivePart(to: CallPacker, kind: number, direction: Direction): void {
    const peer = this.peers[this.peerIndex(opposite(direction))] as number;
    const posted = kind === Part.received ? (this.postedAt[direction] as number) : 0;
    to.part(kind, peer, this.receiveNumbers[direction] as number, posted);
  }
}
