import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { needs } from '../support/needs.js';
import { build } from '../support/programs.js';
import { mustRun, ROOT, run, tempDir } from '../support/ranklens.js';
import { source, withParts } from './support.js';

const ADDED = source('traced_subsystem.c');

const rising = (...calls: string[]): string[] => calls.flatMap((call) => [`0 ${call}`, `63 ${call}`]);
const falling = (call: string): string[] => rising(call).reverse();

describe.skipIf(!needs('gcc'))('a subsystem that is only a new file', () => {
  it('has its hooks called in their order, whatever the order of linking', async () => {
    const env = { RANKLENS_CFLAGS: `-O0 -g0 -fno-lto ${ADDED}`, RANKLENS_CACHE: tempDir('cache') };
    const collector = (await mustRun(['sh', join(ROOT, 'collector/build.sh')], { env })).stdout.trim();
    const trace = join(tempDir('trace'), 'trace');
    const variables = [`LD_PRELOAD=${collector}`, `RANKLENS_DIR=${tempDir('recording')}`, `TRACE=${trace}`];
    variables.push(`CHILD_TRACE=${trace}.child`);
    await mustRun(['env', ...variables, await build(source('thread_and_fork.c'), ['-pthread'])]);
    const calls = readFileSync(trace, 'utf8').trim().split('\n');

    expect(calls.filter((call) => /prepare|start|end_thread|fork/.test(call))).toEqual([
      ...rising('prepare -1', 'start -1', 'start_thread 0', 'start_thread 1'),
      ...falling('end_thread 1'),
      ...falling('before_fork -1'),
      ...rising('after_fork_in_parent -1'),
    ]);
    expect(readFileSync(`${trace}.child`, 'utf8').split('\n').slice(0, 6)).toEqual(
      rising('after_fork_in_child -1', 'start_in_child -1', 'start_thread 0'),
    );
    expect(calls.filter((call) => call.includes('release'))).toEqual(rising('release_thread 1'));
    const lastTurn = calls.slice(calls.indexOf('0 finish -1')).filter((call) => !call.endsWith(' 1'));
    expect(lastTurn).toEqual(
      rising(
        ...['finish -1', 'begin_turn -1', 'drain_thread 0', 'write_thread_totals 0', 'define_thread_ids 0'],
        ...['write_process_data -1', 'define_process_ids -1'],
      ),
    );
  });

  it("fails to link if it takes another's order", async () => {
    const output = join(tempDir('twice'), 'twice.so');
    const { status, stderr } = await run([
      'gcc',
      '-shared',
      '-fPIC',
      ...withParts(),
      ADDED,
      ADDED,
      '-o',
      output,
    ]);
    expect(status).toBe(1);
    expect(stderr).toMatch(/multiple definition of .*subsystem_with_order_63/);
  });
});
