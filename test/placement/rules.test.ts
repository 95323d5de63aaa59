import { describe, expect, it } from 'vitest';
import { idleCores } from '../../src/findings/placement/idle-cores.js';
import { oversubscribed } from '../../src/findings/placement/oversubscribed.js';
import { threadsShareCore } from '../../src/findings/placement/threads-share-core.js';
import type { Launcher } from '../../src/model/launcher.js';
import type { JobLayout, RankLayout, ThreadTimes } from '../../src/model/layout.js';
import { parseRanges } from '../../src/model/ranges.js';

interface Drawing {
  /** A line a rank, such as `4 on 0-1`: its busy threads and their CPUs. */
  ranks: string[];
  /** In two packages. With hyperthreads, core c has the CPUs c and c + cores. */
  cores: number;
  hyperthreads?: boolean;
  launcher?: Launcher;
  slurmCpus?: number;
  variables?: Record<string, string>;
  /** Of every thread, in a run of 10 s. Without them the drawing is what a log would give. */
  times?: Omit<ThreadTimes, 'stalled'>;
}

const upTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

function drawRank(line: string, rank: number, times: Drawing['times']): RankLayout {
  const [count = '', list = ''] = line.split(' on ');
  const cpus = (parseRanges(list) ?? []).flatMap(({ first, last }) => upTo(last + 1).slice(first));
  const busyThreads = upTo(Number(count)).map((number) => ({
    rank,
    number,
    cpus,
    times: times ? { ...times, stalled: 0 } : null,
  }));
  return {
    rank,
    cpus,
    threadCount: Number(count),
    busyThreads,
    parallelSeconds: Number(count) > 1 ? 10 : null,
  };
}

function diagnose({
  ranks,
  cores,
  hyperthreads,
  launcher = 'open-mpi-4',
  slurmCpus,
  variables = {},
  times,
}: Drawing) {
  const usableCpus = upTo(hyperthreads ? 2 * cores : cores);
  const placeOf = (core: number) => ({
    core,
    package: Math.floor((2 * core) / cores),
    numaNode: Math.floor((2 * core) / cores),
  });
  const job: JobLayout = {
    launcher,
    usesMpi: launcher !== 'none',
    variables: new Map(Object.entries(variables)),
    wallSeconds: times ? 10 : null,
    nodes: [
      {
        host: 'node',
        topology: new Map(usableCpus.map((cpu) => [cpu, placeOf(cpu % cores)])),
        usableCpus,
        allottedCpus: slurmCpus ?? null,
        ranks: ranks.map((line, rank) => drawRank(line, rank, times)),
      },
    ],
  };
  return [threadsShareCore, oversubscribed, idleCores].flatMap((rule) => rule({ layout: job }));
}

const UNHINDERED = { running: 10, waiting: 0, working: 10 };

describe('healthy layouts', () => {
  it.each<[string, Drawing]>([
    [
      'a serial program on a large machine',
      { ranks: ['1 on 0-127'], cores: 64, hyperthreads: true, launcher: 'none' },
    ],
    ['one rank on one core', { ranks: ['1 on 0,64'], cores: 64, hyperthreads: true }],
    ['ranks bound to packages by default', { ranks: ['1 on 0-31', '1 on 32-63', '1 on 0-31'], cores: 64 }],
    [
      "Intel MPI's default domains",
      { ranks: ['1 on 0-3', '1 on 4-7', '1 on 8-11', '1 on 12-15'], cores: 16, launcher: 'intel-mpi' },
    ],
    ['every hyperthread in use', { ranks: ['4 on 0-1,4-5', '4 on 2-3,6-7'], cores: 4, hyperthreads: true }],
    [
      'a Slurm job on both hyperthreads of its one core',
      { ranks: ['2 on 0,8'], cores: 8, hyperthreads: true, slurmCpus: 2 },
    ],
    [
      'a Slurm job with a thread a core',
      { ranks: ['4 on 0-3,8-11'], cores: 8, hyperthreads: true, slurmCpus: 8 },
    ],
  ])('%s', (_name, drawing) => {
    expect(diagnose({ ...drawing, times: UNHINDERED })).toEqual([]);
  });

  it('threads that wait for other programs', () => {
    expect(
      diagnose({ ranks: ['4 on 0-3'], cores: 4, times: { running: 3, waiting: 7, working: 3 } }),
    ).toEqual([]);
  });
});

