/** The call stacks that `--cpu-profiling on` samples. */
import { getOrCreate } from '../../model/collections.js';
import { BrokenInput } from '../../model/errors.js';
import { UNNAMED } from '../../model/names.js';
import { NO_STACK, type StackIndex } from '../../model/profile.js';
import type { StackBuilder } from '../../model/stack-builder.js';
import { baseName } from '../../model/wording.js';
import { isMpiCall, nameMpiCall } from '../cpu/frames.js';
import type { ImportedProcess, ImportedProfile } from '../imported.js';
import type { Database } from '../sqlite.js';

type Id = number | null;

/** Of 100 Hz, the tool's default. */
const USUAL_PERIOD_MICROSECONDS = 10_000;

function byId<Field extends string>(
  database: Database,
  table: string,
  id: string,
  ...columns: Field[]
): Map<Id, Record<Field, Id>> {
  const fields = Object.fromEntries([['key', `$${id}`], ...columns.map((column) => [column, `$${column}`])]);
  const rows = database.scan(table, fields) as Iterable<Record<Field | 'key', Id>>;
  return new Map(Array.from(rows, (row) => [row.key, row]));
}

/** A call is a node of the tool's tree: an instruction, reached by one path. */
class CallGraph {
  private readonly strings;
  private readonly calls;
  private readonly callers;
  private readonly instructions;
  private readonly functions;
  private readonly libraries;
  private readonly positions;
  private readonly nodes = new Map<Id, { stack: StackIndex; isInMpi: boolean }>();

  constructor(
    database: Database,
    private readonly stacks: StackBuilder,
  ) {
    this.strings = database.strings('profStringTable', 'id');
    this.calls = byId(database, 'profCall', 'id', 'instruction');
    this.callers = byId(database, 'collFunctionCall', 'callee', 'caller');
    this.instructions = byId(database, 'collInstruction', 'id', 'function', 'sourcePos');
    this.functions = byId(database, 'collFunction', 'id', 'name', 'library');
    this.libraries = byId(database, 'collLibrary', 'id', 'name');
    this.positions = byId(database, 'collSourcePos', 'id', 'fileName', 'lineNo');
  }

  private placeOf(call: Id): { name: string; module: string; file: string | null; line: number | null } {
    const instruction = this.instructions.get(this.calls.get(call)?.instruction ?? null);
    const holder = this.functions.get(instruction?.function ?? null);
    const position = this.positions.get(instruction?.sourcePos ?? null);
    return {
      name: this.strings.get(holder?.name ?? null) ?? UNNAMED,
      module: baseName(this.strings.get(this.libraries.get(holder?.library ?? null)?.name ?? null) ?? ''),
      file: this.strings.get(position?.fileName ?? null) ?? null,
      line: position?.lineNo || null,
    };
  }

  stackOf(call: Id): StackIndex {
    const path: Id[] = [];
    let at = call;
    for (; at !== null && !this.nodes.has(at); at = this.callers.get(at)?.caller ?? null) {
      if (path.push(at) > this.callers.size + 1)
        throw new BrokenInput('has a call tree with a loop in it, so it is damaged. Copy it again.');
    }
    let node = this.nodes.get(at) ?? { stack: NO_STACK, isInMpi: false };
    for (const inner of path.reverse()) {
      if (!node.isInMpi) {
        const { file, line, ...place } = this.placeOf(inner);
        const { name, module } = nameMpiCall(place);
        const frame = this.stacks.frame({ function: name, module, ...(file !== null && { file, line }) });
        node = { stack: this.stacks.child(node.stack, frame), isInMpi: isMpiCall({ name, module }) };
      }
      this.nodes.set(inner, node);
    }
    return node.stack;
  }
}

/** Returns the number of samples. */
export function readCpuSamples(
  database: Database,
  process: ImportedProcess,
  profile: ImportedProfile,
): number {
  if (!database.has('collHit', 'call')) return 0;
  const [graph] = database.scan('profGraph', { period: '$samplingPeriod' }, '$samplingPeriod > 0');
  const periodNs = 1000 * (graph?.period ?? USUAL_PERIOD_MICROSECONDS);
  const calls = new CallGraph(database, process.stacks);
  const hits = new Map<Id, number>();
  // The tool's ids for threads are in no order, so they are numbered as they appear.
  const threads = new Map<Id, number>();
  let [count, lastMicroseconds] = [0, 0];
  const fields = { call: '$call', time: '$time', tid: '$tid' };
  for (const { call, time, tid } of database.scan('collHit', fields, '$call')) {
    const thread = getOrCreate(threads, tid, () => threads.size + 1);
    const stamp = profile.wantsEvents
      ? { thread, time: time === null ? null : process.gpu.start + 1000 * time }
      : {};
    // The period is no whole number of nanoseconds. Rounding the running sum keeps a call's total true to it.
    const before = hits.get(call) ?? 0;
    const cpuNs = Math.round((before + 1) * periodNs) - Math.round(before * periodNs);
    hits.set(call, before + 1);
    process.addSamples(calls.stackOf(call), { cpuNs }, stamp);
    count++;
    lastMicroseconds = Math.max(lastMicroseconds, time ?? 0);
  }
  if (count === 0) return 0;

  const [index] = database.scan('profIndex', { pid: '$pid' });
  process.pid ??= index?.pid ?? null;
  process.threads = threads.size;
  if (lastMicroseconds > 0) process.elapsedNs = Math.max(process.elapsedNs ?? 0, 1000 * lastMicroseconds);
  profile.stated.sampleCount = (profile.stated.sampleCount ?? 0) + count;
  return count;
}
