import { needs } from '../test/support/needs.js';
import { build } from '../test/support/programs.js';
import { mustRun, tempDir } from '../test/support/ranklens.js';
import { type Benchmark, mapValues, overBare } from './support/benchmark.js';
import { least, readings } from './support/statistics.js';
import { BARE, interleaved, programSource, ranklensWith } from './support/tools.js';

const LAUNCHES = 3;

export const fork: Benchmark = {
  name: 'fork',
  method: `the CPU time of a small program's fork, whose child exits at once. The best of ${LAUNCHES} launches of 10,000 forks.`,
  canRun: () => needs('gcc'),
  async measure() {
    const program = await build(programSource('forks.c'));
    const outputs = await interleaved(
      LAUNCHES,
      [BARE, ranklensWith()],
      async (tool) => (await mustRun([...tool.prefix(tempDir()), program])).stdout,
    );
    const values = mapValues(outputs, (texts) => least(readings(texts.join('\n'), 'fork')));
    return [
      { label: 'fork, exit and wait', unit: 'µs', values },
      { label: '  added', unit: 'µs', values: overBare(values) },
    ];
  },
};
