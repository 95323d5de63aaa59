/** The options of launchers and of sbatch, told from the command that follows them. */
import type { Options } from '../../../model/facts.js';
import { OMITTED, showAssignment, showValue } from '../../../model/quoting.js';

export interface ParsedOptions {
  options: Record<string, string>;
  /** Those that the options give to the program. */
  variables: Record<string, string>;
  rest: string[];
  /** The options as they may be quoted. */
  shown: string[];
}

const SLURM_SHORT: Options = {
  A: 'account',
  C: 'constraint',
  D: 'chdir',
  G: 'gpus',
  J: 'job-name',
  N: 'nodes',
  c: 'cpus-per-task',
  e: 'error',
  i: 'input',
  m: 'distribution',
  n: 'ntasks',
  o: 'output',
  p: 'partition',
  q: 'qos',
  r: 'relative',
  t: 'time',
  w: 'nodelist',
  x: 'exclude',
};
const SLURM_ALIASES: Options = { 'tasks-per-node': 'ntasks-per-node', cpu_bind: 'cpu-bind' };
const SLURM_WITH_VALUE = new RegExp(
  `^(?:${Object.values(SLURM_SHORT).join('|')}|mpi|mem|gres|hint|export|\\w+-bind|\\w+-per-\\w+|container-\\w+)$`,
);

const MPIRUN_WITH_VALUE =
  /^(?:[ncNHfd]|np|ppn|perhost|nper\w+|\w+-by|bind-to|binding|hosts?|hostlist|\w+file|rf|wdir|wd|prefix|path|cpu-(?:set|list|bind)|cpus-per-\w+|depth|display|output(?:-filename)?|timeout|launcher|bootstrap|iface|g?envlist|gtool)$/;

/** The options that rules read, of any launcher, with Slurm's by their long names. */
const READ_OPTION =
  /^(?:[ncNd]|np|ppn|perhost|pernode|npernode|ntasks|nodes|(?:ntasks|cpus|gpus|mem)-per-[a-z]+|map-by|bind-to(?:-[a-z]+)?|[cg]pu-bind|cpu-(?:set|list)|depth|oversubscribe|report-bindings|allow-run-as-root|exclusive|whole|mpi|gpus|gres|mem|time|partition|constraint)$/;

/** `typed` is the option and its value. */
function showOption(name: string, typed: readonly string[]): string[] {
  return READ_OPTION.test(name) ? typed.map(showValue) : [OMITTED];
}

export function parseSlurmOptions(words: readonly string[]): ParsedOptions {
  const rest = [...words];
  const options: Record<string, string> = {};
  const shown: string[] = [];
  while (rest[0]?.startsWith('-')) {
    const from = words.length - rest.length;
    const word = rest.shift() as string;
    const [, given = '', attached] =
      /^--([^=]*)(?:=(.*))?$/s.exec(word) ?? /^-(.?)=?(.+)?$/s.exec(word) ?? [];
    const name =
      SLURM_SHORT[given] ?? (Object.hasOwn(SLURM_ALIASES, given) ? SLURM_ALIASES[given] : given) ?? '';
    options[name] = attached ?? (SLURM_WITH_VALUE.test(name) ? (rest.shift() ?? '') : '');
    shown.push(...showOption(name, words.slice(from, words.length - rest.length)));
  }
  return { options, variables: {}, rest, shown };
}

/** Open MPI's, Hydra's and Intel MPI's. An MCA parameter counts as the variable that would set it. */
export function parseMpirunOptions(words: readonly string[]): ParsedOptions {
  const rest = [...words];
  const options: Record<string, string> = {};
  const variables: Record<string, string> = {};
  const shown: string[] = [];
  while (rest[0]?.startsWith('-')) {
    const from = words.length - rest.length;
    const [, name = '', attached] = /^-+([^=]*)(?:=(.*))?$/s.exec(rest.shift() as string) ?? [];
    if (/^(?:x|g?env)$/.test(name)) {
      const [, variable = '', value] = /^([^=]*)(?:=(.*))?$/s.exec(attached ?? rest.shift() ?? '') ?? [];
      if (value !== undefined || name !== 'x') variables[variable] = value ?? rest.shift() ?? '';
      options[name] = '';
      const setting = showAssignment(variable, variables[variable] ?? '');
      const typed = words.slice(from, words.length - rest.length);
      shown.push(...(setting === OMITTED ? [OMITTED] : typed.map(showValue)));
    } else if (name.endsWith('mca')) {
      variables[`OMPI_MCA_${rest.shift()}`] = rest.shift() ?? '';
      options.mca = '';
      shown.push('--mca', OMITTED);
    } else {
      options[name] = attached ?? (MPIRUN_WITH_VALUE.test(name) ? (rest.shift() ?? '') : '');
      shown.push(...showOption(name, words.slice(from, words.length - rest.length)));
    }
  }
  return { options, variables, rest, shown };
}
