/** From paths, or from a result that is at hand, to the HTML page. */

import { dirname, resolve } from 'node:path';
import { importedDetail } from '../analysis/detail/imported.js';
import type { Result } from '../analysis/result.js';
import { formatRanges } from '../model/ranges.js';
import { commandLine } from '../model/shell.js';
import { toSeconds } from '../model/units.js';
import { renderRunPage } from '../output/html/pages.js';
import { buildRunPage } from '../output/html/run-page.js';
import { gatherSources } from '../output/html/sources.js';
import { buildReport } from '../output/report.js';
import type { Report } from '../output/schema.js';
import { isRecording } from '../sources/recording/find-files.js';
import { recordingsAt } from '../sources/recording/old-layouts.js';
import { type AnalysisRequest, analyseRun } from './analyse.js';
import { detailOfRun } from './detail.js';
import { type OpenRun, openRun } from './open-run.js';

export interface PageOptions {
  /** Whether to put the text of costly source lines in the page. */
  source: boolean;
}

export interface Analysed {
  opened: OpenRun;
  result: Result;
  report: Report;
}

/** What the page is of. */
type Subject = Omit<AnalysisRequest, 'onProgress'>;

/** With more, the command would make the page grow with the run. */
const MOST_PATHS_NAMED = 20;

function sourceCommand({
  paths,
  run,
  selection: { ranks, threads, from, to },
  allMessages,
}: Subject): string {
  const chosen = {
    run: run !== null && 'number' in run ? run.number : null,
    rank: ranks && formatRanges(ranks),
    thread: threads && formatRanges(threads),
    from: from === null ? null : toSeconds(from),
    to: to === null ? null : toSeconds(to),
  };
  return commandLine([
    ...['ranklens', 'report'],
    ...(paths.length > MOST_PATHS_NAMED ? ['FILES'] : paths.map((path) => resolve(path))),
    ...Object.entries(chosen).flatMap(([name, value]) => (value === null ? [] : [`--${name}`, `${value}`])),
    ...(allMessages ? ['--all-messages'] : []),
    ...['--format', 'html', '--source', '-o', 'with-source.html'],
  ]);
}

/** The newest run of its folder, as the page that `run` writes is. */
function wholeFolder({ files }: OpenRun, { selection }: Result): Subject {
  return { paths: [...new Set([...files.keys()].map(dirname))], run: null, selection };
}

export async function pageOfRecording(
  { opened, result, report }: Analysed,
  { source }: PageOptions,
  subject = wholeFolder(opened, result),
): Promise<string> {
  const page = buildRunPage(report, result.summary);
  const sources = source ? gatherSources(page, Number(result.run.startEpochNs / 1_000_000n)) : null;
  const detail = await detailOfRun(opened, result);
  return renderRunPage({ ...page, sources, sourceCommand: sourceCommand(subject), detail }, report);
}

async function pageOfImports(request: AnalysisRequest, { source }: PageOptions): Promise<string> {
  const { analyseImports } = await import('./import.js');
  const { buildImportReport } = await import('../output/imported/report.js');
  const result = await analyseImports(request);
  const report = buildImportReport(result, null);
  const page = buildRunPage(report, { ranks: [], gpu: result.gpu });
  const detail = importedDetail(
    result.run,
    result.spell,
    result.findings.flatMap(({ culpritRanks }) => culpritRanks),
  );
  const sources = source ? gatherSources(page, null) : null;
  return renderRunPage({ ...page, sources, sourceCommand: sourceCommand(request), detail }, report);
}

export async function openPage(asked: AnalysisRequest, options: PageOptions): Promise<string> {
  const request = { ...asked, paths: recordingsAt(asked.paths) };
  if (!request.paths.some(isRecording)) return pageOfImports(request, options);
  const opened = await openRun(request);
  const result = await analyseRun(opened, request);
  return pageOfRecording({ opened, result, report: buildReport(result, null) }, options, request);
}
