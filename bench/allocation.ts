import { join } from 'node:path';
import { needs } from '../test/support/needs.js';
import { build } from '../test/support/programs.js';
import { mustRun, tempDir } from '../test/support/ranklens.js';
import { type Benchmark, type ByTool, mapValues, overBare } from './support/benchmark.js';
import { least, readings } from './support/statistics.js';
import { BARE, interleaved, programSource, ranklensWith, type Tool } from './support/tools.js';

const LAUNCHES = 3;
const MOST_ADDED_NS = 5;
const HEAPTRACK: Tool = { name: 'heaptrack', prefix: (folder) => ['heaptrack', '-o', join(folder, 'heap')] };

const PATTERNS = {
  small: 'one block of 64 bytes',
  large: 'one block of 32 kB',
  mixed: '1,000 blocks of 16 to 143 bytes',
  'mixed-in-heap': 'the same beside 200 MB of live blocks',
};

export const allocation: Benchmark = {
  name: 'allocation',
  method: `a malloc and its free, on one thread and without MPI. The best of ${LAUNCHES} launches, each the best of its rounds.`,
  canRun: () => needs('gcc', 'heaptrack'),
  async measure() {
    const program = await build(programSource('allocate.c'));
    const outputs = await interleaved(
      LAUNCHES,
      [BARE, ranklensWith(), HEAPTRACK],
      async (tool) => (await mustRun([...tool.prefix(tempDir()), program])).stdout,
    );
    return Object.entries(PATTERNS).flatMap(([pattern, label]) => {
      const values: ByTool = mapValues(outputs, (texts) => least(readings(texts.join('\n'), pattern)));
      return [
        { label, unit: 'ns', values },
        { label: '  added', unit: 'ns', values: overBare(values), atMost: MOST_ADDED_NS },
      ];
    });
  },
};
