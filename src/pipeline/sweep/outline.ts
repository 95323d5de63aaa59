/** A launch line without the program's arguments or any variable's value, since those may be secrets. */
import * as z from 'zod/mini';
import { quoteForShell } from '../../model/shell.js';
import { findMpirun, findSrun } from '../../system/launch/launcher.js';
import type { PlannedSplit } from './plan.js';

const HIDDEN = '…';

export const outlineSchema = z.object({
  /** Null stands for words that are left out. */
  words: z.array(z.nullable(z.string())),
  /** False when the program follows options of the user's, among which it can only be guessed. */
  namesProgram: z.boolean(),
});
export type Outline = z.infer<typeof outlineSchema>;

/** Where the options that sweep put after the launcher end; 0 if they are not there. */
function endOfOwnOptions(command: readonly string[], launcher: number): number {
  const isLast = (word: string, at: number): boolean =>
    word.startsWith('--cpu-bind=') ||
    (command[at - 1] === '-x' && word === 'OMP_NUM_THREADS') ||
    (command[at - 2] === '-genv' && command[at - 1] === 'OMP_NUM_THREADS');
  return command.findIndex((word, at) => at > launcher && isLast(word, at)) + 1;
}

/** Shows only what is certain: the launcher, the options that sweep gave it, and a program that follows at once. */
export function outlineOf({ command, isBound }: Pick<PlannedSplit, 'command' | 'isBound'>): Outline {
  const launch = { command, env: {} };
  const launcher = isBound ? (findSrun(launch) ?? findMpirun(launch))?.index : undefined;
  const end = launcher === undefined ? 0 : endOfOwnOptions(command, launcher);
  const namesProgram = /^[^-=][^=]*$/.test(command[end] ?? '');
  const words = command.map((word, at) => {
    if (at >= end) return at === end && namesProgram ? word : null;
    return at < (launcher ?? 0) || (at === launcher && word.includes('=')) ? null : word;
  });
  return { words: words.filter((word, at) => word !== null || words[at - 1] !== null), namesProgram };
}

/** `program` is the name in the recording. */
export function describeOutline({ words, namesProgram }: Outline, threads: number, program: string): string {
  const shown = namesProgram ? words : [...words, program, null];
  const line = shown.map((word) => (word === null ? HIDDEN : quoteForShell(word)));
  return `OMP_NUM_THREADS=${threads} ${line.join(' ')}`;
}
