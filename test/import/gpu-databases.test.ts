import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { BYTES_A_MICROSECOND, EPOCH, globalId, nsysSql, nvprofFile, table, times } from './drawn-gpu.js';
import { databaseWith, fileWith, importReport, refusal } from './support.js';

const strings = (name: string, ...values: string[]) =>
  table(
    name,
    'id, value',
    values.map((value, index) => [index + 1, `'${value}'`]),
  );
const at = (start: number, end: number) => [EPOCH + BigInt(start), EPOCH + BigInt(end)];

it('gives the same GPU figures for the same run, from either tool', async () => {
  const step = fc
    .tuple(fc.constantFrom('kernel', 'HtoD', 'DtoH', 'idle'), fc.integer({ min: 1, max: 999 }))
    .map((words) => words.join(' '));
  const property = fc.asyncProperty(fc.array(step, { maxLength: 20 }), async (steps) => {
    const drawing = ['HtoD 7', ...steps].join(', ');
    const { gpu: nvprof } = await importReport(nvprofFile(drawing));
    const { gpu: nsys } = await importReport(databaseWith(nsysSql(drawing)));
    expect([nsys.kernels, nsys.transfers]).toEqual([nvprof.kernels, nvprof.transfers]);
    for (const { bytes, seconds } of nvprof.transfers)
      expect(bytes).toBe(Math.round(seconds * 1e6) * BYTES_A_MICROSECOND);
  });
  await fc.assert(property, { seed: 5, numRuns: 15 });
});

it('reads every row of a table that takes several batches', async () => {
  const { gpu } = await importReport(nvprofFile(times(10_001, 'kernel 3')));
  expect(gpu.kernels).toMatchObject([{ count: 10_001, seconds: 0.030003 }]);
});

