/** Markers are planted in arguments, variables, scripts, logs and source. No default output may hold one. */
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { beforeAll, describe, expect, it } from 'vitest';
import { EVERYTHING } from '../../src/analysis/selection.js';
import { InputError } from '../../src/model/errors.js';
import { renderCsv } from '../../src/output/csv.js';
import { EXPORT_FORMATS } from '../../src/output/export/formats.js';
import { VIEWS, type ViewName } from '../../src/output/views/index.js';
import type { View } from '../../src/output/views/table.js';
import { openReport } from '../../src/pipeline/open.js';
import { openPage } from '../../src/pipeline/page.js';
import { exported, query } from '../export/support.js';
import { databaseWith, fileWith, refusal, textOf } from '../import/support.js';
import { folderWith } from '../import-cpu/support.js';
import { needs, needsShared, sharedPath } from '../support/needs.js';
import { build } from '../support/programs.js';
import { DEBIAN_PYTHON } from '../support/pythons.js';
import { mustRun, type Outcome, RANKLENS, ranklens, tempDir } from '../support/ranklens.js';
import { marker, markersIn, markersUnder, pageData } from './support.js';

const ARGUMENTS = ['--token', marker('argument'), `--db=postgres://me:${marker('address')}@db/x`];
const TYPED = ARGUMENTS.join(' ');
/** Some have the prefixes of the variables that ranklens does read. */
const NAMES = [
  'DB',
  'OMP_KEY',
  'OMPI_MCA_key',
  'SLURM_JWT',
  'CUDA_KEY',
  'NV_API_KEY',
  'I_MPI_KEY',
  'UCX_KEY',
];
const env = Object.fromEntries(NAMES.map((name) => [name, marker('variable')]));

const SOURCE = `#include <time.h>
int main(void) {
  volatile double sum = 0; /* ${marker('source')} */
  while (clock() < CLOCKS_PER_SEC / 5)
    for (int i = 0; i < 1000000; i++) sum += i;
  return 0;
}
`;
const SCRIPT = `#!/bin/sh
#SBATCH --ntasks=2 --export=ALL,KEY=${marker('directive')}
export OMP_NUM_THREADS=16 KEY=${marker('script')}
PW=${marker('script')} mpirun -np 2 --bind-to core ./solver ${TYPED} # ${marker('comment')}
`;
const LOG = `+ export OMP_NUM_THREADS=16 KEY=${marker('trace')}
+ mpirun -np 2 --bind-to core ./solver ${TYPED}
error: 401 for Authorization: Bearer ${marker('log')}
`;
const FULL_DISK = `writing https://me:${marker('log')}@store/out: No space left on device`;

const said = ({ stdout, stderr }: Outcome): string => stdout + stderr;

/** Parquet is compressed, so its rows are read back. */
async function parquetRows(folder: string): Promise<string> {
  const connection = await (await DuckDBInstance.create()).connect();
  const tables = [];
  for (const name of readdirSync(folder).filter((each) => each.endsWith('.parquet'))) {
    const rows = await connection.runAndReadAll('SELECT DISTINCT t::VARCHAR FROM read_parquet($1) t', [
      join(folder, name),
    ]);
    tables.push(rows.getRowsJson());
  }
  expect(tables.flat()).not.toEqual([]);
  connection.closeSync();
  return JSON.stringify(tables);
}

/** The report in every format and view, the page and every export, by name. A refusal to export is an output too. */
async function outputsOf(path: string): Promise<Record<string, string | Buffer>> {
  const request = { paths: [path], run: null, selection: EVERYTHING, onProgress: () => {} };
  const outputs: Record<string, string | Buffer> = { page: await openPage(request, { source: false }) };
  const plain = await openReport(request, null);
  for (const [name, { tree }] of Object.entries(VIEWS) as [ViewName, View][]) {
    const report = tree ? await openReport(request, tree) : plain;
    outputs[name] = [JSON.stringify(report), textOf(report, name), renderCsv(report, name, 1e6)].join('\n');
  }
  for (const format of Object.keys(EXPORT_FORMATS)) {
    try {
      const { output, caveats } = await exported(path, format);
      outputs[format] = format === 'parquet' ? await parquetRows(output) : readFileSync(output);
      outputs[`${format} caveats`] = JSON.stringify(caveats);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      outputs[format] = error.message;
    }
  }
  return outputs;
}

function leaksIn(outputs: Record<string, string | Buffer>): string[] {
  return Object.entries(outputs).flatMap(([name, output]) =>
    markersIn(output).map((word) => `${name}: ${word}`),
  );
}

