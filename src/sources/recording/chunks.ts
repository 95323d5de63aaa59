/** Splits a process's file into chunks, and checks them. */

import { closeSync, constants, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { InputError } from '../../model/errors.js';
import type { FileView } from '../../model/process.js';
import {
  atMost,
  CHUNK_HEADER_SIZE,
  ChunkKind,
  Damage,
  FILE_HEADER_SIZE,
  FORMAT_VERSION,
  LIMITS,
  MAGIC,
} from './format.js';

export interface Chunk {
  kind: number;
  thread: number;
  /** In ticks. */
  start: number;
  end: number;
  /** Where it begins in the file; of no meaning for a provisional one. */
  offset: number;
  /** Valid until the next chunk is read. */
  payload: Uint8Array;
  /** From a snapshot: newer than the rest, unless the file has since caught up with it. */
  isProvisional: boolean;
}

interface Header extends Pick<Chunk, 'kind' | 'thread' | 'start' | 'end'> {
  length: number;
  /** With the header and the padding. */
  size: number;
}

export const CUT_SHORT = 'it is cut short';
const READ_AHEAD_BYTES = 256 * 1024;
/** A file of up to this size can be held in memory. It is above the default budget of a timeline. */
const MAX_HELD_BYTES = 48 * 1024 * 1024;

function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

function parseHeader(words: DataView, at: number): Header {
  const length = words.getUint32(at + 4, true);
  return {
    length,
    size: CHUNK_HEADER_SIZE + Math.ceil(length / 4) * 4,
    kind: words.getUint32(at + 8, true),
    thread: words.getUint32(at + 12, true),
    start: words.getUint32(at + 16, true) + words.getUint32(at + 20, true) * 2 ** 32,
    end: words.getUint32(at + 24, true) + words.getUint32(at + 28, true) * 2 ** 32,
  };
}

function sumWords(words: DataView, start: number, end: number): number {
  let sum = 1;
  for (let at = start + 4; at < end; at += 4) {
    sum = Math.imul(((sum << 13) | (sum >>> 19)) ^ words.getInt32(at, true), 0x9e3779b1);
  }
  return sum >>> 0;
}

/** Of a whole chunk, but for the first word, which holds the result. */
export function checksum(chunk: Uint8Array): number {
  return sumWords(viewOf(chunk), 0, chunk.length);
}

function isIntact(words: DataView, at: number, size: number): boolean {
  return sumWords(words, at, at + size) === words.getUint32(at, true);
}

/** The chunks of a snapshot, or of its slot, up to the first that is cut short or fails its checksum. */
function* provisionalChunks(bytes: Uint8Array): Generator<Chunk> {
  const words = viewOf(bytes);
  for (let at = 0; at + CHUNK_HEADER_SIZE <= bytes.length; ) {
    const { size, length, ...header } = parseHeader(words, at);
    if (at + size > bytes.length || !isIntact(words, at, size)) return;
    const payload = bytes.subarray(at + CHUNK_HEADER_SIZE, at + CHUNK_HEADER_SIZE + length);
    yield {
      kind: header.kind,
      thread: header.thread,
      start: header.start,
      end: header.end,
      offset: 0,
      payload,
      isProvisional: true,
    };
    at += size;
  }
}

/** Files are read one after another, so the last one's memory serves the next. */
let spareWindow: Uint8Array | null = null;

/** Asks the open file, since opening it is what refreshes a network file system's idea of its size. */
function viewNow(descriptor: number): FileView {
  const { size, mtimeMs } = fstatSync(descriptor);
  return { sizeBytes: size, modifiedEpochMs: mtimeMs, openedEpochMs: Date.now(), snapshot: null };
}

export class ChunkFile {
  private readonly descriptor: number;
  private readonly size: number;
  readonly view: FileView;
  private window: Uint8Array;
  private words: DataView;
  private windowStart = 0;
  private windowLength = 0;
  /** Nothing past this is wanted, so nothing past it is read ahead. */
  readAheadEnd = Number.POSITIVE_INFINITY;

  constructor(
    private readonly path: string,
    view?: FileView,
  ) {
    // Merely opening a device can set it going. O_NONBLOCK is for a named pipe that takes the file's place after this.
    if (view === undefined && !statSync(path).isFile()) throw new Damage('it is not a regular file');
    this.descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    this.view = view ?? viewNow(this.descriptor);
    this.size = this.view.sizeBytes;
    this.window = spareWindow ?? new Uint8Array(READ_AHEAD_BYTES);
    this.words = viewOf(this.window);
    spareWindow = null;
  }

  close(): void {
    closeSync(this.descriptor);
    if (this.window.length <= MAX_HELD_BYTES) spareWindow = this.window;
  }

  /** For a reader that will go through it twice. */
  holdInMemory(): void {
    if (this.size <= MAX_HELD_BYTES) this.load(0, this.size);
  }

  hasMagic(): boolean {
    if (!this.load(0, MAGIC.length)) return false;
    return Buffer.from(this.window.subarray(0, MAGIC.length)).toString('latin1') === MAGIC;
  }

  /** For a chunk that `forEachChunk` has handed over, and so checked. */
  chunkAt(offset: number): Chunk {
    return this.chunkOf(offset, this.headerAt(offset));
  }

  /**
   * Hands over the chunks of the wanted kinds, then those of the newest snapshot. Returns what stopped it before
   * the end of the file, if anything did. What a running job added after the file was opened is left out.
   */
  forEachChunk(isWanted: (kind: number) => boolean, read: (chunk: Chunk) => void): string | null {
    const snapshots: Chunk[] = [];
    let offset = FILE_HEADER_SIZE;
    let slotCount = 0;
    const damage = damageIn(() => {
      this.checkHeader();
      while (offset < this.size) {
        const header = this.headerAt(offset);
        if (header.kind === ChunkKind.slot) {
          atMost(++slotCount, LIMITS.slots, 'slots');
          const snapshot = this.snapshotInSlot(offset, header);
          if (snapshot !== null) snapshots.push(snapshot);
        } else if (isWanted(header.kind)) read(this.checkedChunk(offset, header));
        offset += header.size;
      }
    });

    // A snapshot's `start` is the length of file that it builds on.
    const [newest] = snapshots.filter(({ start }) => start <= offset).sort((a, b) => b.end - a.end);
    this.view.snapshot ??= { start: newest?.start ?? 0, payload: newest?.payload ?? new Uint8Array() };
    const { start, payload } = this.view.snapshot;
    const snapshotDamage = damageIn(() => {
      if (start > offset) return;
      for (const chunk of provisionalChunks(payload)) if (isWanted(chunk.kind)) read(chunk);
    });
    return damage ?? snapshotDamage;
  }

  private checkHeader(): void {
    if (this.size === 0) throw new Damage('it is empty');
    if (this.size < FILE_HEADER_SIZE) throw new Damage(`${CUT_SHORT} at byte ${this.size}`);
    const version =
      this.hasMagic() && this.load(0, FILE_HEADER_SIZE) ? this.words.getUint32(MAGIC.length, true) : 0;
    if (version === 0) throw new Damage('it does not start as a recording does');
    if (version > FORMAT_VERSION) throw new NewerFormat(this.path, version);
    atMost(this.size, LIMITS.fileBytes, 'bytes');
  }

  private headerAt(offset: number): Header {
    const isThere = this.load(offset, CHUNK_HEADER_SIZE);
    const header = isThere ? parseHeader(this.words, offset - this.windowStart) : null;
    if (header !== null && (header.length > LIMITS.chunkBytes || header.length === 0))
      throw corruptAt(offset);
    if (header === null || offset + header.size > this.size)
      throw new Damage(`${CUT_SHORT} after byte ${offset}`);
    return header;
  }

  private chunkOf(offset: number, { kind, thread, start, end, length, size }: Header): Chunk {
    if (!this.load(offset, size)) throw corruptAt(offset);
    const at = offset - this.windowStart + CHUNK_HEADER_SIZE;
    const payload = this.window.subarray(at, at + length);
    return { kind, thread, start, end, offset, payload, isProvisional: false };
  }

  private checkedChunk(offset: number, header: Header): Chunk {
    const chunk = this.chunkOf(offset, header);
    if (!isIntact(this.words, offset - this.windowStart, header.size)) throw corruptAt(offset);
    return chunk;
  }

  /** A slot is overwritten in place, so its checksum leaves out its content, and a torn snapshot is no damage. */
  private snapshotInSlot(offset: number, header: Header): Chunk | null {
    const slot = this.chunkOf(offset, header);
    if (!isIntact(this.words, offset - this.windowStart, CHUNK_HEADER_SIZE)) throw corruptAt(offset);
    const [snapshot] = provisionalChunks(slot.payload);
    return snapshot ? { ...snapshot, payload: snapshot.payload.slice() } : null;
  }

  /** Brings those bytes into the window. False when the file ends before them. */
  private load(offset: number, length: number): boolean {
    if (offset >= this.windowStart && offset + length <= this.windowStart + this.windowLength) return true;
    const ahead = Math.min(READ_AHEAD_BYTES, this.readAheadEnd - offset);
    const wanted = Math.min(Math.max(length, ahead), this.size - offset);
    if (wanted < length) return false;
    if (this.window.length < wanted) {
      // With room to spare, as the ranks' files are of about one size.
      this.window = new Uint8Array(Math.max(wanted, Math.min(MAX_HELD_BYTES, 2 * wanted)));
      this.words = viewOf(this.window);
    }
    this.windowStart = offset;
    this.windowLength = readSync(this.descriptor, this.window, 0, wanted, offset);
    return this.windowLength >= length;
  }
}

function corruptAt(offset: number): Damage {
  return new Damage(`it is corrupt after byte ${offset}`);
}

export class NewerFormat extends InputError {
  constructor(path: string, version: number) {
    super(
      `${path} has recording format ${version}, and this ranklens reads up to format ${FORMAT_VERSION}. Update ranklens.`,
    );
  }
}

export function withChunkFile<Result>(
  path: string,
  use: (file: ChunkFile) => Result,
  view?: FileView,
): Result {
  const file = new ChunkFile(path, view);
  try {
    return use(file);
  } finally {
    file.close();
  }
}

/** Runs `read`, and returns the damage that stopped it, if any did. */
export function damageIn(read: () => void): string | null {
  try {
    read();
    return null;
  } catch (error) {
    if (error instanceof Damage) return error.message;
    throw error;
  }
}
