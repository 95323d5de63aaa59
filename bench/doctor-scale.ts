import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { median } from '../src/analysis/compare/noise.js';
import { run, tempDir } from '../test/support/ranklens.js';
import { DIFFERING_LINES, warning } from './doctor-logs.js';
import { type Benchmark, figure } from './support/benchmark.js';
import { costOf } from './support/cost.js';

const SCRIPT = '#!/bin/bash\n#SBATCH --ntasks=4\nexport OMP_NUM_THREADS=8\nsrun ./flow\n';
const ROUNDS = 9;
const LOGS = { 'one warning, repeated': (at: number) => warning(at % 64), ...DIFFERING_LINES };
const LINES_PER_WRITE = 20_000;

export function writeLog(path: string, lineAt: (at: number) => string, megabytes: number): void {
  writeFileSync(path, '');
  for (let first = 0, written = 0; written < megabytes * 1e6; first += LINES_PER_WRITE) {
    const block = Array.from({ length: LINES_PER_WRITE }, (_, at) => `${lineAt(first + at)}\n`).join('');
    appendFileSync(path, block);
    written += block.length;
  }
}

/** What a user would do without doctor. */
export async function secondsOfGrep(path: string): Promise<number> {
  const start = performance.now();
  await run(['grep', '-ciE', 'error|fail|fatal|abort|killed|signal', path], { timeoutSeconds: 3600 });
  return (performance.now() - start) / 1000;
}

export const doctorScale: Benchmark = {
  name: 'doctor-scale',
  method: `ranklens doctor on a short job script (median of ${ROUNDS}), and on generated logs. In all but the first, no two lines are the same. grep counts the lines that have one of six words, in any case.`,
  canRun: () => true,
  async measure() {
    const path = join(tempDir('doctor'), 'input');
    writeFileSync(path, SCRIPT);
    const times: number[] = [];
    while (times.length < ROUNDS) times.push((await costOf(['doctor', path])).seconds);
    const figures = [figure('a job script', 's', median(times), 1)];
    for (const [kind, lineAt] of Object.entries(LOGS)) {
      for (const size of [100, 1000]) {
        writeLog(path, lineAt, size);
        const { seconds, megabytes } = await costOf(['doctor', path]);
        const label = `${size} MB of ${kind}`;
        figures.push(
          figure(label, 's', seconds),
          figure(`${label}, peak memory`, 'MB', megabytes, 200),
          figure(`${label}, against grep`, '×', seconds / (await secondsOfGrep(path))),
        );
      }
    }
    rmSync(path);
    return figures;
  },
};
