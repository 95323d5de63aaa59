import { realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { orNull } from '../machine/host.js';

/** A command line and the environment it runs in. */
export interface Launch {
  command: string[];
  env: NodeJS.ProcessEnv;
}

/** An `mpirun` or `mpiexec` on a command line. */
export interface Mpirun {
  /** Its place in the command. */
  index: number;
  /** The file behind its name and links, which tells whose it is; undefined if there is none. */
  path: string | undefined;
}

/** Commands that run the rest of their line. After any other, `mpirun` may be mere text. */
export const PREFIX = /^(env|time|timeout|nice|nohup|setsid|stdbuf|taskset|numactl|nsenter|unshare|salloc)$/;
const MPIRUN = /^(mpirun|mpiexec|orterun|prterun)([._-].*)?$/;

export function findMpirun(launch: Launch): Mpirun | undefined {
  return findLauncher(launch, MPIRUN);
}

export function findSrun(launch: Launch): Mpirun | undefined {
  return findLauncher(launch, /^srun$/);
}

function findLauncher({ command, env }: Launch, pattern: RegExp): Mpirun | undefined {
  const names = command.map((word) => basename(word));
  const index = names.findIndex((name) => pattern.test(name));
  const word = command[index];
  if (word === undefined || (index > 0 && !PREFIX.test(names[0] ?? ''))) return undefined;
  return { index, path: resolveProgram(word, env) };
}

export function resolveProgram(word: string, env: NodeJS.ProcessEnv): string | undefined {
  const candidates = word.includes('/') ? [word] : (env.PATH ?? '').split(':').map((dir) => join(dir, word));
  for (const candidate of candidates) {
    const path = orNull(() => realpathSync(candidate));
    if (path !== null) return path;
  }
  return undefined;
}
