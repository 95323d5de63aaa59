/** The timeline's arrows: each rank lists the ends of messages among its segments, and the merge matches them. */
import { getOrCreate } from '../../model/collections.js';
import type { Timelines } from '../../model/detail.js';
import { Part } from '../../model/profile.js';
import { type MessageEnds, MessageMatcher, NONE } from '../messages.js';
import { NO_CALL } from './track.js';

export interface ArrowEnd {
  channel: string;
  number: number;
  /** Null at the receiving end. */
  bytes: number | null;
  segment: number;
}

/** `calls` are those of a lane's segments, which count from `firstSegment`. False when not all ends had room. */
export function addEnds(
  ends: ArrowEnd[],
  messages: MessageEnds<string>,
  calls: readonly number[],
  firstSegment: number,
  maxEnds: number,
): boolean {
  for (const [segment, call] of calls.entries()) {
    if (call === NO_CALL || call === calls[segment - 1]) continue;
    for (const { channel, number, bytes } of [...messages.sentBy(call), ...messages.receivedBy(call)]) {
      if (channel === null || number === null) continue;
      if (ends.length >= maxEnds) return false;
      ends.push({ channel, number, bytes, segment: firstSegment + segment });
    }
  }
  return true;
}

/** `starts` are the segments'. An end whose other end was not kept gives no arrow. */
export function joinEnds(ends: readonly ArrowEnd[], starts: Float64Array): Timelines['messages'] {
  const matcher = new MessageMatcher();
  const channels = new Map<string, number>();
  for (const { channel, number, bytes, segment } of ends) {
    const row = getOrCreate(channels, channel, () => channels.size);
    // The ranks have put their receives in posting order, so no times are needed.
    matcher.add(bytes === null ? Part.received : Part.send, row, number, bytes ?? 0, segment, 0);
  }
  const { sendStart, receiveDone, bytes } = matcher.messages;
  const rows = Array.from({ length: bytes.length }, (_, row) => row)
    .filter((row) => sendStart.get(row) !== NONE && receiveDone.get(row) !== NONE)
    .sort((a, b) => (starts[sendStart.get(a)] as number) - (starts[sendStart.get(b)] as number));
  return {
    from: Uint32Array.from(rows, (row) => sendStart.get(row)),
    to: Uint32Array.from(rows, (row) => receiveDone.get(row)),
    bytes: Float32Array.from(rows, (row) => bytes.get(row)),
  };
}
