/** Time that goes to page faults and to the allocator, and look-alikes that lose none. */
import { describe, expect, it } from 'vitest';
import { diagnosesOf, factsOf } from '../analysis/drawn-run.js';
import { type DrawnRank, drawRanks, MB } from './drawn.js';

const judge = (...ranks: DrawnRank[]) => diagnosesOf(drawRanks(ranks));
const ids = (rank: DrawnRank): string[] => judge(rank).map(({ id }) => id);

describe('page faults', () => {
  const scratch = { path: 'step', churn: { perSecond: 20, bytes: 40 * MB, isFresh: true } };
  const refaulting: DrawnRank = {
    sites: [scratch],
    faults: (time) => (time * 800 * MB) / 4096,
    systemSeconds: (time) => 0.5 * time,
    cpu: { 'step>libc:free>libc:munmap': 1 },
  };

  it('are charged to the line whose blocks come fresh from the kernel, not to busier ones', () => {
    const recycled = [
      { path: 'list', churn: { perSecond: 1e8, bytes: 100 } },
      { path: 'halo', churn: { perSecond: 500, bytes: 20 * MB } },
    ];
    const findings = judge({ ...refaulting, sites: [...recycled, scratch] });
    expect(findings).toMatchObject([{ id: 'page-faults', location: { function: 'step' } }]);
    // 4 s of faults, a fifth as much in user time, and 1 s to release the pages.
    expect(findings[0]?.recoverableSeconds).toBeCloseTo(5.8, 0.9);
    expect(findings[0]?.evidence).toContain('about 200 blocks of 40.0 MB');
  });

  it('leave own code for memory management in the budget', () => {
    const { mean } = factsOf(drawRanks([refaulting])).budget;
    expect([mean['own-code'], mean['memory-management']].map((ns) => Math.round(ns / 1e8))).toEqual([42, 58]);
  });

  it.each([
    ['glibc', /MALLOC_TRIM_THRESHOLD_=\d+ MALLOC_MMAP_MAX_=0\n/],
    ['jemalloc', /export MALLOC_CONF=dirty_decay_ms:-1,muzzy_decay_ms:-1\n/],
    ['tcmalloc', /export TCMALLOC_RELEASE_RATE=0 /],
    ['other', /^In the code, allocate/],
  ] as const)('have the settings of %s', (allocator, advice) => {
    const cpu = { 'step>release>libc:munmap': 1 };
    expect(judge({ ...refaulting, cpu, memory: { allocator } })[0]?.fix).toMatch(advice);
  });

  it('are found with huge pages, of which there are few', () => {
    const [first] = judge({
      ...refaulting,
      faults: (time) => (time * 800 * MB) / 2 ** 21,
      systemSeconds: (time) => 0.2 * time,
      cpu: {},
    });
    expect(first?.id).toBe('page-faults');
    expect(first?.recoverableSeconds).toBeCloseTo(2.4, 0.5);
  });

  it('leave out the system time of I/O and of other system calls', () => {
    const cpu = { ...refaulting.cpu, 'dump>libc:write': 1, 'poll>libc:sched_yield': 1 };
    const found = judge({ ...refaulting, cpu }).find(({ id }) => id === 'page-faults');
    expect(found?.recoverableSeconds).toBeCloseTo(3.4, 0.9);
  });

  it('are not given the system time that MPI may have taken', () => {
    const mild = { 'step>libc:free>libc:munmap': 0.05 };
    const inMpi = {
      ...refaulting,
      sites: [{ path: 'step', churn: { ...scratch.churn, perSecond: 800, bytes: MB } }],
    };
    expect(ids({ ...inMpi, cpu: { ...mild, 'exchange>MPI_Wait': 5 } })).not.toContain('page-faults');
  });

  it("have glibc's settings under a malloc that only passes its calls on", () => {
    expect(judge({ ...refaulting, memory: { allocator: 'other' } })[0]?.fix).toContain('MALLOC_MMAP_MAX_=0');
  });

  it('of an operator new that is not sampled still have the settings', () => {
    const [first] = judge({ ...refaulting, sites: [], missesNew: true, memory: { allocator: 'jemalloc' } });
    expect(first).toMatchObject({
      location: { function: 'step' },
      fix: expect.stringContaining('MALLOC_CONF'),
    });
  });

  it("of the program's own mmap get its line, and no setting", () => {
    const [first] = judge({ ...refaulting, sites: [], cpu: { 'release>libc:munmap': 1 } });
    expect(first).toMatchObject({ id: 'page-faults', location: { function: 'release' } });
    expect(first?.fix).not.toContain('MALLOC_');
  });

  it('of a vector that grows once are told to reserve, which no setting does', () => {
    const live = (time: number): number => 200 * MB * time;
    const capacity = (time: number): number => 2 ** Math.ceil(Math.log2(live(time) + MB));
    const rank = { ...refaulting, faults: (time: number) => (2 * live(time)) / 4096 };
    const found = judge({ ...rank, sites: [{ path: 'collect', live, capacity }] }).find(
      ({ id }) => id === 'page-faults',
    );
    expect(found?.evidence).toMatch(/collect .* grows an array/);
    expect(found?.fix).toContain('reserve()');
    expect(found?.fix).not.toContain('MALLOC_');

    const again = {
      path: 'collect',
      live: (time: number) => live(time % 0.8),
      capacity: (time: number) => capacity(time % 0.8),
    };
    expect(judge({ ...rank, sites: [again] })[0]?.fix).toContain('MALLOC_MMAP_MAX_=0');
  });

  const filling = (time: number): number => 1000 * MB * Math.min(time, 4);
  const firstTouch = { systemSeconds: (time: number) => 0.8 * Math.min(time, 4) };
  const kept = [
    { path: 'grid', live: filling, asked: () => 4000 * MB },
    { path: 'halo', churn: { perSecond: 500, bytes: 20 * MB } },
  ];
  it.each<[string, DrawnRank]>([
    [
      'the first touch of memory that is kept',
      { ...firstTouch, sites: kept, faults: (time) => filling(time) / 4096 },
    ],
    [
      'the first touch of huge pages',
      { ...firstTouch, sites: kept, faults: (time) => filling(time) / 2 ** 21 },
    ],
    [
      'faults of memory that was never released',
      { ...refaulting, sites: [{ path: 'list', churn: { perSecond: 1e8, bytes: 100 } }], cpu: {} },
    ],
    ['system time without faults', { ...refaulting, faults: (time) => time, cpu: {} }],
  ])('are not %s', (_, rank) => {
    expect(ids(rank)).toEqual([]);
  });
});

