import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, rmdirSync, statSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import { EVERYTHING } from '../analysis/selection.js';
import { describeFileError } from '../model/errors.js';
import { quoteForShell } from '../model/shell.js';
import { buildReport } from '../output/report.js';
import { printable } from '../output/terminal.js';
import { renderText } from '../output/text.js';
import { analyseRun } from '../pipeline/analyse.js';
import { NothingRecorded } from '../pipeline/choose-run.js';
import { openRun } from '../pipeline/open-run.js';
import type { Analysed } from '../pipeline/page.js';
import { PAGE_NAME, savePageIn } from '../pipeline/save-page.js';
import { recordCommand } from '../system/launch/record-command.js';
import { datedName } from './dated-name.js';
import { describeFailure } from './failure.js';
import { addSourceOptions, pathName, wholeNumber } from './options.js';
import { checkBeforeLaunch, explainFailure } from './run-doctor.js';
import { styleFor, warn, withProgress } from './screen.js';

interface RunOptions {
  output?: string;
  rate?: number;
  budget?: number;
  doctor: boolean;
  report: boolean;
  source: boolean;
}

/** The shell's statuses for a command that could not be started, which has had its own message. */
const NOT_STARTED = [126, 127];

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** Returns the line that says where it is, or why it is not. */
async function savePage(analysed: Analysed, directory: string, options: RunOptions): Promise<string> {
  const path = join(directory, PAGE_NAME);
  try {
    const { pageOfRecording } = await import('../pipeline/page.js');
    return `In a browser: ${await savePageIn(directory, await pageOfRecording(analysed, options))}`;
  } catch (error) {
    const isOfFile = error instanceof Error && 'syscall' in error;
    return `${path} could not be written: ${isOfFile ? describeFileError(error) : describeFailure(error).message}`;
  }
}

async function printReport(directory: string, runId: string, options: RunOptions): Promise<void> {
  if (readdirSync(directory).length === 0) throw new NothingRecorded();
  const whereIsPage = await withProgress(async (onProgress, clearProgress) => {
    const request = { paths: [directory], run: { id: runId }, selection: EVERYTHING, onProgress };
    const opened = await openRun(request);
    const result = await analyseRun(opened, request);
    const report = buildReport(result, null);
    const text = renderText(report, 'summary', null, styleFor(process.stderr));
    clearProgress();
    process.stderr.write(
      `\n${text}More: ranklens report ${printable(quoteForShell(directory))} --view NAME\n`,
    );
    return savePage({ opened, result, report }, directory, options);
  });
  process.stderr.write(`${printable(whereIsPage)}\n`);
}

async function run(command: string[], options: RunOptions): Promise<void> {
  const directory = options.output ?? datedName('ranklens');
  const runId = randomUUID();
  const evidence = options.doctor ? await checkBeforeLaunch(command) : null;
  const { code, signal, outputs } = await recordCommand(command, {
    directory,
    runId,
    rate: options.rate,
    budgetMb: options.budget,
    watch: options.doctor,
  });
  const status = signal === null ? (code ?? 1) : 128 + constants.signals[signal];

  // Whatever becomes of the report, the exit status is the program's.
  try {
    if (options.report && isFolder(directory)) await printReport(directory, runId, options);
  } catch (error) {
    const isExplained = error instanceof NothingRecorded && NOT_STARTED.includes(code ?? 0);
    if (!isExplained) warn(describeFailure(error).message);
  }
  if (options.output === undefined && isFolder(directory) && readdirSync(directory).length === 0)
    rmdirSync(directory);
  if (evidence !== null && status !== 0) await explainFailure(status, evidence, outputs);
  process.exitCode = status;
}

export function addRunCommand(program: Command): void {
  const command = program
    .command('run')
    .description(
      'record a whole command, with its launcher; print the report to standard error, and write its HTML page',
    )
    .usage('[options] -- command...')
    .argument('<command...>', 'such as: mpirun -np 4 ./app')
    .option(
      '-o, --output <dir>',
      `the folder for the recording and ${PAGE_NAME} (default: ranklens-DATE-TIME)`,
      pathName,
    )
    .option(
      '--rate <n>',
      'samples a second of CPU time, for each thread, 1 to 1000 (default: 200)',
      wholeNumber(1, 1000),
    )
    .option(
      '--budget <mb>',
      "megabytes for each process's timeline, 1 to 4096 (default: 32)",
      wholeNumber(1, 4096),
    )
    .option('--no-doctor', "make no checks before the launch, and don't read the command's error output")
    .option('--no-report', "only record, and leave the report and its page to 'ranklens report'");
  addSourceOptions(command).passThroughOptions().action(run);
}
