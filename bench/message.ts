import { median } from '../src/analysis/compare/noise.js';
import { compile, needsMpi } from '../test/support/mpi.js';
import { jsonReport } from '../test/support/ranklens.js';
import { type Benchmark, type ByTool, type Figure, mapValues, overBare } from './support/benchmark.js';
import { least, mean, readings } from './support/statistics.js';
import {
  BARE,
  discard,
  interleaved,
  type Job,
  MPI,
  programSource,
  RANKS,
  ranklensWith,
  runJob,
  TOOLS,
  type Tool,
} from './support/tools.js';

const LAUNCHES = 5;
const ROUNDS = 50;
const TRIPS_A_ROUND = 5_000;
const SHORT_WARM_UP = 20_000;
/** Four million calls a rank, which is several times what the default budget holds. */
const THINNING_WARM_UP = 2_000_000;

interface Case {
  label: string;
  source: string;
  tools: readonly Tool[];
  warmUpTrips: number;
  atMost?: number;
}

const CASES: Case[] = [
  {
    label: 'C, steady state',
    source: 'bounce.c',
    tools: TOOLS,
    warmUpTrips: THINNING_WARM_UP,
    atMost: 100,
  },
  {
    label: 'C, before thinning',
    source: 'bounce.c',
    tools: [BARE, ranklensWith('--budget', '4096')],
    warmUpTrips: SHORT_WARM_UP,
  },
  { label: 'Fortran, steady state', source: 'bounce.f90', tools: TOOLS, warmUpTrips: THINNING_WARM_UP },
];

/** A collector that missed calls would look fast. */
async function checkRecorded(job: Job, trips: number): Promise<void> {
  const { mpi } = await jsonReport(job.folder);
  const sends = mpi.calls.find((call) => call.name === 'MPI_Send')?.count;
  if (sends !== RANKS * trips) throw new Error(`ranklens saw ${sends} of ${RANKS * trips} sends`);
}

/** Nanoseconds a one-way message in each round of a launch, by the calls that a profiler sees and round it. */
interface Rounds {
  seen: number[];
  direct: number[];
}

async function pingPong(tool: Tool, program: string, warmUpTrips: number): Promise<Rounds> {
  // EZTrace never thins, so a long warm-up would only fill the disk.
  const warmUp = tool.name === 'EZTrace' ? SHORT_WARM_UP : warmUpTrips;
  const job = await runJob(tool, [program, ...[warmUp, ROUNDS, TRIPS_A_ROUND].map(String)]);
  if (tool.name === 'ranklens') await checkRecorded(job, warmUp + ROUNDS * TRIPS_A_ROUND);
  discard(job);
  return { seen: readings(job.stdout, 'seen-ns'), direct: readings(job.stdout, 'direct-ns') };
}

async function measureCase({ label, source, tools, warmUpTrips, atMost }: Case): Promise<Figure[]> {
  const program = await compile(MPI, programSource(source), [programSource('ping_pong.c'), '-O2']);
  const launches = await interleaved(LAUNCHES, tools, (tool) => pingPong(tool, program, warmUpTrips));
  const best = mapValues(launches, (all) => least(all.flatMap(({ seen }) => seen)));
  // Taking off the bare run's difference removes the Fortran binding's own cost.
  const added = (pick: (rounds: number[]) => number): ByTool =>
    overBare(mapValues(launches, (all) => median(all.map(({ seen, direct }) => pick(seen) - pick(direct)))));
  return [
    { label: `${label}: best round`, unit: 'ns', values: best },
    { label: `${label}: added to the best round`, unit: 'ns', values: added(least), atMost },
    { label: `${label}: added to the mean round`, unit: 'ns', values: added(mean), atMost },
  ];
}

/** Nanoseconds in the mean round, from C, once the timeline is thinned. */
export async function addedToMessage(tools: readonly Tool[]): Promise<ByTool> {
  const figures = await measureCase({ ...(CASES[0] as Case), tools: [BARE, ...tools] });
  return (figures.at(-1) as Figure).values;
}

export const message: Benchmark = {
  name: 'message',
  method: `one way of an 8-byte ping-pong. A launch alternates ${ROUNDS} rounds that a profiler's wrappers see with
${ROUNDS} that go round them; "added" is the difference, as a median of ${LAUNCHES} interleaved launches. The best round can
fall between the timeline's windows; the mean can't. Sampling falls on both sides: see melt-cost for it.`,
  canRun: () => needsMpi(MPI),
  async measure() {
    const figures: Figure[] = [];
    for (const each of CASES) figures.push(...(await measureCase(each)));
    return figures;
  },
};
