import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { generateRecording } from '../../bench/generate/generate.js';
import { EVERYTHING } from '../../src/analysis/selection.js';
import { sumOf } from '../../src/model/collections.js';
import { callTreeOf, forEachCell } from '../../src/model/detail-query.js';
import { analyse } from '../../src/pipeline/judge.js';
import { openSource } from '../../src/pipeline/open.js';
import { culpritsOf, detailOfRun } from '../../src/pipeline/page.js';
import { buildScenarios, hasToolkits, recordOn } from '../cuda/support.js';
import { needs, needsThat } from '../support/needs.js';
import { mustRun, RANKLENS, ROOT, tempDir } from '../support/ranklens.js';
import { ALL, detailOf, drawnNs, heatNs, segmentsOf, totalsByPath } from './support.js';

function requestFor(path: string, selection = {}) {
  return { paths: [path], run: null, selection: { ...EVERYTHING, ...selection }, onProgress() {} };
}

async function open(folder: string, selection = {}) {
  const request = requestFor(folder, selection);
  const opened = await openSource(request);
  const result = await analyse(opened);
  return { opened, result, detail: await detailOfRun(opened, result) };
}

describe('the detail of a recording', () => {
  const folder = join(tempDir('generated'), 'run');
  generateRecording(folder, { ranks: 8, seconds: 4 });

  test.each([
    ['all of it', {}],
    ['some ranks and a span of time', { ranks: [{ first: 2, last: 6 }], from: 1e9, to: 3e9 }],
  ])("has the report's call tree and traffic, for %s", async (_, selection) => {
    const { result, detail } = await open(folder, selection);
    expect(totalsByPath(callTreeOf(detail, ALL).root)).toEqual(totalsByPath(result.summary.tree));

    const ranks = [...detail.rows.first];
    const sent = new Map();
    forEachCell(detail, detail.traffic.messages, ALL, (from, to, count) => {
      const pair = `${ranks[from]} ${ranks[to]}`;
      sent.set(pair, (sent.get(pair) ?? 0) + count);
    });
    const peers = result.summary.mpi.peers.filter(({ to }) => ranks.includes(to));
    expect(peers.length).toBeGreaterThan(4);
    expect(new Map([...sent].map(([pair, count]) => [pair, Math.round(count)]))).toEqual(
      new Map(peers.map(({ from, to, count }) => [`${from} ${to}`, count])),
    );
    const mpiNs = sumOf(result.summary.mpi.calls.values(), ({ time }) => time.sum);
    expect(sumOf(ranks.keys(), (lane) => drawnNs(detail, lane, 'mpi')) / mpiNs).toBeCloseTo(1, 3);
  });

  test('gives for a selection in the page what the command line gives for it', async () => {
    const ranks = [{ first: 3, last: 4 }];
    const { detail } = await open(folder);
    const { result } = await open(folder, { ranks, from: 1e9, to: 3e9 });
    const totals = totalsByPath(callTreeOf(detail, { ranks, time: { start: 1e9, end: 3e9 } }).root);
    const expected = totalsByPath(result.summary.tree);
    expect(Object.keys(totals).sort()).toEqual(Object.keys(expected).sort());
    for (const [path, ns] of Object.entries(expected)) expect(totals[path] / ns).toBeCloseTo(1, 5);
  });

  test('ends each rank of a hung job in the call that never returned', async () => {
    const copy = tempDir('hung');
    await mustRun(['cp', '-r', `${join(ROOT, 'test/fixtures/hung')}/.`, copy]);
    const { detail } = await open(copy);
    const mainLanes = [...detail.timeline.lanes.keys()].filter(
      (lane) => detail.timeline.lanes[lane].name === 'thread 0',
    );
    const lastStates = mainLanes.map(
      (lane) => segmentsOf(detail, lane).findLast(({ state }) => state !== 'absent').state,
    );
    expect(lastStates).toEqual(['mpi', 'mpi', 'mpi']);
  });
});

test("lanes go to each finding's first culprit, and then to those most waited for", () => {
  const findings = [{ culpritRanks: [1, 2, 3] }, { culpritRanks: [0, 2] }];
  const rows = [9, 2, 3, 3].map((culprit) => ({ culprit, ns: 10 }));
  expect(culpritsOf(findings, { rows })).toEqual([1, 0, 3, 2]);
});