describe('nvprof', () => {
  it('takes the rank and the program from names, and not the arguments', async () => {
    const names = table('K_NAME', 'objectKind, objectId, name', [
      [1, "x'07000000'", 1],
      [4, "x''", 2],
    ]);
    const report = await importReport(
      nvprofFile(
        'kernel 5 8x8 _Z4stepPfi',
        {},
        strings('StringTable', './bin/app --key secret', 'MPI Rank 0') + names,
      ),
    );
    expect(report.run).toMatchObject({ source: 'nvprof', programs: ['app'], complete: true });
    expect(report.gpu.kernels[0].name).toBe('step');
    expect(JSON.stringify(report)).not.toContain('secret');
  });

  it('counts work that was not timed, with no seconds', async () => {
    const report = await importReport(
      databaseWith(
        table('StringTable', '_id_, value', [[1, "'k'"]]) +
          table('K_KERNEL', 'start, end, name', [
            [0, 0, 1],
            [0, 0, 1],
          ]),
      ),
    );
    expect(report.gpu.kernels).toMatchObject([{ name: 'k', count: 2, seconds: null }]);
    expect(report.run).toMatchObject({ elapsedSeconds: null, notes: [{ id: 'gpu-work-not-timed' }] });
    expect(report.efficiency.gpu.total).toBeNull();
  });

  it('pairs markers into ranges and MPI calls', async () => {
    const rows = [
      [1, 2, 1, 0],
      [2, 2, 2, 100],
      [2, 4, 0, 400],
      [1, 4, 0, 900],
      [3, 2, 1, 950],
    ];
    const markers = table(
      'K_MARKER',
      'id, flags, name, timestamp',
      rows.map(([id, flags, name, time]) => [id, flags, name, at(time, 0)[0]]),
    );
    const report = await importReport(
      nvprofFile('kernel 5', {}, strings('StringTable', 'solve', 'MPI_Send') + markers),
    );
    expect(report.gpu.ranges).toEqual([{ name: 'solve', count: 1, seconds: 9e-7 }]);
    expect(report.mpi.calls).toMatchObject([{ name: 'MPI_Send', count: 1, seconds: 3e-7, bytesSent: null }]);
  });

  it("takes inner OpenACC events out of the outer, and finds a directive's copies", async () => {
    const columns = 'start, end, eventKind, externalId, srcFile, funcName, lineNo, implicit, threadId';
    const events = [
      [...at(0, 1000), 11, 1],
      [...at(100, 400), 5, 2],
      [...at(150, 250), 7, 3],
    ];
    const report = await importReport(
      databaseWith(
        table('StringTable', '_id_, value', [
          [1, "'a.c'"],
          [2, "'_Z5solvev'"],
        ]) +
          table(
            'K_OPENACC_OTHER',
            columns,
            events.map((row) => [...row, 1, 2, 37, 1, -5]),
          ) +
          table('K_EXTERNAL_CORRELATION', 'externalId, correlationId', [[2, 20]]) +
          table('K_MEMCPY', 'start, end, copyKind, bytes, correlationId', [
            [...at(300, 800), 1, 64, 20],
            [...at(900, 950), 1, 8, 21],
          ]),
      ),
    );
    expect(report.gpu.constructs.map(({ name, seconds }) => [name, seconds])).toEqual([
      ['acc_enter_data', 7e-7],
      ['acc_enqueue_upload', 2e-7],
      ['acc_wait', 1e-7],
    ]);
    expect(report.gpu.transferSites).toMatchObject([
      {
        count: 1,
        bytes: 64,
        seconds: 5e-7,
        implicit: true,
        location: { function: 'solve', file: 'a.c', line: 37 },
      },
    ]);
  });

  function samples(callers: number[][], outer = 'main', module = 'app') {
    return databaseWith(
      table('profStringTable', 'id, value', [
        [1, `'${outer}'`],
        [2, "'work'"],
        [3, `'/x/${module}'`],
        [4, "'w.c'"],
      ]) +
        table('collLibrary', 'id, name', [[1, 3]]) +
        table('collFunction', 'id, name, library', [
          [1, 1, 1],
          [2, 2, 1],
        ]) +
        table('collSourcePos', 'id, fileName, lineNo', [[1, 4, 12]]) +
        table('collInstruction', 'id, function, sourcePos', [
          [1, 1, 0],
          [2, 2, 1],
        ]) +
        table('profCall', 'id, instruction', [
          [1, 1],
          [2, 2],
        ]) +
        table('collFunctionCall', 'caller, callee', callers) +
        table('profGraph', 'samplingPeriod', [[5000]]) +
        table('collHit', 'call, time, tid', [
          [2, 5000, 1],
          [2, 10_000, 1],
          [1, 15_000, 1],
        ]),
    );
  }

  it('makes a call tree and lines of CPU samples', async () => {
    const report = await importReport(samples([[1, 2]]));
    expect(report.tree).toMatchObject([
      { depth: 0, name: 'main', module: 'app', selfSeconds: 0.005, totalSeconds: 0.015 },
      { depth: 1, name: 'work', selfSeconds: 0.01 },
    ]);
    expect(report.lines).toMatchObject([{ location: { file: 'w.c', line: 12 }, selfSeconds: 0.01 }]);
    expect(report.findings).toEqual([]);
  });

  it('counts the samples inside an MPI call to the call', async () => {
    const { functions } = await importReport(samples([[1, 2]], 'PMPI_Recv', 'libmpi.so.40'));
    expect(functions).toMatchObject([{ name: 'MPI_Recv', selfSeconds: 0.015 }]);
  });

  it('refuses a call tree with a loop', async () => {
    expect(
      await refusal(
        samples([
          [1, 2],
          [2, 1],
        ]),
      ),
    ).toMatch(/loop in it/);
  });
});

describe('a Visual Profiler session', () => {
  function pdm(drawing: string) {
    const bytes = readFileSync(nvprofFile(drawing));
    const pieces = [bytes.subarray(0, 5000), bytes.subarray(5000)];
    return `<pdm a="b">${pieces.map((piece) => `<split>${gzipSync(piece).toString('base64')}</split>`).join('\r\n')}</pdm>`;
  }
  const session = (timeline: string, analysis = '') =>
    `\ufeff<?xml version="1.0"?>\r\n<session version="2" name="x"><timelinepdm>${timeline}</timelinepdm><analysispdm>${analysis}</analysispdm></session>`;

  it('is its timeline, without the kernels that the analysis ran again', async () => {
    const { gpu } = await importReport(fileWith(session(pdm('kernel 5, kernel 6'), pdm('kernel 9'))));
    expect(gpu.kernels).toMatchObject([{ count: 2, seconds: 0.000011 }]);
  });

  it('says when it is cut short, or empty', async () => {
    const whole = session(pdm('kernel 5'));
    expect(await refusal(fileWith(whole.slice(0, -200)))).toMatch(/session that is truncated/);
    expect(await refusal(fileWith(whole.replace(/H4sI.{20}/, 'H4sI')))).toMatch(/truncated or damaged/);
    expect(await refusal(fileWith(session('')))).toMatch(/holds no profile/);
  });
});

