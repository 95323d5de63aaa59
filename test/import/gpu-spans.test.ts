import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { deviceWork } from '../../src/analysis/detail/gpu.js';
import { ProcessClock } from '../../src/analysis/detail/plan.js';
import { Activities } from '../../src/analysis/detail/track.js';
import { gpuActivity } from '../../src/analysis/gpu/activity.js';
import { gpuEvents } from '../../src/analysis/gpu/events.js';
import { GpuBuilder } from '../../src/model/gpu-builder.js';
import { figuresWithoutTimes, hasGpuTimes } from '../../src/model/gpu-profile.js';
import { sumGpu } from '../../src/model/gpu-sums.js';
import { importPath } from '../../src/sources/import.js';
import { EPOCH, nsysSql, nvprofSql, table } from './drawn-gpu.js';
import { databaseWith, fileWith } from './support.js';

async function read(path: string) {
  const { profile } = await importPath(path, false);
  return profile.processes[0].gpu.profile;
}

const amounts = ({ rows }) => rows.map((row) => [row.name ?? row.direction, row.count, row.ns]);

const DRAWING = 'HtoD 10, kernel 20, idle 10, kernel 40, DtoH 20';
const SPAN = { start: 20_000, end: 90_000 };

const NVPROF_TRACE = `==41== Profiling result:
   Start  Duration  Grid Size  Block Size      Size  Device         Context  Stream  Name
1.0000ms  10.000us          -           -  97.656KB  Tesla K80 (0)        1       7  [CUDA memcpy HtoD]
1.0100ms  20.000us   (80 1 1)   (128 1 1)         -  Tesla K80 (0)        1       7  step [1]
1.0400ms  40.000us   (80 1 1)   (128 1 1)         -  Tesla K80 (0)        1       7  step [2]
1.0800ms  20.000us          -           -  195.31KB  Tesla K80 (0)        1       7  [CUDA memcpy DtoH]
`;

const NSYS_TRACE = `Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Bytes (MB),Device,Ctx,Strm,Name
1000000,10000,1,,,,,,,0.100,A100 (0),1,7,[CUDA memcpy HtoD]
1010000,20000,2,80,1,1,128,1,1,,A100 (0),1,7,step
1040000,40000,3,80,1,1,128,1,1,,A100 (0),1,7,step
1080000,20000,4,,,,,,,0.200,A100 (0),1,7,[CUDA memcpy DtoH]
`;

const API_SUMMARY = `            Type  Time(%)      Time     Calls       Avg       Min       Max  Name
      API calls:  100.00%  6.0000us         2  3.0000us  2.0000us  4.0000us  cudaLaunchKernel
`;

describe.each([
  ["nvprof's database", () => databaseWith(nvprofSql(DRAWING))],
  ["Nsight Systems' export", () => databaseWith(nsysSql(DRAWING))],
  ["nvprof's trace", () => fileWith(NVPROF_TRACE)],
  ["Nsight Systems' trace", () => fileWith(NSYS_TRACE)],
])('a span of %s', (_, file) => {
  it('counts work where it starts, with its time inside the span', async () => {
    const gpu = await read(file());
    const { kernels, transfers } = sumGpu(gpu, SPAN);
    expect([hasGpuTimes(gpu), figuresWithoutTimes(gpu)]).toEqual([true, []]);
    expect(amounts(kernels)).toEqual([['step', 1, 50_000]]);
    expect(kernels.rows[0]).toMatchObject({ blocks: 80, threadsPerBlock: 128 });
    expect(amounts(transfers)).toEqual([['DtoH', 1, 10_000]]);
  });

  it('is served by the functions that serve recordings', async () => {
    const profile = {
      gpu: await read(file()),
      span: SPAN,
      info: { duration: 100_000 },
      threads: [],
      isThreadSelected: [],
      timeline: { thinning: { windows: [] } },
    };
    expect(amounts(gpuActivity(profile).kernels)).toEqual([['step', 1, 50_000]]);
    const events = [...gpuEvents(profile, (time) => time / 1000)];
    expect(events.map(({ name, start, end }) => [name, start, end])).toEqual([
      ['step', 20, 30],
      ['step', 40, 80],
      ['DtoH', 80, 90],
    ]);
    const activities = new Activities();
    const [{ life, events: drawn }] = deviceWork(profile, new ProcessClock([], '', 0), SPAN, activities);
    const names = [...drawn.activity.toArray()].map((row) => activities.list[row].name);
    expect([life, names.sort()]).toEqual([SPAN, ['copy DtoH', 'copy HtoD', 'step', 'step']]);
  });
});

