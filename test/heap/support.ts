/** Reads a recording's heap, with the names of the program's own functions. */
import { execFileSync } from 'node:child_process';
import { basename, join } from 'node:path';
import { expect } from 'vitest';
import type { HeapProfile } from '../../src/model/memory.js';
import { NO_STACK, type Profile } from '../../src/model/profile.js';
import { findRecordingFiles } from '../../src/sources/recording/find-files.js';
import { readProfile } from '../../src/sources/recording/process-file.js';
import { RANKLENS, type RunOptions, run, tempDir } from '../support/ranklens.js';

export const MB = 1e6;

export const source = (name: string): string => join(import.meta.dirname, 'programs', name);

export class RecordedHeap {
  readonly profile: Profile;
  private readonly functions: { start: number; end: number; name: string }[];

  /** `name` picks the process; null takes the first. */
  constructor(
    folder: string,
    private readonly program: string,
    name: string | null = basename(program),
  ) {
    this.profile = findRecordingFiles([folder])
      .map(readProfile)
      .find(({ info }) => name === null || info.program === name);
    const symbols = execFileSync('nm', ['-S', program], { encoding: 'utf8', stdio: 'pipe' });
    this.functions = [...symbols.matchAll(/^(\w+) (\w+) [tT] (\w+)/gm)].map(([, start, size, name]) => ({
      start: Number.parseInt(start, 16),
      end: Number.parseInt(start, 16) + Number.parseInt(size, 16),
      name,
    }));
  }

  get heap(): HeapProfile {
    expect(this.profile.memory.unsampled).toBeNull();
    return this.profile.memory.heap;
  }

  /** Innermost first. A frame outside the program is named by its file, or its kind. */
  namesIn(stack: number): string[] {
    const { stacks, frames } = this.profile;
    const names: string[] = [];
    for (let node = stack; node !== NO_STACK; node = stacks.parent.get(node)) {
      const frame = frames[stacks.frame.get(node)];
      if (frame.kind !== 'code') names.push(frame.kind === 'mpi' ? frame.name : frame.kind);
      else if (frame.module.path !== this.program) names.push(frame.module.path);
      else
        names.push(
          this.functions.find(({ start, end }) => start <= frame.address && frame.address < end)?.name,
        );
    }
    return names;
  }

  sitesOf(name: string): number[] {
    return this.heap.sites.flatMap(({ stack }, site) => (this.namesIn(stack).includes(name) ? [site] : []));
  }

  live(name: string, when: 'peakBytes' | 'lastBytes'): number {
    return this.sitesOf(name).reduce((sum, site) => sum + this.heap.sites[site][when], 0);
  }

  total(name: string, column: keyof HeapProfile['totals']): number {
    const { totals } = this.heap;
    const sites = new Set(this.sitesOf(name));
    return totals[column]
      .toArray()
      .reduce((sum, value, row) => sum + (sites.has(totals.site.get(row)) ? value : 0), 0);
  }
}

/** `around` goes in front of ranklens, as a launcher does. */
export async function recordHeap(
  command: string[],
  { around = [], status = 0, ...options }: RunOptions & { around?: string[]; status?: number } = {},
): Promise<RecordedHeap> {
  const folder = tempDir('heap');
  const outcome = await run([...around, RANKLENS, 'record', '-o', folder, '--', ...command], options);
  expect(outcome).toMatchObject({ status, stderr: '' });
  return new RecordedHeap(folder, command[0]);
}

export function expectNear(measured: number, truth: number, label = ''): void {
  expect(measured / truth, label).toBeGreaterThan(0.9);
  expect(measured / truth, label).toBeLessThan(1.1);
}
