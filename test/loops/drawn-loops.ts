/** A run of two seconds whose time is all in loops that a test describes, on a made-up node. */
import { diagnose } from '../../src/findings/diagnose.js';
import { judgeLoops } from '../../src/findings/loops/verdict.js';
import { LIMIT_WORDS } from '../../src/model/loop-limits.js';
import { factsOf, profilesOf } from '../analysis/drawn-run.js';
import { MS, simulate } from '../analysis/simulate.js';

export const [KB, MB] = [1e3, 1e6];
const RUN_MS = 2000;

/** 3 GHz, four lanes of doubles, and no penalty for subnormal numbers. */
export const PROCESSOR = {
  vendor: 'AuthenticAMD',
  family: 25,
  model: 1,
  vectorBits: 256,
  caches: [
    { level: 1, bytes: 32 * 1024, sharingCpus: 1 },
    { level: 2, bytes: 512 * 1024, sharingCpus: 1 },
    { level: 3, bytes: 32 * 2 ** 20, sharingCpus: 2 },
  ],
  bandwidth: { oneCore: 24e9, allCores: 32e9, cores: 2 },
  instructionNs: {
    cycle: 1 / 3,
    addLatency: 1,
    multiplyLatency: 1,
    divideLatency: 4.4,
    divide: 1.5,
    subnormalAddLatency: 1,
    subnormalMultiplyLatency: 1.3,
    atomic: 2.5,
  },
};

export const GCC = 'GNU C17 12.2.0 -mtune=generic -march=x86-64 -g -O2';

/** A load of doubles with unit stride, unless `changes` say otherwise. */
export const array = (footprintBytes: number, changes = {}) => ({
  line: 11,
  isLoad: true,
  isStore: false,
  isAtomic: false,
  bytes: 8,
  pattern: 'strided',
  strideBytes: 8,
  outerStrideBytes: null,
  region: null,
  footprintBytes,
  spreadBytes: null,
  sampleShare: 0.4,
  ...changes,
});

const NO_INSTRUCTIONS = Object.fromEntries(
  `divisions invariantDivisions repeatedDivisions squareRoots integerDivisions invariantIntegerDivisions calls atomics
  branches`
    .split(/\s+/)
    .map((name) => [name, 0]),
);

/** `ns` is the measured time of an iteration. */
function loopOf({ accesses, mix = {}, ns = null, file = 'app.c', ...changes }, index, count, ranks) {
  const footprintBytes = accesses.reduce((sum, access) => sum + access.footprintBytes, 0);
  const rankNs = (RUN_MS * MS) / count;
  const [loads, stores] = ['isLoad', 'isStore'].map((flag) => accesses.filter((each) => each[flag]).length);
  return {
    key: String(index),
    module: 'app',
    modulePath: '/home/me/app',
    kind: 'own',
    location: { function: 'kernel', file, line: 11 + 10 * index },
    headLine: 10 + 10 * index,
    firstLine: 10 + 10 * index,
    lastLine: 12 + 10 * index,
    enclosingLine: 9,
    depth: 2,
    isOutlined: false,
    producer: GCC,
    vectorBits: 0,
    elementBytes: 8,
    iterationsPerPass: 1,
    instructionSet: 'sse',
    mix: { ...NO_INSTRUCTIONS, instructions: 7, flops: 2, loads, stores, ...mix },
    callees: [],
    unclassified: null,
    samples: 200,
    dependences: [],
    accesses: accesses.map((access, number) => ({ array: number, ...access })),
    footprintBytes,
    rankFootprintBytes: footprintBytes,
    tripCount: 3000,
    bytesPerIteration: null,
    rate: ns && { iterationsPerSecond: 1e9 / ns, bytesPerSecond: null, pairs: 20 },
    sharedLines: [],
    subnormalShare: 0,
    divisionShare: 0,
    integerDivisionShare: 0,
    atomicShare: 0,
    ns: rankNs * ranks,
    times: Array.from({ length: ranks }, (_, rank) => ({
      rank,
      ns: rankNs,
      busiestThreadNs: rankNs,
      threads: 1,
    })),
    measuredRank: 0,
    threadNs: [{ thread: 0, ns: rankNs }],
    ...changes,
  };
}

const drawnRuns = [1, 2].map((ranks) =>
  factsOf(profilesOf(simulate(Array(ranks).fill(`work ${RUN_MS}, allreduce`)))),
);
const TWO_CORES = new Map([0, 1].map((core) => [core, { core, package: 0, numaNode: 0 }]));

/** The run's findings about loops, and each loop's verdict. */
export function judged(drawn, { ranks = 1, ...changes } = {}) {
  const facts = drawnRuns[ranks - 1];
  const machine = {
    topology: TWO_CORES,
    usableCpus: null,
    countersRefusal: null,
    processor: { ...PROCESSOR, ...changes },
  };
  const loops = [drawn].flat().map((loop, index, all) => loopOf(loop, index, all.length, ranks));
  const summary = {
    ...facts.summary,
    ranks: facts.summary.ranks.map((rank) => ({ ...rank, placement: { ...rank.placement, machine } })),
    loops: { ...facts.summary.loops, loops: new Map(loops.map((loop) => [loop.key, loop])) },
  };
  const conclusions = diagnose({ ...facts, summary });
  const [findings, notes] = [conclusions.findings, conclusions.notes].map((all) =>
    all.filter(({ id }) => id in LIMIT_WORDS),
  );
  return {
    findings,
    notes,
    first: findings[0],
    ids: findings.map(({ id }) => id),
    verdicts: judgeLoops(summary),
  };
}
