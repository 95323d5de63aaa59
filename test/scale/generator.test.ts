import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { generateRecording } from '../../bench/generate/generate.js';
import type { JobSize } from '../../bench/generate/job.js';
import { sum } from '../../bench/support/statistics.js';
import type { Report } from '../../src/output/schema.js';
import { ChunkKind, FILE_EXTENSION, RecordKind } from '../../src/sources/recording/format.js';
import { jsonReport, ROOT, tempDir } from '../support/ranklens.js';
import { Shape } from './shape.js';

/** Rank 0 of two, in ten seconds of Debian's LAMMPS on a Lennard-Jones melt. */
const REAL = join(ROOT, 'test/fixtures/lammps/vm.5632.0.rlens');

function generate(size: JobSize, callsABatch?: number) {
  const folder = tempDir('generated');
  const truth = generateRecording(folder, size, callsABatch);
  const files = readdirSync(folder).filter((name) => name.endsWith(FILE_EXTENSION));
  return { folder, truth, paths: files.map((name) => join(folder, name)) };
}

describe('a generated file, beside a real one of the same length', () => {
  const real = new Shape(REAL);
  const generated = new Shape(generate({ ranks: 8, seconds: real.seconds }).paths[0] as string);
  // These depend on the program too: LAMMPS makes four times the calls a second, from fewer routines.
  const loose = ['call totals a period', 'distinct stacks', 'nodes', 'modules'];

  it.for(Object.entries(real.figures()))('has about its %s', ([name, value]) => {
    const ratio = (generated.figures()[name] as number) / value;
    expect(Math.max(ratio, 1 / ratio)).toBeLessThan(loose.includes(name) ? 2 : 1.2);
  });

  it('has its kinds of chunk, and of record but for blocked time and past collectives', () => {
    const chunkKinds = ({ chunks }: Shape) => new Set(chunks.map(({ kind }) => kind));
    expect(chunkKinds(generated)).toEqual(chunkKinds(real));
    expect(
      new Set([...generated.recordCounts.keys(), RecordKind.blockedTotal, RecordKind.pastCollective]),
    ).toEqual(new Set(real.recordCounts.keys()));
  });

  it('has totals that are the sums of its timeline, as the real one has', () => {
    for (const { byTotals, byTimeline } of [real, generated]) expect(byTotals).toEqual(byTimeline);
  });
});

describe('a long generated run', () => {
  const shape = new Shape(generate({ ranks: 2, seconds: 200 }).paths[0] as string);

  it('appends totals once a 64th of the time has passed, and keeps snapshots in between', () => {
    const periods = shape.spans(ChunkKind.totals).slice(2, -2);
    expect(periods.at(-1)?.end).toBeGreaterThan(190);
    for (const { start, end } of periods) {
      expect(end - start).toBeGreaterThanOrEqual(end / 64);
      expect(end - start).toBeLessThan(end / 64 + 0.51);
    }
    expect(shape.chunks.some(({ kind, isProvisional }) => kind === ChunkKind.totals && isProvisional)).toBe(
      true,
    );
    expect(shape.byTotals).toEqual(shape.byTimeline);
  });
});

it('the bytes depend on the seed, and not on how many ranks are made at once', () => {
  const contents = (seed: number, callsABatch?: number) =>
    generate({ ranks: 7, seconds: 1, seed }, callsABatch).paths.map((path) => readFileSync(path, 'base64'));
  expect(contents(1, 500)).toEqual(contents(1));
  expect(contents(2)).not.toEqual(contents(1));
});

// A line of ranks, a grid whose neighbours repeat, and a grid with several slow ranks.
it.for([5, 8, 84])('the report of %i ranks finds what was planted', async (ranks) => {
  const { folder, truth } = generate({ ranks, seconds: 4, seed: ranks });
  const report = await jsonReport<Report>(folder);
  expect(report.run).toMatchObject({ ranksFound: ranks, complete: true, samples: { count: truth.samples } });
  expect(sum(report.mpi.calls.map(({ count }) => count))).toBe(truth.calls);

  expect(report.findings).toMatchObject([
    { id: 'load-imbalance', location: { function: truth.imbalancedFunction, line: expect.any(Number) } },
  ]);
  expect(new Set(report.findings[0]?.culpritRanks)).toEqual(new Set(truth.culpritRanks));
  expect(sum(report.budget.map(({ seconds }) => seconds))).toBeCloseTo(report.run.elapsedSeconds, 6);
  const waited = report.budget.find(({ kind }) => kind === 'mpi-wait').seconds * ranks;
  expect(Math.abs(waited / truth.waitingSeconds - 1)).toBeLessThan(0.1);
  expect(sum(report.ranks.map(({ waitSeconds }) => waitSeconds ?? 0)) / truth.waitingSeconds).toBeCloseTo(
    1,
    2,
  );

  expect(report.mpi.clocks.map(({ host }) => host).sort()).toEqual(truth.hosts.map(({ name }) => name));
  for (const { host, offsetSeconds } of report.mpi.clocks) {
    const planted = truth.hosts.find(({ name }) => name === host);
    expect(offsetSeconds).toBeCloseTo((planted?.offsetNs ?? Number.NaN) / 1e9, 4);
  }
});

it('the report of a long run finds it too, from a sample of the slices', async () => {
  const { folder, truth } = generate({ ranks: 16, seconds: 450 });
  const { run, findings, ranks } = await jsonReport<Report>(folder);
  expect(run.notes.map(({ id }) => id)).toContain('waits-sampled');
  expect(findings).toMatchObject([
    { id: 'load-imbalance', location: { function: truth.imbalancedFunction } },
  ]);
  expect(new Set(findings[0]?.culpritRanks)).toEqual(new Set(truth.culpritRanks));
  const waited = sum(ranks.map(({ waitSeconds }) => waitSeconds ?? 0));
  expect(Math.abs(waited / truth.waitingSeconds - 1)).toBeLessThan(0.02);
});
