/** Takes a process's file apart, changes it, and puts it together with the right lengths and checksums. */
import fc from 'fast-check';
import { checksum } from '../../src/sources/recording/chunks.js';
import { Fields } from '../../src/sources/recording/fields.js';
import { CHUNK_HEADER_SIZE, ChunkKind, FILE_HEADER_SIZE } from '../../src/sources/recording/format.js';

export function encode(value) {
  const bytes = [];
  let rest = BigInt(value);
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return [...bytes, Number(rest)];
}

export const text = (string) => [...encode(Buffer.byteLength(string)), ...Buffer.from(string)];

/** A record's fields are lists of bytes, a number each. A string is several of them. */
function splitNumbers(bytes) {
  const fields = [[]];
  for (const byte of bytes) if (fields.at(-1).push(byte) && byte < 128) fields.push([]);
  return fields.filter((field) => field.length > 0);
}

const NUMBERS_IN_A_ROW = {
  [ChunkKind.samples]: 4,
  [ChunkKind.stalls]: 3,
  [ChunkKind.packedSamples]: 1,
  [ChunkKind.packedCalls]: 1,
  [ChunkKind.cudaTimeline]: 1,
};

/** Calls, samples, stalls and the numbers of packed chunks and of CUDA's timeline are taken for records without a kind. */
function parseRecords(chunkKind, payload) {
  const records = [];
  const reader = new Fields(payload);
  while (reader.hasMore) {
    if (chunkKind in NUMBERS_IN_A_ROW) {
      const fields = Array.from({ length: NUMBERS_IN_A_ROW[chunkKind] }, () => encode(reader.number()));
      records.push({ kind: null, fields });
      continue;
    }
    const kind = chunkKind === ChunkKind.calls ? null : reader.number();
    records.push({ kind, fields: splitNumbers(reader.bytes(payload.length)) });
  }
  return records;
}

/** Leaves out the snapshots. */
export function parseFile(bytes) {
  const chunks = [];
  for (let at = FILE_HEADER_SIZE; at < bytes.length; ) {
    const [length, kind, thread] = [4, 8, 12].map((offset) => bytes.readUInt32LE(at + offset));
    const [start, end] = [16, 24].map((offset) => bytes.readBigUInt64LE(at + offset));
    at += CHUNK_HEADER_SIZE;
    if (kind !== ChunkKind.slot)
      chunks.push({ kind, thread, start, end, records: parseRecords(kind, bytes.subarray(at, at + length)) });
    at += length + (-length & 3);
  }
  return { header: bytes.subarray(0, FILE_HEADER_SIZE), chunks };
}

function frame({ kind, thread = 0, start = 0n, end = 0n }, payload) {
  const chunk = Buffer.concat([Buffer.alloc(CHUNK_HEADER_SIZE), payload, Buffer.alloc(-payload.length & 3)]);
  for (const [index, value] of [payload.length, kind, thread].entries())
    chunk.writeUInt32LE(Number(BigInt.asUintN(32, BigInt(value))), 4 + 4 * index);
  for (const [index, value] of [start, end].entries())
    chunk.writeBigUInt64LE(BigInt.asUintN(64, value), 16 + 8 * index);
  chunk.writeUInt32LE(checksum(kind === ChunkKind.slot ? chunk.subarray(0, CHUNK_HEADER_SIZE) : chunk), 0);
  return chunk;
}

function buildChunk(chunk) {
  const payload = chunk.records.flatMap(({ kind, fields }) => {
    const bytes = fields.flat();
    const length = chunk.kind in NUMBERS_IN_A_ROW ? [] : encode(bytes.length);
    return [...(kind === null ? [] : encode(kind)), ...length, ...bytes];
  });
  const built = frame(chunk, Buffer.from(payload));
  if (!chunk.isInSnapshot) return built;
  return frame({ kind: ChunkKind.slot }, frame({ kind: ChunkKind.snapshot, end: chunk.end }, built));
}

export function buildFile({ header, chunks }) {
  return Buffer.concat([header, ...chunks.filter(({ records }) => records.length > 0).map(buildChunk)]);
}

const pick = (items, choice) => items[choice % items.length];

/** By kind first, so that rare kinds are changed as often as common ones. */
function pickRecord({ chunks }, { kindChoice, choice }) {
  const all = chunks.flatMap((chunk) =>
    chunk.records.map((record) => ({ chunk, record, label: `${chunk.kind} ${record.kind}` })),
  );
  const label = pick([...new Set(all.map((each) => each.label))], kindChoice);
  return pick(
    all.filter((each) => each.label === label),
    choice,
  );
}

const EDITS = {
  setField: ({ record: { fields } }, { field, value }) =>
    fields.splice(field % fields.length, 1, encode(value)),
  cutFields: ({ record: { fields } }, { field }) => fields.splice(1 + (field % fields.length)),
  setKind: ({ record }, { value }) => Object.assign(record, { kind: record.kind && value % 90n }),
  drop: ({ chunk: { records }, record }) => records.splice(records.indexOf(record), 1),
  dropKind: ({ record }, _edit, file) => {
    for (const chunk of file.chunks) chunk.records = chunk.records.filter(({ kind }) => kind !== record.kind);
  },
  /** With one field counting up. */
  repeat: ({ chunk, record }, { field, value, copies }) => {
    const copy = (_, index) => ({
      ...record,
      fields: record.fields.with(field % record.fields.length, encode(value + BigInt(index))),
    });
    chunk.records = chunk.records.concat(Array.from({ length: copies }, copy));
  },
  setHeader: ({ chunk }, { field, value }) =>
    Object.assign(chunk, { [pick(['kind', 'thread', 'start', 'end'], field)]: value }),
  moveToSnapshot: ({ chunk }) => Object.assign(chunk, { isInSnapshot: true }),
  endThere: ({ chunk }, _edit, { chunks }) => chunks.splice(chunks.indexOf(chunk) + 1),
};

const anyValue = fc.oneof(
  fc.bigInt(0n, 8n),
  fc.bigInt(0n, 200n),
  fc.tuple(fc.bigInt(0n, 69n), fc.bigInt(-1n, 1n)).map(([bits, offset]) => 2n ** bits + offset),
);

export function anyEdit(mostCopies) {
  return fc.noBias(
    fc.record({
      name: fc.oneof(fc.constant('setField'), fc.constantFrom(...Object.keys(EDITS))),
      kindChoice: fc.nat(999),
      choice: fc.nat(999),
      field: fc.nat(59),
      value: anyValue,
      copies: fc.nat(mostCopies),
    }),
  );
}

export function applyEdit(file, edit) {
  const target = pickRecord(file, edit);
  if (target?.record.fields.length > 0) EDITS[edit.name](target, edit, file);
}