describe.skipIf(!needs(DEBIAN_PYTHON.path))('a recorded Python job', () => {
  const text = `def solve(key='${marker('source')}'):\n  for _ in range(5_000_000): pass\nsolve()\n`;

  it.each([
    ['a script', ['-W', `ignore:${marker('option')}`, 'solver.py'], 'solver.py'],
    ['a module', ['-X', marker('option'), '-m', 'solver'], 'solver'],
    ['-c', ['-c', text], 'python3'],
  ])('has none in its files or its page, when it runs %s', async (_, words, program) => {
    const cwd = tempDir('markers');
    writeFileSync(join(cwd, 'solver.py'), text);
    const command = [DEBIAN_PYTHON.path, ...words, ...ARGUMENTS];
    const printed = await mustRun([RANKLENS, 'run', '-o', 'prof', '--', ...command], { cwd, env });
    expect(printed.stderr).toContain(`${program} · `);
    expect(printed.stderr).toContain('solve  ');
    expect([...markersIn(said(printed)), ...markersUnder(join(cwd, 'prof'))]).toEqual([]);
  });
});

describe('a recorded job', () => {
  const cwd = tempDir('markers');
  const prof = join(cwd, 'prof');
  const succeed = (...args: string[]): Promise<Outcome> => mustRun([RANKLENS, ...args], { cwd, env });
  let job: string[];
  let printed: Outcome;
  beforeAll(async () => {
    const program = await build(fileWith(SOURCE, 'solver.c'));
    writeFileSync(join(cwd, 'job.sh'), `KEY=${marker('script')} ${program} "$@"\n`);
    writeFileSync(join(cwd, 'job.slurm'), SCRIPT);
    writeFileSync(join(cwd, 'job.log'), LOG);
    job = ['sh', 'job.sh', ...ARGUMENTS];
    printed = await succeed('run', '-o', 'prof', '--', ...job);
  });

  it("has none in run's report, its page or the recording's files", () => {
    expect(printed.stderr).toContain('solver');
    expect(readdirSync(prof)).toContain('report.html');
    expect([...markersIn(said(printed)), ...markersUnder(prof)]).toEqual([]);
  });

  it('has none in any view, format or export', async () => {
    const outputs = await outputsOf(prof);
    expect(outputs.folded.toString()).toContain('main');
    expect(leaksIn(outputs)).toEqual([]);
  });

  it('has none in any table of sql', async () => {
    const tables = await query(prof, 'SELECT table_name AS name FROM information_schema.tables');
    const rows = await query(
      prof,
      tables.map(({ name }) => `SELECT t::VARCHAR AS row FROM "${name}" t`).join(' UNION '),
    );
    expect(JSON.stringify(rows)).toContain('solver');
    expect(markersIn(JSON.stringify(rows))).toEqual([]);
  });

  it.each([
    ['report prof --format html', 'solver'],
    ['report prof --format html --no-source', 'solver'],
    ['compare prof prof', 'prof'],
    ['compare prof prof --format json', 'prof'],
    ['compare prof prof --format html', 'Comparison'],
    ['doctor job.slurm', 'threads-share-core'],
    ['doctor job.log --format json', 'unknown-failure'],
    ['doctor', 'this machine'],
    ['info', 'CPU'],
    ['info --format json', 'schemaVersion'],
  ])('has none in: ranklens %s', async (line, expected) => {
    const output = said(await succeed(...line.split(' ')));
    expect(output).toContain(expected);
    expect(markersIn(output)).toEqual([]);
  });

  it("has none in sweep's output or folder", async () => {
    const outcome = await succeed(
      'sweep',
      '--splits',
      '1x1,1x2',
      '--repeat',
      '1',
      '-o',
      'swept',
      '--',
      ...job,
      '{ranks}',
    );
    const compared = await succeed('compare', 'swept', '--format', 'json');
    expect([...markersIn(said(outcome) + said(compared)), ...markersUnder(join(cwd, 'swept'))]).toEqual([]);
  });

  it("has none in run's diagnosis of a failure", async () => {
    const failing = ['sh', '-c', 'echo "$0" >&2; exit 1', FULL_DISK];
    const { stderr } = await ranklens(['run', '-o', 'failed', '--', ...failing], { cwd, env });
    const own = stderr.replace(`${FULL_DISK}\n`, '');
    expect(own).toContain('disk-full');
    expect([...markersIn(own), ...markersUnder(join(cwd, 'failed'))]).toEqual([]);
  });

  it("has the source's, packed, in the page that the page's own command writes", async () => {
    const command = /ranklens report \S+ --format html --source -o with-source\.html/.exec(
      pageData(readFileSync(join(prof, 'report.html'), 'utf8')),
    );
    await succeed(...(command?.[0].split(' ').slice(1) ?? []));
    const page = readFileSync(join(cwd, 'with-source.html'), 'utf8');
    expect(page).not.toContain(marker('source'));
    expect(markersIn(page)).toEqual([marker('source')]);
  });
});

