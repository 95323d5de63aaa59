import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { splitWork } from '../../src/analysis/budget-work.js';
import { chargeRank, cpuNsOf, mergeCharges, sumCharges } from '../../src/analysis/charges.js';
import { ACTIVITIES } from '../../src/model/activities.js';
import { sumOf } from '../../src/model/collections.js';
import { drawnProfile } from './drawn.js';

const SEED = { seed: 15, numRuns: 100 };
const FRAMES =
  `app:f#a.c app:g#a.c>memcpy app:std::sort libm.so.6:exp libc.so.6:?1 libc.so.6:printf libc.so.6:write
  libz.so.1:deflate libhdf5.so:H5Dwrite libopenblas.so:dgemm_ libopenblas.so:blas_thread_server libfftw3.so:fftw_execute
  libgomp.so.1:?1 MPI:MPI_Send python3:main app:_gfortran_st_write lost:`.split(/\s+/);

const sample = fc.record({
  stack: fc
    .array(fc.constantFrom(...FRAMES), { minLength: 1, maxLength: 4 })
    .map((frames) => frames.join(' ')),
  ns: fc.integer({ min: 1, max: 1e9 }),
  thread: fc.nat(1),
});
const samples = fc.array(sample, { maxLength: 25, size: 'max' });

describe('charges', () => {
  it("add up to the CPU time, with the main thread's apart", () => {
    const property = fc.property(samples, (drawn) => {
      const { profile } = drawnProfile(drawn);
      const { totals, workingNs } = chargeRank([profile]);
      const allNs = sumOf(drawn, ({ ns }) => ns);
      expect(sumOf(Object.values(totals), cpuNsOf)).toBe(allNs);
      expect(sumOf(Object.values(workingNs), Number)).toBe(allNs);
      expect(sumOf(Object.values(totals), ({ mainNs }) => mainNs)).toBe(
        sumOf(drawn, ({ ns, thread }) => (thread === 0 ? ns : 0)),
      );
      expect(sumOf(sumCharges([profile], 0).values(), ({ time }) => time.sum)).toBe(allNs);
    });
    fc.assert(property, SEED);
  });

  it('merge associatively', () => {
    const property = fc.property(fc.tuple(samples, samples, samples), (ranks) => {
      const of = (rank: number) => sumCharges([drawnProfile(ranks[rank], rank).profile], rank);
      const merged = (into, from) => {
        mergeCharges(into, from);
        return into;
      };
      expect(merged(merged(of(0), of(1)), of(2))).toEqual(merged(of(0), merged(of(1), of(2))));
    });
    fc.assert(property, { ...SEED, numRuns: 40 });
  });

  it("of a rank are few, and a large program's lines don't crowd out its calls", () => {
    const lines = Array.from({ length: 100 }, (_, at) => ({ stack: `app:f${at}`, ns: 1000 + at }));
    const charges = chargeRank([drawnProfile([...lines, { stack: 'app:g libm.so.6:exp', ns: 1 }]).profile]);
    expect(charges.lines.map(({ location }) => location.function).join(' ')).toBe(
      'f99 f98 f97 f96 f95 f94 g',
    );
  });

  it("give a pool's threads to the calls that they work for", () => {
    const pool = 'libc.so.6:start_thread libopenblas.so:blas_thread_server';
    const { lines } = chargeRank([
      drawnProfile([
        { stack: 'app:large libopenblas.so:dgemm_', ns: 300 },
        { stack: 'app:small libopenblas.so:dgemm_', ns: 100 },
        { stack: `${pool} libopenblas.so:dgemm_kernel`, ns: 200, thread: 1 },
        { stack: pool, ns: 40, thread: 1 },
      ]).profile,
    ]);
    expect(
      lines.map((line) => `${line.location.function} ${line.activity} ${line.mainNs} ${line.otherNs}`),
    ).toEqual(['large blas 300 150', 'small blas 100 50', 'large spinning 0 30', 'small spinning 0 10']);
  });

  it("give a BLAS's kernels, whose callers can't be found, to the calls that were", () => {
    const { lines } = chargeRank([
      drawnProfile([
        { stack: 'app:large libopenblas.so:dgemm_', ns: 30 },
        { stack: 'app:small libopenblas.so:dgemm_', ns: 10 },
        { stack: 'lost: libopenblas.so:dgemm_kernel_ZEN', ns: 400 },
      ]).profile,
    ]);
    expect(lines.map(({ location, mainNs }) => `${location.function} ${mainNs}`)).toEqual([
      'large 330',
      'small 110',
    ]);
  });
});

describe("the budget's work", () => {
  const none = { gpuWaitNs: 0, pageFaultShare: 0 };

  it('is divided whole, whatever the samples', () => {
    const sampled = fc.dictionary(fc.constantFrom(...Object.keys(ACTIVITIES)), fc.nat(100));
    const corrections = fc.record({
      gpuWaitNs: fc.nat(200),
      pageFaultShare: fc.double({ min: 0, max: 1, noNaN: true }),
    });
    const property = fc.property(fc.nat(1000), sampled, corrections, (workNs, sampledNs, each) => {
      const parts = Object.values(splitWork(workNs, sampledNs, each));
      expect(Math.min(...parts)).toBeGreaterThanOrEqual(0);
      expect(sumOf(parts, Number)).toBeCloseTo(workNs, 6);
    });
    fc.assert(property, SEED);
  });

  it('has the shares of the samples outside MPI', () => {
    const sampled = { 'own-code': 1, 'formatted-io': 2, compression: 1, mpi: 50 };
    expect(splitWork(100, sampled, none)).toEqual({ 'own-code': 25, io: 75 });
  });

  it('has page faults as memory management', () => {
    expect(splitWork(100, { 'own-code': 8 }, { ...none, pageFaultShare: 0.75 })).toEqual({
      'own-code': 25,
      'memory-management': 75,
    });
  });
});
