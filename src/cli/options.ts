/** Parsers for option values. Each says what it expected. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import { addRange, parseRanges, type Ranges } from '../model/ranges.js';
import { NS_PER_SECOND, type RunTime } from '../model/units.js';

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  const expected = most === Number.MAX_SAFE_INTEGER ? `from ${least}` : `from ${least} to ${most}`;
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number ${expected}.`);
  };
}

export function pathName(text: string): string {
  if (text === '') throw new InvalidArgumentError('Give a path. Is a shell variable unset?');
  return text;
}

const REPEATABLE = new Set<unknown>();

/** Marks a parser that adds to the option's earlier value. Any other option may be given only once. */
export function repeatable<Parser>(parser: Parser): Parser {
  REPEATABLE.add(parser);
  return parser;
}

export function isRepeatable(parser: unknown): boolean {
  return REPEATABLE.has(parser);
}

export const numberList = repeatable((text: string, earlier: Ranges = []): Ranges => {
  const ranges = parseRanges(text);
  if (ranges === null || !ranges.every(({ last }) => Number.isSafeInteger(last)))
    throw new InvalidArgumentError('Give numbers and ranges, such as 0-3,7.');
  for (const { first, last } of earlier) addRange(ranges, first, last);
  return ranges;
});

export function secondsIntoRun(text: string): RunTime {
  const time = Math.round(Number.parseFloat(text) * NS_PER_SECOND);
  if (/^(\d+\.?\d*|\.\d+)s?$/.test(text) && Number.isFinite(time)) return time;
  throw new InvalidArgumentError('Give seconds, such as 2.5.');
}

/** The first is the default. */
export function formatOption(...formats: string[]): Option {
  return new Option('--format <name>', 'what to write').choices(formats).default(formats[0]);
}

export function allMessages(): Option {
  return new Option(
    '--all-messages',
    'find the waits of a long run in all its slices of time, not in a sample of them (slower)',
  );
}

/** The page is made to be passed on, so it has source text only when asked. */
export function addSourceOptions(command: Command): Command {
  return command
    .option('--source', 'put the text of the costly source lines in the HTML page', false)
    .addOption(new Option('--no-source', 'leave it out, as by default').hideHelp());
}
