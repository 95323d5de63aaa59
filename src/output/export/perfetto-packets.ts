/** The packets of one process in a Perfetto trace. Field numbers are those of its trace_packet.proto. */
import type { SourceLocation } from '../../model/names.js';
import { Numbering } from './numbering.js';
import type { MessageEnd, Sample } from './process.js';
import type { ProtoWriter } from './protobuf.js';
import type { FrameId, StackId, StackTable } from './stacks.js';

const TRACE_PACKET = 1;
const PACKET = { time: 8, sequence: 10, event: 11, interned: 12, flags: 13, track: 60, sample: 66 };
const SequenceFlag = { startsState: 1, needsState: 2 };
const TRACK = { uuid: 1, name: 2, process: 3, thread: 4, parent: 5 };
const PROCESS = { pid: 1, name: 6, label: 8 };
const THREAD = { pid: 1, tid: 2, name: 5 };
const EVENT = { category: 3, argument: 4, type: 9, name: 10, track: 11, location: 34, flow: 47, flowEnd: 48 };
const EventType = { begin: 1, end: 2 };
const ARGUMENT = { name: 1, integer: 4 };
const SAMPLE = { cpu: 1, pid: 2, tid: 3, callstack: 4 };
const INTERNED = {
  category: 1,
  name: 2,
  argument: 3,
  location: 4,
  function: 5,
  frame: 6,
  callstack: 7,
  path: 17,
  mapping: 19,
};
/** Every interned message has its id in field 1, and a string has its text in field 2. */
const ENTRY = { id: 1, text: 2 };
const LOCATION = { file: 2, function: 3, line: 4 };
const FRAME = { function: 2, mapping: 3, address: 4 };
const CALLSTACK_FRAME = 2;
const MAPPING_PATH = 7;
const FIXED_64 = 1;

export type TrackId = number;

export interface Slice {
  category: string;
  name: string;
  start: number;
  end: number;
  location?: SourceLocation;
  /** Whole numbers. Those that are null are left out. */
  details?: Record<string, number | null>;
  sent?: readonly MessageEnd[];
  received?: readonly MessageEnd[];
}

/** Names and stacks are written once for each sequence, and known by number after that. */
export class Sequence {
  private readonly numberings = new Map<number, Numbering<unknown>>(
    Object.values(INTERNED).map((kind) => [kind, new Numbering(1)]),
  );
  private flags = SequenceFlag.startsState;

  constructor(
    private readonly out: ProtoWriter,
    private readonly id: number,
    private readonly stacks: StackTable,
  ) {}

  addProcess(uuid: TrackId, pid: number, name: string, labels: string[]): void {
    const { out } = this;
    this.addDescriptor(uuid, () =>
      out.nest(TRACK.process, () => {
        out.writeVarintField(PROCESS.pid, pid);
        out.writeStringField(PROCESS.name, name);
        for (const label of labels) out.writeStringField(PROCESS.label, label);
      }),
    );
  }

  addThread(uuid: TrackId, pid: number, tid: number, name: string): void {
    const { out } = this;
    this.addDescriptor(uuid, () =>
      out.nest(TRACK.thread, () => {
        out.writeVarintField(THREAD.pid, pid);
        out.writeVarintField(THREAD.tid, tid);
        out.writeStringField(THREAD.name, name);
      }),
    );
  }

  addTrack(uuid: TrackId, parent: TrackId, name: string): void {
    this.addDescriptor(uuid, () => {
      this.out.writeVarintField(TRACK.parent, parent);
      this.out.writeStringField(TRACK.name, name);
    });
  }

