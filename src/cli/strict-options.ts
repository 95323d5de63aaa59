/** Refuses the command lines that commander would take in silence for something that the user did not mean. */
import { isDeepStrictEqual } from 'node:util';
import { type Command, InvalidArgumentError, type Option } from 'commander';
import { UsageError } from '../model/errors.js';
import { bytesOf, isGarbled, readWords } from '../system/launch/raw-words.js';
import { isRepeatable } from './options.js';

/** Not `-`, which is a standard stream, nor a negative number, which its own parser explains. */
const AN_OPTION = /^-[-A-Za-z]/;
/** The argument that holds the user's own command, which is not ours to judge. */
const USERS_COMMAND = 'command';

/** Node turns a byte that is not UTF-8 into U+FFFD, which names another file. The kernel still has the bytes. */
function checkEncoding(word: string): void {
  const isItsOrigin = (exact: string): boolean =>
    !exact.endsWith(word) && String(bytesOf(exact)).endsWith(word);
  if (isGarbled(word) && readWords('cmdline').some(isItsOrigin))
    throw new UsageError(
      `${word} is not valid UTF-8, which ranklens needs. Rename it, or give a link to it that has a plain name.`,
    );
}

function checkValue({ short, long }: Option, text: string): void {
  if (AN_OPTION.test(text))
    throw new InvalidArgumentError(`That is an option, so the value of ${long} is missing.`);
  // In `-o=x` and `-output=x`, all that follows the o would be the file's name.
  const [typed] = `-${short}${text}`.split('=');
  if (short !== undefined && (typed === `-${short}` || typed === long))
    throw new InvalidArgumentError(`Write ${short} VALUE or ${long}=VALUE.`);
  checkEncoding(text);
}

function checkRepeat(command: Command, option: Option, value: unknown): void {
  const name = option.attributeName();
  if (command.getOptionValueSource(name) !== 'cli' || isDeepStrictEqual(command.getOptionValue(name), value))
    return;
  const long = option.long?.replace(/^--no-/, '--');
  throw new UsageError(
    option.required
      ? `${long} is given twice, with different values. Give it once.`
      : `${long} and ${long?.replace(/^--/, '--no-')} are both given. Give one.`,
  );
}

function guardOption(command: Command, option: Option): void {
  if (!option.required) {
    // Commander's own listener sets the value, so ours goes before it.
    (command as unknown as NodeJS.EventEmitter).prependListener(`option:${option.name()}`, () =>
      checkRepeat(command, option, !option.negate),
    );
    return;
  }
  const parse = option.parseArg?.bind(option);
  const adds = isRepeatable(option.parseArg);
  option.argParser((text: string, previous: unknown) => {
    checkValue(option, text);
    const value = parse === undefined ? text : parse(text, previous);
    if (!adds) checkRepeat(command, option, value);
    return value;
  });
}

/** Call it once every command has been added. */
export function readOptionsStrictly(command: Command): Command {
  for (const option of command.options) guardOption(command, option);
  if (command.registeredArguments.some((argument) => argument.name() !== USERS_COMMAND))
    command.hook('preAction', ({ args }) => {
      if (args.includes('')) throw new UsageError('an argument is empty. Is a shell variable unset?');
      for (const word of args) checkEncoding(word);
    });
  for (const subcommand of command.commands) readOptionsStrictly(subcommand);
  return command;
}