it("cuts a database's calls, ranges, OpenACC events and directives' copies", async () => {
  const at = (...times: number[]) => times.map((time) => EPOCH + BigInt(time));
  const sql = [
    table('StringTable', '_id_, value', [[1, "'solve'"]]),
    table('K_RUNTIME', 'start, end, cbid', [[...at(0, 300), 165]]),
    table('K_MARKER', 'id, flags, name, timestamp', [
      [1, 2, 1, ...at(250)],
      [1, 4, 0, ...at(1000)],
    ]),
    table(
      'K_OPENACC_OTHER',
      'start, end, eventKind, externalId, srcFile, funcName, lineNo, implicit, threadId',
      [
        [...at(0, 1000), 11, 1, 1, 1, 37, 1, 5],
        [...at(100, 400), 5, 2, 1, 1, 37, 1, 5],
        [...at(300, 500), 7, 3, 1, 1, 37, 1, 6],
      ],
    ),
    table('K_EXTERNAL_CORRELATION', 'externalId, correlationId', [[2, 20]]),
    table('K_MEMCPY', 'start, end, copyKind, bytes, correlationId', [[...at(300, 800), 1, 64, 20]]),
  ];
  const activity = sumGpu(await read(databaseWith(sql.join(''))), { start: 200, end: 600 });
  expect(amounts(activity.apiCalls)).toEqual([['cudaDeviceSynchronize', 0, 100]]);
  expect(amounts(activity.ranges)).toEqual([['solve', 1, 350]]);
  // The wait is on another thread, so it takes nothing from the first.
  expect(amounts(activity.constructs)).toEqual([
    ['acc_enter_data', 0, 200],
    ['acc_enqueue_upload', 0, 200],
    ['acc_wait', 1, 200],
  ]);
  expect(amounts(activity.transferSites)).toEqual([['HtoD', 1, 300]]);
});

it('cuts an API trace on the clock of the GPU trace beside it', async () => {
  const calls = `   Start  Duration  Name
1.0050ms  2.0000us  cudaLaunchKernel (step [1])
1.0350ms  4.0000us  cudaLaunchKernel (step [2])
`;
  const gpu = await read(fileWith(`${NVPROF_TRACE}\n${calls}`));
  expect(amounts(sumGpu(gpu, SPAN).apiCalls)).toEqual([['cudaLaunchKernel', 1, 4000]]);
});

it('says which figures are only totals, and leaves them out of a span', async () => {
  const summary = await read(fileWith(`==41== Profiling result:\n${API_SUMMARY}`));
  expect(hasGpuTimes(summary)).toBe(false);
  const both = await read(fileWith(`${NVPROF_TRACE}\n${API_SUMMARY}`));
  expect([hasGpuTimes(both), figuresWithoutTimes(both)]).toEqual([true, ['API calls']]);
  expect([sumGpu(both, null).apiCalls.size, sumGpu(both, SPAN).apiCalls.size]).toEqual([1, 0]);
});

it('gives sums before and after any time that add up to those of the whole run', () => {
  const kinds = { kernel: 'kernels', copy: 'transfers', call: 'apiCalls', range: 'ranges' };
  const event = fc.record({
    kind: fc.constantFrom(...Object.keys(kinds)),
    start: fc.nat(50),
    ns: fc.option(fc.nat(20)),
    bytes: fc.nat(9),
  });
  const property = fc.property(fc.array(event), fc.nat(70), (events, cut) => {
    const builder = new GpuBuilder();
    for (const { kind, ...rest } of events) builder.addEvent({ kind, name: 'a', device: 0 }, rest);
    const [whole, before, after] = [null, { start: -Infinity, end: cut }, { start: cut, end: Infinity }].map(
      (span) => sumGpu(builder.profile, span),
    );
    for (const tally of Object.values(kinds))
      for (const field of ['count', 'ns', 'bytes']) {
        const of = (activity) => activity[tally].rows[0]?.[field] ?? 0;
        expect(of(before) + of(after)).toBe(of(whole));
      }
  });
  fc.assert(property, { seed: 14 });
});
