/** The SQLite file of `nvprof -o` or `pgprof -o`. It holds one process. Versions only added tables and columns. */

import { baseName } from '../../model/wording.js';
import { readCopies, readKernels, readMemsets, UnifiedMemory } from '../cupti/device-work.js';
import {
  addRange,
  COPY_EVENTS,
  type DirectiveFields,
  directiveOf,
  rankInName,
  readOpenAcc,
} from '../cupti/host-events.js';
import { CUPTI_UNIFIED_KINDS, formatUuid } from '../cupti/numbers.js';
import { cuptiTable, Trace } from '../cupti/trace.js';
import type { DatabaseFormat } from '../format.js';
import type { ImportedProcess, ImportedProfile } from '../imported.js';
import { asText, type Database, type Known, quoteName } from '../sqlite.js';
import { DRIVER_CALLS, RUNTIME_CALLS } from './call-names.js';
import { readCpuSamples } from './cpu-samples.js';

/** Version 8 counts from the machine's start, and later ones from 1970. This is in 2001. */
const EARLIEST_EPOCH_NS = 10n ** 18n;

const METRIC_TABLES = ['METRIC', 'EVENT', 'METRIC_INSTANCE', 'EVENT_INSTANCE'].map(cuptiTable);
const MARKER = { start: 2, end: 4 };
const PROCESS_OBJECT = 1;

/** Any timestamp of the run will do. */
function findOrigin(database: Database): bigint {
  for (const table of database.tables) {
    const columns = /^(CUPTI|PTHREAD)_/.test(table) ? database.columns(table) : new Set();
    const column = ['start', 'timestamp'].find((name) => columns.has(name));
    if (column === undefined) continue;
    const sql = `SELECT CAST(CAST(${column} AS INTEGER) AS TEXT) AS time FROM ${quoteName(table)} WHERE ${column} > 0 LIMIT 1`;
    const time = database.first<{ time: string }>(sql)?.time;
    if (time !== undefined) return BigInt(time);
  }
  return 0n;
}

function readIdentity(trace: Trace, process: ImportedProcess): void {
  const fields = { kind: '$objectKind', id: asText('hex($objectId)'), name: '$name' };
  for (const row of trace.database.scan(cuptiTable('NAME'), fields)) {
    const name = trace.text(row.name) ?? '';
    const rank = rankInName(name);
    process.rank ??= rank;
    if (row.kind !== PROCESS_OBJECT) continue;
    if (row.id !== null && row.id.length >= 8) process.pid = Buffer.from(row.id, 'hex').readUInt32LE(0);
    // The rest of the command line may hold secrets.
    if (rank === null) process.program = baseName(name.split(' ')[0] ?? '') || null;
  }
  const device = {
    number: '$id',
    name: '$name',
    uuid: asText('hex($uuid)'),
    multiprocessors: '$numMultiprocessors',
  };
  for (const { number, name, uuid, multiprocessors } of trace.database.scan(cuptiTable('DEVICE'), device))
    process.gpu.addDevice({
      number: number ?? 0,
      name: trace.text(name),
      uuid: formatUuid(uuid),
      multiprocessors,
    });
}

function readApiCalls(trace: Trace, kind: string, names: readonly (string | null)[]): void {
  for (const event of trace.events(cuptiTable(kind), { id: '$cbid' })) {
    const name = names[event.id ?? 0] ?? `[${kind.toLowerCase()} call ${event.id}]`;
    event.process.gpu.addEvent({ kind: 'call', name }, event);
  }
}

/** A range is two rows with one id, and only the first has its name. */
function readRanges(trace: Trace): void {
  const fields = { id: '$id', flags: '$flags', name: '$name', start: '$timestamp', end: '$timestamp' };
  const open = new Map<Known, { name: string; start: number }>();
  for (const event of trace.events(cuptiTable('MARKER'), fields)) {
    const { process, id, flags, span } = event;
    if (span === null || flags === null) continue;
    if (flags & MARKER.start)
      open.set(id, { name: trace.text(event.name) ?? '[unnamed range]', start: span.start });
    const range = flags & MARKER.end ? open.get(id) : undefined;
    if (range === undefined) continue;
    open.delete(id);
    addRange(trace, { process, thread: null }, range.name, { start: range.start, end: span.end });
  }
}

