/** The verdicts on drawn loops. The paces are those that such loops have on a processor like the drawn one. */
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { compare } from '../../src/analysis/compare/compare.js';
import { explain } from '../../src/findings/compare/explain.js';
import { partsFrom } from '../../src/model/comparison.js';
import { array, judged, KB, MB, PROCESSOR } from './drawn-loops.js';

const STORED = { isStore: true };
const WRITTEN = { isStore: true, isLoad: false };
const FORTRAN = { file: 'app.f90', producer: 'GNU Fortran2008 12.2.0 -g -O2' };
const dependence = (kind: string, chain = {}) => ({
  kind,
  line: 11,
  chain: { adds: 0, multiplies: 0, divisions: 0, ...chain },
});

/** `a[i][j] += s * b[i][j]`, with `i` innermost. */
function columnWalk(rows: number, columns: number, changes = {}) {
  const walk = { strideBytes: 8 * columns, outerStrideBytes: 8 };
  const bytes = 8 * rows * columns;
  return {
    accesses: [array(bytes, { ...walk, ...STORED }), array(bytes, walk)],
    tripCount: rows,
    ...changes,
  };
}

const triad = (bytes: number, changes = {}) => ({
  accesses: [array(bytes, WRITTEN), array(bytes), array(bytes)],
  ...changes,
});
const polynomial = (bytes: number, changes = {}) => ({
  accesses: [array(bytes, WRITTEN), array(bytes)],
  mix: { instructions: 19, flops: 14 },
  ...changes,
});

describe('strided-access', () => {
  it('names the loops to swap, and the index that the language keeps together', () => {
    const { first } = judged(columnWalk(3000, 3000, { ns: 22 }));
    expect(first).toMatchObject({ id: 'strided-access', location: { line: 11 } });
    expect(first.recoverableSeconds).toBeCloseTo(2 * (1 - 1.5 / 22), 0);
    expect(first.fix).toBe(
      'Swap the loops at lines 9 and 10, so that the inner one runs over the last index.',
    );
    expect(judged(columnWalk(3000, 3000, FORTRAN)).first.fix).toContain('the first index');
  });

  it.each([
    ['fits the first cache', 40, 40],
    ['fits the second cache', 128, 128],
    ['fits the last cache', 700, 700],
    ['has so few rows that the prefetcher follows them all', 4, 2_000_000],
  ])('leaves alone a long stride over data that %s', (_, rows, columns) => {
    expect(judged(columnWalk(rows, columns)).ids).not.toContain('strided-access');
  });

  it('knows that a stride of a power of two keeps the cache from holding data that would fit', () => {
    expect(judged(columnWalk(1024, 1024)).first.evidence).toContain("a few of the cache's sets");
    expect(judged(columnWalk(1000, 1000)).ids).toEqual([]);
    expect(judged(columnWalk(1000, 1000, { ns: 14 })).ids).toEqual(['strided-access']);
  });

  it('finds a naive matrix product that the last cache holds, but no sum that a swap would leave as it is', () => {
    const product = (side: number, startsAnew: boolean) => ({
      accesses: [
        array(8 * side * side, { outerStrideBytes: 0, sampleShare: 0.05 }),
        array(8 * side * side, { strideBytes: 8 * side, outerStrideBytes: 8, sampleShare: 0.05 }),
      ],
      tripCount: side,
      mix: { instructions: 4.3 },
      dependences: [{ ...dependence('reduction', { adds: 1 }), startsAnew }],
    });
    const { first } = judged({ ...product(900, true), ns: 1.5 });
    expect(first.fix).toMatch(/^Swap the loops.*add to its element of the result/);
    expect(first.recoverableSeconds).toBeCloseTo(1.25, 1);
    const vectorised = { producer: 'GNU C17 12.2.0 -O3 -march=znver3', instructionSet: 'avx', ns: 1.5 };
    expect(judged({ ...product(900, true), ...vectorised }).first.recoverableSeconds).toBeCloseTo(1.7, 1);
    expect(judged(product(900, true)).ids).toEqual(['strided-access']);
    expect(judged({ ...product(900, false), ns: 1.5 }).ids).toEqual([]);
    expect(judged({ ...product(150, true), ns: 1.1 }).ids).toEqual([]);
  });

  it('tiles a transpose, and splits a structure', () => {
    const transpose = [
      array(72 * MB, { ...WRITTEN, strideBytes: 24 * KB, outerStrideBytes: 8 }),
      array(72 * MB, { outerStrideBytes: 24 * KB }),
    ];
    expect(judged({ accesses: transpose }).first.fix).toContain('tiles');
    const field = array(200 * MB, { strideBytes: 128, outerStrideBytes: 0 });
    expect(judged({ accesses: [field], tripCount: 1.5e6 }).first.fix).toContain('an array of its own');
  });
});

