/**
 * Decodes the chunks of collector/mpi/packing.c. A call's shape is all of it but its times. Most calls repeat the shape
 * of an earlier one in their chunk, so ids are looked up only once for each shape.
 */
import { Part, type Timeline } from '../../model/profile.js';
import { Column, IndexColumn } from '../../model/table.js';
import { MAX_RANKS, type ProcessTime } from '../../model/units.js';
import type { TickClock } from './clock.js';
import { Fields } from './fields.js';
import { atMost, CallFlag, Damage, FLAG_VALUES, LIMITS } from './format.js';
import { bucketOf, type IdTables, peerRank, siteRow } from './id-tables.js';

/** Which calls are wanted, and where they go. */
export interface CallReading {
  ids: IdTables;
  clock: TickClock;
  timeline: Timeline;
  from: ProcessTime;
  to: ProcessTime;
  withParts: boolean;
}

/** Above what packing can gain, so that a damaged length can't make work out of nothing. */
const MAX_PACKING_RATIO = 128;

/** The least that each takes unpacked. */
const LEAST_BYTES = { call: 4, part: 3 };

/** A measure of how much the chunk holds, which is the same for both versions of the format. */
export function unpackedBytes(payload: Uint8Array): number {
  return Math.min(new Fields(payload).number(), MAX_PACKING_RATIO * payload.length);
}

// The tables of the chunk that is being read. Each chunk starts them anew, in the same memory.

/** A stream is the parts of one kind, communicator, peer and tag. `number` is that of its last part. */
const streams = {
  kind: new Column(),
  communicator: new Column(),
  peer: new Column(),
  tag: new Column(),
  number: new Column(),
};
const shapeParts = { stream: new IndexColumn(), step: new Column(), value: new Column() };
/** By the call that gave the shape in full. */
const shapes = {
  site: new Int32Array(LIMITS.packedCalls),
  inWindow: new Uint8Array(LIMITS.packedCalls),
  bytes: new Float64Array(LIMITS.packedCalls),
  partsStart: new Int32Array(LIMITS.packedCalls),
  partsEnd: new Int32Array(LIMITS.packedCalls),
};
/** By call. */
const shapeOf = new Int32Array(LIMITS.packedCalls);
const enterTicks = new Float64Array(LIMITS.packedCalls);

function readStream(fields: Fields, ids: IdTables): void {
  streams.kind.push(fields.number());
  streams.communicator.push(fields.number());
  streams.peer.push(peerRank(ids, atMost(fields.number(), MAX_RANKS, 'ranks') - 1));
  streams.tag.push(fields.number());
  streams.number.push(fields.number() - 1);
}

function readShapePart(fields: Fields, ids: IdTables): void {
  const id = fields.number();
  if (id > streams.kind.length) throw new Damage('a call names a stream of messages that does not exist');
  if (id === 0) readStream(fields, ids);
  shapeParts.stream.push((id || streams.kind.length) - 1);
  shapeParts.step.push(id === 0 ? 1 : fields.signed());
  shapeParts.value.push(fields.number());
}

function readShape(
  fields: Fields,
  { ids, withParts }: CallReading,
  call: number,
  siteAndFlags: number,
): void {
  const start = shapeParts.stream.length;
  fields.enter();
  const bytes = siteAndFlags & CallFlag.hasBytes ? fields.number() : 0;
  while (withParts && fields.hasMore) readShapePart(fields, ids);
  fields.leave();
  const end = shapeParts.stream.length;
  const isFirstValue = siteAndFlags & CallFlag.bytesAreFirstValue && end > start;
  shapes.site[call] = siteRow(ids, Math.floor(siteAndFlags / FLAG_VALUES));
  shapes.inWindow[call] = siteAndFlags & CallFlag.inWindow;
  shapes.bytes[call] = isFirstValue ? shapeParts.value.get(start) : bytes;
  shapes.partsStart[call] = start;
  shapes.partsEnd[call] = end;
}

/** An odd value counts the calls back to the one that posted the receive, and an even one ticks. */
function ticksSincePosting(stored: number, call: number): number {
  const amount = Math.floor(stored / 2);
  if ((stored & 1) === 0) return amount;
  if (amount > call) throw new Damage('a receive was posted by a call that does not exist');
  return (enterTicks[call] as number) - (enterTicks[call - amount] as number);
}

function addPart({ timeline: { parts }, clock }: CallReading, part: number, call: number): void {
  const stream = shapeParts.stream.get(part);
  const kind = streams.kind.get(stream);
  let value = shapeParts.value.get(part);
  if (kind === Part.received || kind === Part.receivedOutOfOrder)
    value = clock.duration(ticksSincePosting(value, call));
  else if (kind === Part.polled) value = clock.duration(value);
  parts.kind.push(kind);
  parts.communicator.push(streams.communicator.get(stream));
  parts.peer.push(streams.peer.get(stream));
  parts.tag.push(streams.tag.get(stream));
  parts.number.push(streams.number.get(stream));
  parts.value.push(value);
}

function clearTables(): void {
  const { kind, communicator, peer, tag, number } = streams;
  kind.length = communicator.length = peer.length = tag.length = number.length = 0;
  shapeParts.stream.length = shapeParts.step.length = shapeParts.value.length = 0;
}

export function unpackCalls(reading: CallReading, fields: Fields, thread: number, start: number): void {
  const { clock, from, to } = reading;
  const { calls, parts } = reading.timeline;
  let partsLeft = LIMITS.packedPartsAByte * fields.end;
  // Slices are cut by this size, so a chunk that understated it would fill the memory.
  let bytesLeft = fields.number();
  let distance = 0;
  clearTables();
  for (let call = 0, ticks = start, exit = from; fields.hasMore && exit <= to; call++) {
    atMost(call + 1, LIMITS.packedCalls, 'calls in a chunk');
    const gapAndFlag = fields.number();
    const duration = fields.number();
    const change = gapAndFlag & 1 ? fields.number() : 2 * distance + 1;
    let shape = call;
    if (change & 1) {
      distance = Math.floor(change / 2);
      if (distance === 0 || distance > call) throw new Damage('a call repeats one that does not exist');
      shape = shapeOf[call - distance] as number;
    } else readShape(fields, reading, call, change / 2);
    const enter = ticks + Math.floor(gapAndFlag / 2);
    shapeOf[call] = shape;
    enterTicks[call] = enter;
    ticks = enter + duration;
    exit = clock.time(ticks);

    const first = shapes.partsStart[shape] as number;
    const end = shapes.partsEnd[shape] as number;
    partsLeft -= end - first;
    bytesLeft -= LEAST_BYTES.call + LEAST_BYTES.part * (end - first);
    if (partsLeft < 0 || bytesLeft < 0)
      throw new Damage('a chunk has more calls and messages than its size allows');

    const isWanted = exit >= from;
    for (let part = first; part < end; part++) {
      streams.number.add(shapeParts.stream.get(part), shapeParts.step.get(part));
      if (isWanted) addPart(reading, part, call);
    }
    if (!isWanted) continue;
    calls.thread.push(thread);
    calls.enter.push(clock.time(enter));
    calls.exit.push(exit);
    calls.site.push(shapes.site[shape] as number);
    calls.bucket.push(bucketOf(duration));
    calls.bytes.push(shapes.bytes[shape] as number);
    calls.inWindow.push(shapes.inWindow[shape] as number);
    calls.partsEnd.push(parts.kind.length);
  }
}
