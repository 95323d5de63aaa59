/** Each target of speed and size that is a ratio to the last release. The two versions take turns. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { median } from '../src/analysis/compare/noise.js';
import { needsMpi } from '../test/support/mpi.js';
import { tempDir } from '../test/support/ranklens.js';
import { warning } from './doctor-logs.js';
import { secondsOfGrep, writeLog } from './doctor-scale.js';
import type { JobSize } from './generate/job.js';
import { DATABASE_KINDS, timeScan, writeDatabase } from './import-scale.js';
import { percentOfMelt } from './melt-cost.js';
import { addedToMessage } from './message.js';
import { recordLammps } from './real-ranks.js';
import { kilobytesARankSecond } from './recording-size.js';
import { type Benchmark, type ByTool, type Figure, figure, mapValues } from './support/benchmark.js';
import { type Cost, costOf } from './support/cost.js';
import { deleteCache, generated, LONG_RUN } from './support/generated.js';
import { canRunMelt, longMelt } from './support/melt.js';
import { buildRelease, generatedByRelease, RELEASE_COMMIT } from './support/release.js';
import { interleaved, MPI, ranklensWith, runJob, TOOLS, type Version, versionAt } from './support/tools.js';

const ROUNDS = 3;
const CHOSEN = process.env.MEASURES?.split(',');

type Measure = (versions: Version[]) => Promise<Figure[]>;

function compared(label: string, unit: string, values: ByTool, atMost: number): Figure[] {
  const ratio = (values.ranklens ?? Number.NaN) / (values.release ?? Number.NaN);
  return [{ label, unit, values }, figure('  against the release', '×', ratio, atMost)];
}

const secondsOf = (costs: ByTool<Cost[]>): ByTool =>
  mapValues(costs, (all) => median(all.map(({ seconds }) => seconds)));

async function firstReport({ program }: Version, folder: string, ...options: string[]): Promise<Cost> {
  deleteCache(folder);
  return costOf(['report', folder, ...options], [], program);
}

/** Each version reads the job in its own format. */
async function foldersOf(versions: Version[], size: JobSize): Promise<(version: Version) => string> {
  const folders = await interleaved(1, versions, async ({ name, program }) =>
    name === 'release' ? generatedByRelease(program, size) : (await generated(size)).folder,
  );
  return ({ name }) => folders[name]?.[0] ?? '';
}

async function firstReports(versions: Version[], size: JobSize, rounds: number): Promise<ByTool<Cost[]>> {
  const folderOf = await foldersOf(versions, size);
  return interleaved(rounds, versions, (version) => firstReport(version, folderOf(version)));
}

const MEASURES: Record<string, Measure> = {
  message: async (versions) => compared('added to a message', 'ns', await addedToMessage(versions), 0.7),

  async size(versions) {
    const command = await longMelt();
    const [recorded, reported]: [ByTool, ByTool] = [{}, {}];
    for (const version of versions) {
      const job = await runJob(version, command);
      recorded[version.name] = kilobytesARankSecond(job);
      await firstReport(version, job.folder);
      reported[version.name] = kilobytesARankSecond(job);
    }
    for (const perf of TOOLS.filter(({ name }) => name === 'perf'))
      recorded.perf = kilobytesARankSecond(await runJob(perf, command));
    return [
      ...compared("a melt's recording", 'kB a rank-second', recorded, 0.5),
      ...compared('with the names and cache that a report adds', 'kB a rank-second', reported, 0.5),
    ];
  },

  async report(versions) {
    const figures: Figure[] = [];
    for (const seconds of [300, 600]) {
      const costs = await firstReports(versions, { ranks: 120, seconds }, ROUNDS);
      figures.push(...compared(`first report of 120 ranks × ${seconds} s`, 's', secondsOf(costs), 0.6));
    }
    return figures;
  },

  async lammps(versions) {
    const folders = await interleaved(1, versions, recordLammps);
    const costs = await interleaved(ROUNDS, versions, (version) => {
      const [folder = ''] = folders[version.name] ?? [];
      rmSync(join(folder, 'names.json'), { force: true });
      return firstReport(version, folder);
    });
    return compared('first report of LAMMPS on 120 ranks', 's', secondsOf(costs), 0.6);
  },

  async ranks(versions) {
    const costs = await firstReports(versions, { ranks: 10_000, seconds: 10 }, 1);
    const peaks = mapValues(costs, (all) => median(all.map(({ megabytes }) => megabytes)));
    return [
      ...compared('first report of 10,000 ranks × 10 s', 's', secondsOf(costs), 0.6),
      ...compared('its peak memory', 'MB', peaks, 1),
    ];
  },

  async page(versions) {
    const folderOf = await foldersOf(versions, LONG_RUN);
    const html = ['--format', 'html', '-o', join(tempDir('page'), 'page.html')];
    const ratios = await interleaved(ROUNDS, versions, async (version) => {
      const folder = folderOf(version);
      const text = await firstReport(version, folder);
      return (await firstReport(version, folder, ...html)).seconds / text.seconds;
    });
    const label = 'the page of 120 ranks × 600 s, against its text report';
    return [{ label, unit: '×', values: mapValues(ratios, median), atMost: 2 }];
  },

  async import(versions) {
    const figures: Figure[] = [];
    for (const [name, kinds] of Object.entries(DATABASE_KINDS)) {
      const path = writeDatabase(5_000_000, kinds);
      const costs = await interleaved(1, versions, ({ program }) => costOf(['report', path], [], program));
      const scan = figure("  SQLite's own scan", 's', timeScan(path, kinds));
      rmSync(path);
      figures.push(...compared(`5 million ${name}`, 's', secondsOf(costs), 0.33), scan);
    }
    return figures;
  },

  async doctor(versions) {
    const path = join(tempDir('doctor'), 'log');
    writeLog(path, warning, 1000);
    const costs = await interleaved(1, versions, ({ program }) => costOf(['doctor', path], [], program));
    const grep = figure('  grep', 's', await secondsOfGrep(path));
    rmSync(path);
    return [...compared('doctor on 1 GB of lines that all differ', 's', secondsOf(costs), 0.25), grep];
  },

  cost: async (versions) => compared('cost on a melt', '%', await percentOfMelt(versions), 1),
};

export const againstRelease: Benchmark = {
  name: 'against-release',
  method: `this version and ${RELEASE_COMMIT} in turn, by the methods of the other benchmarks. message and sample-rate have more
peers. Reports and pages of 120 ranks are medians of ${ROUNDS}. MEASURES picks some of: ${Object.keys(MEASURES)}.`,
  canRun: () => needsMpi(MPI) && canRunMelt(),
  async measure() {
    const versions = [versionAt('release', await buildRelease()), ranklensWith()];
    const figures: Figure[] = [];
    for (const [name, measure] of Object.entries(MEASURES))
      if (CHOSEN?.includes(name) ?? true) figures.push(...(await measure(versions)));
    return figures;
  },
};
