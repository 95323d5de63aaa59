/** Leaks, their healthy look-alikes, and what a stopped rank is told. */
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { memoryNotes } from '../../src/analysis/memory/notes.js';
import { diagnoseHang } from '../../src/findings/diagnose.js';
import { diagnosesOf, factsOf } from '../analysis/drawn-run.js';
import { type DrawnRank, type DrawnSite, drawRanks, MB, SECONDS } from './drawn.js';

const judge = (...ranks: DrawnRank[]) => diagnosesOf(drawRanks(ranks));
const ids = (...ranks: DrawnRank[]): string[] => judge(...ranks).map(({ id }) => id);
const notes = (...ranks: DrawnRank[]): string =>
  [...memoryNotes(factsOf(drawRanks(ranks)).summary.ranks)].map(({ message }) => message).join(' ');

const LEAK: DrawnSite = { path: 'step>save', live: (time) => 100 * MB * time };
const GRID: DrawnSite = { path: 'make_grid', live: () => 950 * MB };
const KILLED = { ending: null };
const SIGTERM = { ending: { kind: 'signal', status: 15 } } as const;

describe('a leak', () => {
  it('has its line, its rate, and the time to the limit that its ranks share', () => {
    const limits = [{ bytes: 20_005 * MB }];
    const [leak] = judge({ sites: [LEAK], limits }, { sites: [LEAK], limits });
    expect(leak).toMatchObject({
      id: 'memory-leak',
      recoverableSeconds: null,
      culpritRanks: [0, 1],
      location: { function: 'save' },
    });
    expect(leak?.evidence).toMatch(/100.0 MB a second in save .* called from step/);
    expect(leak?.evidence).toContain('20.0 GB for ranks 0-1, after another 90.0 s');
  });

  it('is found at any rate and step, beside set-up and a work array of the same line', () => {
    fc.assert(
      fc.property(
        fc.integer({ min: 10, max: 900 }),
        fc.integer({ min: 12, max: 100 }),
        fc.nat(400),
        (rate, steps, scratch) => {
          const leaked = (time: number): number =>
            (rate * MB * SECONDS * Math.floor((time / SECONDS) * steps + 1e-9)) / steps;
          const isBusy = (time: number): boolean => Math.round(time * 10) % 2 === 1;
          const live = (time: number): number => 300 * MB + leaked(time) + (isBusy(time) ? scratch * MB : 0);
          const { leak } = factsOf(drawRanks([{ sites: [{ path: 'save', live }] }])).summary.ranks[0].memory
            .atEnd;
          expect(leak.bytesPerSecond / (rate * MB)).toBeCloseTo(1, 0.6);
        },
      ),
      { seed: 16, numRuns: 30 },
    );
  });

  it.each(['xmalloc', 'Allocate<double>', 'App::Memory::create', 'App::List<double>::List'])(
    'is at the caller of %s',
    (wrapper) => {
      const sites = [
        { ...GRID, path: `make_grid>${wrapper}` },
        { ...LEAK, path: `save>${wrapper}` },
      ];
      expect(judge({ sites })[0]?.location.function).toBe('save');
    },
  );

  it('may be a list that its destructor frees when the program ends', () => {
    const live = (time: number): number => (time < 9.6 ? 100 * MB * time : 0);
    expect(judge({ sites: [{ path: 'history', live }] })[0]?.evidence).toMatch(
      /100\.\d MB a second in history/,
    );
  });

  it('may be such a vector, whose peak is when it last moved to a larger block', () => {
    const isMoving = (time: number): boolean => [1.7, 3.5, 7].includes(time);
    const live = (time: number): number => (time < 9.6 ? 100 * MB * time * (isMoving(time) ? 2 : 1) : 0);
    expect(ids({ sites: [{ path: 'history', live }] })).toEqual(['memory-leak']);
  });

  const cached = (time: number): number => 1000 * MB * (1 - Math.exp(-time / 3));
  it.each<[string, DrawnSite[]]>([
    ['set-up', [{ path: 'read', live: (time) => 200 * MB * Math.min(time, 3) }]],
    [
      'a cache that is full after four fifths',
      [{ path: 'cache', live: (time) => 100 * MB * Math.min(time, 8) }],
    ],
    ['a cache that fills ever more slowly', [{ path: 'cache', live: cached }]],
    ['an array that is being filled', [{ ...LEAK, asked: () => 1000 * MB }]],
    ['data that move', [LEAK, { path: 'input', live: (time) => 100 * MB * (SECONDS - time) }]],
    ['four phases', [{ path: 'phase', live: (time) => 200 * MB * Math.floor(time / 2.4) }]],
    [
      'results that are built at the end',
      [{ path: 'gather', live: (time) => 200 * MB * Math.max(0, time - 7) }],
    ],
    [
      'a table that is built, used and freed',
      [{ path: 'table', live: (time) => (time < SECONDS ? 100 * MB * Math.min(time, 7.5) : 0) }],
    ],
    ['a buffer that is flushed', [{ path: 'buffer', live: (time) => 100 * MB * (time % 2.6) }]],
    ['a few megabytes', [{ path: 'log', live: (time) => MB * time }]],
  ])('is not %s', (_, sites) => {
    expect(ids({ sites })).toEqual([]);
  });

  const slow: DrawnRank = {
    sites: [LEAK, { path: 'step', churn: { perSecond: 1e7, bytes: 64 } }],
    cpu: { 'step>libc:malloc': 3, 'step>libc:free': 2 },
  };
  it.each<[string, DrawnRank, boolean]>([
    ['finished far from its limit', {}, false],
    ['was stopped by a time limit', SIGTERM, false],
    ['finished close to its limit', { limits: [{ bytes: 1500 * MB }] }, true],
    ['was killed', KILLED, true],
    ['is still running', { ending: null, isRunning: true }, true],
  ])('leads a loss of time or follows it, in a run that %s', (_, how, leads) => {
    const order = ['memory-leak', 'allocation-churn'];
    expect(ids({ ...slow, ...how })).toEqual(leads ? order : order.reverse());
  });

  it('is blamed for the kill of another rank under the same limit', () => {
    const limits = [{ bytes: 2000 * MB, oomKills: 1 }];
    const findings = judge({ sites: [GRID], limits, ...KILLED }, { sites: [LEAK], limits, ...SIGTERM });
    expect(findings).toMatchObject([{ id: 'memory-leak', culpritRanks: [1] }]);
    expect(findings[0]?.evidence).toMatch(/When rank 0 was killed, it held 955.0 MB. Memory is the cause/);
  });

  it('is not called the cause of a kill far from every limit', () => {
    expect(judge({ sites: [LEAK], ...KILLED })[0]?.evidence).toContain(
      'No limit that ranklens can see was reached',
    );
  });
});

