/** --rank, --thread, --from and --to on other profilers' files. */
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { EVERYTHING } from '../../src/analysis/selection.js';
import { sumOf } from '../../src/model/collections.js';
import { InputError } from '../../src/model/errors.js';
import { reportSchema } from '../../src/output/schema.js';
import { openForExport } from '../../src/pipeline/export/source.js';
import { analyse } from '../../src/pipeline/judge.js';
import { openReport, openSource } from '../../src/pipeline/open.js';
import { detailOfRun } from '../../src/pipeline/page.js';
import { folderWith, noteIds, selfTimes } from '../import-cpu/support.js';
import { globalId, nsysSql, nvprofFile, table, times } from './drawn-gpu.js';
import { databaseWith, fileWith } from './support.js';

const [MS, SECOND] = [1e6, 1e9];
const only = (number: number) => [{ first: number, last: number }];

function requestFor(path: string, filters: object) {
  return { paths: [path], run: null, selection: { ...EVERYTHING, ...filters }, onProgress() {} };
}

async function reportOn(path: string, filters = {}) {
  return reportSchema.parse(await openReport(requestFor(path, filters), 'top-down'));
}

const kernelsOf = ({ gpu }) => gpu.kernels.map(({ name, count, seconds }) => [name, count, seconds]);
const callsOf = ({ mpi }) => mpi.calls.map(({ name, count, seconds }) => [name, count, seconds]);
const leftOut = ({ run }) => run.notes.find(({ id }) => id === 'totals-left-out')?.message;

/** 10 ms of copying, and then 10 ms of computing. */
const TWO_PHASES = `${times(20, 'HtoD 225, kernel 50 80x128 load, DtoH 225')}, ${times(10, 'kernel 1000 80x128 solve')}`;

const GPU_TRACE = `==7== Profiling result:
   Start  Duration            Grid Size      Block Size     Regs*    SSMem*    DSMem*      Size  Throughput           Device   Context    Stream  Name
100.00ms  10.000ms             (80 1 1)       (128 1 1)        16        0B        0B         -           -   Tesla V100 (0)         1         7  load(int) [1]
110.00ms  10.000ms             (80 1 1)       (128 1 1)        16        0B        0B         -           -   Tesla V100 (0)         1         7  solve(int) [2]
`;

const GPU_SUMMARY = `==7== Profiling result:
            Type  Time(%)      Time     Calls       Avg       Min       Max  Name
 GPU activities:  100.00%  10.000ms        10  1.0000ms  1.0000ms  1.0000ms  solve(int)
`;

describe('a span of GPU work', () => {
  it.each([
    ["nvprof's database", () => nvprofFile(TWO_PHASES), 0, 10],
    // Its times count from the start of the session, which the first event follows by 1 µs.
    ["Nsight Systems' database", () => databaseWith(nsysSql(TWO_PHASES)), 1000, 10],
    ["nvprof's GPU trace", () => fileWith(GPU_TRACE), 0, 1],
  ])('is selected in %s', async (_, make, start, launches) => {
    const report = await reportOn(make(), { from: start + 10 * MS });
    expect(kernelsOf(report)).toEqual([['solve', launches, 0.01]]);
    expect(report.gpu.transfers).toEqual([]);
    expect(report.run.judgedSeconds).toBeCloseTo(0.01, 9);
    expect(report.efficiency.gpu.total).toBeCloseTo(1, 6);
    expect(sumOf(report.budget, ({ seconds }) => seconds)).toBeCloseTo(0.01, 9);
  });

  it('is judged by itself', async () => {
    const path = nvprofFile(TWO_PHASES);
    const ids = async (filters) => (await reportOn(path, filters)).findings.map(({ id }) => id);
    expect(await ids({ to: 10 * MS })).toContain('repeated-transfers');
    expect(await ids({ from: 10 * MS })).toEqual([]);
  });

  it('reaches the page and the exports', async () => {
    const request = requestFor(nvprofFile(TWO_PHASES), { from: 12 * MS, to: 15 * MS });
    const source = await openSource(request);
    const { axis } = await detailOfRun(source, await analyse(source));
    expect([axis.start, axis.end]).toEqual([12 * MS, 15 * MS]);
    const events = [...(await openForExport(request)).processes('timeline')].flatMap((each) => [
      ...each.gpuEvents(),
    ]);
    const kernels = events.filter(({ kind, start, end }) => kind === 'kernel' && end > start);
    expect(kernels.map(({ start }) => start / MS)).toEqual([12, 13, 14]);
  });
});

/**
 * Two ranks for 2 s, with a sample every 100 ms. Each main thread runs `setup` for the first second and `solve` for
 * the next; rank 0 has a second thread in `helper`. Rank 1 waits in MPI from 1.2 s to 1.8 s.
 */