describe('a loop that the user may not have built', () => {
  const at = (modulePath: string, file: string | null, name = 'kernel') =>
    judged(columnWalk(3000, 3000, { modulePath, location: { function: name, file, line: 11 } })).ids;

  it("gets no finding in a package or in a library's template, but does beside its sources", () => {
    expect(at('/usr/bin/app', null)).toEqual([]);
    expect(at('/opt/app/bin/app', '/tmp/stage/app.c')).toEqual([]);
    expect(at('/home/me/app', '/usr/include/c++/12/bits/stl_tree.h', 'std::_Rb_tree::find')).toEqual([]);
    expect(at('/opt/app/build/app', '/opt/app/src/app.c')).toEqual(['strided-access']);
  });
});

describe('random-access', () => {
  const gather = (bytes: number, spreadBytes: number) => ({
    accesses: [
      array(64 * MB, { bytes: 4, strideBytes: 4 }),
      array(bytes, { pattern: 'indirect', strideBytes: null, spreadBytes }),
    ],
  });

  it('needs both indices in no order and data that no cache holds', () => {
    expect(judged(gather(128 * MB, 40 * MB)).ids).toEqual(['random-access']);
    expect(judged(gather(128 * MB, 2 * KB)).ids).not.toContain('random-access');
    expect(judged(gather(200 * KB, 70 * KB)).ids).not.toContain('random-access');
  });
});

