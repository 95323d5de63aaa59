import { type Command, InvalidArgumentError, Option } from 'commander';
import type { WorkUnit } from '../model/comparison.js';
import { InputError, UsageError } from '../model/errors.js';
import { UNDECIDED_NOTE } from '../output/compare/report.js';
import type { ComparisonReport } from '../output/compare/schema.js';
import { describeRegression, wholeTable } from '../output/compare/tables.js';
import { renderComparisonText } from '../output/compare/text.js';
import { tableCsv } from '../output/csv.js';
import { printableJson } from '../output/terminal.js';
import { comparePaths } from '../pipeline/compare/compare.js';
import { expandPaths } from '../pipeline/compare/paths.js';
import { checkOutput, isToFile, STANDARD_OUTPUT, writeOutput } from '../pipeline/destination.js';
import { EXIT_REGRESSION } from './failure.js';
import { allMessages, formatOption, pathName } from './options.js';
import { styleFor, warn, withProgress } from './screen.js';

/** --fail-above can't tell whether a run is too slow. */
const EXIT_UNDECIDED = 4;

const FORMATS = ['text', 'json', 'csv', 'html'] as const;

/** The options that `sweep` shares. */
export interface ComparisonOptions {
  format: (typeof FORMATS)[number];
  independentRanks?: boolean;
  weak?: boolean;
  allMessages?: boolean;
}

interface CompareOptions extends ComparisonOptions {
  output?: string;
  failAbove?: number;
}

export function addComparisonOptions(command: Command): Command {
  return command
    .addOption(formatOption(...FORMATS))
    .option('--independent-ranks', 'each rank solves a problem of its own: compare by throughput')
    .addOption(
      new Option('--weak', 'the problem grows with the cores: compare by throughput').conflicts(
        'independentRanks',
      ),
    )
    .addOption(allMessages());
}

export function workUnitOf({ independentRanks, weak }: ComparisonOptions): WorkUnit | null {
  if (independentRanks) return 'rank';
  return weak ? 'core' : null;
}

export async function renderComparison(
  report: ComparisonReport,
  { format }: ComparisonOptions,
  isToFile: boolean,
): Promise<string> {
  if (format === 'json') return printableJson(report);
  if (format === 'html') return (await import('../output/html/document.js')).renderComparisonPage(report);
  if (format === 'text') return renderComparisonText(report, styleFor(isToFile ? null : process.stdout));
  for (const { message } of report.notes) warn(message);
  return tableCsv(wholeTable(report));
}

function percentage(text: string): number {
  if (!/^\d+(\.\d+)?%?$/.test(text)) throw new InvalidArgumentError('Give a percentage, such as 5 or 2.5.');
  return Number.parseFloat(text);
}

async function compare(paths: string[], options: CompareOptions): Promise<void> {
  const { output = STANDARD_OUTPUT } = options;
  await checkOutput(output, paths);
  const { entries, notes, sweptUnit } = expandPaths(paths);
  if (paths.length < 2 && sweptUnit === null)
    throw new UsageError("compare needs two paths or more, or a sweep's folder.");
  // Its splits would be held against each other, and one that failed would be missed.
  if (options.failAbove !== undefined && paths.length > 1 && sweptUnit !== null)
    throw new UsageError("--fail-above takes one split of a sweep's folder, such as DIR/4x5, not all of it.");
  if (options.failAbove !== undefined && entries.length < 2 && notes.length === 0)
    throw new UsageError('--fail-above needs two rows or more, and this sweep has one split.');
  if (options.failAbove !== undefined && notes.length > 0)
    throw new InputError(`--fail-above needs a sweep whose runs are all whole. ${notes[0]?.message}`);
  const report = await withProgress((onProgress) =>
    comparePaths({
      entries,
      leastEntries: Math.min(2, paths.length),
      notes,
      workUnit: workUnitOf(options) ?? sweptUnit ?? 'run',
      tolerance: options.failAbove === undefined ? null : options.failAbove / 100,
      allMessages: options.allMessages,
      onProgress,
    }),
  );
  await writeOutput(output, await renderComparison(report, options, isToFile(output)), paths);
  for (const regression of report.regressions) warn(describeRegression(regression));
  // CSV has had all its notes on standard error.
  for (const { id, message } of report.notes)
    if (id === UNDECIDED_NOTE && options.format !== 'csv') warn(message);
  if (report.regressions.length > 0) process.exitCode = EXIT_REGRESSION;
  else if (report.undecided.length > 0) process.exitCode = EXIT_UNDECIDED;
}

export function addCompareCommand(program: Command): void {
  const command = program
    .command('compare')
    .description('set runs side by side, and say why they differ')
    .argument(
      '<path...>',
      "recordings, other profilers' files, or a sweep's folder; runs in one folder are repeats",
    );
  addComparisonOptions(command)
    .option('-o, --output <file>', 'write there, not to standard output', pathName)
    .option(
      '--fail-above <percent>',
      "exit 3 if a run is that much slower than the first path, 4 if that can't be told, 1 if the newest run failed",
      percentage,
    )
    .action(compare);
}