function nsysJob() {
  const threads = [globalId(7, 9), globalId(7, 7), globalId(8, 8)];
  const samples = threads.flatMap((thread, index) =>
    Array.from({ length: 20 }, (_, step) => ({
      thread,
      time: (100 * step + 50) * MS,
      symbol: index === 0 ? 3 : step < 10 ? 1 : 2,
    })),
  );
  const names = ['setup', 'solve', 'helper', 'MPI_Send', 'MPI_Wait', 'app'];
  return databaseWith(
    [
      table(
        'StringIds',
        'id, value',
        names.map((name, index) => [index + 1, `'${name}'`]),
      ),
      table('ANALYSIS_DETAILS', 'duration', [[2 * SECOND]]),
      table('MPI_RANKS', 'globalTid, rank', [
        [threads[1], 0],
        [threads[2], 1],
      ]),
      table(
        'COMPOSITE_EVENTS',
        'id INTEGER PRIMARY KEY, start, globalTid, cpuCycles',
        samples.map(({ time, thread }, id) => [id, time, thread, 1]),
      ),
      table(
        'SAMPLING_CALLCHAINS',
        'id, symbol, module, stackDepth',
        samples.map(({ symbol }, id) => [id, symbol, 6, 0]),
      ),
      table('MPI_P2P_EVENTS', 'start, end, textId, globalTid, size', [
        [500 * MS, 510 * MS, 4, threads[1], 80],
        [1790 * MS, 1800 * MS, 4, threads[1], 20],
      ]),
      table('MPI_START_WAIT_EVENTS', 'start, end, textId, globalTid', [
        [1200 * MS, 1800 * MS, 5, threads[2]],
      ]),
    ].join(''),
  );
}

