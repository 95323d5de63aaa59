/** The machine as the probes see it, so that tests can stand a made-up one in its place. */
import { execFile } from 'node:child_process';
import { accessSync, constants, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';

export interface Host {
  /** The folder that holds proc, sys, dev and etc. */
  root: string;
  env: NodeJS.ProcessEnv;
}

export const THIS_HOST: Host = { root: '/', env: process.env };

/** A driver in trouble can hold nvidia-smi for ever, and a compiler can wait for a licence. */
export const ANSWER_SECONDS = 10;

/** Machines differ in what they have and show, so a failed system call gives null. */
export function orNull<Result>(ask: () => Result): Result | null {
  try {
    return ask();
  } catch (error) {
    if (error instanceof Error && 'syscall' in error) return null;
    throw error;
  }
}

export function readText({ root }: Host, path: string): string | null {
  return orNull(() => readFileSync(join(root, path), 'utf8').trim());
}

export function readNumber(host: Host, path: string): number | null {
  return toNumber(readText(host, path));
}

/** The number that a text starts with. */
export function toNumber(text: string | null | undefined): number | null {
  const number = Number.parseFloat(text ?? '');
  return Number.isFinite(number) ? number : null;
}

/** The first value in a file of `name: value` or `name="value"` lines. `name` is a pattern. */
export function readField(host: Host, path: string, name: string): string | null {
  const line = new RegExp(`^${name}[ \\t]*[:=][ \\t]*"?(.*?)"?$`, 'm');
  return line.exec(readText(host, path) ?? '')?.[1] || null;
}

/** The entries of a folder that match, with numbers in their natural order. */
export function listFolder({ root }: Host, path: string, pattern = /^/): string[] {
  const names = (orNull(() => readdirSync(join(root, path))) ?? []).filter((name) => pattern.test(name));
  return names.sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
}

export function realPath(path: string): string {
  return orNull(() => realpathSync.native(path)) ?? path;
}

export function isProgram(path: string): boolean {
  const isExecutable = orNull(() => accessSync(path, constants.X_OK)) !== null;
  return isExecutable && statSync(path).isFile();
}

/** A relative entry of PATH is passed over: it would run whatever lies in the working folder. */
export function findProgram({ env }: Host, name: string): string | null {
  const folders = (env.PATH ?? '').split(':').filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, name)).find(isProgram) ?? null;
}

export interface Answer {
  succeeded: boolean;
  /** Standard output; after a failure, standard error too. Null if the program did not end in time. */
  text: string | null;
}

/** Asks an installed program about itself, with no shell and no input. */
export function ask(
  { env }: Host,
  program: string,
  args: readonly string[],
  seconds = ANSWER_SECONDS,
): Promise<Answer> {
  return new Promise((resolve) => {
    const child = execFile(program, args, { env: { ...env, LC_ALL: 'C' } }, (error, output, errors) => {
      clearTimeout(deadline);
      resolve({ succeeded: !error, text: (error ? output + errors : output).trim() });
    });
    // Not execFile's own timeout, which waits for the end of a process that may be stuck in the kernel.
    const deadline = setTimeout(() => {
      child.kill('SIGKILL');
      for (const stream of child.stdio) stream?.destroy();
      child.unref();
      resolve({ succeeded: false, text: null });
    }, seconds * 1000);
    child.stdin?.on('error', () => {}).end();
  });
}
