/** OpenACC's events: the host's time in each directive, and the lines of kernels and copies. */
import type { FindingLocation } from '../../model/finding.js';
import { cuptiTable, type Trace } from './trace.js';

/** By CUPTI's eventKind, as nvprof names them. */
const EVENT_NAMES =
  `unknown device_init device_shutdown runtime_shutdown enqueue_launch enqueue_upload enqueue_download
  wait implicit_wait compute_construct update enter_data exit_data create delete alloc free`.split(/\s+/);

export const COPY_EVENTS: Record<number, string> = { 5: 'HtoD', 6: 'DtoH' };

export type DirectiveFields = Record<'file' | 'holder' | 'line', number | null>;
type Row = DirectiveFields &
  Record<'kind' | 'thread' | 'kernel' | 'bytes' | 'variable' | 'implicit', number | null>;

export function directiveOf(trace: Trace, { holder, file, line }: DirectiveFields): FindingLocation {
  return {
    function: trace.text(holder),
    file: trace.text(file),
    line: line !== null && line > 0 ? line : null,
  };
}

/** Returns each kernel's directive, by the kernel's name. */
export function readOpenAcc(trace: Trace): Map<string, FindingLocation> {
  const fields = {
    kind: '$eventKind',
    thread: trace.dialect.thread,
    file: '$srcFile',
    holder: '$funcName',
    line: '$lineNo',
    kernel: '$kernelName',
    bytes: '$bytes',
    variable: '$varName',
    implicit: '$implicit',
  };
  const directives = new Map<string, FindingLocation>();
  for (const table of ['OPENACC_OTHER', 'OPENACC_DATA', 'OPENACC_LAUNCH']) {
    for (const event of trace.events<Row>(cuptiTable(table), fields)) {
      const { process, kind, bytes, start, ns, thread } = event;
      const location = directiveOf(trace, event);
      const name = `acc_${EVENT_NAMES[kind ?? 0] ?? 'unknown'}`;
      process.gpu.addEvent({ kind: 'construct', name, location }, { start, ns: ns ?? 0, stream: thread });
      const kernel = trace.text(event.kernel);
      if (kernel !== null) directives.set(kernel, location);
      const direction = COPY_EVENTS[kind ?? 0];
      // The event's own time is that of queueing the copy, not of the copy.
      if (direction === undefined || bytes === null) continue;
      const variable = trace.text(event.variable);
      const implicit = event.implicit === null ? null : event.implicit !== 0;
      process.gpu.addEvent(
        { kind: 'directive-copy', name: direction, location, variable, implicit },
        { start, ns: null, bytes },
      );
    }
  }
  return directives;
}