describe("Nsight Systems' samples and MPI calls", () => {
  const path = nsysJob();

  it('are selected by time, with a call cut where the span ends', async () => {
    const report = await reportOn(path, { from: SECOND, to: 1.5 * SECOND });
    expect(selfTimes(report)).toEqual([
      ['solve', 1],
      ['helper', 0.5],
    ]);
    expect(callsOf(report)).toEqual([['MPI_Wait', 0, 0.3]]);
    expect(report.ranks).toMatchObject([
      { spanSeconds: 0.5, mpiSeconds: 0 },
      { spanSeconds: 0.5, mpiSeconds: 0.3 },
    ]);
    expect(report.findings).toMatchObject([
      { id: 'load-imbalance', culpritRanks: [0], recoverableSeconds: 0.15 },
    ]);
  });

  it('are selected by rank and by thread, of which the main one is 0', async () => {
    const second = await reportOn(path, { ranks: only(1) });
    expect(selfTimes(second)).toEqual([
      ['setup', 1],
      ['solve', 1],
    ]);
    expect(callsOf(second)).toEqual([['MPI_Wait', 1, 0.6]]);
    const helper = await reportOn(path, { threads: only(1) });
    expect([selfTimes(helper), callsOf(helper)]).toEqual([[['helper', 2]], []]);
    const all = await reportOn(path, { ranks: only(0), threads: only(0), to: SECOND });
    expect([selfTimes(all), callsOf(all)]).toEqual([[['setup', 1]], [['MPI_Send', 1, 0.01]]]);
  });

  it('add up to the whole, wherever the run is cut in two', async () => {
    const totalsOf = ({ functions, mpi }) => [
      sumOf(functions, ({ selfSeconds }) => selfSeconds),
      ...['seconds', 'count', 'bytesSent'].map((field) => sumOf(mpi.calls, (call) => call[field])),
    ];
    const whole = totalsOf(await reportOn(path));
    const property = fc.asyncProperty(fc.integer({ min: 1, max: 200 }), async (step) => {
      const before = totalsOf(await reportOn(path, { to: 10 * step * MS }));
      const after = totalsOf(await reportOn(path, { from: 10 * step * MS }));
      expect(whole).toEqual(before.map((amount, at) => expect.closeTo(amount + after[at], 9)));
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });

  it.each([
    [{ from: 3 * SECOND }, /--from is after the end of the run, which took 2/],
    [{ threads: only(2) }, /no thread matches --thread.* 0 to 1/],
    [{ ranks: only(2) }, /no figures for rank 2/],
  ])('refuse %j', async (filters, message) => {
    await expect(reportOn(path, filters)).rejects.toThrow(message);
  });
});

it("nvprof's samples are selected by time and by thread", async () => {
  const path = databaseWith(
    [
      table('profStringTable', 'id, value', [
        [1, "'setup'"],
        [2, "'solve'"],
      ]),
      table('profCall', 'id, instruction', [
        [1, 1],
        [2, 2],
      ]),
      table('collInstruction', 'id, function, sourcePos', [
        [1, 1, 0],
        [2, 2, 0],
      ]),
      table('collFunction', 'id, name, library', [
        [1, 1, 0],
        [2, 2, 0],
      ]),
      table('collHit', 'call, time, tid', [
        [1, 10_000, 900],
        [2, 20_000, 900],
        [2, 20_000, 30],
        [2, 30_000, 30],
      ]),
    ].join(''),
  );
  expect(selfTimes(await reportOn(path, { from: 15 * MS }))).toEqual([['solve', 0.03]]);
  expect(selfTimes(await reportOn(path, { threads: only(1) }))).toEqual([['solve', 0.02]]);
});

describe("uProf's result", () => {
  const samples = `
    CREATE TABLE Module (id, path); INSERT INTO Module VALUES (1, '/opt/app');
    CREATE TABLE Process (id, mpiRank); INSERT INTO Process VALUES (70, 0), (80, 1);
    CREATE TABLE Function (id, moduleId, name); INSERT INTO Function VALUES (1, 1, 'setup'), (2, 1, 'solve');
    CREATE TABLE UnifiedSampleSeries (windowId, processId, threadId, moduleId, functionId, "event#0x200000000e000");
    INSERT INTO UnifiedSampleSeries VALUES (100, 70, 70, 1, 1, 10), (600, 70, 70, 1, 2, 20), (700, 70, 71, 1, 2, 5), (600, 80, 80, 1, 2, 1)`;
  const trace = (timeColumn: string) => `
    CREATE TABLE RankInfo (rankId, pid); INSERT INTO RankInfo VALUES (0, 70), (1, 80);
    CREATE TABLE EventInfo (apiId, type, rankId, destRankId, outDataSize, elapsedTime, ${timeColumn});
    INSERT INTO EventInfo VALUES (39, 3, 0, 1, 80, 1e6, 2e8), (39, 3, 0, 1, 20, 1e6, 8e8)`;

  function result(timeColumn = 'startTS') {
    const collection = { events: { timerInterval: 10 }, schedule: { start: 5e9, end: 6e9 } };
    const folder = folderWith({ 'session.uprof': JSON.stringify({ collection }) });
    databaseWith(samples, join(folder, 'cpu.db'));
    databaseWith(trace(timeColumn), join(folder, 'mpitrace.db'));
    return folder;
  }

  it('has its samples, calls and messages selected by time', async () => {
    const report = await reportOn(result(), { from: 500 * MS });
    expect(selfTimes(report)).toEqual([['solve', 0.26]]);
    expect(callsOf(report)).toEqual([['MPI_Isend', 1, 0.001]]);
    expect(report.mpi.peers).toEqual([{ from: 0, to: 1, count: 1, bytes: 20 }]);
    expect(noteIds(report)).not.toContain('totals-left-out');
  });

  it.each([
    ['no times', 'other', { from: 500 * MS }, 0.26],
    ['no threads', 'startTS', { threads: only(1) }, 0.05],
  ])('leaves out MPI calls that have %s, and says so', async (_, column, filters, seconds) => {
    const report = await reportOn(result(column), filters);
    expect(selfTimes(report)).toEqual([['solve', seconds]]);
    expect([report.mpi.calls, report.mpi.peers, report.ranks[0].mpiSeconds]).toEqual([[], [], null]);
    expect(leftOut(report)).toContain('the MPI calls');
  });
});

describe('an input with only totals', () => {
  it.each([
    [{ from: 1 }, /--from and --to can't narrow this input, as its figures have no times/],
    [{ to: SECOND }, /no times/],
    [{ threads: only(0) }, /--thread can't narrow this input, as its figures have no threads/],
  ])('refuses %j', async (filters, message) => {
    const refusal = reportOn(fileWith(GPU_SUMMARY), filters);
    await expect(refusal).rejects.toThrow(InputError);
    await expect(refusal).rejects.toThrow(message);
  });

  it("gives a rank's own figures, and leaves out the sums over all ranks", async () => {
    const report = `MPI TRACING REPORT
MPI FUNCTION SUMMARY TABLE (All Ranks)
Function,Calls,Total Time(seconds)
MPI_Recv, 2, 0.9

RANK SUMMARY TABLE
Rank,PID,MPI Time(seconds),Elapsed Time(seconds)
0,70,0.2,1
1,80,0.7,1
`;
    const second = await reportOn(fileWith(report), { ranks: only(1) });
    expect(second.ranks).toMatchObject([{ rank: 1, mpiSeconds: 0.7 }]);
    expect(second.mpi.calls).toEqual([]);
    expect(leftOut(second)).toContain('the sums over all ranks');
  });
});