/** A copy of a text of the corpus, with the arguments after each line that `where` matches. */
function textWith(file: string, where: RegExp, more = ''): string {
  const text = readFileSync(sharedPath(`corpus/${file}`), 'utf8');
  expect(text).toMatch(where);
  return `${more}${text.replace(where, `$& ${TYPED}`)}`;
}

function uprofFolder(): string {
  const from = sharedPath('corpus/uprof/2025-mpi-session');
  const session = JSON.parse(readFileSync(join(from, 'session.uprof'), 'utf8'));
  Object.assign(session.collection.target, { appArgs: TYPED, envVars: `KEY=${marker('variable')}` });
  delete session.generatedDBs;
  return folderWith({
    'mpitrace.db': readFileSync(join(from, 'mpitrace.db')),
    'session.uprof': JSON.stringify(session),
    'report.csv': textWith(
      'uprof/2025-mpi-session/report.csv',
      /^(?:Command Line Arguments|Collect Command):,"[^"]*/gm,
    ),
  });
}

function edited(file: string, sql: string): string {
  return databaseWith(sql, fileWith(readFileSync(sharedPath(`corpus/${file}`))));
}

const IMPORTS: Record<string, () => string> = {
  "nvprof's log": () =>
    fileWith(
      textWith(
        'nvprof-text/several-pids.txt',
        /(?:command|application): .*/g,
        `======== Warning: unknown ${TYPED}\n`,
      ),
    ),
  "nvprof's database": () =>
    edited(
      'nvprof-db/v8-transpose.timeline',
      `UPDATE StringTable SET value = value || ' ${TYPED}' WHERE _id_ IN (SELECT name FROM CUPTI_ACTIVITY_KIND_NAME WHERE objectKind = 1)`,
    ),
  "Nsight Systems' database": () =>
    edited(
      'nsys-db/2024.6-laplace2d-data-region.sqlite',
      `DROP TABLE IF EXISTS PROCESSES; DROP TABLE IF EXISTS META_DATA_CAPTURE; DROP TABLE IF EXISTS DIAGNOSTIC_EVENT;
       CREATE TABLE PROCESSES AS SELECT DISTINCT globalPid, './app ${TYPED.replace(/\/x$/, '')}' AS name FROM CUPTI_ACTIVITY_KIND_KERNEL;
       CREATE TABLE META_DATA_CAPTURE AS SELECT 'PROCESS_0:ENVIRONMENT_VARIABLE' AS name, 'KEY=${marker('variable')}' AS value;
       CREATE TABLE DIAGNOSTIC_EVENT AS SELECT 2 AS severity, 'CUDA injection into ./app ${TYPED} failed' AS text`,
    ),
  "VTune's summary": () =>
    fileWith(
      textWith(
        'vtune/threading.txt',
        /Application Command Line: \S+/,
        `vtune: Error: Unknown option ${TYPED}\n`,
      ),
    ),
  "APS's summary": () => fileWith(textWith('aps/hybrid-16x4.txt', /Application +: \S+/)),
  "uProf's report": () =>
    fileWith(textWith('uprof/2021-tbp.csv', /Command Line Arguments:,"|Environment Variables:/g)),
  "uProf's database": () =>
    edited(
      'uprof/2021-tbp.db',
      `UPDATE SessionInfo SET settingValue = '${TYPED}' WHERE settingKey LIKE '%Args' OR settingKey LIKE '%Env Vars'`,
    ),
  "uProf's folder": uprofFolder,
};

describe.skipIf(!needsShared('corpus'))("another profiler's files", () => {
  it.each(Object.keys(IMPORTS))('have none in any output: %s', async (name) => {
    expect(leaksIn(await outputsOf(IMPORTS[name]()))).toEqual([]);
  });
});

it.each([
  `mpirun -np 2 AMDuProfCLI collect ./app ${TYPED} ./${marker('file')}\nTranslation started ...\n`,
  `vtune: Error: Unknown option ${TYPED}\n`,
  `==7== NVPROF is profiling process 7, command: ./app ${TYPED}\n==7== Error: failed with ${TYPED}\n`,
])("has none in the refusal of a profiler's log: case %#", async (log) => {
  const message = await refusal(fileWith(log));
  expect(message).toMatch(/uProf translation|VTune failed|nvprof says/);
  expect(markersIn(message)).toEqual([]);
});
