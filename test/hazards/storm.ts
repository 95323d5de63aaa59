/** The signal-handler storm, for the test and the soak. */
import { rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { HeapProfile } from '../../src/model/memory.js';
import { findRecordingFiles } from '../../src/sources/recording/find-files.js';
import { readProfile } from '../../src/sources/recording/process-file.js';
import { build } from '../support/programs.js';
import { RANKLENS, run, tempDir } from '../support/ranklens.js';

const SECONDS = 0.25;
const HANG_SECONDS = 30;

export interface Storm {
  command: string[];
  allocator: string;
}

function source(name: string): string {
  return fileURLToPath(new URL(`programs/${name}`, import.meta.url));
}

export async function prepareStorm(): Promise<Storm> {
  const library = (name: string, ...flags: string[]) => build(source(name), ['-shared', '-fPIC', ...flags]);
  const [program, allocator, ...plugins] = await Promise.all([
    build(source('storm.cpp'), [], 'g++'),
    library('allocator.c'),
    library('spin.c', '-DPADDING=1'),
    library('spin.c', '-DPADDING=100'),
  ]);
  return { command: [program, String(SECONDS), ...plugins], allocator };
}

/** The storm frees all its blocks of over 64 kB, on whichever thread, so exactly as many must be seen to go. */
function missesFrees({ totals }: HeapProfile): boolean {
  let [allocations, frees] = [0, 0];
  for (let row = 0; row < totals.site.length; row++) {
    if (totals.sizeClass.get(row) <= 16) continue;
    allocations += totals.allocations.get(row);
    frees += totals.frees.get(row);
  }
  return allocations !== frees;
}

/**
 * Returns what went wrong, or null. Of every four rounds, one has another allocator in front of the collector, and one
 * has it behind.
 */
export async function stormOnce({ command, allocator }: Storm, round: number): Promise<string | null> {
  const folder = tempDir('storm');
  const env = { LD_PRELOAD: round % 4 === 1 ? allocator : undefined };
  const behind = round % 4 === 3 ? ['sh', '-c', 'LD_PRELOAD=$LD_PRELOAD:$0 exec "$@"', allocator] : [];
  const argv = [RANKLENS, 'record', '-o', folder, '--rate', '1000', '--', ...behind, ...command];
  const outcome = await run(argv, { env, timeoutSeconds: HANG_SECONDS }).catch(() => null);
  if (outcome === null) return 'it hung';
  if (outcome.status !== 0 || outcome.stdout !== '0 failures\n' || outcome.stderr !== '')
    return JSON.stringify(outcome);

  const profiles = findRecordingFiles([folder]).map(readProfile);
  const [{ info, totals, memory }] = profiles.filter(
    ({ info }) => info.program === 'storm' && !info.forkedFrom,
  );
  if (profiles.some(({ info }) => info.ending === null)) return `${folder} has a child without an ending`;
  if (info.ending?.kind !== 'exit' || totals.samples.count.length === 0) return `${folder} is incomplete`;
  if (memory.unsampled !== (env.LD_PRELOAD ? 'own-allocator' : null)) return `${folder}: ${memory.unsampled}`;
  if (memory.heap !== null && missesFrees(memory.heap)) return `${folder} has blocks that were never freed`;
  rmSync(folder, { recursive: true });
  return null;
}
