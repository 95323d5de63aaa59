/** Answers a query: checks it, writes the tables that it names as Parquet, and runs it over them. */
import { accessSync, constants } from 'node:fs';
import { tmpdir } from 'node:os';
import type {
  DuckDBConnection,
  DuckDBPreparedStatement,
  DuckDBResult,
  DuckDBValueConverter,
} from '@duckdb/node-api';
import { describeFileError, InputError, UsageError } from '../../model/errors.js';
import type { Answer, AnswerCell } from '../../output/export/answer.js';
import { caveatsOf } from '../../output/export/caveats.js';
import { writeParquet } from '../../output/export/parquet.js';
import { TABLE_NAMES, TABLES, type TableName } from '../../output/export/tables.js';
import { withScratch } from '../../system/scratch.js';
import type { AnalysisRequest } from '../source.js';
import { type DuckDb, loadDuckDb, withDatabase } from './database.js';
import { openForExport } from './source.js';

export interface Query {
  sql: string;
  memoryGigabytes: number;
  request: AnalysisRequest;
  /** The answer's rows can be read until this ends. */
  deliver(answer: Answer, caveats: string[]): Promise<void>;
}

const ONE_QUERY = "Give one query, such as 'SELECT * FROM functions'.";
const SEE_TABLES = "'ranklens sql --tables' lists the tables and their columns.";
/** A double holds this many digits exactly. */
const EXACT_DIGITS = 15;

/** A word too many only costs time. DuckDB's own list of a query's tables leaves out views. */
export function tablesNamedIn(sql: string): TableName[] {
  const words = new Set(sql.toLowerCase().match(/(?<!\bas )\b\w+/g));
  return TABLE_NAMES.filter((name) => words.has(name));
}

/** DuckDB's message on one line, without its copy of the query. */
function explain(error: unknown): Error {
  const [head = ''] = (error as Error).message.replace('Failed to extract statements: ', '').split('\n\n');
  const message = head.trim().replace(/\s*\n\s*/g, ' ');
  if (message.startsWith('Out of Memory'))
    return new InputError(
      `the query ran out of memory. Raise --memory, or narrow it with --rank. (${message})`,
    );
  if (message.startsWith('Permission Error'))
    return new UsageError(`sql only reads the profile's tables, and opens no other file. ${SEE_TABLES}`);
  if (message.startsWith('IO Error')) return new InputError(`the query failed: ${message}`);
  const advice = /^(Binder|Catalog) Error/.test(message) ? ` ${SEE_TABLES}` : '';
  return new UsageError(`bad query: ${message.replace(/[^.!?]$/, '$&.')}${advice}`);
}

async function explained<Result>(work: Promise<Result>): Promise<Result> {
  return work.catch((error) => Promise.reject(explain(error)));
}

async function prepare(
  { StatementType }: DuckDb,
  connection: DuckDBConnection,
  sql: string,
): Promise<DuckDBPreparedStatement> {
  // The library has no message for a text without a statement, so it gets one to count.
  await explained(connection.extractStatements(`SELECT 0;${sql}`)).then(({ count }) => {
    if (count !== 2) throw new UsageError(ONE_QUERY);
  });
  const statement = await explained(connection.prepare(sql));
  // A PIVOT is MULTI.
  if ([StatementType.SELECT, StatementType.EXPLAIN, StatementType.MULTI].includes(statement.statementType))
    return statement;
  throw new UsageError(`sql only reads. ${ONE_QUERY}`);
}

/** Whole numbers stay exact, lists and structs keep their shape, and dates and the like become text. */
function cellConverter(duckdb: DuckDb): DuckDBValueConverter<AnswerCell> {
  return (value, type, converter) => {
    if (typeof value !== 'object' || value === null) return value;
    if (value instanceof duckdb.DuckDBDecimalValue)
      return String(value.value).length > EXACT_DIGITS ? value.toString() : Number(value.toString());
    if (value instanceof duckdb.DuckDBIntervalValue) return value.toString();
    return duckdb.JsonDuckDBValueConverter(value, type, converter as never);
  };
}

async function* batchesOf(duckdb: DuckDb, result: DuckDBResult): AsyncGenerator<AnswerCell[][]> {
  try {
    yield* result.yieldConvertedRows(cellConverter(duckdb));
  } catch (error) {
    throw explain(error);
  }
}

function noRoom(error: unknown): InputError {
  return new InputError(
    `can't write the tables to ${tmpdir()}: ${describeFileError(error)}. Set TMPDIR to a folder with room.`,
  );
}

export async function answerQuery({ sql, memoryGigabytes, request, deliver }: Query): Promise<void> {
  const duckdb = await loadDuckDb();
  try {
    accessSync(tmpdir(), constants.W_OK);
  } catch (error) {
    throw noRoom(error);
  }
  // A mistake shows now, before the recording is read.
  await withDatabase(duckdb, memoryGigabytes, null, (connection) => prepare(duckdb, connection, sql));
  const names = tablesNamedIn(sql);
  const usesTimeline = names.some((name) => TABLES[name].needs === 'timeline');
  const source = await openForExport(request);
  await withScratch(tmpdir(), async (folder) => {
    await writeParquet(source, names, folder).catch((error) => Promise.reject(noRoom(error)));
    await withDatabase(duckdb, memoryGigabytes, { names, folder }, async (connection) => {
      request.onProgress('running the query');
      const result = await explained(connection.stream(sql));
      const answer = { columns: result.deduplicatedColumnNames(), batches: batchesOf(duckdb, result) };
      await deliver(answer, caveatsOf(source.report, usesTimeline));
    });
  });
}
