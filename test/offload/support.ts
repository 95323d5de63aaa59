import { readFileSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { sumOf } from '../../src/model/collections.js';
import type { Report } from '../../src/output/schema.js';
import { importReport } from '../import/support.js';
import { frozenReport } from '../support/frozen.js';
import { build } from '../support/programs.js';
import { RANKLENS, run, tempDir } from '../support/ranklens.js';

export const OPENACC = ['-fopenacc', '-foffload=disable'];

export function source(name: string): string {
  return join(import.meta.dirname, 'programs', name);
}

/** The lines of a file that hold `mark`. */
export function markedLines(path: string, mark: string): number[] {
  return readFileSync(path, 'utf8')
    .split('\n')
    .flatMap((line, index) => (line.includes(mark) ? [index + 1] : []));
}

/** The environment in which libgomp has the two devices of device_plugin.c. */
export async function withDevices(): Promise<NodeJS.ProcessEnv> {
  const plugin = await build(source('device_plugin.c'), ['-shared', '-fPIC']);
  renameSync(plugin, join(dirname(plugin), 'libgomp-plugin-nvptx.so.1'));
  return { LD_LIBRARY_PATH: dirname(plugin) };
}

/** So that a machine with a real GPU gives the same results. */
export const WITHOUT_DEVICES = { ACC_DEVICE_TYPE: 'host', OMP_TARGET_OFFLOAD: 'disabled' };

export async function recorded(command: readonly string[], env: NodeJS.ProcessEnv = {}) {
  const folder = tempDir('offload');
  const outcome = await run([RANKLENS, 'record', '-o', folder, '--', ...command], {
    env,
    timeoutSeconds: 60,
  });
  return { ...outcome, folder, report: await importReport(folder) };
}

export function frozenRun(name: string, recipe: () => Promise<{ folder: string }>): Promise<Report> {
  return frozenReport(`offload/${name}`, async () => (await recipe()).folder);
}

export type Moved = Record<'HtoD' | 'DtoH', number>;

/** As device_plugin.c prints it, summed over processes. */
export function movedByPlugin(stdout: string): Moved {
  const lines = [...stdout.matchAll(/^moved (\d+) (\d+)$/gm)];
  return { HtoD: sumOf(lines, (line) => Number(line[1])), DtoH: sumOf(lines, (line) => Number(line[2])) };
}

export function expectWithinOnePercent({ gpu }: Report, moved: Moved, modelled: boolean): void {
  expect(gpu.transfers.map(({ direction }) => direction).sort()).toEqual(['DtoH', 'HtoD']);
  for (const transfer of gpu.transfers) {
    expect(transfer.modelled).toBe(modelled);
    expect(Math.abs((transfer.bytes ?? 0) / moved[transfer.direction as keyof Moved] - 1)).toBeLessThan(0.01);
  }
}

export function findingIds({ findings }: Report): string[] {
  return findings.map(({ id }) => id);
}
