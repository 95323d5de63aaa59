import { join } from 'node:path';
import { frozen } from '../support/frozen.js';
import { compile, DEBIAN_OPEN_MPI, launch } from '../support/mpi.js';
import { ONLY_RECORD } from '../support/programs.js';
import { ROOT, ranklens, tempDir } from '../support/ranklens.js';

export const LEAKED_BYTES = 151 * 250_000 * 8;
export const LEAKING_LINE = { function: 'keep_copy', line: 21 };

export function frozenKill(): Promise<string> {
  return frozen('examples/memory-leak.c.killed', async () => {
    const program = await compile(DEBIAN_OPEN_MPI, join(ROOT, 'examples/memory-leak.c'), ['-O2', '-lm']);
    const folder = tempDir('killed');
    const command = launch(DEBIAN_OPEN_MPI, 2, [program]);
    await ranklens(['run', ...ONLY_RECORD, '-o', folder, '--', ...command], { env: DEBIAN_OPEN_MPI.env });
    return folder;
  });
}
