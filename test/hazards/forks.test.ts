import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { BLOCK_REASONS } from '../../src/model/standing.js';
import { findRecordingFiles } from '../../src/sources/recording/find-files.js';
import { readProfile } from '../../src/sources/recording/process-file.js';
import { compile, DEBIAN_OPEN_MPI, launch, needsMpi } from '../support/mpi.js';
import { needs, needsThat } from '../support/needs.js';
import { record } from '../support/programs.js';
import { jsonReport } from '../support/ranklens.js';
import { program, sameAsPlain, secondsIn, source, survives, WORK_SECONDS } from './harness.js';

const hasNamespaces = needsThat(spawnSync('unshare', ['-Um', 'true']).status === 0, 'user namespaces');
const NEW_PYTHON = join(homedir(), '.cache/ranklens-test/openmpi/bin/python3');

const profilesIn = (recording: string) => findRecordingFiles([recording]).map(readProfile);
const childrenIn = (recording: string) => profilesIn(recording).filter(({ info }) => info.forkedFrom);
const forks = (...flags: string[]) => program('forks.c', ['-fopenmp', ...flags]);

describe.skipIf(!needs('gcc'))('Forked children', () => {
  it.concurrent.each([
    'works_in_a_child',
    'makes_threads_in_a_child',
    'forks_on_a_thread',
    'forks_in_a_handler',
    'has_500_generations',
    'starts_a_daemon',
    'dismisses_and_ends_workers',
    'reuses_descriptors_in_a_child',
    'has_one_thread_in_a_new_child',
    'execs_from_a_working_child',
    ...(hasNamespaces ? ['unshares_in_a_working_child', 'forks_into_a_pid_namespace'] : []),
  ])('a program that %s', async (scenario) => {
    await survives([await forks(), scenario]);
  });

  it("have a file of their own, with none of the parent's samples", async () => {
    const report = await survives([await forks(), 'works_in_a_child']);
    expect(report.ranks).toMatchObject([{ role: 'parent' }, { role: 'worker' }]);
    const spreadOf = (name: string) => report.functions.find((row) => row.name === name).spread;
    expect(spreadOf('warm_up')).toMatchObject({ maxRank: 0, minRank: 1, minSeconds: 0 });
    expect(spreadOf('work')).toMatchObject({ maxRank: 1, minRank: 0, minSeconds: 0 });
  });

  it('call no allocator on behalf of the collector', async () => {
    await survives([await forks('-DOWN_ALLOCATOR'), 'works_in_a_child']);
  });

  it('leave no file when they are brief', async () => {
    const { stdout, recording } = await sameAsPlain([await forks(), 'forks_10000']);
    expect(stdout).toBe('0 failures\ndone\n');
    // On a loaded machine, one may wait long enough for a CPU to count as having lasted.
    expect(childrenIn(recording).filter(({ info }) => info.duration < 50e6)).toEqual([]);
    expect(childrenIn(recording).length).toBeLessThan(100);
  });

  it('are left alone when made by vfork or clone, or with RANKLENS_FORKS=0', async () => {
    const cloned = await sameAsPlain([await forks(), 'clones_and_vforks']);
    expect(profilesIn(cloned.recording)).toMatchObject([{ info: { ending: { kind: 'exit', status: 0 } } }]);
    const off = await sameAsPlain([await forks(), 'works_in_a_child'], { env: { RANKLENS_FORKS: '0' } });
    const { run } = await jsonReport(off.recording);
    expect(run.notes.map(({ id }) => id)).toContain('children-not-recorded');
  });

  it('count only the blocks that they allocate themselves', async () => {
    const { recording } = await sameAsPlain([await forks(), 'allocates_before_and_after']);
    const [{ memory }] = childrenIn(recording);
    const { sizeClass, allocations, frees } = memory.heap.totals;
    const large = [...sizeClass.toArray().keys()].filter((row) => sizeClass.get(row) > 20);
    expect(new Set(large.map((row) => sizeClass.get(row)))).toEqual(new Set([25]));
    expect(large.reduce((sum, row) => sum + allocations.get(row) - frees.get(row), 0)).toBe(1);
  });

  it('are watched while they sleep, though they use no CPU time', async () => {
    const { stdout, recording } = await sameAsPlain([await forks(), 'sleeps_in_a_child']);
    expect(stdout).toContain('a bad length gives 1');
    expect(childrenIn(recording)[0].scheduler.blocked.reason.toArray()).toContain(
      BLOCK_REASONS.indexOf('sleep'),
    );
  });

  it('measure their own OpenMP regions', async () => {
    const report = await survives([await forks(), 'uses_openmp_before_and_after']);
    expect(report.openmp.regions.map(({ threads }) => threads).sort()).toEqual([1, 2]);
  });

  it('are recorded under AddressSanitizer, and run untouched under ThreadSanitizer', async () => {
    const around = ['setarch', '-R'];
    await survives([await program('forks.c', ['-fsanitize=address']), 'works_in_a_child'], { around });
    const threaded = [await program('forks.c', ['-fsanitize=thread']), 'works_in_a_child'];
    expect(childrenIn((await sameAsPlain(threaded, { around })).recording)).toEqual([]);
  });

  it.concurrent.each([
    ['SIGTERM from its parent', ['15'], null],
    ['SIGTERM from another process', ['15', 'other'], /^Worker 1 ended by SIGTERM/],
    ['a crash', ['6'], /^Worker 1 ended by SIGABRT/],
    ['SIGKILL', ['9'], /^Worker 1 recorded no ending/],
  ])('a worker that ends by %s', async (_, args, note) => {
    const command = ['sh', '-c', 'ulimit -c 0; exec "$@"', 'sh', await forks(), 'ends_a_worker', ...args];
    const { run } = await jsonReport((await sameAsPlain(command)).recording);
    expect(run.complete).toBe(note === null);
    if (note !== null)
      expect(run.notes.map(({ message }) => message)).toContainEqual(expect.stringMatching(note));
  });
});