describe('a rank that stops', () => {
  const full: DrawnRank = { sites: [GRID], limits: [{ bytes: 1000 * MB }] };

  it('at its limit ran out of memory, even where the ranks cannot be compared', () => {
    const facts = factsOf(drawRanks([{ ...full, ...KILLED }]));
    expect(diagnoseHang(facts)).toMatchObject([{ id: 'out-of-memory', location: { function: 'make_grid' } }]);
    expect(diagnoseHang(facts)[0]?.evidence).toMatch(/955.0 MB: 950.0 MB from make_grid.*likely cause: 96%/s);
  });

  it('shares the limit with the other ranks under it, and with no others', () => {
    const under = (sharedBy: string): DrawnRank => ({
      sites: [GRID],
      limits: [{ bytes: 2000 * MB, sharedBy }],
      ...KILLED,
    });
    expect(ids(under('job'), under('job'))).toEqual(['out-of-memory']);
    expect(ids(under('task 0'), under('task 1'))).toEqual([]);
  });

  it('after an allocation was refused is told the size and the line', () => {
    const refused = { path: 'assemble', bytes: 4000 * MB, seconds: SECONDS };
    const limits = [{ source: 'address-space', bytes: 2000 * MB, sharedBy: null } as const];
    const [first] = judge({ refused, limits, ending: { kind: 'signal', status: 11 } });
    expect(first).toMatchObject({
      id: 'out-of-memory',
      location: { function: 'assemble' },
      fix: expect.stringContaining('ulimit -v'),
    });
    expect(first?.evidence).toContain('refused 4.0 GB');
    expect(ids({ refused, limits })).toEqual([]);
    expect(ids({ refused: { ...refused, seconds: 1 }, limits, ending: { kind: 'exit', status: 1 } })).toEqual(
      [],
    );
  });

  const watched = { limits: [{ bytes: 1000 * MB, oomKills: 0 }] };
  it.each<[string, DrawnRank[]]>([
    ['far from its limit', [{ sites: [GRID], ...KILLED }]],
    ['by a time limit, with its memory nearly full', [{ ...full, ...SIGTERM }]],
    [
      'while another rank saw no OOM kill',
      [
        { ...full, ...watched, ...KILLED },
        { ...watched, ...SIGTERM },
      ],
    ],
    [
      'while another job had an OOM kill',
      [{ sites: [GRID], limits: [{ source: 'node', bytes: 50_000 * MB, oomKills: 1 }], ...KILLED }],
    ],
  ])('%s is told what it held, and that it was not memory', (_, ranks) => {
    expect(ids(...ranks)).toEqual([]);
    expect(notes(...ranks)).toMatch(/rank 0 was .* 950.0 MB from make_grid.* Memory is not the likely cause/);
  });

  it('because another crashed is told nothing of memory', () => {
    const ranks = [{ ...full, ...KILLED }, { ending: { kind: 'signal', status: 11 } } as const];
    expect([ids(...ranks), notes(...ranks)]).toEqual([[], '']);
  });

  it('while it rushed towards its limit is told that it may have been memory', () => {
    const other = (time: number): number => 2000 * MB * Math.max(0, time - 9.7);
    expect(notes({ other, limits: [{ bytes: 1000 * MB }], ...KILLED })).toMatch(
      /in no sampled allocation.* Memory may be the cause/,
    );
  });
});

it('says that memory grew outside the heap, but not that an allocated array was filled', () => {
  expect(notes({ other: LEAK.live })).toMatch(/100.0 MB a second .* in no sampled allocation/);
  expect(notes({ other: LEAK.live, missesNew: true })).toContain('its own operator new');
  expect(notes({ sites: [{ ...LEAK, asked: () => 1000 * MB }] })).toBe('');
});

it('says why allocations were not sampled, and that memory grew', () => {
  const memory = { heap: null, unsampled: 'own-allocator' } as const;
  expect(notes({ other: LEAK.live, memory })).toMatch(
    /not sampled: the program has a malloc of its own.* 100.0 MB a second/,
  );
});
