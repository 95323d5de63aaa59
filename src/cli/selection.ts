/** The options that choose a run and a part of it. */
import type { Command } from 'commander';
import { UsageError } from '../model/errors.js';
import type { Ranges } from '../model/ranges.js';
import type { AnalysisRequest } from '../pipeline/source.js';
import { allMessages, numberList, pathName, secondsIntoRun, wholeNumber } from './options.js';

export interface SelectionOptions {
  rank?: Ranges;
  thread?: Ranges;
  from?: number;
  to?: number;
  run?: number;
  step?: number;
  allMessages?: boolean;
  binary?: string[];
}

/** Those that `reduce` must be given too, for its work to serve the report. */
export function addRunOptions(command: Command): Command {
  return command
    .option(
      '--run <number>',
      'which run, when the folder holds several (default: the newest)',
      wholeNumber(1),
    )
    .option('--step <number>', "only this step of the job's script; --view steps lists them", wholeNumber(1))
    .addOption(allMessages());
}

export function addSelectionOptions(command: Command): Command {
  command
    .option('--rank <list>', 'only these ranks, such as 0-3,7', numberList)
    .option('--thread <list>', 'only these threads of each rank; 0 is the main thread', numberList)
    .option('--from <seconds>', "only from this long after the run's start", secondsIntoRun)
    .option('--to <seconds>', "only up to this long after the run's start", secondsIntoRun)
    .option(
      '--binary <path>',
      'a file or folder in which to find binaries that have moved; can be repeated',
      (path: string, earlier: string[] = []) => [...earlier, pathName(path)],
    );
  return addRunOptions(command);
}

export function chosenPart(
  options: SelectionOptions,
): Required<Pick<AnalysisRequest, 'run' | 'selection' | 'allMessages' | 'binaries'>> &
  Pick<AnalysisRequest, 'step'> {
  const { rank = null, thread = null, from = null, to = null } = options;
  if (to !== null && to <= (from ?? 0)) throw new UsageError('--to must be later than --from.');
  const run = options.run === undefined ? null : { number: options.run };
  return {
    run,
    step: options.step,
    selection: { ranks: rank, threads: thread, from, to },
    allMessages: options.allMessages === true,
    binaries: options.binary ?? [],
  };
}
