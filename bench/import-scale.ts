import { rmSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { tempDir } from '../test/support/ranklens.js';
import type { Benchmark, Figure } from './support/benchmark.js';
import { type Cost, costOf } from './support/cost.js';

/** The smallest has about as many rows as the largest real database that the tests open. */
const SIZES = [50_000, 500_000, 5_000_000];

/** Each step is an OpenACC upload with its driver call and its copy, then a launch with its kernel. */
const STEP: [kind: string, offsetNs: number, lengthNs: number, columns: string][] = [
  [
    'OPENACC_OTHER',
    0,
    9000,
    '5 eventKind, 2 * i externalId, 1 srcFile, 2 funcName, i % 40 lineNo, 1 implicit, 1 threadId',
  ],
  ['DRIVER', 1000, 5000, '277 cbid'],
  ['MEMCPY', 6000, 40_000, '1 copyKind, 400000 bytes, 0 deviceId, i correlationId'],
  ['EXTERNAL_CORRELATION', 0, 0, '2 * i externalId, i correlationId'],
  [
    'OPENACC_LAUNCH',
    50_000,
    8000,
    '4 eventKind, 1 srcFile, 2 funcName, i % 40 lineNo, 1 threadId, 3 + i % 40 kernelName',
  ],
  ['CONCURRENT_KERNEL', 60_000, 30_000, '3 + i % 40 name, 1 + i % 999 gridX, 128 blockX, 0 deviceId'],
];

const only = (name: string): typeof STEP => STEP.filter(([kind]) => kind === name);

export const DATABASE_KINDS = {
  'mixed rows': STEP,
  kernels: only('CONCURRENT_KERNEL'),
  'OpenACC launches': only('OPENACC_LAUNCH'),
};

/** An nvprof database with `rows` rows, shared evenly among the kinds. */
export function writeDatabase(rows: number, kinds: typeof STEP): string {
  const path = join(tempDir('import'), 'profile');
  const database = new Database(path);
  const numbers = (count: number): string =>
    `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;
  database.exec(
    `PRAGMA journal_mode = OFF; CREATE TABLE StringTable AS ${numbers(50)} SELECT i _id_, 'name' || i value FROM n`,
  );
  for (const [kind, offsetNs, lengthNs, columns] of kinds) {
    const start = `1600000000000000000 + i * 100000 + ${offsetNs}`;
    database.exec(`CREATE TABLE CUPTI_ACTIVITY_KIND_${kind} AS ${numbers(Math.ceil(rows / kinds.length))}
      SELECT ${start} start, ${start} + ${lengthNs} end, ${columns} FROM n`);
  }
  database.close();
  return path;
}

/** The least that an import can take: SQLite decodes every value of the tables, and hands over none. */
export function timeScan(path: string, kinds: typeof STEP): number {
  const database = new Database(path);
  const start = performance.now();
  for (const [kind] of kinds) {
    const table = `CUPTI_ACTIVITY_KIND_${kind}`;
    const columns = database.prepare(`SELECT * FROM ${table}`).columns();
    database.exec(`SELECT 1 FROM ${table} WHERE ${columns.map(({ name }) => `${name} < 0`).join(' OR ')}`);
  }
  const seconds = (performance.now() - start) / 1000;
  database.close();
  return seconds;
}

async function measureReport(rows: number, kinds = STEP): Promise<Cost & { scanSeconds: number }> {
  const path = writeDatabase(rows, kinds);
  const cost = await costOf(['report', path]);
  const scanSeconds = timeScan(path, kinds);
  rmSync(path);
  return { ...cost, scanSeconds };
}

export const importScale: Benchmark = {
  name: 'import-scale',
  method:
    'a text report of a generated nvprof database, with OpenACC events, driver calls, copies and kernels.',
  canRun: () => true,
  async measure() {
    const figures: Figure[] = [];
    const add = (label: string, unit: string, value: number, atMost?: number): void => {
      figures.push({ label, unit, values: { ranklens: value }, atMost });
    };
    let previousSeconds: number | undefined;
    for (const rows of SIZES) {
      const { seconds, megabytes, scanSeconds } = await measureReport(rows);
      const size = `${rows.toLocaleString('en')} rows`;
      add(size, 's', seconds);
      add(`${size}, SQLite's own scan`, 's', scanSeconds);
      if (previousSeconds !== undefined) add(`${size}, against a tenth`, '×', seconds / previousSeconds, 10);
      add(`${size}, peak memory`, 'MB', megabytes, 1000);
      previousSeconds = seconds;
    }
    for (const name of ['kernels', 'OpenACC launches'] as const) {
      const { seconds, megabytes, scanSeconds } = await measureReport(5_000_000, DATABASE_KINDS[name]);
      add(`5,000,000 ${name}`, 's', seconds);
      add(`5,000,000 ${name}, SQLite's own scan`, 's', scanSeconds);
      add(`5,000,000 ${name}, peak memory`, 'MB', megabytes, 1000);
    }
    return figures;
  },
};
