/** Packs calls as the collector does (docs/reference/format.md). It knows one communicator and one tag. */
import { Part } from '../../src/model/profile.js';
import { ChunkKind, FIRST_COMMUNICATOR } from '../../src/sources/recording/format.js';
import { Bytes, zigzag } from './bytes.js';

const KINDS = 16;
/** Of a call and of a part, before packing. */
const USUAL_BYTES = { call: 7, part: 6 };

/** A call is `begin`, a `part` for each message or collective, and `end`. Times are in ticks. */
export class CallPacker {
  private readonly calls = new Bytes();
  private readonly payload = new Bytes();
  private readonly literal = new Bytes();
  /** By peer and kind. */
  private readonly streams = new Map<number, { id: number; number: number }>();
  private readonly lastWithShape = new Map<number, number>();
  private shapes: number[] = [];
  private enters: number[] = [];
  private shape = 0;
  private siteAndFlags = 0;
  private distance = 0;
  private unpackedBytes = 0;
  private start = 0;
  private lastExit = 0;

  begin(siteAndFlags: number, enter: number): void {
    this.shape = this.siteAndFlags = siteAndFlags;
    this.literal.length = 0;
    this.enters.push(enter);
    this.unpackedBytes += USUAL_BYTES.call;
  }

  /** `value` is bytes, or when a completed receive was posted. */
  part(kind: number, peer: number, number: number, value: number): void {
    const { literal, streams } = this;
    const known = streams.get(peer * KINDS + kind);
    const id = known?.id ?? streams.size + 1;
    const step = zigzag(known ? number - known.number : 1);
    const stored = kind === Part.received ? this.sincePosting(value) : value;
    if (known) known.number = number;
    else streams.set(peer * KINDS + kind, { id, number });
    const fields = known ? [id, step, stored] : [0, kind, FIRST_COMMUNICATOR, peer + 1, 0, number, stored];
    for (const field of fields) literal.number(field);
    this.shape = mix(mix(mix(this.shape, id), step), stored);
    this.unpackedBytes += USUAL_BYTES.part;
  }

  end(exit: number): void {
    const { calls, shapes, shape, literal } = this;
    const [call, enter] = [shapes.length, this.enters.at(-1) as number];
    const isExpected = this.distance > 0 && shapes[call - this.distance] === shape;
    const last = this.lastWithShape.get(shape);
    calls.number(2 * (enter - this.lastExit) + Number(!isExpected));
    calls.number(exit - enter);
    if (last === undefined) {
      calls.number(2 * this.siteAndFlags);
      calls.number(literal.length);
      calls.append(literal.view());
    } else if (!isExpected) {
      this.distance = call - last;
      calls.number(2 * this.distance + 1);
    }
    this.lastWithShape.set(shape, call);
    shapes.push(shape);
    this.lastExit = exit;
  }

  /** Moves the calls so far into a chunk of the main thread. */
  drain(into: Bytes): void {
    const { calls, payload } = this;
    if (calls.length === 0) return;
    payload.number(this.unpackedBytes);
    payload.append(calls.view());
    into.chunk({ kind: ChunkKind.packedCalls, thread: 0, start: this.start, end: this.lastExit }, payload);
    this.start = this.lastExit;
    calls.length = this.distance = this.unpackedBytes = 0;
    [this.shapes, this.enters] = [[], []];
    this.streams.clear();
    this.lastWithShape.clear();
  }

  private sincePosting(posted: number): number {
    const { enters } = this;
    const ticks = (enters.at(-1) as number) - posted;
    const poster = enters.lastIndexOf(posted);
    return ticks === 0 || poster < 0 ? 2 * ticks : 2 * (enters.length - 1 - poster) + 1;
  }
}

/** A hash of 48 bits, so that no two shapes of a chunk are likely to share one in any job that can be generated. */
function mix(hash: number, value: number): number {
  const low = Math.imul(hash ^ value ^ (hash / 2 ** 32), 0x9e3779b1);
  const high = Math.imul(low ^ (low >>> 15) ^ hash, 0x85ebca6b) >>> 16;
  return high * 2 ** 32 + ((low ^ (low >>> 13)) >>> 0);
}
