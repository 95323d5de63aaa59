/** pprof's profile.proto, before compression. Samples are labelled with their rank, thread and host. */
import { METRICS } from '../../model/metrics.js';
import type { SourceLocation } from '../../model/names.js';
import { toNanoseconds } from '../../model/units.js';
import { Numbering } from './numbering.js';
import type { ExportProcess, StackTime } from './process.js';
import { ProtoWriter } from './protobuf.js';
import type { ExportSource, Pieces } from './source.js';
import type { StackFrame } from './stacks.js';

const PROFILE = {
  type: 1,
  sample: 2,
  mapping: 3,
  location: 4,
  function: 5,
  string: 6,
  time: 9,
  duration: 10,
  defaultType: 14,
};
const VALUE_TYPE = { type: 1, unit: 2 };
const SAMPLE = { locations: 1, values: 2, label: 3 };
const LABEL = { key: 1, text: 2, number: 3, unit: 4 };
const MAPPING = { id: 1, file: 5, hasFunctions: 7, hasFiles: 8, hasLines: 9, hasInlined: 10 };
const LOCATION = { id: 1, mapping: 2, line: 4 };
const LINE = { function: 1, line: 2 };
const FUNCTION = { id: 1, name: 2, file: 4 };

/** As in Go's heap profiles, but in use at each process's peak. */
const HEAP_TYPES = [
  ['alloc_objects', 'count', 'count'],
  ['alloc_space', 'bytes', 'allocatedBytes'],
  ['inuse_space', 'bytes', 'peakBytes'],
] as const;

class PprofWriter {
  readonly out = new ProtoWriter();
  private readonly strings = new Numbering<string>();
  private readonly mappings = new Numbering<string>(1);
  private readonly functions = new Numbering<string>(1);
  private readonly heapTypes: readonly (typeof HEAP_TYPES)[number][];

  constructor(private readonly source: ExportSource) {
    const { out, strings } = this;
    const { run } = source.report;
    this.heapTypes = source.hasAllocations ? HEAP_TYPES : [];
    strings.of('');
    for (const metric of source.metrics) this.addType(METRICS[metric].name, METRICS[metric].unit);
    for (const [name, unit] of this.heapTypes) this.addType(name, unit);
    // Without it, pprof opens on the last type.
    if (source.hasAllocations) out.writeVarintField(PROFILE.defaultType, strings.of(METRICS.cpuNs.name));
    if (source.startEpochNs !== null) out.writeVarintField(PROFILE.time, Number(source.startEpochNs));
    if (run.elapsedSeconds === null) return;
    const end = Math.min(run.filter.toSeconds ?? run.elapsedSeconds, run.elapsedSeconds);
    out.writeVarintField(PROFILE.duration, toNanoseconds(end - (run.filter.fromSeconds ?? 0)));
  }

  addProcess(process: ExportProcess): void {
    const { metrics } = this.source;
    for (const time of process.stackTimes()) {
      const values = metrics.map((metric) => Math.round(time[metric] ?? 0));
      this.addSample(process, time, [...values, ...this.heapTypes.map(() => 0)]);
    }
    for (const row of process.allocations()) {
      const values = this.heapTypes.map(([, , field]) => row[field]);
      this.addSample(process, { thread: null, stack: row.stack }, [...metrics.map(() => 0), ...values]);
    }
  }

  private addSample(
    { rank, host }: ExportProcess,
    { thread, stack }: Pick<StackTime, 'thread' | 'stack'>,
    values: number[],
  ): void {
    const { out } = this;
    const locations = this.source.stacks.path(stack).map((frame) => frame + 1);
    out.nest(PROFILE.sample, () => {
      out.writePackedVarint(SAMPLE.locations, locations.reverse());
      out.writePackedVarint(SAMPLE.values, values);
      for (const [key, value] of Object.entries({ rank, thread, host }))
        if (value !== null) this.addLabel(key, value);
    });
  }

  finish(): void {
    for (const [id, frame] of this.source.stacks.frames.entries()) this.addLocation(id + 1, frame);
    for (const text of this.strings.keys()) this.out.writeStringField(PROFILE.string, text);
  }

  /** pprof drops a label of 0 that has no unit. */
  private addLabel(key: string, value: string | number): void {
    const { out, strings } = this;
    out.nest(SAMPLE.label, () => {
      out.writeVarintField(LABEL.key, strings.of(key));
      if (typeof value === 'string') return out.writeVarintField(LABEL.text, strings.of(value));
      out.writeVarintField(LABEL.number, value);
      out.writeVarintField(LABEL.unit, strings.of(key));
    });
  }

  private addType(type: string, unit: string): void {
    const { out, strings } = this;
    out.nest(PROFILE.type, () => {
      out.writeVarintField(VALUE_TYPE.type, strings.of(type));
      out.writeVarintField(VALUE_TYPE.unit, strings.of(unit));
    });
  }

  private addLocation(id: number, frame: StackFrame): void {
    const { out } = this;
    const mapping = this.mappingId(frame.module);
    const innermostFirst = [frame, ...frame.inlined].reverse();
    const lines = innermostFirst.map((at) => ({ id: this.functionId(at, frame.module), line: at.line }));
    out.nest(PROFILE.location, () => {
      out.writeVarintField(LOCATION.id, id);
      out.writeVarintField(LOCATION.mapping, mapping);
      for (const { id: functionId, line } of lines) {
        out.nest(LOCATION.line, () => {
          out.writeVarintField(LINE.function, functionId);
          out.writeVarintField(LINE.line, line ?? 0);
        });
      }
    });
  }

  /** The flags keep pprof from looking for the binaries. */
  private mappingId(module: string): number {
    const { out } = this;
    return this.mappings.of(module, (id) =>
      out.nest(PROFILE.mapping, () => {
        out.writeVarintField(MAPPING.id, id);
        out.writeVarintField(MAPPING.file, this.strings.of(module));
        for (const flag of [MAPPING.hasFunctions, MAPPING.hasFiles, MAPPING.hasLines, MAPPING.hasInlined])
          out.writeBooleanField(flag, true);
      }),
    );
  }

  private functionId({ function: name, file }: SourceLocation, module: string): number {
    const { out, strings } = this;
    return this.functions.of(JSON.stringify([name, file, module]), (id) =>
      out.nest(PROFILE.function, () => {
        out.writeVarintField(FUNCTION.id, id);
        out.writeVarintField(FUNCTION.name, strings.of(name));
        out.writeVarintField(FUNCTION.file, strings.of(file ?? ''));
      }),
    );
  }
}

export function* writePprof(source: ExportSource): Pieces {
  const writer = new PprofWriter(source);
  for (const process of source.processes('sums')) {
    writer.addProcess(process);
    yield writer.out.take();
  }
  writer.finish();
  yield writer.out.take();
}
