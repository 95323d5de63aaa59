import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { databaseWith, fileWith, importReport, refusal } from '../import/support.js';
import { folderWith, noteIds, selfTimes } from './support.js';

const idIn = (module: number, offset: number) => module * 2 ** 32 + offset;
const [MAIN, SOLVE, RECV, UNNAMED] = [idIn(1, 1), idIn(1, 2), idIn(2, 1), idIn(3, 1)];

const TABLES = `
  CREATE TABLE Module (id INTEGER PRIMARY KEY, path);
  CREATE TABLE Process (id, mpiRank);
  CREATE TABLE Function (id INTEGER PRIMARY KEY, moduleId, name);
  CREATE TABLE CallstackFrame (callstackId, processId, functionId, depth);
  CREATE TABLE UnifiedSampleSeries (windowId, processId, threadId, moduleId, functionId, callsiteId, "event#0x200000000e000")`;

/** One sample every 10 ms. Rank 0 solves for 1 s; rank 1 solves for 0.2 s, and then waits inside MPI. */
const SAMPLES = `${TABLES};
  INSERT INTO Module VALUES (1, '/opt/app'), (2, '/lib/libmpi.so.40'), (3, '/lib/libopen-pal.so.40');
  INSERT INTO Process VALUES (70, 1), (71, 0);
  INSERT INTO Function VALUES (${MAIN}, 1, 'main'), (${SOLVE}, 1, 'solve(int)'), (${RECV}, 2, 'PMPI_Recv');
  WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 99)
  INSERT INTO UnifiedSampleSeries
    SELECT 10 * i, 71, 71, 1, ${SOLVE}, 1, 1 FROM n
    UNION ALL SELECT 10 * i, 70, 70, 1, ${SOLVE}, 1, 1 FROM n WHERE i < 20
    UNION ALL SELECT 10 * i, 70, 70, 3, ${UNNAMED}, 2, 1 FROM n WHERE i >= 20`;

const STACKS = `INSERT INTO CallstackFrame VALUES (1, 70, ${MAIN}, 1), (1, 71, ${MAIN}, 1), (2, 70, ${RECV}, 1), (2, 70, ${MAIN}, 2)`;

const TRACE = `
  CREATE TABLE RankInfo (rankId, pid, hostname);
  CREATE TABLE EventInfo (apiId, type, rankId, destRankId, outDataSize, elapsedTime);
  INSERT INTO RankInfo VALUES (0, 71, 'a'), (1, 70, 'b');
  INSERT INTO EventInfo VALUES (39, 3, 0, 1, 80, 1e6), (39, 3, 0, 1, 20, 1e6), (999, 4, 1, -1, 0, 7e8)`;

const REPORT = `MPI TRACING REPORT
MPI FUNCTION SUMMARY TABLE (All Ranks)
Function,Calls,Total Time(seconds)
MPI_Recv, 1, 0.7
`;

const bytesOf = (sql: string) => readFileSync(databaseWith(sql));

function session(more = {}) {
  const collection = {
    events: { timerInterval: 10 },
    schedule: { start: 5e9, end: 6e9 },
    target: { launchApp: './app', appArgs: '-n 3 ' },
  };
  return JSON.stringify({ collection, ...more });
}

const finished = (sql: string) => ({
  'session.uprof': session({ generatedDBs: [] }),
  'cpu.db': bytesOf(sql),
});