describe('threads-share-core', () => {
  const ranks = ['8 on 0,64', '8 on 1,65'];

  it('predicts the time with a CPU for each thread', () => {
    const found = diagnose({
      ranks: ['4 on 0', '4 on 1'],
      cores: 8,
      times: { running: 2.5, waiting: 7.5, working: 2.5 },
    });
    expect(found).toMatchObject([
      { id: 'threads-share-core', recoverableSeconds: 7.5, culpritRanks: [0, 1] },
    ]);
  });

  it('leaves out the waiting that other programs caused', () => {
    const [found] = diagnose({ ranks: ['2 on 0'], cores: 2, times: { running: 2, waiting: 8, working: 2 } });
    expect(found?.recoverableSeconds).toBe(2);
  });

  it.each<[Launcher, string]>([
    ['open-mpi-4', '--map-by slot:PE=8 --bind-to core'],
    ['open-mpi-5', '--map-by slot:PE=8 --bind-to core'],
    ['hydra', '-bind-to core:8'],
    ['intel-mpi', '-genv I_MPI_PIN_DOMAIN=16:compact'],
    ['srun', '--cpus-per-task=8 --threads-per-core=1 --cpu-bind=threads'],
  ])('gives the flag for %s, from masks alone', (launcher, flags) => {
    expect(diagnose({ ranks, cores: 64, hyperthreads: true, launcher })).toMatchObject([
      { id: 'threads-share-core', recoverableSeconds: null, fix: expect.stringContaining(`\`${flags}\``) },
    ]);
  });

  it('names only the ranks that are pinned together', () => {
    expect(diagnose({ ranks: ['1 on 0', '1 on 1', '1 on 1', '1 on 3'], cores: 4 })).toMatchObject([
      { culpritRanks: [1, 2] },
    ]);
  });

  it('promises less for hyperthreads', () => {
    const [found] = diagnose({ ranks: ['2 on 0,8'], cores: 8, hyperthreads: true, times: UNHINDERED });
    expect(found?.title).toContain('hyperthreads');
    expect(found?.recoverableSeconds).toBeCloseTo(3.5);
  });

  it('asks for fewer threads when not all would fit', () => {
    expect(diagnose({ ranks: ['16 on 0'], cores: 4 })[0]?.fix).toMatch(/PE=4 .*OMP_NUM_THREADS=4/);
  });

  it("blames OpenMP's variables when they did the binding", () => {
    const [found] = diagnose({
      ranks: ['4 on 0'],
      cores: 4,
      launcher: 'none',
      variables: { OMP_PROC_BIND: 'master' },
    });
    expect(found?.fix).toContain('Replace OMP_PROC_BIND=master');
  });
});

describe('oversubscribed', () => {
  it('costs the spinning, and not the work', () => {
    const times = { running: 1 / 6, waiting: 10 - 1 / 6, working: 1 / 60 };
    const [found, ...others] = diagnose({ ranks: upTo(120).map(() => '1 on 0-1'), cores: 2, times });
    expect(others).toEqual([]);
    expect(found).toMatchObject({ id: 'oversubscribed', fix: expect.stringContaining('-n 2') });
    expect(found?.recoverableSeconds).toBeCloseTo(9);
  });

  it("counts Slurm's CPUs, and asks for more where the node has them", () => {
    const times = { running: 2.5, waiting: 7.5, working: 2.5 };
    expect(
      diagnose({ ranks: ['8 on 0-1', '8 on 2-3'], cores: 64, slurmCpus: 4, launcher: 'srun', times }),
    ).toMatchObject([
      {
        id: 'oversubscribed',
        recoverableSeconds: 7.5,
        fix: expect.stringMatching(/--cpus-per-task=8.*OMP_NUM_THREADS=2/),
      },
    ]);
  });
});

describe('idle-cores', () => {
  it('finds cores that Slurm gave', () => {
    expect(
      diagnose({
        ranks: ['2 on 0-7', '2 on 8-15'],
        cores: 64,
        slurmCpus: 16,
        launcher: 'srun',
        times: UNHINDERED,
      }),
    ).toMatchObject([
      { id: 'idle-cores', recoverableSeconds: 7.5, fix: expect.stringContaining('OMP_NUM_THREADS=8') },
    ]);
  });

  it('finds a binding that is wider than the threads', () => {
    expect(diagnose({ ranks: ['2 on 0-3'], cores: 64, times: UNHINDERED })).toMatchObject([
      { id: 'idle-cores', recoverableSeconds: 5 },
    ]);
  });

  it('promises a serial program nothing', () => {
    expect(
      diagnose({ ranks: ['1 on 0-7'], cores: 64, slurmCpus: 8, launcher: 'none', times: UNHINDERED }),
    ).toMatchObject([{ recoverableSeconds: 0, fix: expect.stringContaining('only 1 core') }]);
  });
});
