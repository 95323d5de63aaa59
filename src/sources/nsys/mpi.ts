/** The MPI tables of newer exports. Older ones have the calls as NVTX ranges. */
import { maxOf } from '../../model/collections.js';
import type { Trace } from '../cupti/trace.js';
import type { Known } from '../sqlite.js';

export const MPI_TABLES = [
  'MPI_P2P_EVENTS',
  'MPI_START_WAIT_EVENTS',
  'MPI_COLLECTIVES_EVENTS',
  'MPI_OTHER_EVENTS',
];

/**
 * 0 for calls that send nothing. Null for collectives, whose size Nsight Systems counts in its own way, and for
 * calls with a row for each direction or none for the data.
 */
function bytesSent(name: string, size: Known): Known {
  if (/^MPI_(?:Send|[BRS]send|I[brs]?send)$/.test(name)) return size;
  if (/^MPI_I?(?:[Aa]llreduce|[Rr]educe|[Ss]can)$/.test(name)) return size;
  return /^MPI_(?:I?m?[Rr]ecv|Mrecv|Wait|Test|I?[Bb]arrier|I?[Pp]robe|Init|Finalize)/.test(name) ? 0 : null;
}

function readCalls(trace: Trace, table: string): void {
  const fields = { name: '$textId', size: '$size', thread: trace.dialect.thread };
  // A call has a row for each of its requests, all with its times. Each thread's rows are in order.
  const lastStarts = new Map<Known, number>();
  for (const event of trace.events(table, fields)) {
    const { process, span, thread, size } = event;
    if (span === null || lastStarts.get(thread) === span.start) continue;
    lastStarts.set(thread, span.start);
    const name = trace.text(event.name) ?? '[unnamed MPI call]';
    const call = { name, count: 1, ns: span.end - span.start, bytesSent: bytesSent(name, size) };
    process.addMpiCalls(call, trace.profile.wantsEvents ? { thread, time: span.start } : {});
  }
}

export function readMpi(trace: Trace): void {
  const { database, dialect, profile } = trace;
  for (const table of MPI_TABLES) readCalls(trace, table);
  const ranks = database.scan('MPI_RANKS', { key: dialect.process, rank: '$rank' }, '$rank >= 0');
  for (const { key, rank } of ranks) trace.process(key).rank = rank;
  const largest = maxOf(database.scan('MPI_COMMUNICATORS', { size: '$size' }), ({ size }) => size ?? 0);
  if (largest > 0) profile.rankCount = largest;
}