  /** A flow ends with its slice: a receive often begins before the send, and the earlier event is the source. */
  addSlice(track: TrackId, slice: Slice): void {
    const { out } = this;
    const category = this.text(INTERNED.category, slice.category);
    const name = this.text(INTERNED.name, slice.name);
    const location = slice.location && this.location(slice.location);
    const details: [number, number][] = [];
    for (const key in slice.details) {
      const value = slice.details[key] ?? null;
      if (value !== null) details.push([this.text(INTERNED.argument, key), value]);
    }
    this.addPacket(PACKET.event, slice.start, () => {
      out.writeVarintField(EVENT.type, EventType.begin);
      out.writeVarintField(EVENT.track, track);
      out.writeVarintField(EVENT.category, category);
      out.writeVarintField(EVENT.name, name);
      if (location !== undefined) out.writeVarintField(EVENT.location, location);
      for (const [key, value] of details) {
        out.nest(EVENT.argument, () => {
          out.writeVarintField(ARGUMENT.name, key);
          out.writeVarintField(ARGUMENT.integer, value);
        });
      }
      this.writeFlows(EVENT.flow, slice.sent);
    });
    this.addPacket(PACKET.event, slice.end, () => {
      out.writeVarintField(EVENT.type, EventType.end);
      out.writeVarintField(EVENT.track, track);
      this.writeFlows(EVENT.flowEnd, slice.received);
    });
  }

  addSample(pid: number, tid: number, time: number, { stack, cpu }: Sample): void {
    const { out } = this;
    const callstack = this.callstack(stack);
    this.addPacket(PACKET.sample, time, () => {
      if (cpu !== null) out.writeVarintField(SAMPLE.cpu, cpu);
      out.writeVarintField(SAMPLE.pid, pid);
      out.writeVarintField(SAMPLE.tid, tid);
      out.writeVarintField(SAMPLE.callstack, callstack);
    });
  }

  private writeFlows(field: number, ends: readonly MessageEnd[] = []): void {
    for (const { channel, number } of ends) {
      if (channel === null || number === null) continue;
      this.out.writeTag(field, FIXED_64);
      this.out.writeFixed32(number % 2 ** 32);
      this.out.writeFixed32(channel);
    }
  }

  private addPacket(field: number, time: number | null, writeFields: () => void): void {
    const { out } = this;
    out.nest(TRACE_PACKET, () => {
      if (time !== null) out.writeVarintField(PACKET.time, time);
      out.writeVarintField(PACKET.sequence, this.id);
      out.writeVarintField(PACKET.flags, this.flags);
      out.nest(field, writeFields);
    });
    this.flags = SequenceFlag.needsState;
  }

  private addDescriptor(uuid: TrackId, writeFields: () => void): void {
    this.addPacket(PACKET.track, null, () => {
      this.out.writeVarintField(TRACK.uuid, uuid);
      writeFields();
    });
  }

  /** For a new key, `prepare` interns what the entry refers to, and returns what writes the entry's fields. */
  private intern(kind: number, key: unknown, prepare: () => () => void): number {
    const { out } = this;
    return (this.numberings.get(kind) as Numbering<unknown>).of(key, (id) => {
      const writeFields = prepare();
      this.addPacket(PACKET.interned, null, () =>
        out.nest(kind, () => {
          out.writeVarintField(ENTRY.id, id);
          writeFields();
        }),
      );
    });
  }

  private text(kind: number, text: string): number {
    return this.intern(kind, text, () => () => this.out.writeStringField(ENTRY.text, text));
  }

  private location(location: SourceLocation): number {
    const { out } = this;
    return this.intern(INTERNED.location, location, () => () => {
      if (location.file !== null) out.writeStringField(LOCATION.file, location.file);
      out.writeStringField(LOCATION.function, location.function);
      if (location.line !== null) out.writeVarintField(LOCATION.line, location.line);
    });
  }

  private callstack(stack: StackId): number {
    return this.intern(INTERNED.callstack, stack, () => {
      const frames = this.stacks.path(stack).map((frame) => this.frame(frame));
      return () => {
        for (const frame of frames) this.out.writeVarintField(CALLSTACK_FRAME, frame);
      };
    });
  }

  /** Perfetto tells frames apart by their address, for which the frame's id stands in. */
  private frame(id: FrameId): number {
    const { out } = this;
    return this.intern(INTERNED.frame, id, () => {
      const frame = this.stacks.frame(id);
      const name = this.text(INTERNED.function, frame.function);
      const mapping = this.mapping(frame.module);
      return () => {
        out.writeVarintField(FRAME.function, name);
        out.writeVarintField(FRAME.mapping, mapping);
        out.writeVarintField(FRAME.address, id);
      };
    });
  }

  private mapping(module: string): number {
    return this.intern(INTERNED.mapping, module, () => {
      const path = this.text(INTERNED.path, module);
      return () => this.out.writeVarintField(MAPPING_PATH, path);
    });
  }
}
