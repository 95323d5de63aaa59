/** Generated recordings, and what reporting them costs. Each is made and measured once, however many benchmarks ask. */
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getOrCreate } from '../../src/model/collections.js';
import { mustRun, tempDir } from '../../test/support/ranklens.js';
import { generateRecording, type Truth } from '../generate/generate.js';
import type { JobSize } from '../generate/job.js';
import { type Cost, costOf } from './cost.js';
import { least } from './statistics.js';

export interface Generated extends Pick<Truth, 'samples' | 'calls' | 'bytes' | 'imbalancedFunction'> {
  folder: string;
}

export interface ReportCosts {
  first: Cost;
  second: Cost;
}

/** The job of the headline figures. */
export const LONG_RUN: JobSize = { ranks: 120, seconds: 600 };

const MAX_ROUNDS = 3;
/** No further round starts after this long. */
const PATIENCE_SECONDS = 60;

export const ROUNDS_METHOD = `the best time of up to ${MAX_ROUNDS} and the largest memory, with the files in the page cache`;

let home: string | undefined;
const measured = new Map<string, Promise<ReportCosts>>();

/** With BENCH_RECORDINGS set, they are kept in that folder from run to run. */
export async function generated(size: JobSize): Promise<Generated> {
  home ??= process.env.BENCH_RECORDINGS ?? tempDir('generated');
  const folder = join(home, `${size.ranks}x${size.seconds}`);
  // Written last, so it also says that the recording is whole.
  const truthFile = `${folder}.truth.json`;
  if (!existsSync(truthFile)) {
    rmSync(folder, { recursive: true, force: true });
    writeFileSync(truthFile, JSON.stringify(generateRecording(folder, size)));
    // Their write-back would otherwise fall on the first report.
    await mustRun(['sync', '--file-system', folder], { timeoutSeconds: 600 });
  }
  return { ...JSON.parse(readFileSync(truthFile, 'utf8')), folder };
}

export function deleteCache(folder: string): void {
  rmSync(join(folder, 'cache'), { recursive: true, force: true });
}

/** A report that skipped its work would look fast, so it must have counted every sample and found the fault. */
export async function costOfReport(recording: Generated, prefix: readonly string[] = []): Promise<Cost> {
  const { stdout, ...cost } = await costOf(['report', recording.folder], prefix);
  const expected = [
    '1. Load imbalance',
    `Share the work of ${recording.imbalancedFunction}`,
    `${recording.samples.toLocaleString('en')} samples`,
  ];
  const missing = expected.find((words) => !stdout.includes(words));
  if (missing) throw new Error(`The report of ${recording.folder} lacks "${missing}":\n${stdout}`);
  return cost;
}

function best(costs: readonly Cost[]): Cost {
  return {
    seconds: least(costs.map(({ seconds }) => seconds)),
    megabytes: Math.max(...costs.map(({ megabytes }) => megabytes)),
  };
}

/** Rounds of a first report, after `forget`, and a second. */
export async function firstAndSecond(forget: () => void, report: () => Promise<Cost>): Promise<ReportCosts> {
  const rounds: ReportCosts[] = [];
  const deadline = performance.now() + PATIENCE_SECONDS * 1000;
  while (rounds.length < MAX_ROUNDS && performance.now() < deadline) {
    forget();
    rounds.push({ first: await report(), second: await report() });
  }
  return { first: best(rounds.map(({ first }) => first)), second: best(rounds.map(({ second }) => second)) };
}

export async function reportCosts(size: JobSize): Promise<ReportCosts> {
  const recording = await generated(size);
  return getOrCreate(measured, recording.folder, () =>
    firstAndSecond(
      () => deleteCache(recording.folder),
      () => costOfReport(recording),
    ),
  );
}
