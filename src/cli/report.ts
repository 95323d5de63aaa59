import { type Command, Option } from 'commander';
import { UsageError } from '../model/errors.js';
import { renderCsv } from '../output/csv.js';
import type { Report } from '../output/schema.js';
import { printableJson } from '../output/terminal.js';
import { renderText } from '../output/text.js';
import { VIEWS, type View, type ViewName } from '../output/views/index.js';
import { openReport } from '../pipeline/open.js';
import { checkDestination, deliver, isToFile } from './deliver.js';
import { addSourceOptions, pathName, wholeNumber } from './options.js';
import { styleFor, warn, withProgress } from './screen.js';
import { addSelectionOptions, chosenPart, type SelectionOptions } from './selection.js';

interface ReportOptions extends SelectionOptions {
  format: 'text' | 'json' | 'csv' | 'html';
  view: ViewName;
  output?: string;
  limit?: number;
  source: boolean;
}

function render(report: Report, options: ReportOptions): string {
  const limit = options.limit === 0 ? Number.POSITIVE_INFINITY : (options.limit ?? null);
  if (options.format === 'json') return printableJson(report);
  if (options.format === 'text') {
    return renderText(
      report,
      options.view,
      limit,
      styleFor(isToFile(options.output) ? null : process.stdout),
    );
  }
  // A table has no room for notes, and a partial result must not pass for a whole one.
  for (const { message } of report.run.notes) warn(message);
  return renderCsv(report, options.view, limit ?? Number.POSITIVE_INFINITY);
}

async function report(paths: string[], options: ReportOptions): Promise<void> {
  const part = chosenPart(options);
  await checkDestination(options.output, paths);
  if (options.format === 'html') {
    if (!isToFile(options.output) && process.stdout.isTTY)
      throw new UsageError('the page is for a browser, not a terminal. Add -o run.html.');
    const { openPage } = await import('../pipeline/page.js');
    const page = await withProgress((onProgress) => openPage({ paths, ...part, onProgress }, options));
    return deliver(page, options.output, paths);
  }
  const view: View = VIEWS[options.view];
  const opened = await withProgress((onProgress) =>
    openReport({ paths, ...part, onProgress }, view.tree ?? null),
  );
  return deliver(render(opened, options), options.output, paths);
}

export function addReportCommand(program: Command): void {
  const views = Object.entries(VIEWS).map(([name, { help }]) => `  ${name.padEnd(12)}${help}`);
  const command = program
    .command('report')
    .description("show a recording (finished, killed or still running), or another profiler's files")
    .argument(
      '<path...>',
      "a recording's folder or some of its files; or files of nvprof, Nsight Systems, uProf, VTune…",
    )
    .addOption(
      new Option('--format <name>', 'what to write').choices(['text', 'json', 'csv', 'html']).default('text'),
    )
    .addOption(
      new Option('--view <name>', 'what to show; an HTML page has them all')
        .choices(Object.keys(VIEWS))
        .default('summary'),
    )
    .option('-o, --output <file>', 'write there, not to standard output', pathName)
    .option(
      '--limit <rows>',
      'rows of each table; 0 for all (default: 40 in text, fewer in the summary, all in CSV)',
      wholeNumber(0),
    );
  addSelectionOptions(addSourceOptions(command))
    .addHelpText('after', `\nViews:\n${views.join('\n')}`)
    .action(report);
}