describe('allocation churn', () => {
  const cpu = { 'cell>libc:malloc': 2, 'face>libc:malloc': 1, 'cleanup>libc:free': 3 };
  const churn = { perSecond: 1e7, bytes: 64 };

  it('has the time of free too, at the lines that allocate', () => {
    const findings = judge({
      cpu,
      sites: [
        { path: 'cell', churn },
        { path: 'face', churn },
      ],
    });
    expect(findings).toMatchObject([
      // With 6 ns round each of 200 million blocks.
      { id: 'allocation-churn', recoverableSeconds: expect.closeTo(7.2), location: { function: 'cell' } },
    ]);
    expect(findings[0]?.evidence).toMatch(/4.00 s in cell .* 100,000,000 blocks of 64 B/);
  });

  it('is not a tree that is built once and freed', () => {
    const live = (time: number): number => 100 * MB * Math.min(time, 10 - time);
    expect(
      ids({
        cpu,
        sites: [
          { path: 'cell', live },
          { path: 'face', live },
        ],
      }),
    ).toEqual([]);
  });

  it('is found without sampled allocations, if blocks are freed', () => {
    const memory = { heap: null, unsampled: 'own-allocator' } as const;
    expect(ids({ cpu, memory })).toEqual(['allocation-churn']);
    expect(ids({ cpu, missesNew: true })).toEqual(['allocation-churn']);
    expect(ids({ cpu: { 'cell>libc:malloc': 5 }, memory })).toEqual([]);
  });
});
