/** Output that means something only as the answer to its command, as the number that nproc prints. */
import type { Evidence, Fact, Origin } from '../../../model/evidence.js';
import { familyInName } from '../../../model/mpi-family.js';
import { showValue, showVariable } from '../../../model/quoting.js';
import { baseName } from '../../../model/wording.js';
import { type Follower, type Line, numberOrNull } from '../line-pattern.js';
import { addLimit, COMPILER } from '../shell/commands.js';
import { LAUNCHER } from '../shell/launch.js';
import { type ShellCommand, STEERING_VARIABLE } from '../shell/shell.js';
import type { Lookup } from '../shell/words.js';
import { queryRows } from './gpus.js';
import { processRows } from './processes.js';
import { libraryRows } from './software.js';

const TIME_COMMAND = /^real\s+(?:(\d+)m)?(\d+(?:[.,]\d+)?)s?$/;
const OWN_TIMING =
  /\b(?:elapsed|time|took|total|(?:completed|finished|done) in)\b[a-z :=]{0,20}?(\d+(?:\.\d+)?) ?(?:s|secs?|seconds)\b/i;

/** The last figure counts, as `time` prints its own after the program's. */
function timing(launch: Fact<'launch'>): Follower {
  return ({ text }) => {
    const [, minutes = '0', seconds = OWN_TIMING.exec(text)?.[1]] = TIME_COMMAND.exec(text) ?? [];
    if (seconds !== undefined)
      launch.elapsedSeconds = 60 * Number(minutes) + Number(seconds.replace(',', '.'));
    return true;
  };
}

/** Reads one line, whose quote shows `question` too: the words of the command that matter. */
function oneAnswer(question: string, read: (text: string, origin: Origin) => void): Follower {
  return (line: Line) => {
    const [text, quote] = [line.text, showValue(line.text)].map((answer) => `${question} → ${answer}`);
    read(line.text, { ...line.origin, text: text as string, quote });
    return false;
  };
}

function whichRows(evidence: Evidence): Follower {
  return ({ text, origin }) => {
    const [family, name] = [familyInName(text), baseName(text)];
    const role = LAUNCHER.test(name) ? 'launcher' : COMPILER.test(name) ? 'program' : null;
    if (family !== null && role !== null)
      evidence.add(
        'mpi',
        { role, family, version: null },
        { ...origin, quote: showValue(text.replace(/.*\s/, '')) },
      );
    return text.includes('/');
  };
}

function readerOf(
  commands: readonly ShellCommand[],
  evidence: Evidence,
  asked: Origin,
  lookup: Lookup,
): Follower | null {
  const [first, ...others] = commands.filter(({ words }) => words.length > 0 && words[0] !== 'cd');
  const inner = first?.launch?.launcher
    ? first.words.findIndex((word) => /^(?:nproc|ulimit)$/.test(word))
    : 0;
  const [path = '', ...words] = first?.words.slice(Math.max(0, inner)) ?? [];
  const name = baseName(path);
  const count = (question: string, add: (count: number, origin: Origin) => void): Follower =>
    oneAnswer(question, (text, origin) => numberOrNull(text) && add(Number(text), origin));

  const [filter = '', ...pattern] = others.at(-1)?.words ?? [];
  if (filter === 'wc' || (filter === 'grep' && pattern.includes('-c'))) {
    if (name === 'ps' && words.some((word) => /^-\w*[LT]/.test(word)))
      return count(`ps … | ${filter} …`, (threads, origin) =>
        evidence.add('threadTotal', { threads }, origin),
      );
    const countsThreads = words.some((word) => /^\/proc\/.*\/task/.test(word));
    return countsThreads
      ? count(`… /proc/…/task | ${filter} …`, (threads, origin) =>
          evidence.add('threads', { threads, hasHelpers: true }, origin),
        )
      : null;
  }
  // What grep finds follows as lines of its own.
  if (/^(?:print)?env$/.test(name) && filter === 'grep' && /OMP|THREADS/i.test(pattern.join()))
    evidence.add('variable', { name: 'OMP_NUM_THREADS', value: '' }, { ...asked, quote: `${name} | grep …` });
  // nproc prints OMP_NUM_THREADS where that is set, and under a launcher it counts one rank's CPUs.
  if (name === 'nproc' && inner <= 0 && (words.includes('--all') || lookup('OMP_NUM_THREADS') === undefined))
    return count(words.includes('--all') ? 'nproc --all' : 'nproc', (cpus, origin) =>
      evidence.add('cpus', { cpus, scope: words.includes('--all') ? 'node' : 'usable' }, origin),
    );
  if (name === 'ulimit' && /^-S?\w$/.test(words.at(-1) ?? '') && !words.includes('-H'))
    return oneAnswer(`ulimit ${words.at(-1)}`, (text, origin) =>
      addLimit(evidence, words.at(-1)?.at(-1) ?? '', text, origin),
    );
  if ((name === 'echo' || name === 'printenv') && words.length === 1) {
    const variable = words[0]?.replace(/[${}]/g, '') ?? '';
    if (!STEERING_VARIABLE.test(variable)) return null;
    const question = `${name} ${words[0]}`;
    const unset = evidence.add(
      'variable',
      { name: variable, value: '' },
      { ...asked, quote: `${question} → (nothing)` },
    );
    return oneAnswer(question, (value, origin) => {
      const quote = `${question} → ${showVariable(variable, value).slice(variable.length + 1)}`;
      if (unset) Object.assign(unset, structuredClone({ value, origin: { ...origin, quote } }));
    });
  }
  if (name === 'ldd') return libraryRows(words.find((word) => !word.startsWith('-')) ?? null);
  if (/^(?:which|readlink|realpath|type)$/.test(name)) return whichRows(evidence);
  if (name === 'nvidia-smi' && words.some((word) => word.includes('noheader')))
    return queryRows(words.find((word) => word.startsWith('--query-'))?.split('=')[1] ?? '');
  const format = name === 'ps' ? words[words.findIndex((word) => /^-?\w*o$/.test(word)) + 1] : undefined;
  const hasHeading = others.length === 0 && !/=|--no-head/.test(words.join(' '));
  if (hasHeading || !(format?.includes(',') || format?.startsWith('nlwp'))) return null;
  return processRows(format.replaceAll('=', '').split(','));
}

/** `commands` are those of one line. */
export function answerReaders(
  commands: readonly ShellCommand[],
  evidence: Evidence,
  asked: Origin,
  lookup: Lookup,
): Follower[] {
  const launch = commands.findLast((command) => command.launch)?.launch;
  return [launch ? timing(launch) : null, readerOf(commands, evidence, asked, lookup)].filter(
    (reader) => reader !== null,
  );
}
