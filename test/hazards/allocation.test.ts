import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { expectNear, MB, RecordedHeap } from '../heap/support.js';
import { compile, DEBIAN_OPEN_MPI, launch, needsMpi } from '../support/mpi.js';
import { needs, needsThat } from '../support/needs.js';
import { program, sameAsPlain, source } from './harness.js';

const hasCompiler = needs('gcc', 'nm');

/** Null when it is not installed. */
function libraryPath(name: string): string | null {
  const path = hasCompiler
    ? execFileSync('gcc', [`-print-file-name=${name}`], { encoding: 'utf8' }).trim()
    : '';
  return needsThat(existsSync(path), name) ? path : null;
}

// Lazy binding would need more stack than the coroutine has.
const allocations = (...flags: string[]) => program('allocations.c', ['-w', '-Wl,-z,now', ...flags]);

async function runsAsPlain(command: string[], options = {}): Promise<RecordedHeap> {
  const { status, stdout, recording } = await sameAsPlain(command, options);
  expect({ status, end: stdout.slice(-5) }).toEqual({ status: 0, end: 'done\n' });
  expect(stdout).not.toContain('wrong');
  return new RecordedHeap(recording, command[0]);
}

function expectMeasured(recorded: RecordedHeap): void {
  expectNear(recorded.live('keep', 'lastBytes'), 60 * MB);
  expect(recorded.total('churn', 'allocations')).toBeGreaterThan(0);
  expect(recorded.total('churn', 'frees')).toBe(recorded.total('churn', 'allocations'));
}

describe.skipIf(!hasCompiler)('Allocation', () => {
  it.each([
    'uses_every_function',
    'allocates_before_main',
    'forks_while_threads_allocate',
    'frees_on_other_threads',
    'allocates_on_small_stacks',
  ])('a program that %s', async (scenario) => {
    expectMeasured(await runsAsPlain([await allocations(), scenario]));
  });

  it('a program that allocates in a signal handler', async () => {
    // With only the older kind of symbol table, which the collector must search too.
    const allocator = await program('reentrant_allocator.c', ['-shared', '-fPIC', '-Wl,--hash-style=sysv']);
    const recorded = await runsAsPlain([await allocations(allocator), 'allocates_in_a_signal_handler']);
    expectMeasured(recorded);
    expect(recorded.profile.memory.allocator).toBe('other');
  });

  it('a program that shares blocks with a library loaded by RTLD_DEEPBIND', async () => {
    const library = await program('deep_bound.c', ['-shared', '-fPIC']);
    const scenario = 'shares_blocks_with_a_deep_bound_library';
    const recorded = await runsAsPlain([await allocations(), scenario, library]);
    expectMeasured(recorded);
    expectNear(recorded.total('passing', 'allocatedBytes'), 80 * MB);
    expect(recorded.live('passing', 'lastBytes')).toBeLessThan(4 * MB);
  });

  for (const [allocator, file] of [
    ['jemalloc', 'libjemalloc.so.2'],
    ['tcmalloc', 'libtcmalloc_minimal.so.4'],
  ]) {
    const library = libraryPath(file);
    it.skipIf(library === null).each([
      ['preloaded', 'uses_every_function'],
      ['linked', 'forks_while_threads_allocate'],
    ])(`${allocator}, %s`, async (how, scenario) => {
      const recorded = await (how === 'linked'
        ? runsAsPlain([await allocations(library), scenario])
        : runsAsPlain([await allocations(), scenario], { env: { LD_PRELOAD: library } }));
      expectMeasured(recorded);
      expect(recorded.profile.memory).toMatchObject({ allocator, heap: { missesNew: true } });
    });
  }

  const archive = libraryPath('libjemalloc_pic.a');
  it.skipIf(archive === null)('an allocator inside the program', async () => {
    const { profile } = await runsAsPlain([await allocations(archive), 'frees_on_other_threads']);
    expect(profile.memory).toMatchObject({ heap: null, unsampled: 'own-allocator' });
    expect(profile.memory.peak.bytes).toBeGreaterThan(60 * MB);
  });

  it('a sanitizer, which must still find the leak and name its line', async () => {
    const command = [await allocations('-fsanitize=address'), 'allocates_before_main'];
    const env = { ASAN_OPTIONS: 'log_path=stdout:log_exe_name=0:print_summary=0' };
    const around = ['sh', '-c', 'setarch -R "$@" | grep -o " in keep .*"; echo done', 'sh'];
    const { stdout, recording } = await sameAsPlain(command, { env, around });
    expect(stdout).toMatch(/allocations\.c:\d+/);
    expect(new RecordedHeap(recording, command[0]).profile.memory.unsampled).toBe('sanitizer');
  });
});

describe.skipIf(!hasCompiler || !needsMpi(DEBIAN_OPEN_MPI) || libraryPath('libucm.so') === null)(
  'Memory hooks',
  () => {
    const mpi = DEBIAN_OPEN_MPI;

    it.each([
      ["Open MPI's", ['-lopen-pal'], {}],
      ["UCX's, which patch the C library", ['-DUCX', '-lucm', '-lucs'], { UCX_MEM_MMAP_HOOK_MODE: 'bistro' }],
    ])('%s still see memory go', async (_, flags, variables) => {
      const hooks = await compile(mpi, source('memory_hooks.c'), flags);
      const env = { ...mpi.env, ...variables };
      const { stdout, recording } = await sameAsPlain([hooks], { around: launch(mpi, 1, []), env });
      expect(stdout).toBe(`watching: 0\n${'seen: 1\n'.repeat(3)}`);
      const recorded = new RecordedHeap(recording, hooks);
      expectNear(recorded.live('make_buffer', 'peakBytes'), 40 * MB);
      expect(recorded.total('make_buffer', 'frees')).toBe(3);
      expect(recorded.sitesOf('MPI_Init').length).toBeGreaterThan(0);
    });
  },
);
