import { median } from '../src/analysis/compare/noise.js';
import type { Profile } from '../src/model/profile.js';
import { findRecordingFiles } from '../src/sources/recording/find-files.js';
import { readProfile } from '../src/sources/recording/process-file.js';
import { needs } from '../test/support/needs.js';
import { condaPython, DEBIAN_PYTHON, type Python } from '../test/support/pythons.js';
import { jsonReport, mustRun, tempDir } from '../test/support/ranklens.js';
import { type Benchmark, type Figure, figure, mapValues } from './support/benchmark.js';
import { least, readings } from './support/statistics.js';
import { BARE, discard, interleaved, programSource, RANKS, ranklensWith, runJob } from './support/tools.js';

const TOOLS = [BARE, ranklensWith()];
const LOOP = { pairs: 150, depths: [0, 30], mostPercent: 2 };
const MESSAGE = { launches: 9, warmUp: 500_000, rounds: 20, trips: 10_000, mostRatio: 1.2 };

/** Before 3.12 a walk costs more, as it must read each function's name to know it again. */
const LOOP_PYTHONS = [DEBIAN_PYTHON, condaPython('3.14')];

async function measureLoop(python: Python, depth: number): Promise<Figure[]> {
  const command = [python.path, programSource('python_loop.py'), String(depth), String(LOOP.pairs)];
  const folder = tempDir('recording');
  const { stdout } = await mustRun([...ranklensWith().prefix(folder), ...command], { timeoutSeconds: 900 });
  const [{ info }] = findRecordingFiles([folder]).map(readProfile) as [Profile];
  const sampling = 100 * (median(readings(stdout, 'ratio')) - 1);
  const writing = (100 * info.collectorCpuNs) / (info.cpuNs - info.collectorCpuNs);
  return [
    figure(`${python.name}, ${depth + 3} Python frames: samples`, '%', sampling),
    figure("  with the collector's thread", '%', sampling + writing, LOOP.mostPercent),
  ];
}

export const pythonLoop: Benchmark = {
  name: 'python-loop',
  method: `the CPU time added to a pure Python loop, without MPI. Whole runs differ by more than that, so one recorded run
has ${LOOP.pairs} pairs of rounds, of which one holds samples back. This is the median pair, plus the CPU time of the collector's thread.`,
  canRun: () => needs(...LOOP_PYTHONS.map(({ path }) => path)),
  async measure() {
    const figures: Figure[] = [];
    for (const python of LOOP_PYTHONS)
      for (const depth of LOOP.depths) figures.push(...(await measureLoop(python, depth)));
    return figures;
  },
};

/** A collector that missed the calls, or their lines, would look fast. */
async function checkSites(folder: string): Promise<void> {
  const sends = (await jsonReport(folder)).mpi.sites.filter(({ name }) => name === 'MPI_Send');
  const trips = MESSAGE.warmUp + MESSAGE.rounds * MESSAGE.trips;
  if (
    sends.length !== RANKS ||
    sends.some(({ count, location }) => count !== trips || location.function !== 'bounce')
  )
    throw new Error(`ranklens saw these sends: ${JSON.stringify(sends)}`);
}

export const pythonMessage: Benchmark = {
  name: 'python-message',
  method: `one way of mpi4py's 8-byte ping-pong with NumPy buffers, on ${DEBIAN_PYTHON.name}, with each call placed at its Python line.
The median of ${MESSAGE.launches} interleaved launches, each the median of ${MESSAGE.rounds} rounds.`,
  canRun: () => needs(DEBIAN_PYTHON.path),
  async measure() {
    const { launches, warmUp, rounds, trips, mostRatio } = MESSAGE;
    const command = [
      DEBIAN_PYTHON.path,
      programSource('ping_pong.py'),
      ...[warmUp, rounds, trips].map(String),
    ];
    const times = await interleaved(launches, TOOLS, async (tool) => {
      const job = await runJob(tool, command);
      if (tool.name === 'ranklens') await checkSites(job.folder);
      discard(job);
      return median(readings(job.stdout, 'message-ns'));
    });
    const values = mapValues(times, median);
    return [
      { label: 'a message', unit: 'ns', values },
      { label: '  in the best launch', unit: 'ns', values: mapValues(times, least) },
      figure('recorded over bare', 'times', (values.ranklens as number) / (values.bare as number), mostRatio),
    ];
  },
};
