/** The collector queues calls as version 1 stored them, so that version's reader says what packing must give back. */
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { emptyTimeline, Part } from '../../src/model/profile.js';
import { TickClock } from '../../src/sources/recording/clock.js';
import { CHUNK_HEADER_SIZE, ChunkKind, Damage } from '../../src/sources/recording/format.js';
import { unpackedBytes } from '../../src/sources/recording/packed-calls.js';
import { TimelineReader } from '../../src/sources/recording/timeline.js';
import { encode } from '../fuzz/recording-edits.js';
import { needs } from '../support/needs.js';
import { build } from '../support/programs.js';
import { SANITIZED, source, withParts } from './support.js';

const SITES = Float64Array.from({ length: 40 }, (_, id) => id);
const IDS = { samplePeriodNs: 1, stackCount: 0, siteIds: SITES, siteRows: SITES, numbering: [] };
const CLOCK = { ticks: Float64Array.of(0, 1e9), times: Float64Array.of(0, 1e9) };

const isReceived = (kind) => kind === Part.received || kind === Part.receivedOutOfOrder;

/** Repeats the shapes in turn. A part's `step` moves its number on, and a receive was posted `back` calls before. */
function queue(shapes, times) {
  const [numbers, enters] = [new Map(), []];
  let exit = 0;
  return Buffer.from(
    times.flatMap(([gap, duration], call) => {
      const { site, inWindow, bytes, parts } = shapes[call % shapes.length];
      enters.push(exit + gap);
      exit += gap + duration;
      const fields = [
        gap + duration,
        duration,
        site * 8 + inWindow + (bytes ? 2 : 0),
        ...(bytes ? [bytes] : []),
      ];
      for (const { kind, communicator, peer, tag, step, back, value } of parts) {
        const key = [kind, communicator, peer, tag].join();
        numbers.set(key, ((numbers.get(key) ?? 0) + step) >>> 0);
        const stored = isReceived(kind) && back <= call ? enters[call] - enters[call - back] : value;
        fields.push(kind * 8 + 7, peer, numbers.get(key), communicator, tag, stored);
      }
      const content = fields.flatMap(encode);
      return [...encode(content.length), ...content];
    }),
  );
}

function chunksIn(bytes) {
  const chunks = [];
  for (let at = 0; at < bytes.length; ) {
    const [length, kind, start] = [
      bytes.readUInt32LE(at + 4),
      bytes.readUInt32LE(at + 8),
      bytes.readBigUInt64LE(at + 16),
    ];
    at += CHUNK_HEADER_SIZE;
    chunks.push({ kind, start: Number(start), payload: bytes.subarray(at, at + length) });
    at += length + (-length & 3);
  }
  return chunks;
}

function read(chunks, from = -Infinity) {
  const reader = new TimelineReader(IDS, new TickClock(CLOCK), emptyTimeline());
  reader.from = from;
  for (const chunk of chunks) reader.read(chunk, 0);
  const { calls, parts } = reader.timeline;
  return [calls, parts].map((table) => Object.values(table).map((column) => column.toArray().join()));
}

const anyPart = fc.record({
  kind: fc.integer({ min: 1, max: 13 }),
  communicator: fc.nat(2),
  peer: fc.nat(2),
  tag: fc.constantFrom(0, 7, 2 ** 31 - 1),
  step: fc.constantFrom(1, 1, 1, 0, -1, 2 ** 31),
  back: fc.nat(6),
  value: fc.constantFrom(0, 8, 2 ** 40),
});
const anyShape = fc.record({
  site: fc.nat(3),
  inWindow: fc.nat(1),
  bytes: fc.constantFrom(0, 0, 2 ** 35),
  parts: fc.array(anyPart, { maxLength: 4 }),
});
const anyTime = fc.oneof(fc.nat(3), fc.nat(2 ** 33));