describe("uProf's result folder", () => {
  it('blames the late rank and its code from samples alone', async () => {
    const report = await importReport(folderWith(finished(SAMPLES)));
    expect(selfTimes(report)).toEqual([
      ['solve', 1.2],
      ['[libopen-pal.so.40]', 0.8],
    ]);
    expect(report.findings).toMatchObject([
      { id: 'load-imbalance', recoverableSeconds: 0.4, culpritRanks: [0], location: { function: 'solve' } },
    ]);
    expect(noteIds(report)).toEqual(['mpi-time-estimated']);
  });

  it("builds a tree, in which MPI's insides fold into the call", async () => {
    const { tree } = await importReport(folderWith(finished(`${SAMPLES}; ${STACKS}`)));
    expect(tree.map((row) => [row.depth, row.name, row.totalSeconds])).toEqual([
      [0, 'main', 2],
      [1, 'solve', 1.2],
      [1, 'MPI_Recv', 0.8],
    ]);
  });

  it('is the same with a lock, as a file, or from above, and is left untouched', async () => {
    const files = finished(SAMPLES);
    const clean = await importReport(folderWith(files));
    const locked = folderWith({ ...files, 'cpu.db.lock': '' });
    expect(await importReport(locked)).toEqual(clean);
    expect(await importReport(join(locked, 'cpu.db'))).toEqual(clean);
    expect(readdirSync(locked).sort()).toEqual(['cpu.db', 'cpu.db.lock', 'session.uprof']);
    expect(readFileSync(join(locked, 'cpu.db')).equals(files['cpu.db'])).toBe(true);
    const above = folderWith({ 'a/session.uprof': files['session.uprof'], 'a/cpu.db': files['cpu.db'] });
    expect(await importReport(above)).toEqual(clean);
    expect(await refusal(folderWith({ 'a/session.uprof': '', 'b/session.uprof': '' }))).toMatch(
      /several .* a and b/,
    );
  });

  it('does not count a result twice', async () => {
    const folder = folderWith({ ...finished(SAMPLES), 'report.csv': REPORT });
    expect(await refusal(join(folder, 'cpu.db'), join(folder, 'report.csv'))).toContain(
      'parts of one result',
    );
  });

  it('measures the interval of a database that is alone, and says so', async () => {
    const report = await importReport(databaseWith(SAMPLES));
    expect(selfTimes(report)[0]).toEqual(['solve', 1.2]);
    expect(report.run.elapsedSeconds).toBeNull();
    expect(noteIds(report)).toContain('interval-estimated');
  });

  it('leaves seconds null where only cycles were sampled', async () => {
    const report = await importReport(databaseWith(SAMPLES.replace('200000000e000', '2003000076')));
    expect(report.functions[0]).toMatchObject({ name: 'solve', selfSeconds: null, selfShare: 0.6 });
  });

  it('joins a trace to the samples, and names its functions by the report', async () => {
    const files = { ...finished(SAMPLES), 'mpitrace.db': bytesOf(TRACE) };
    const report = await importReport(folderWith({ ...files, 'report.csv': REPORT }));
    expect(report.mpi.calls).toMatchObject([
      { name: 'MPI_Recv', seconds: 0.7 },
      { name: 'MPI_Isend', count: 2, bytesSent: 100 },
    ]);
    expect(report.ranks).toMatchObject([
      { host: 'a', mpiSeconds: 0.002 },
      { host: 'b', mpiSeconds: 0.7 },
    ]);
    const unnamed = await importReport(folderWith(files));
    expect(unnamed.mpi.calls[0]?.name).toBe('MPI receive #999');
    expect(noteIds(unnamed)).toContain('unnamed-mpi-calls');
  });

  it.each([
    ['no database', {}],
    ['an empty file', { 'cpu.db': '' }],
    ['empty tables', { 'cpu.db': bytesOf(TABLES) }],
    ['half a database', { 'cpu.db': bytesOf(SAMPLES).subarray(0, 6000) }],
  ])('names an unfinished translation that left %s', async (_, files) => {
    const left = {
      'session.uprof': session(),
      'cpu.db.lock': '',
      'sessions/1': '',
      'sessions/2': '',
      ...files,
    };
    expect(await refusal(folderWith(left))).toMatch(
      /translation never finished .* ranklens run -- mpirun -np 2 \.\/app ARGUMENTS$/,
    );
  });

  it('marks the samples of an unfinished translation as partial', async () => {
    const report = await importReport(
      folderWith({ 'session.uprof': session(), 'cpu.db': bytesOf(SAMPLES), 'cpu.db.lock': '' }),
    );
    expect(report.run.complete).toBe(false);
    expect(noteIds(report)).toContain('translation-unfinished');
  });

  it("falls back on the report where it can't read the database", async () => {
    const files = { 'session.uprof': session(), 'mpitrace.db': '12345678DUCK' };
    expect(await refusal(folderWith(files))).toMatch(/DuckDB.*AMDuProfCLI report/);
    const report = await importReport(folderWith({ ...files, 'report.csv': REPORT }));
    expect(report.mpi.calls).toMatchObject([{ name: 'MPI_Recv', seconds: 0.7 }]);
  });

  it('sends the user on from the parts that hold no profile', async () => {
    expect(await refusal(databaseWith('CREATE TABLE PRInfo (a)'))).toContain('Name the result folder');
    expect(await refusal(fileWith('_CAPERF_\x01'))).toContain('AMDuProfCLI report');
    expect(await refusal(fileWith('Generated data files path: /out/a\n'))).toContain('Name /out/a.');
  });
});