/** A row's `value` is bytes for a migration, and other things for the other kinds. */
function readUnifiedMemory(trace: Trace, unified: UnifiedMemory): void {
  const device = 'CASE $counterKind WHEN 1 THEN $dstId ELSE $srcId END';
  const fields = { kind: '$counterKind', device, bytes: '$value', address: '$address' };
  for (const event of trace.events(cuptiTable('UNIFIED_MEMORY_COUNTER'), fields)) {
    const kind = CUPTI_UNIFIED_KINDS[event.kind ?? 0];
    if (kind === 'HtoD' || kind === 'DtoH' || kind === 'DtoD') unified.addMigration(kind, event);
    else if (kind !== undefined)
      event.process.gpu.addEvent({ kind: 'unified', name: kind }, { start: event.start, ns: event.ns });
  }
}

/** An upload or a download event has no size, but leads to the copies that it made. */
function readTransferSites(trace: Trace, process: ImportedProcess): void {
  const { database, dialect } = trace;
  const events = cuptiTable('OPENACC_OTHER');
  const links = cuptiTable('EXTERNAL_CORRELATION');
  const copies = cuptiTable('MEMCPY');
  const isLinked =
    database.has(events, 'eventKind', 'externalId', 'srcFile', 'funcName', 'lineNo', 'implicit') &&
    database.has(links, 'externalId', 'correlationId') &&
    database.has(copies, 'correlationId', 'bytes', 'start', 'end');
  if (!isLinked) return;
  type Row = DirectiveFields & Record<'kind' | 'implicit' | 'bytes' | 'start' | 'ns', Known>;
  const sql = `
    SELECT event.eventKind AS kind, event.srcFile AS file, event.funcName AS holder, event.lineNo AS line,
      event.implicit AS implicit, copy.bytes AS bytes,
      CASE WHEN copy.start > 0 THEN copy.start - ${dialect.origin} END AS start,
      CASE WHEN copy.start > 0 AND copy.end >= copy.start THEN copy.end - copy.start END AS ns
    FROM ${events} event JOIN ${links} link USING (externalId) JOIN ${copies} copy USING (correlationId)
    WHERE event.eventKind IN (${Object.keys(COPY_EVENTS).join()}) ORDER BY 1, 2, 3, 4, 5`;
  for (const row of database.rows<Row>(sql)) {
    const site = { location: directiveOf(trace, row), implicit: row.implicit !== 0 };
    process.gpu.addEvent({ kind: 'directive-copy', name: COPY_EVENTS[row.kind ?? 0] ?? '', ...site }, row);
  }
}

function readActivity(trace: Trace, process: ImportedProcess): void {
  const directives = readOpenAcc(trace);
  for (const kind of ['CONCURRENT_KERNEL', 'KERNEL', 'CDP_KERNEL']) readKernels(trace, kind, directives);
  const unified = new UnifiedMemory(trace);
  readCopies(trace, unified);
  readUnifiedMemory(trace, unified);
  unified.finish();
  readMemsets(trace);
  if (!process.gpu.has('directive-copy')) readTransferSites(trace, process);
  readApiCalls(trace, 'RUNTIME', RUNTIME_CALLS);
  readApiCalls(trace, 'DRIVER', DRIVER_CALLS);
  readRanges(trace);
  trace.readLifetimes('PTHREAD_ACTIVITY_EXEC', { start: '$timestamp', end: '$timestamp' });
}

export function readNvprofDatabase(database: Database, profile: ImportedProfile): void {
  const origin = findOrigin(database);
  const strings = database.strings('StringTable', '_id_');
  const trace = new Trace(database, profile, { origin, process: 'NULL', thread: '$threadId', strings });
  const process = trace.process(null);
  readIdentity(trace, process);
  readActivity(trace, process);
  trace.finish([process], origin >= EARLIEST_EPOCH_NS ? origin : null);
  const samples = readCpuSamples(database, process, profile);

  const { gpu } = process;
  gpu.profile.wasTraced = gpu.has('call', 'construct');
  if (METRIC_TABLES.some((table) => database.hasRows(table))) {
    gpu.dropEvents(() => true);
    process.elapsedNs = null;
    profile.note(
      'metric-run',
      "This run collected metrics, which replays each kernel, so only the kernels' own times mean anything. The metrics are not shown.",
    );
  } else if (samples === 0 && trace.lifetimes.size === 0 && !gpu.has('kernel', 'copy')) {
    profile.note(
      'nothing-recorded',
      'A profile holds no activity: its program made no CUDA call, or was killed before nvprof could save any.',
    );
  }
}

export const nvprofDatabase: DatabaseFormat = {
  kind: 'database',
  source: 'nvprof',
  name: "nvprof's database",
  recognises: ({ tables }) =>
    tables.has('profStringTable') ||
    (tables.has('StringTable') && [...tables].some((table) => table.startsWith(cuptiTable('')))),
  read: readNvprofDatabase,
};