describe.skipIf(!needsMpi(DEBIAN_OPEN_MPI))('Ranks that fork', () => {
  it.each([[[]], [['forks-first']]])('keep their workers, which are no ranks: %j', async (args) => {
    const ranks = await compile(DEBIAN_OPEN_MPI, source('forking_ranks.c'));
    const command = launch(DEBIAN_OPEN_MPI, 2, [ranks, ...args]);
    const report = await jsonReport(await record(command, { env: DEBIAN_OPEN_MPI.env }));
    expect(report.run).toMatchObject({ complete: true, ranksFound: 2, ranksExpected: 2 });
    expect(report.ranks).toMatchObject([{ role: 'rank' }, { role: 'rank' }]);
    expect(report.mpi.calls.find(({ name }) => name === 'MPI_Barrier').count).toBe(2);
    expect(report.run.notes.map(({ id }) => id)).not.toContain('mpi-not-seen');
    expect(Math.abs(secondsIn(report, 'work') - 2 * WORK_SECONDS)).toBeLessThan(0.06);
  });
});

describe.skipIf(!needsThat(existsSync(NEW_PYTHON), "conda-forge's Python 3.12"))('os.fork', () => {
  const warnings = async (before: string) => {
    const script = `import os, threading, time\n${before}\nif os.fork() == 0: os._exit(0)\nos.wait()`;
    const hidePid = ['sh', '-c', '"$@" 2>&1 | grep -c multi-threaded', 'sh'];
    return (await sameAsPlain([NEW_PYTHON, '-c', script], { around: hidePid })).stdout;
  };

  it("does not warn of the collector's thread", async () => {
    expect(await warnings('')).toBe('0\n');
  });

  it("still warns of the program's own", async () => {
    expect(await warnings('threading.Thread(target=time.sleep, args=[60], daemon=True).start()')).toBe('1\n');
  });
});