describe('Nsight Systems', () => {
  const second = 1e9;
  const [first, other] = [globalId(7, 7), globalId(8, 8)];
  const names = strings(
    'StringIds',
    'MPI_Init',
    'MPI_Isend',
    'MPI_Waitall',
    'MPI_Finalize',
    'heavy',
    '/x/app',
    'main',
  );
  const base = nsysSql('idle 1') + names;

  /** Both ranks live 10 s. Each waits for two requests at once. */
  function mpiJob(waits: [number, number]) {
    const ids = [first, other];
    return [
      base,
      table('MPI_RANKS', 'globalTid, rank', [
        [first, 1],
        [other, 0],
      ]),
      table(
        'MPI_OTHER_EVENTS',
        'start, end, textId, globalTid',
        ids.flatMap((id) => [
          [0, 9, 1, id],
          [10 * second - 9, 10 * second, 4, id],
        ]),
      ),
      table(
        'MPI_P2P_EVENTS',
        'start, end, textId, globalTid, size',
        ids.map((id) => [20, 30, 2, id, 800]),
      ),
      table(
        'MPI_START_WAIT_EVENTS',
        'start, end, textId, globalTid',
        [0, 0, 1, 1].map((index) => [40, 40 + waits[index] * second, 3, ids[index]]),
      ),
    ].join('');
  }

  it('counts a call with several requests once, and finds the imbalance', async () => {
    const report = await importReport(databaseWith(mpiJob([0.2, 6])));
    expect(report.mpi.calls[0]).toMatchObject({ name: 'MPI_Waitall', count: 2, seconds: 6.2, bytesSent: 0 });
    expect(report.mpi.calls[1]).toMatchObject({ name: 'MPI_Isend', bytesSent: 1600 });
    expect(report.findings).toMatchObject([
      { id: 'load-imbalance', culpritRanks: [1], recoverableSeconds: expect.closeTo(2.9) },
    ]);
    expect(report.efficiency.mpi.loadBalance).toBeCloseTo(6.9 / 9.8);
  });

  it.each([
    [[4, 4], ['communication-bound']],
    [[0.2, 0.3], []],
  ])('judges ranks that wait %j seconds', async (waits, expected) => {
    const { findings } = await importReport(databaseWith(mpiJob(waits)));
    expect(findings.map(({ id }) => id)).toEqual(expected);
  });

  it('finds the rank and the calls of an older export among its NVTX events', async () => {
    const rows = [
      [5, 'NULL', 39, "'MPI Rank 1'", 'NULL'],
      [10, 30, 59, 'NULL', 2],
      [10, 90, 59, "CAST(x'ff41' AS TEXT)", 'NULL'],
    ];
    const events = table(
      'NVTX_EVENTS',
      'start, end, eventType, text, textId, globalTid',
      rows.map((row) => [...row, first]),
    );
    const report = await importReport(databaseWith(base + events));
    expect(report.ranks).toMatchObject([{ rank: 1, mpiSeconds: 2e-8 }]);
    expect(report.gpu.ranges).toEqual([{ name: '\ufffdA', count: 1, seconds: 8e-8 }]);
    expect(report.run).toMatchObject({ ranksFound: 1, ranksExpected: 2, complete: false });
  });

  it('reads the host and the samples, and neither the launcher nor the environment', async () => {
    const events = [first, first, first, other].map((id, index) => [index, (1 + index) * 1e6, id, 1]);
    const chains = [0, 1, 2, 3].flatMap((id) => [
      [id, 5, 6, 0],
      [id, 7, 6, 1],
    ]);
    const report = await importReport(
      databaseWith(
        nsysSql('kernel 5000') +
          names +
          table('COMPOSITE_EVENTS', 'id INTEGER PRIMARY KEY, start, globalTid, cpuCycles', events) +
          table('SAMPLING_CALLCHAINS', 'id, symbol, module, stackDepth', chains) +
          table('PROCESSES', 'globalPid, name', [
            [globalId(7), "'/x/app'"],
            [globalId(8), "'mpirun'"],
          ]) +
          table('TARGET_INFO_SYSTEM_ENV', 'name, value', [
            ["'DeviceEnvironment'", "'KEY=secret'"],
            ["'Hostname'", "'n1'"],
          ]),
      ),
    );
    expect(report.ranks).toMatchObject([{ rank: 0, host: 'n1' }]);
    expect(report.run).toMatchObject({ programs: ['app'], samples: { count: 3 } });
    expect(report.tree).toMatchObject([
      { name: 'main' },
      { name: 'heavy', module: 'app', selfSeconds: 0.003 },
    ]);
    expect(JSON.stringify(report)).not.toContain('secret');
  });

  it.each([
    [[0, 0], ['ranks-share-gpu']],
    [[0, 1], []],
  ])("maps each process's device 0 to the GPUs %j", async (gpuIds, expected) => {
    const gpus = table(
      'TARGET_INFO_GPU',
      'id, uuid',
      [0, 1].map((id) => [id, `'${`${id + 1}`.repeat(32)}'`]),
    );
    const links = table(
      'TARGET_INFO_CUDA_DEVICE',
      'pid, cudaId, gpuId',
      gpuIds.map((id, index) => [7 + index, 0, id]),
    );
    const { findings } = await importReport(
      databaseWith(nsysSql('kernel 900', 7) + nsysSql('kernel 900', 8) + gpus + links),
    );
    expect(findings.map(({ id }) => id)).toEqual(expected);
  });

  it('counts the samples inside an MPI call to the call', async () => {
    const events = [1, 2].map((id) => [id, id * 1e6, first, 1]);
    const chains = [1, 2].flatMap((id) => [
      [id, 1, 3, 0],
      [id, 2, 3, 1],
    ]);
    const { functions } = await importReport(
      databaseWith(
        strings('StringIds', 'progress', 'PMPI_Recv', '/lib/libmpi.so.12') +
          table('COMPOSITE_EVENTS', 'id INTEGER PRIMARY KEY, start, globalTid, cpuCycles', events) +
          table('SAMPLING_CALLCHAINS', 'id, symbol, module, stackDepth', chains),
      ),
    );
    expect(functions).toMatchObject([{ name: 'MPI_Recv', selfSeconds: 0.002 }]);
  });

  it('keeps migrations out of the transfers', async () => {
    const migration = table('K_MEMCPY', 'start, end, copyKind, bytes, deviceId, globalPid', [
      [9000, 9500, 11, 4096, 0, globalId(7)],
    ]);
    const { gpu } = await importReport(databaseWith(nsysSql('HtoD 1, kernel 5') + migration));
    expect(gpu.transfers).toMatchObject([{ direction: 'HtoD', count: 1 }]);
    expect(gpu.unifiedMemory).toEqual([{ kind: 'HtoD', count: 1, bytes: 4096, seconds: 5e-7 }]);
  });

  it.each([
    ['No CUDA events collected.', ['gpu-not-used']],
    ["No CUDA events collected.'), (3, 'CUDA injection initialization failed.", []],
  ])('tells an unused GPU from a failed trace: %s', async (warnings, expected) => {
    const range = table('NVTX_EVENTS', 'start, end, text, globalTid', [[1, 9, "'all'", first]]);
    const diagnostics = table('DIAGNOSTIC_EVENT', 'severity, text', [[2, `'${warnings}'`]]);
    const { findings } = await importReport(databaseWith(base + range + diagnostics));
    expect(findings.map(({ id }) => id)).toEqual(expected);
  });

  it("does not quote a launcher's lack of CUDA beside a program's kernels", async () => {
    const diagnostics = table('DIAGNOSTIC_EVENT', 'severity, text', [[2, "'No CUDA events collected.'"]]);
    const { run } = await importReport(databaseWith(nsysSql('kernel 5') + diagnostics));
    expect(run.notes.map(({ id }) => id)).not.toContain('tool-warning');
  });
});
