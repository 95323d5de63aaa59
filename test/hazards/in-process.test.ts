import { spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { needs, needsThat } from '../support/needs.js';
import { jsonReport, tempDir } from '../support/ranklens.js';
import { expectWorkMeasured, program, sameAsPlain, survives } from './harness.js';
import { prepareStorm, stormOnce } from './storm.js';

const hasCompilers = needs('gcc', 'g++');

describe.skipIf(!hasCompilers)('Signal handler', () => {
  it('survives a storm of throws, dlopen, malloc, backtrace and recursion at the highest rate', async () => {
    const storm = await prepareStorm();
    for (let round = 0; round < 10; round++) expect(await stormOnce(storm, round)).toBeNull();
  });
});

describe.skipIf(!hasCompilers)('Signals', () => {
  it.each([
    'sleeps_without_retrying',
    'relies_on_errno',
    'handles_sigprof',
    'handles_crashes',
    'has_tiny_signal_stack',
    'resets_all',
    'ignores_all',
    'blocks_all',
    'uses_every_real_time_signal',
    'traps_floating_point',
  ])('a program that %s', async (scenario) => {
    await survives([await program('signals.c'), scenario]);
  });

  it('a program built with -pg', async () => {
    const { cwd, recording } = await sameAsPlain([
      await program('processes.c', ['-pg', '-fno-omit-frame-pointer']),
      'only_works',
    ]);
    expect(existsSync(join(cwd, 'gmon.out'))).toBe(true);
    expectWorkMeasured(await jsonReport(recording));
  });
});

describe.skipIf(!hasCompilers)('Waits that samples keep cutting short', () => {
  const libaio = join(tempDir(), 'libaio.so.1');
  const fortified = ['-D_FORTIFY_SOURCE=2'];

  async function linesOf(scenario: string, flags: string[]): Promise<string[]> {
    await program('aio.c', ['-shared', '-fPIC', '-o', libaio]);
    const waits = await program('waits.c', [...flags, '-Wl,--no-as-needed', libaio]);
    const { status, stdout } = await sameAsPlain([waits, scenario]);
    expect(status).toBe(0);
    return stdout.split('\n').slice(0, -2);
  }

  describe.concurrent.each([[[]], [fortified]])('built with %j', (flags) => {
    it('last their time and no longer', async () => {
      const lines = await linesOf('runs_out_of_time', flags);
      expect(lines).toHaveLength(34);
      expect(lines.filter((line) => /errno 4,|early/.test(line))).toEqual([]);
    });

    it("end at the program's own signal", async () => {
      const lines = await linesOf('is_interrupted', flags);
      expect(lines).toHaveLength(40);
      expect(lines.filter((line) => !line.endsWith(' 1 caught'))).toEqual([]);
    });
  });

  it('leave the program its own handlers to read back', async () => {
    expect(await linesOf('reads_back_its_handlers', [])).toEqual(['1 1 1']);
  });
});

const hasNamespaces = needsThat(spawnSync('unshare', ['-Um', 'true']).status === 0, 'user namespaces');

describe.skipIf(!hasCompilers || !hasNamespaces)('Namespaces', () => {
  it.each([
    'unshares_at_once',
    'unshares_midway_and_hides_its_folder',
    'enters_a_childs_namespaces',
    'is_refused',
  ])('a program that %s', async (scenario) => {
    await survives([await program('namespaces.c'), scenario]);
  });
});

describe.skipIf(!hasCompilers)('Processes and descriptors', () => {
  it.each([
    'forks_while_large',
    'starts_commands',
    'execs_after_working',
    'fails_to_exec',
    'reuses_descriptors',
    'closes_standard_input',
  ])('a program that %s', async (scenario) => {
    const report = await survives([await program('processes.c'), scenario]);
    expect(report.ranks).toMatchObject([{ rank: 0 }]);
  });

  it("a program started by a script, beside the user's own preloaded library", async () => {
    const script = join(tempDir(), 'job.sh');
    writeFileSync(script, 'grep -c -m1 allocator /proc/self/maps\n"$1" only_works\n');
    const env = { LD_PRELOAD: await program('allocator.c', ['-shared', '-fPIC']) };
    const report = await survives(['sh', script, await program('processes.c')], { env });
    expect(report.run.programs).toEqual(['processes']);
  });
});

describe.skipIf(!hasCompilers)('Loader', () => {
  const loader = () => program('loader.c', ['-Wl,-rpath,$ORIGIN/plugins']);

  it('a program that loads plug-ins by $ORIGIN', async () => {
    const folder = join(dirname(await loader()), 'plugins');
    const plugin = await program('spin.c', ['-shared', '-fPIC', '-DPADDING=1']);
    mkdirSync(folder);
    for (const name of ['first.so', 'other.so']) copyFileSync(plugin, join(folder, name));
    const { stdout } = await sameAsPlain([await loader(), 'loads_by_origin']);
    expect(stdout).toBe('by run path: 1\nby name: 1\ndone\n');
  });

  it('a library with a poll and a select of its own', async () => {
    const library = await program('own_names.c', ['-shared', '-fPIC', '-DLIBRARY']);
    const { stdout } = await sameAsPlain([await program('own_names.c', [library])]);
    expect(stdout).toBe('6 first\n');
  });

  it('a program that asks dlsym for MPI and OpenMP', async () => {
    await survives([await loader(), 'probes_for_runtimes']);
  });
});

describe.skipIf(!hasCompilers)('Threads', () => {
  it.each([
    'makes_20000',
    'has_512_at_once',
    'has_minimum_stack',
    'runs_a_coroutine',
    'ends_main_first',
    'cancels_a_thread',
    'fills_its_address_space_limit',
    'exits_on_several_threads',
    'leaves_a_thread_running_at_exit',
  ])('a program that %s', async (scenario) => {
    await survives([await program('threads.c'), scenario]);
  });

  it.each(['address', 'thread'])('a program built with -fsanitize=%s', async (kind) => {
    const command = [await program('processes.c', [`-fsanitize=${kind}`]), 'only_works'];
    // These sanitizers can't start under the widest address randomisation.
    await survives(command, { around: ['setarch', '-R'] });
  });
});
