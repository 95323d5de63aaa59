import fc from 'fast-check';
import { expect, it } from 'vitest';
import { computeEfficiency } from '../../src/analysis/efficiency.js';
import { divideTime } from '../../src/analysis/rank-time.js';
import { mergeSummaries, summariseRank } from '../../src/analysis/summary.js';
import { profilesOf } from './drawn-run.js';
import { simulate } from './simulate.js';

it('merges summaries associatively', () => {
  const work = fc.array(fc.tuple(fc.nat(5), fc.constantFrom('a', 'b', 'c')), { minLength: 1, maxLength: 4 });
  const property = fc.property(fc.tuple(work, work, work), (ranks) => {
    const lines = ranks.map((steps, rank) => [
      ...steps.map(([ms, name]) => `work ${ms} ${name}`),
      `send ${(rank + 1) % 3}`,
      `recv ${(rank + 2) % 3}`,
      'allreduce',
    ]);
    const profiles = profilesOf(simulate(lines));
    const [[a, b, c], [x, y, z]] = [0, 1].map(() =>
      profiles.map((profile) => summariseRank([profile], profile.rank)),
    );
    expect(mergeSummaries(mergeSummaries(a, b), c)).toEqual(mergeSummaries(x, mergeSummaries(y, z)));
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

function hybridRank({ spanNs, mpiNs, threads, wallNs, workNs, imbalanceNs }) {
  const measured = { spanNs, mpiNs, mpiFileNs: 0, mpiThreads: 1, ownCpuNs: workNs, mainCpuNs: 0 };
  return divideTime(measured, threads, {
    threads,
    wallNs,
    workNs,
    imbalanceNs,
    mpiNs: 0,
    heldByMpiNs: 0,
    absentNs: 0,
  });
}

it('gives the factors of a case worked by hand', () => {
  const ranks = [
    { spanNs: 10, mpiNs: 2, threads: 2, wallNs: 6, workNs: 10, imbalanceNs: 2 },
    { spanNs: 10, mpiNs: 5, threads: 2, wallNs: 4, workNs: 8, imbalanceNs: 0 },
  ];
  const near = (value) => expect.closeTo(value, 3);
  expect(computeEfficiency(ranks.map(hybridRank), true)).toEqual({
    parallel: near(0.525),
    mpi: { total: near(0.65), loadBalance: near(0.8125), communication: near(0.8) },
    openmp: { total: near(0.808), serial: near(0.885), loadBalance: near(0.913), scheduling: near(1) },
  });
});

it('gives factors that multiply at every level, even from figures that disagree', () => {
  const time = fc.nat(1000);
  const rank = fc.record({
    spanNs: fc.integer({ min: 1, max: 1000 }),
    mpiNs: time,
    threads: fc.integer({ min: 2, max: 8 }),
    wallNs: time,
    workNs: time,
    imbalanceNs: time,
  });
  const property = fc.property(fc.array(rank, { minLength: 1, maxLength: 6 }), (ranks) => {
    const { parallel, mpi, openmp } = computeEfficiency(ranks.map(hybridRank), true);
    expect(mpi.total * openmp.total).toBeCloseTo(parallel, 12);
    expect(mpi.loadBalance * mpi.communication).toBeCloseTo(mpi.total, 12);
    expect(openmp.serial * openmp.loadBalance * openmp.scheduling).toBeCloseTo(openmp.total, 12);
  });
  fc.assert(property, { seed: 1 });
});
