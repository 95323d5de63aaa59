/** Reads the records that say where a thread stands. Each period's replace those of the period before. */

import { NO_RANK, NO_STACK, type Thread } from '../../model/profile.js';
import { AWAITED_KINDS, BLOCK_REASONS, type ChannelCount, type Progress } from '../../model/standing.js';
import { MAX_RANKS, type Rank } from '../../model/units.js';
import type { Definitions } from './definitions.js';
import type { Fields } from './fields.js';
import { atMost, LIMITS, RecordKind } from './format.js';
import { optionalStackRow, peerRank, siteRow } from './id-tables.js';

const CHANNEL_KINDS = ['sent', 'received', 'wildcard', undefined] as const;

export class StandingReader {
  constructor(private readonly definitions: Definitions) {}

  beginPeriod(thread: Thread): void {
    thread.unfinishedCall = null;
    thread.position = undefined;
    thread.polling = undefined;
  }

  /** Says whether the record is of a kind that it knows. */
  read(kind: number, fields: Fields, thread: Thread): boolean {
    const { profile } = this.definitions;
    if (kind === RecordKind.inCall) this.readCall(fields, thread);
    else if (kind === RecordKind.position) this.readPosition(fields, thread);
    else if (kind === RecordKind.polling) this.readPolling(fields, thread);
    else if (kind === RecordKind.awaited) this.readAwaited(fields, thread);
    else if (kind === RecordKind.progress) profile.progress = newProgress(fields, thread);
    else if (profile.progress === undefined) return false;
    else if (kind === RecordKind.collectiveCounts) this.readCollectiveCounts(fields, profile.progress);
    else if (kind === RecordKind.messageCounts) profile.progress.channels = this.readChannels(fields);
    else if (kind === RecordKind.pastCollective) this.readPastCollective(fields, profile.progress);
    else return false;
    return true;
  }

  private time(fields: Fields): number {
    return this.definitions.clock.time(fields.number());
  }

  private site(fields: Fields): number {
    return siteRow(this.definitions.ids, fields.number());
  }

  /** Null for a process that was not recorded, which must not read as any source. */
  private peer(fields: Fields): Rank | null {
    const stored = atMost(fields.signed(), MAX_RANKS, 'ranks');
    const rank = peerRank(this.definitions.ids, stored);
    return stored >= 0 && rank < 0 ? null : rank;
  }

  private communicatorId(index: number): number | undefined {
    return this.definitions.profile.communicators.get(index)?.id;
  }

  private readCall(fields: Fields, thread: Thread): void {
    thread.unfinishedCall = { site: this.site(fields), since: this.time(fields), awaited: [] };
  }

  private readPosition(fields: Fields, thread: Thread): void {
    const readStack = (): number => optionalStackRow(this.definitions.ids, fields.number());
    const sample = { stack: readStack(), time: this.time(fields) };
    const stored = fields.number();
    const blocked = {
      reason: BLOCK_REASONS[stored - 1] ?? 'other',
      stack: readStack(),
      since: this.time(fields),
    };
    thread.position = {
      sample: sample.stack === NO_STACK ? null : sample,
      blocked: stored === 0 ? null : blocked,
    };
  }

  private readPolling(fields: Fields, thread: Thread): void {
    thread.polling = {
      site: this.site(fields),
      since: this.time(fields),
      lastPoll: this.time(fields),
      ns: this.definitions.clock.duration(fields.number()),
    };
  }

  private readAwaited(fields: Fields, { unfinishedCall }: Thread): void {
    const kind = AWAITED_KINDS[fields.number()] ?? 'unknown';
    const communicator = this.communicatorId(fields.number());
    const peer = this.peer(fields);
    unfinishedCall?.awaited.push({
      kind: communicator === undefined || peer === null ? 'unknown' : kind,
      communicator: communicator ?? 0,
      peer: peer ?? NO_RANK,
      tag: fields.signed(),
      number: fields.number() || null,
    });
  }

  private readCollectiveCounts(fields: Fields, { communicators }: Progress): void {
    while (fields.hasMore) {
      const id = this.communicatorId(fields.number());
      const counts = { collectives: fields.number(), hasDoubtfulReceives: fields.number() !== 0 };
      if (id !== undefined) communicators.set(id, counts);
    }
  }

  private readChannels(fields: Fields): ChannelCount[] {
    const channels: ChannelCount[] = [];
    while (fields.hasMore) {
      const indexAndKind = fields.number();
      const kind = CHANNEL_KINDS[indexAndKind % CHANNEL_KINDS.length];
      const communicator = this.communicatorId(Math.floor(indexAndKind / CHANNEL_KINDS.length));
      const [peer, tag, stored] = [this.peer(fields), fields.signed(), fields.number()];
      if (kind !== undefined && communicator !== undefined && peer !== null)
        channels.push({ kind, communicator, peer, tag, count: stored === 0 ? null : stored - 1 });
    }
    return channels;
  }

  private readPastCollective(fields: Fields, { pastCollectives }: Progress): void {
    const communicator = this.communicatorId(fields.number());
    const past = { number: fields.number(), site: this.site(fields), root: this.peer(fields) ?? NO_RANK };
    if (communicator !== undefined && pastCollectives.length < LIMITS.pastCollectives)
      pastCollectives.push({ communicator, ...past });
  }
}

function newProgress(fields: Fields, { end }: Thread): Progress {
  const isSerialized = fields.number() !== 0;
  return { time: end, isSerialized, communicators: new Map(), channels: null, pastCollectives: [] };
}