describe('not-vectorised', () => {
  it('gives the lanes in the cache, and only what the bandwidth leaves in memory', () => {
    const saved = (bytes: number) => judged(polynomial(bytes, { ns: 2.3 })).verdicts[0].savedShare;
    expect(saved(8 * KB)).toBeCloseTo(1 - 0.5 / 2.3, 1);
    expect(saved(128 * MB)).toBeCloseTo(1 - 1.2 / 2.3, 1);
  });

  it('is not said of a scalar loop that memory limits', () => {
    expect(judged(triad(128 * MB, { ns: 1.35 })).ids).toEqual(['memory-bound']);
    expect(judged(triad(128 * MB)).ids).not.toContain('not-vectorised');
  });

  it.each(['recurrence', 'memory', 'scatter', 'early-exit'])(
    'promises no lanes against a dependence: %s',
    (kind) => {
      expect(judged(polynomial(8 * KB, { dependences: [dependence(kind, { adds: 1 })] })).ids).toEqual([]);
    },
  );

  it.each([
    ['is not classified', { unclassified: 'unknown-access' }],
    ['is short', { tripCount: 3 }],
    ['calls a function', { mix: { instructions: 19, flops: 14, calls: 1 }, callees: ['exp'] }],
    ['is in a library', { kind: 'blas' }],
    ['is in an installed program', { modulePath: '/usr/bin/app' }],
  ])('is not said of a loop that %s', (_, changes) => {
    expect(judged(polynomial(8 * KB, changes)).ids).toEqual([]);
  });

  it("says that a sum's order changes, also where GCC has vectorised the rest", () => {
    const scalar = { accesses: [array(8 * KB)], dependences: [dependence('reduction', { adds: 1 })] };
    const inOrder = {
      ...scalar,
      vectorBits: 256,
      mix: { instructions: 3 },
      dependences: [dependence('reduction', { adds: 1 })],
    };
    for (const loop of [scalar, inOrder])
      expect(judged(loop).first.fix).toMatch(/`#pragma omp simd reduction.*changes the order of the sum/);
    expect(judged({ ...scalar, ...FORTRAN }).first.fix).toContain('`!$omp simd reduction');
    expect(judged({ ...inOrder, dependences: [dependence('reduction', { adds: 0.25 })] }).ids).toEqual([]);
  });

  it('gives clang the flags without which it leaves a maximum scalar', () => {
    const dependences = [{ ...dependence('reduction', { adds: 1 }), isExtreme: true }];
    const fixFor = (producer: string) =>
      judged({ accesses: [array(8 * KB)], dependences, producer }).first.fix;
    expect(fixFor('clang version 14.0.6')).toMatch(
      /-fno-honor-nans -fno-signed-zeros`.*reduction\(max:NAME\)/,
    );
    expect(fixFor('GNU C17 12.2.0 -O2')).not.toMatch(/nans|order of the sum/);
  });

  it('promises less for short sweeps, and for data in the second cache', () => {
    const saved = (loop) => judged(loop).verdicts[0].savedShare;
    const stencil = (bytes: number, tripCount = 3000) =>
      triad(bytes, { mix: { instructions: 15, flops: 8 }, tripCount });
    expect(saved(stencil(8 * KB))).toBeCloseTo(0.75, 2);
    expect(saved(stencil(8 * KB, 20))).toBeCloseTo(0.6, 2);
    expect(saved(stencil(100 * KB))).toBeCloseTo(0.64, 1.5);
  });

  it.each([
    ['GNU C17 12.2.0 -O2', '-O3 -march=native'],
    ['GNU C17 12.2.0 -O3 -fno-tree-vectorize', 'without `-fno-tree-vectorize`'],
    ['clang version 14.0.6', '-Rpass-analysis'],
    ['clang based Intel(R) oneAPI DPC++/C++ Compiler 2024.1', '-xHost'],
  ])('has the flags of %s', (producer, flags) => {
    expect(judged(polynomial(8 * KB, { producer })).first.fix).toContain(flags);
  });

  it("knows that sqrt's errno keeps a loop scalar", () => {
    const mix = { instructions: 12, flops: 4, squareRoots: 1, calls: 1, branches: 1 };
    expect(judged(triad(8 * KB, { mix, callees: ['sqrt'] })).first.fix).toContain('-fno-math-errno');
  });

  it('is only a note for vectors that are narrow', () => {
    const { ids, notes } = judged(
      polynomial(8 * KB, { vectorBits: 128, mix: { instructions: 10, flops: 14 } }),
    );
    expect(ids).toEqual([]);
    expect(notes).toMatchObject([
      { id: 'narrow-vectors', message: expect.stringContaining('could save 1.00 s') },
    ]);
  });

  it('counts the loops that the same flags make a little faster', () => {
    const seconds = (other) => judged([polynomial(8 * KB, { ns: 2.3 }), other]).first.recoverableSeconds;
    const narrow = polynomial(8 * KB, { vectorBits: 128, mix: { instructions: 10, flops: 14 } });
    expect(seconds(narrow) - seconds({ ...narrow, vectorBits: 256 })).toBeCloseTo(0.5, 1);
  });

  it('is a ceiling without a measured bandwidth', () => {
    const loop = polynomial(128 * MB, { ns: 2.3 });
    expect(judged(loop).first.evidence).toContain('The gain is a prediction');
    expect(judged(loop, { bandwidth: null }).first.evidence).toMatch(
      /The gain is a ceiling.*ranklens bandwidth/,
    );
  });
});

describe('memory-bound', () => {
  const onBothCores = judged(triad(128 * MB, { ns: 2 }), { ranks: 2 });

  it("says that more ranks won't help only when the node's bandwidth is used up", () => {
    expect(onBothCores.first.evidence).toContain("more ranks or threads a node won't help");
    const roomy = { bandwidth: { oneCore: 24e9, allCores: 48e9, cores: 2 } };
    expect(judged(triad(128 * MB, { ns: 1.35 }), roomy).first.evidence).toContain(
      'at most 2.0 times as fast',
    );
    expect(judged(triad(128 * MB, { ns: 1.35 }), { bandwidth: null }).first.evidence).toContain(
      'was not measured',
    );
  });

  it('gives the gain of fusing loops over the same arrays, and none for other arrays', () => {
    const sweep = (a: number, b: number) => ({
      accesses: [array(80 * MB, { ...STORED, region: a }), array(80 * MB, { region: b })],
      vectorBits: 256,
      mix: { instructions: 1.5 },
      ns: 1,
    });
    const { first } = judged([sweep(0, 1), sweep(0, 1)]);
    expect(first.fix).toContain('Fuse the loops at lines 10 and 20');
    expect(first.recoverableSeconds).toBeCloseTo(1, 1);
    expect(judged([sweep(0, 1), sweep(2, 3)]).first).toMatchObject({
      id: 'memory-bound',
      recoverableSeconds: null,
    });
  });

  it("is a sweep's reason for poor scaling, but not for a difference on as many cores", () => {
    const configuration = (ranks: number, work: number) => {
      const parts = partsFrom((part) => (part === 'work' ? work : 0));
      const trial = {
        seconds: work,
        parts,
        places: {},
        functions: new Map(),
        kernels: new Map(),
        findings: onBothCores.findings,
      };
      return { label: `${ranks}x1`, ranks, cores: ranks, trials: [trial] };
    };
    const reasons = (...runs) => compare(runs, { workUnit: 'run', tolerance: null }).matches.flatMap(explain);
    expect(reasons(configuration(1, 4), configuration(2, 3))).toContainEqual(
      expect.objectContaining({ id: 'memory-bound', evidence: expect.stringContaining("won't help") }),
    );
    expect(reasons(configuration(2, 4), configuration(2, 3)).map(({ id }) => id)).toEqual(['slower-work']);
  });
});

describe('slow-division', () => {
  const dividing = (mix, changes = {}) => triad(8 * KB, { mix: { divisions: 1, ...mix }, ...changes });

  it('needs a divisor that is constant or used again', () => {
    expect(judged(dividing({ invariantDivisions: 1 })).first.fix).toContain('before the loop');
    expect(judged(dividing({ divisions: 3, repeatedDivisions: 2 })).first.fix).toContain('in each iteration');
    expect(judged(dividing({})).ids).not.toContain('slow-division');
  });

  it('finds an integer division that no sample lands after', () => {
    const mix = { instructions: 15, integerDivisions: 2, invariantIntegerDivisions: 2 };
    expect(judged(triad(8 * KB, { mix })).first.evidence).toContain('2 integer divisions');
    expect(judged(triad(8 * KB, { mix: { ...mix, invariantIntegerDivisions: 0 } })).ids).toEqual([]);
  });

  it('gives way to vectors where they save far more', () => {
    const mix = { instructions: 60, flops: 30, divisions: 5, repeatedDivisions: 2 };
    expect(judged(dividing(mix)).ids).toEqual(['not-vectorised']);
    expect(judged(dividing({ ...mix, branches: 1 })).ids).toEqual(['slow-division']);
  });

  it('shortens a recurrence too', () => {
    const dependences = [dependence('recurrence', { adds: 1, divisions: 1 })];
    const { limit, savedShare } = judged(dividing({ invariantDivisions: 1 }, { dependences })).verdicts[0];
    expect(limit).toBe('slow-division');
    expect(savedShare).toBeCloseTo(1 - 2 / 5.4, 2);
  });

  it('is not said where memory hides the divisions', () => {
    expect(
      judged(triad(128 * MB, { mix: { divisions: 1, invariantDivisions: 1 }, ns: 1.7 })).ids,
    ).not.toContain('slow-division');
  });
});

describe('denormals', () => {
  const filter = {
    accesses: [array(8 * KB, WRITTEN)],
    dependences: [dependence('recurrence', { multiplies: 1 })],
    subnormalShare: 1,
  };
  const slow = { instructionNs: { ...PROCESSOR.instructionNs, subnormalMultiplyLatency: 50 } };

  it('is a finding only on a processor that was timed to be slow on them', () => {
    expect(judged(filter).ids).toEqual([]);
    expect(judged(filter, slow).first).toMatchObject({
      id: 'denormals',
      fix: expect.stringContaining('_MM_SET_FLUSH'),
    });
    expect(judged({ ...filter, ...FORTRAN }, slow).first.fix).toContain('ieee_set_underflow_mode');
  });

  it('is none where the pace shows that they cost nothing', () => {
    expect(judged({ ...filter, ns: 1.05 }, slow).ids).toEqual([]);
  });
});

describe('a cache line that threads share', () => {
  const sharing = (isSameAddress: boolean, isAtomic: boolean, share = 0.9) => ({
    accesses: [array(8, { ...STORED, pattern: 'fixed', strideBytes: 0, isAtomic, sampleShare: 0.9 })],
    mix: { atomics: Number(isAtomic) },
    atomicShare: isAtomic ? 0.9 : 0,
    ns: 20,
    sharedLines: [{ access: 0, threads: 2, isSameAddress, gapBytes: isSameAddress ? 0 : 8, share }],
  });

  it('is false sharing at two addresses, contention at one, and nothing when threads seldom meet', () => {
    expect(judged(sharing(false, false)).ids).toEqual(['false-sharing']);
    expect(judged(sharing(true, true)).ids).toEqual(['contended-atomic']);
    expect(judged(sharing(false, false, 0.02)).ids).toEqual([]);
  });
});

it('no fix is promised to beat the bandwidth, and more bandwidth never lowers a gain', () => {
  const loop = fc.record({
    strideBytes: fc.constantFrom(8, 128, 24_000, 32_768),
    instructions: fc.integer({ min: 4, max: 60 }),
    invariantDivisions: fc.nat(3),
    ns: fc.integer({ min: 1, max: 40 }),
    gigabytes: fc.integer({ min: 3, max: 40 }),
  });
  const property = fc.property(loop, ({ strideBytes, instructions, invariantDivisions, ns, gigabytes }) => {
    const accesses = [array(200 * MB, { ...STORED, strideBytes }), array(200 * MB)];
    const mix = { instructions, flops: instructions / 2, divisions: invariantDivisions, invariantDivisions };
    const [verdict, roomier] = [1e9, 2e9].map((unit) => {
      const bandwidth = { oneCore: gigabytes * unit, allCores: gigabytes * unit, cores: 2 };
      return judged({ accesses, mix, ns }, { bandwidth }).verdicts[0];
    });
    if (verdict.savedShare > 0) expect(ns * (1 - verdict.savedShare)).toBeGreaterThanOrEqual(24 / gigabytes);
    if (roomier.limit === verdict.limit && verdict.limit === 'strided-access')
      expect(roomier.savedShare).toBeGreaterThanOrEqual(verdict.savedShare);
  });
  fc.assert(property, { seed: 17, numRuns: 200 });
});