test.skipIf(!needs('gcc'))('threads have a lane each, or share one when there is no room', async () => {
  const folder = tempDir('threads');
  const program = join(folder, 'program');
  await mustRun(['gcc', '-O2', '-fopenmp', '-o', program, join(import.meta.dirname, 'threads.c')]);
  await mustRun([RANKLENS, 'record', '-o', folder, '--', program]);
  const { opened, detail } = await open(folder);
  expect(detail.timeline.lanes.map(({ name }) => name)).toEqual(
    [0, 1, 2, 3].map((number) => `thread ${number}`),
  );
  for (const lane of [0, 1, 2, 3]) expect(segmentsOf(detail, lane).map(({ name }) => name)).toContain('spin');

  const crowded = detailOf(opened.profiles(0, 'timeline'), { lanes: 2 });
  expect(crowded.timeline.lanes[1].name).toBe('3 more threads');
  expect(drawnNs(crowded, 1, 'compute')).toBeGreaterThan(0);
  expect(crowded.notes.timeline.join()).toContain('share a lane');
});

describe.skipIf(!hasToolkits)('the detail of a CUDA recording', () => {
  let cuda: Awaited<ReturnType<typeof buildScenarios>>;
  beforeAll(async () => {
    cuda = await buildScenarios();
  });
  const record = async (scenario, options) => open(await recordOn(cuda, scenario, options));
  const nsOf = ({ rows }) => sumOf(rows, ({ ns }) => ns);

  test('has each kernel and copy on its stream', async () => {
    const { result, detail } = await record('copies');
    const { kernels, transfers, memsets } = result.summary.gpu.total;
    const laneOf = (name) => detail.timeline.lanes.findIndex((lane) => lane.name === name);
    const launches = segmentsOf(detail, laneOf('GPU 0 stream 7')).filter(({ state }) => state === 'kernel');
    expect(launches).toHaveLength(sumOf(kernels.rows, ({ count }) => count));
    expect(new Set(launches.map(({ name }) => name))).toEqual(new Set(kernels.rows.map(({ name }) => name)));
    expect(
      drawnNs(detail, laneOf('GPU 0 stream 13'), 'copy') / (nsOf(transfers) + nsOf(memsets)),
    ).toBeCloseTo(1, 2);
  });

  test('does not draw a thinned timeline as idle', async () => {
    const { opened } = await record('tiny 200000', { flags: ['--budget', '1'] });
    const detail = detailOf(opened.profiles(0, 'timeline'), { segments: 500 });
    expect(detail.notes.timeline.join()).toContain('only some GPU events');
    const gpus = [...detail.timeline.lanes.keys()].filter(
      (lane) => detail.timeline.lanes[lane].kind === 'gpu',
    );
    expect(gpus.flatMap((lane) => segmentsOf(detail, lane).map(({ state }) => state))).toContain('summed');
    const kernels = gpus
      .flatMap((lane) => segmentsOf(detail, lane))
      .filter(({ state }) => state === 'kernel');
    const eventsNs = sumOf(kernels, ({ start, end }) => end - start);
    expect(sumOf(gpus, (lane) => drawnNs(detail, lane, 'kernel'))).toBeGreaterThan(10 * eventsNs);
  });
});

const CORPUS = join(ROOT, '../shared/corpus');

describe.skipIf(!needsThat(existsSync(CORPUS), '../shared/corpus'))(
  "the detail of another profiler's file",
  () => {
    const read = (path: string) => open(join(CORPUS, path));

    test.each([
      'nvprof-db/v8-transpose.timeline',
      'nsys-db/2022.1-nvtx-concurrent.sqlite',
      'nvprof-text/gpu-trace-head.csv',
    ])('has the kernels of %s, by name and stream', async (path) => {
      const { result, detail } = await read(path);
      const { rows } = result.summary.gpu.total.kernels;
      const kernels = detail.timeline.lanes
        .flatMap((_, lane) => segmentsOf(detail, lane))
        .filter(({ state }) => state === 'kernel');
      expect(kernels).toHaveLength(sumOf(rows, ({ count }) => count));
      expect(new Set(kernels.map(({ name }) => name))).toEqual(new Set(rows.map(({ name }) => name)));
      expect(sumOf(kernels, ({ start, end }) => end - start) / sumOf(rows, ({ ns }) => ns)).toBeCloseTo(1, 3);
      const { kernelNs } = result.summary.gpu.users[0].uses[0].time;
      expect(Math.abs(heatNs(detail, 'gpu', 0) - kernelNs)).toBeLessThan(0.002 * detail.axis.end);
    });

    test('has a call tree without times, and no view over time, from CPU samples', async () => {
      const { result, detail } = await read('nvprof-db/cpu-sampling-only.nvvp');
      expect(detail).toMatchObject({
        heatmap: [],
        timeline: null,
        traffic: null,
        paths: { hasTimes: false },
      });
      const anyTime = { ranks: null, time: { start: 0, end: 1 } };
      expect(totalsByPath(callTreeOf(detail, anyTime).root)).toEqual(totalsByPath(result.summary.tree));
    });
  },
);
