/** DuckDB in memory, set up for a login node that others share. */
import { availableParallelism } from 'node:os';
import type { DuckDBConnection } from '@duckdb/node-api';
import { InputError } from '../../model/errors.js';
import { parquetName } from '../../output/export/parquet.js';
import { TABLE_NAMES, TABLES, type TableName } from '../../output/export/tables.js';

export type DuckDb = typeof import('@duckdb/node-api');

const MAX_THREADS = 4;

export async function loadDuckDb(): Promise<DuckDb> {
  try {
    return await import('@duckdb/node-api');
  } catch (error) {
    const [cause] = (error as Error).message.split(/\n| imported from /);
    throw new InputError(
      `sql needs DuckDB, an optional dependency that can't be loaded (${cause}). Install ranklens again with --include=optional, or use 'ranklens export --format parquet', which works without it.`,
    );
  }
}

/** Each table is there with its columns, and fails if it is read before `attachTables` has given it rows. */
async function declareTables(connection: DuckDBConnection): Promise<void> {
  const views = TABLE_NAMES.map((name) => {
    const columns = Object.entries(TABLES[name].columns).map(
      ([column, { type }]) => `NULL::${type} AS "${column}"`,
    );
    const failure = `error('table ${name} was not loaded, since the query does not spell out its name')`;
    return `CREATE VIEW ${name} AS SELECT ${columns.join(', ')} FROM range(1) WHERE ${failure} IS NULL;`;
  });
  await connection.run(views.join('\n'));
}

/** Parquet files of some tables. Their folder also takes what does not fit in memory. */
export interface TableFiles {
  names: readonly TableName[];
  folder: string;
}

async function attachTables(connection: DuckDBConnection, { names, folder }: TableFiles): Promise<void> {
  await connection.run('SET VARIABLE table_folder = $1', [folder]);
  await connection.run("SET temp_directory = getvariable('table_folder') || '/spill'");
  const fileOf = (name: TableName): string => `getvariable('table_folder') || '/${parquetName(name)}'`;
  await connection.run(`SET allowed_paths = [${names.map(fileOf).join(', ')}]`);
  for (const name of names) {
    await connection.run(
      `CREATE OR REPLACE VIEW ${name} AS FROM read_parquet(${fileOf(name)}, hive_partitioning = false)`,
    );
  }
}

/**
 * A statement's type does not say what it touches: EXPLAIN ANALYZE runs any other, and even preparing one may read a
 * file or make a folder. So DuckDB itself shuts `work` out of every file but the tables.
 */
export async function withDatabase<Result>(
  { DuckDBInstance }: DuckDb,
  memoryGigabytes: number,
  tables: TableFiles | null,
  work: (connection: DuckDBConnection) => Promise<Result>,
): Promise<Result> {
  const instance = await DuckDBInstance.create(':memory:', {
    threads: String(Math.min(MAX_THREADS, availableParallelism())),
    memory_limit: `${memoryGigabytes}GB`,
    temp_directory: '',
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    allow_community_extensions: 'false',
  });
  const connection = await instance.connect();
  try {
    await declareTables(connection);
    if (tables !== null) await attachTables(connection, tables);
    await connection.run('SET enable_external_access = false; SET lock_configuration = true');
    return await work(connection);
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}
