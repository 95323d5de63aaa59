import { addTo, sumOf } from '../src/model/collections.js';
import type { Report } from '../src/output/schema.js';
import type { JobSize } from './generate/job.js';
import { type Benchmark, type Figure, figure } from './support/benchmark.js';
import { costOf } from './support/cost.js';
import { deleteCache, generated, LONG_RUN, ROUNDS_METHOD, reportCosts } from './support/generated.js';
import { sum } from './support/statistics.js';

interface Targets {
  seconds?: number;
  megabytes?: number;
  secondSeconds?: number;
}

/** Of the time, for ten times the input. */
const MAX_GROWTH = 11;

function nameOf({ ranks, seconds }: JobSize): string {
  return `${ranks.toLocaleString('en')} ranks × ${seconds} s`;
}

async function figuresOf(size: JobSize, tenth: JobSize, targets: Targets): Promise<Figure[]> {
  const { samples, calls, bytes } = await generated(size);
  const small = await reportCosts(tenth);
  const { first, second } = await reportCosts(size);
  return [
    figure('samples', 'millions', samples / 1e6),
    figure('MPI calls', 'millions', calls / 1e6),
    figure('size', 'MB', bytes / 1e6),
    figure('first report', 's', first.seconds, targets.seconds),
    figure('first report, peak memory', 'MB', first.megabytes, targets.megabytes),
    figure('second report', 's', second.seconds, targets.secondSeconds),
    figure('second report, peak memory', 'MB', second.megabytes, targets.megabytes),
    figure(`first report of ${nameOf(tenth)}`, 's', small.first.seconds),
    figure('first report, against that tenth', '×', first.seconds / small.first.seconds, MAX_GROWTH),
  ];
}

function waitsByCulprit(json: string): Map<number, number> {
  const sums = new Map<number, number>();
  for (const { causedByRank, seconds } of (JSON.parse(json) as Report).mpi.waits)
    addTo(sums, causedByRank, seconds);
  return sums;
}

/** What matching every message costs, and how far the sample's waits are from those. */
async function allMessagesFigures(size: JobSize): Promise<Figure[]> {
  const { folder } = await generated(size);
  const report = ['report', folder, '--format', 'json'];
  const sampled = waitsByCulprit((await costOf(report)).stdout);
  deleteCache(folder);
  const { stdout, seconds, megabytes } = await costOf([...report, '--all-messages']);
  const whole = waitsByCulprit(stdout);
  const ranks = new Set([...whole.keys(), ...sampled.keys()]);
  const off = sumOf(ranks, (rank) => Math.abs((sampled.get(rank) ?? 0) - (whole.get(rank) ?? 0)));
  return [
    figure('first report with --all-messages', 's', seconds),
    figure('its peak memory', 'MB', megabytes),
    figure(
      "the sample's errors by culprit, summed",
      '% of all waiting',
      (100 * off) / sum([...whole.values()]),
    ),
  ];
}

function scale(name: string, size: JobSize, tenth: Partial<JobSize>, targets: Targets): Benchmark {
  return {
    name,
    method: `a text report of ${nameOf(size)} from bench/generate, without its cache and then with it:
${ROUNDS_METHOD}. Names are already resolved.`,
    canRun: () => true,
    measure: async () => [
      ...(await figuresOf(size, { ...size, ...tenth }, targets)),
      ...(size === LONG_RUN ? await allMessagesFigures(size) : []),
    ],
  };
}

export const longRun = scale(
  'long-run',
  LONG_RUN,
  { seconds: 60 },
  { seconds: 5, megabytes: 500, secondSeconds: 1 },
);

export const manyRanks = scale(
  '10000-ranks',
  { ranks: 10_000, seconds: 10 },
  { ranks: 1000 },
  { seconds: 60, megabytes: 1000 },
);

/** Takes 8.5 GB. It compares with its tenth only while that stays in memory, so name a tmpfs in BENCH_RECORDINGS. */
export const mostRanks: Benchmark = {
  ...scale('100000-ranks', { ranks: 100_000, seconds: 10 }, { ranks: 10_000 }, {}),
  isOnlyByName: true,
};
