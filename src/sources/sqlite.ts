/** Other tools' SQLite files, opened so that they are never written to or locked. */
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import type Libsql from 'libsql';
import { BrokenInput } from '../model/errors.js';

export const SQLITE_MAGIC = 'SQLite format 3\0';
const HEADER_BYTES = 100;

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** libsql ends the process when it meets text that is not UTF-8, so text crosses as bytes, behind its type's initial. */
function asBytes(name: string): string {
  const column = quoteName(name);
  const tagged = `CAST(substr(typeof(${column}), 1, 1) || ${column} AS BLOB)`;
  return `CASE WHEN typeof(${column}) IN ('text', 'blob') THEN ${tagged} ELSE ${column} END AS ${column}`;
}

function fromBytes(value: unknown): unknown {
  if (!(value instanceof ArrayBuffer)) return value;
  const bytes = Buffer.from(value);
  return bytes.toString('latin1', 0, 1) === 't' ? bytes.toString('utf8', 1) : value.slice(1);
}

/** Integers come as numbers, exact up to 2^53. Subtract an origin from epoch times in SQL, or cast them to text. */
export class Database {
  readonly tables: ReadonlySet<string>;

  constructor(
    readonly path: string,
    private readonly connection: Libsql.Database,
  ) {
    const tables = this.all<{ name: string }>("SELECT name FROM sqlite_master WHERE type = 'table'");
    this.tables = new Set(tables.map(({ name }) => name));
  }

  /** Empty for a table that is absent. */
  columns(table: string): Set<string> {
    const sql = `SELECT name FROM pragma_table_info('${table.replaceAll("'", "''")}')`;
    return new Set(this.all<{ name: string }>(sql).map(({ name }) => name));
  }

  /** Whether the table is there, with these columns. */
  has(table: string, ...columns: string[]): boolean {
    if (!this.tables.has(table)) return false;
    const present = this.columns(table);
    return columns.every((column) => present.has(column));
  }

  /** One at a time. That is slow for millions of rows, so let SQL add them up. */
  *rows<Row>(sql: string): Generator<Row> {
    try {
      const names = this.connection
        .prepare(sql)
        .columns()
        .map(({ name }) => name);
      const statement = this.connection.prepare(`SELECT ${names.map(asBytes).join(', ')} FROM (${sql})`);
      for (const row of statement.iterate() as Iterable<Record<string, unknown>>) {
        for (const name of names) row[name] = fromBytes(row[name]);
        yield row as Row;
      }
    } catch (error) {
      throw damaged(error);
    }
  }

  all<Row>(sql: string): Row[] {
    return [...this.rows<Row>(sql)];
  }

  first<Row>(sql: string): Row | undefined {
    return this.all<Row>(sql)[0];
  }
}

export function damaged(error: unknown): BrokenInput {
  const cause = error instanceof Error ? error.message : String(error);
  return new BrokenInput(
    `is a damaged database, or has tables that ranklens does not know (${cause}). Copy or export it again.`,
  );
}

export function readHead(path: string, bytes: number): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const head = Buffer.alloc(bytes);
    return head.subarray(0, readSync(descriptor, head));
  } finally {
    closeSync(descriptor);
  }
}

/** SQLite would only say "malformed". */
function checkLength(path: string): void {
  const header = readHead(path, HEADER_BYTES);
  const { size } = statSync(path);
  const remedy = 'Copy it again; if the job was killed while writing it, profile again.';
  if (header.length < HEADER_BYTES)
    throw new BrokenInput(`is a truncated SQLite database: it has only ${size} bytes. ${remedy}`);
  const pageBytes = header.readUInt16BE(16) === 1 ? 2 ** 16 : header.readUInt16BE(16);
  const isPageCountValid = header.readUInt32BE(24) === header.readUInt32BE(92);
  const expected = pageBytes * header.readUInt32BE(28);
  if (isPageCountValid && size < expected)
    throw new BrokenInput(
      `is a truncated SQLite database: it has ${size} of its ${expected} bytes. ${remedy}`,
    );
}

/** Throws BrokenInput for a file that is cut short or damaged. */
export async function withDatabase<Result>(
  path: string,
  use: (database: Database) => Result | Promise<Result>,
): Promise<Result> {
  checkLength(path);
  const { default: Connection } = await import('libsql');
  const connection = new Connection(`${pathToFileURL(path)}?immutable=1&mode=ro`);
  try {
    return await use(new Database(path, connection));
  } finally {
    connection.close();
  }
}
