/** From paths to a file for another tool. */
import { Readable, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { createGzip } from 'node:zlib';
import { InputError } from '../../model/errors.js';
import { describeBytes, describeList } from '../../model/wording.js';
import { caveatsOf } from '../../output/export/caveats.js';
import { writeFolded } from '../../output/export/folded.js';
import { EXPORT_FORMATS, type ExportFormat } from '../../output/export/formats.js';
import { writeParquet } from '../../output/export/parquet.js';
import { writePerfetto } from '../../output/export/perfetto.js';
import { writePprof } from '../../output/export/pprof.js';
import type { ExportSource } from '../../output/export/source.js';
import { writeSpeedscope } from '../../output/export/speedscope.js';
import { TABLE_NAMES } from '../../output/export/tables.js';
import { checkOutput, writeOutput } from '../destination.js';
import type { AnalysisRequest } from '../source.js';
import { openForExport } from './source.js';
import { checkTableFolder, fillTableFolder } from './table-folder.js';

const WRITERS = {
  perfetto: writePerfetto,
  pprof: writePprof,
  speedscope: writeSpeedscope,
  folded: writeFolded,
};

/** Perfetto's page has about 2 GB of memory, and a trace grows as it is loaded. */
const LARGE_TRACE_BYTES = 500e6;

function checkHasData(source: ExportSource, format: ExportFormat, paths: readonly string[]): void {
  const has = { stacks: source.hasStacks, timeline: source.hasTimeline, nothing: true };
  const { needs } = EXPORT_FORMATS[format];
  if (has[needs]) return;
  const working = Object.entries(EXPORT_FORMATS).flatMap(([name, other]) => (has[other.needs] ? name : []));
  const isFiltered = Object.values(source.report.run.filter).some((filter) => filter !== null);
  const input = `${isFiltered ? 'the selected part of ' : ''}${describeList(paths, 2)}`;
  const lack = needs === 'stacks' ? 'CPU time by function' : 'timeline of GPU work';
  throw new InputError(
    `there is nothing for ${format} in ${input}: it has no ${lack}. It can be exported to ${describeList(working, 4)}.`,
  );
}

/** Returns what the user should be told about the result. */
export async function exportTo(
  request: AnalysisRequest,
  format: ExportFormat,
  output: string,
): Promise<string[]> {
  await (format === 'parquet' ? checkTableFolder(output) : checkOutput(output, request.paths));
  const source = await openForExport(request);
  checkHasData(source, format, request.paths);
  const caveats = caveatsOf(source.report, EXPORT_FORMATS[format].needs !== 'stacks');
  if (format === 'parquet') {
    await fillTableFolder(output, (folder) => writeParquet(source, TABLE_NAMES, folder));
    return caveats;
  }

  let size = 0;
  async function* counted(): AsyncGenerator<Uint8Array | string> {
    for (const piece of WRITERS[format as keyof typeof WRITERS](source)) {
      size += piece.length;
      yield piece;
      // Lets a signal's handler run.
      await nextTurn();
    }
  }
  const write = (stream: Writable): Promise<void> => {
    const pieces = Readable.from(counted(), { highWaterMark: 1 });
    return format === 'pprof' ? pipeline(pieces, createGzip(), stream) : pipeline(pieces, stream);
  };
  await writeOutput(output, write, request.paths);
  if (format !== 'perfetto' || size < LARGE_TRACE_BYTES) return caveats;
  const advice = 'Narrow it with --rank, --from and --to, or open it with trace_processor.';
  return [...caveats, `The trace is ${describeBytes(size)}, which may be too much for a browser. ${advice}`];
}
