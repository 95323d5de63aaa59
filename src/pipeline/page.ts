/** From paths, or from a result that is at hand, to the HTML page. */

import { resolve } from 'node:path';
import type { Result } from '../analysis/result.js';
import { formatRanges } from '../model/ranges.js';
import { commandLine } from '../model/shell.js';
import { toSeconds } from '../model/units.js';
import { renderRunPage } from '../output/html/pages.js';
import { buildRunPage } from '../output/html/run-page.js';
import { gatherSources } from '../output/html/sources.js';
import { buildReport } from '../output/report.js';
import type { Report } from '../output/schema.js';
import { detailOfRun } from './detail.js';
import { analyse } from './judge.js';
import { openSource } from './open.js';
import type { AnalysisRequest, Source } from './source.js';

export interface PageOptions {
  /** Whether to put the text of costly source lines in the page. */
  source: boolean;
}

export interface Analysed {
  source: Source;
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

export async function pageOf(
  { source, result, report }: Analysed,
  options: PageOptions,
  subject: Subject,
): Promise<string> {
  const page = buildRunPage(report, result.summary);
  const { startEpochNs } = result.job;
  const startEpochMs = startEpochNs === null ? null : Number(startEpochNs / 1_000_000n);
  const sources = options.source ? gatherSources(page, startEpochMs) : null;
  const detail = await detailOfRun(source, result);
  return renderRunPage({ ...page, sources, sourceCommand: sourceCommand(subject), detail }, report);
}

export async function openPage(request: AnalysisRequest, options: PageOptions): Promise<string> {
  const source = await openSource(request);
  const result = await analyse(source);
  return pageOf({ source, result, report: buildReport(result, null) }, options, request);
}
