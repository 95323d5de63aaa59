import { median } from '../src/analysis/compare/noise.js';
import { type Example, hasPackages, nameOf, prepare } from '../test/gallery/example.js';
import { EXAMPLES } from '../test/gallery/examples.js';
import { OTHER_LOOP_BUILDS } from '../test/gallery/loops.js';
import { needsMpi } from '../test/support/mpi.js';
import { needsShared, sharedPath } from '../test/support/needs.js';
import { record } from '../test/support/programs.js';
import { jsonReport, mustRun, RANKLENS, tempDir } from '../test/support/ranklens.js';
import { type Benchmark, type Figure, figure } from './support/benchmark.js';
import { MPI } from './support/tools.js';

const PAIRS = Number(process.env.PAIRS ?? 5);
const HALF_EMPTY = 'workloads/half-empty.lmp';

type Recorder = () => Promise<string>;

async function compare(
  label: string,
  finding: string,
  faulty: Recorder,
  fixed: Recorder,
  atMost = 20,
): Promise<Figure[]> {
  const predictions: number[] = [];
  const savings: number[] = [];
  let misjudged = 0;
  for (let pair = 0; pair < PAIRS; pair++) {
    const before = await jsonReport(await faulty());
    const after = await jsonReport(await fixed());
    predictions.push(before.findings.find(({ id }) => id === finding)?.recoverableSeconds ?? 0);
    savings.push(before.run.elapsedSeconds - after.run.elapsedSeconds);
    const isLeft = after.findings.some(({ id, recoverableSeconds }) => id === finding && recoverableSeconds);
    if (before.findings[0]?.id !== finding || isLeft) misjudged++;
  }
  const [predicted, measured] = [median(predictions), median(savings)];
  const error = 100 * Math.abs(predicted / measured - 1);
  const detail = `predicted ${predicted.toFixed(2)} s, measured ${measured.toFixed(2)} s`;
  return [
    figure(`${label}: ${detail}`, '% off', error, atMost),
    ...(misjudged > 0 ? [figure(`${label}: not first, or left in the twin`, 'pairs', misjudged, 0)] : []),
  ];
}

async function compareExample(example: Example): Promise<Figure[]> {
  return compare(
    nameOf(example),
    example.finding,
    await prepare(example, 'faulty'),
    await prepare(example, 'fixed'),
    example.percentOff,
  );
}

function halfEmpty(balance: string): Recorder {
  const lammps = ['lmp', '-log', 'none', '-var', 'bal', balance, '-in', sharedPath(HALF_EMPTY)];
  return () => record([MPI.launcher, '-n', '2', ...lammps], { env: MPI.env });
}

export const predictions: Benchmark = {
  name: 'predictions',
  method: `a finding's recoverable seconds against the time that its fix really saves, as medians of ${PAIRS}
interleaved pairs of runs. EXAMPLE=a,b picks the examples whose name has one of those texts, and PAIRS=N sets the pairs.`,
  canRun: () => needsMpi(MPI),
  async measure() {
    const texts = (process.env.EXAMPLE ?? '').split(',');
    const isWanted = (name: string): boolean => texts.some((text) => name.includes(text));
    const figures: Figure[] = [];
    // Loops' gains rest on the node's bandwidth, which is kept in the cache.
    process.env.XDG_CACHE_HOME = tempDir('cache');
    await mustRun([RANKLENS, 'bandwidth']);
    if (isWanted(HALF_EMPTY) && needsShared(HALF_EMPTY)) {
      figures.push(...(await compare('half-empty.lmp', 'load-imbalance', halfEmpty('0'), halfEmpty('1'))));
    }
    for (const example of [...EXAMPLES, ...OTHER_LOOP_BUILDS].filter(
      (each) => each.isPredicted && isWanted(nameOf(each)) && hasPackages(each),
    )) {
      figures.push(...(await compareExample(example)));
    }
    return figures;
  },
};
