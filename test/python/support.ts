import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { NO_STACK, type Profile } from '../../src/model/profile.js';
import { baseName } from '../../src/model/wording.js';
import { findRecordingFiles } from '../../src/sources/recording/find-files.js';
import { readProfile } from '../../src/sources/recording/process-file.js';
import { needs, RUNS_ALL } from '../support/needs.js';
import { ALL_PYTHONS, USUAL_PYTHONS } from '../support/pythons.js';
import { mustRun, RANKLENS, type RunOptions, tempDir } from '../support/ranklens.js';

export const source = (name: string): string => join(import.meta.dirname, 'programs', name);

export const PYTHONS = (RUNS_ALL ? ALL_PYTHONS : USUAL_PYTHONS).filter(({ path }) => needs(path));

/** The line of a program that ends with the comment `# MARK`. */
export function lineOf(program: string, mark: string): number {
  const lines = readFileSync(source(program), 'utf8').split('\n');
  const line = lines.findIndex((text) => text.endsWith(`# ${mark}`)) + 1;
  if (line === 0) throw new Error(`${program} has no mark ${mark}`);
  return line;
}

/** At the highest rate. The profiles are in order of their start. */
export async function recordPython(command: readonly string[], options: RunOptions = {}) {
  const folder = tempDir('python');
  const env = { PYTHONDONTWRITEBYTECODE: '1', ...options.env };
  const argv = [RANKLENS, 'record', '-o', folder, '--rate', '1000', '--', ...command];
  const { stdout } = await mustRun(argv, { cwd: tempDir(), ...options, env });
  const profiles = findRecordingFiles([folder])
    .map(readProfile)
    .sort((a, b) => Number(a.info.startEpochNs - b.info.startEpochNs));
  return { folder, stdout, profiles, profile: profiles[0] as Profile };
}

/**
 * From the root: `function:line` for each Python frame, and `[library]` for each run of native frames. Classes are left
 * out of names, as Python has them only from 3.11.
 */
export function drawStack({ stacks, frames }: Profile, leaf: number): string {
  const words: string[] = [];
  for (let at = leaf; at !== NO_STACK; at = stacks.parent.get(at)) {
    const frame = frames[stacks.frame.get(at)];
    if (frame.kind === 'named') words.unshift(`${frame.function.split('.').at(-1)}:${frame.line}`);
    else {
      const word = `[${frame.kind === 'code' ? baseName(frame.module.path).split('.')[0] : frame.kind}]`;
      if (word !== words[0]) words.unshift(word);
    }
  }
  return words.join(' ');
}

/** One for each row of a table that has stacks, such as the samples. */
export function drawStacks(profile: Profile, column: { length: number; get(row: number): number }): string[] {
  return Array.from({ length: column.length }, (_, row) => drawStack(profile, column.get(row)));
}

export function sampledStacks(profile: Profile): string[] {
  return drawStacks(profile, profile.totals.samples.stack);
}
