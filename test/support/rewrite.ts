/** Changes the facts in a short run's file, and keeps its checksums right. */
import { readFileSync, writeFileSync } from 'node:fs';
import { checksum } from '../../src/sources/recording/chunks.js';
import { Fields } from '../../src/sources/recording/fields.js';
import {
  CHUNK_HEADER_SIZE,
  ChunkKind,
  FILE_HEADER_SIZE,
  RecordKind,
} from '../../src/sources/recording/format.js';

const SECOND = 1_000_000_000n;

function encode(value) {
  const rest = BigInt(value) >> 7n;
  return rest === 0n ? [Number(value)] : [Number(BigInt(value) & 127n) | 128, ...encode(rest)];
}

/** A string as a record holds it. */
export function sized(text: string): number[] {
  return [...encode(Buffer.byteLength(text)), ...Buffer.from(text)];
}

function changeRecords(payload, change) {
  const fields = new Fields(payload);
  const bytes = [];
  fields.forEachRecord((kind) => {
    const content = change(kind, [...payload.subarray(fields.position, fields.end)], fields);
    if (content !== null) bytes.push(...encode(kind), ...encode(content.length), ...content);
  });
  return Buffer.from(bytes);
}

/** `change` gives a record's new bytes, or null to drop it. */
export function rewriteFacts(path, change) {
  const file = readFileSync(path);
  const pieces = [file.subarray(0, FILE_HEADER_SIZE)];
  for (let at = FILE_HEADER_SIZE; at < file.length; ) {
    const header = file.subarray(at, at + CHUNK_HEADER_SIZE);
    const length = header.readUInt32LE(4);
    const size = CHUNK_HEADER_SIZE + length + (-length & 3);
    let chunk = file.subarray(at, at + size);
    if (header.readUInt32LE(8) === ChunkKind.facts) {
      const payload = changeRecords(chunk.subarray(CHUNK_HEADER_SIZE, CHUNK_HEADER_SIZE + length), change);
      chunk = Buffer.concat([header, payload, Buffer.alloc(-payload.length & 3)]);
      chunk.writeUInt32LE(payload.length, 4);
      chunk.writeUInt32LE(checksum(chunk), 0);
    }
    pieces.push(chunk);
    at += size;
  }
  writeFileSync(path, Buffer.concat(pieces));
}

/** As if the node's clocks had been ahead by `offsetNs` at first, and fast by `ppm`. */
export function moveClocks(path, offsetNs, ppm) {
  let firstNs = null;
  rewriteFacts(path, (kind, content, fields) => {
    if (kind !== RecordKind.anchor) return content;
    const ticks = fields.number();
    const clocks = [0, 1].map(() => BigInt(fields.number()) * SECOND + BigInt(fields.number()));
    firstNs ??= clocks[1];
    const shift = BigInt(offsetNs) + ((clocks[1] - firstNs) * BigInt(ppm)) / 1_000_000n;
    return [ticks, ...clocks.flatMap((ns) => [(ns + shift) / SECOND, (ns + shift) % SECOND])].flatMap(encode);
  });
}