const exchange = (peer) => [
  {
    site: 0,
    inWindow: 1,
    parts: [{ kind: Part.receivePosted, communicator: 1, peer, tag: 0, step: 1, value: 0 }],
  },
  {
    site: 1,
    inWindow: 1,
    parts: [{ kind: Part.send, communicator: 1, peer, tag: 0, step: 1, value: 9000 + peer }],
  },
  {
    site: 2,
    inWindow: 1,
    parts: [{ kind: Part.received, communicator: 1, peer, tag: 0, step: 1, back: 2, value: 0 }],
  },
];
const steadily = (count) => Array.from({ length: count }, (_, call) => [call % 50, 1 + (call % 90)]);

describe.skipIf(!needs('gcc'))('packed calls', () => {
  let pack: (queued: Buffer) => ReturnType<typeof chunksIn>;
  beforeAll(async () => {
    const parts = withParts('mpi/packing.c', 'writer/buffer.c', 'core/map.c', 'core/memory.c');
    const program = await build(source('pack_calls.c'), [...SANITIZED, ...parts]);
    pack = (input) => chunksIn(execFileSync(program, { input }));
  });
  const expectSame = (queued, from) => {
    const packed = pack(queued);
    expect(read(packed, from)).toEqual(read([{ kind: ChunkKind.calls, start: 0, payload: queued }], from));
    return packed;
  };

  it('read as they were queued, from the start or from any moment', () => {
    const shapes = fc.array(anyShape, { minLength: 1, maxLength: 8 });
    const times = fc.array(fc.tuple(anyTime, anyTime), { minLength: 1, maxLength: 80, size: 'max' });
    const property = fc.property(shapes, times, fc.constantFrom(0, 2 ** 35), (shapes, times, from) => {
      expectSame(queue(shapes, times), from);
    });
    fc.assert(property, { seed: 22, numRuns: 60 });
  });

  it('take little more than their times when they repeat, in chunks that each stand alone', () => {
    const queued = queue([1, 2, 3, 4, 5, 6].flatMap(exchange), steadily(10_000));
    const packed = expectSame(queued);
    expect(packed.length).toBe(3);
    expect(packed.reduce((sum, { payload }) => sum + payload.length, 0)).toBeLessThan(2.1 * 10_000);
    expect(packed.reduce((sum, { payload }) => sum + unpackedBytes(payload), 0)).toBe(queued.length);
    expect(read(packed.slice(2))).toEqual(read(packed, packed[2].start + 1));
  });

  it("stay within a reader's limit when each completes hundreds of requests", () => {
    const parts = Array.from({ length: 300 }, (_, tag) => ({ ...exchange(1)[1].parts[0], tag }));
    expectSame(queue([{ site: 0, inWindow: 1, parts }], steadily(200)));
  });
});

it.each([
  ['repeats a call before its first', [1e6, 1, 0, 3], /repeats one that does not exist/],
  ['understates its size', [7, 1, 0, 0, 0, 1, 0, 3], /than its size allows/],
  ['begins with a repeat', [1e6, 0, 0], /repeats one that does not exist/],
  ['names a stream that it lacks', [1e6, 1, 0, 0, 3, 1, 0, 0], /stream of messages that does not exist/],
  ['has a receive posted before its first call', [1e6, 1, 0, 0, 7, 0, 5, 1, 1, 0, 1, 3], /posted by a call/],
  ['has too many calls', [1e6, 1, 0, 0, 0, 1, 0, 3, ...Array(2 * 4095).fill(0)], /more than 4,096 calls/],
  [
    'repeats a large call for nothing',
    [
      1e6,
      1,
      0,
      0,
      127,
      0,
      1,
      1,
      1,
      0,
      1,
      0,
      ...Array(40).fill([1, 2, 0]).flat(),
      1,
      0,
      3,
      ...Array(900).fill(0),
    ],
    /more calls and messages than its size allows/,
  ],
])('a packed chunk that %s is damaged', (_, bytes, why) => {
  const payload = Uint8Array.from([...encode(bytes[0]), ...bytes.slice(1)]);
  const reading = () => read([{ kind: ChunkKind.packedCalls, start: 0, payload }]);
  expect(reading).toThrow(Damage);
  expect(reading).toThrow(why);
});
