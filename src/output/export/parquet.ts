/** Writes tables as Parquet files, all in one pass over the processes. */
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { fileWriter, ParquetWriter } from 'hyparquet-writer';
import type { ExportProcess } from './process.js';
import type { ExportSource } from './source.js';
import type { ColumnType, ExportTable, TableColumn, Value } from './table.js';
import { TABLES, type TableName } from './tables.js';

/** Every table holds this many rows in memory. */
const GROUP_ROWS = 32_768;

const PARQUET_TYPES = {
  VARCHAR: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
  INTEGER: { type: 'INT32' },
  BIGINT: { type: 'INT64' },
  DOUBLE: { type: 'DOUBLE' },
  BOOLEAN: { type: 'BOOLEAN' },
} as const satisfies Record<ColumnType, object>;

const INTEGER_BITS: Partial<Record<ColumnType, number>> = { INTEGER: 31, BIGINT: 63 };

/** Only a damaged input has a number that its column can't hold. It becomes NULL. */
function stored(type: ColumnType, values: Value[]): (Value | bigint)[] {
  const bits = INTEGER_BITS[type];
  if (bits === undefined) return values;
  const limit = 2 ** bits;
  return values.map((value) => {
    if (typeof value !== 'number' || !(Math.abs(value) < limit)) return null;
    return type === 'BIGINT' ? BigInt(Math.round(value)) : Math.round(value);
  });
}

export function parquetName(table: TableName): string {
  return `${table}.parquet`;
}

class TableFile {
  private readonly writer: ParquetWriter;
  private readonly columns: (TableColumn<unknown> & { name: string; values: Value[] })[];
  private rowCount = 0;

  constructor(
    readonly table: ExportTable,
    path: string,
  ) {
    this.columns = Object.entries(table.columns).map(([name, column]) => ({ ...column, name, values: [] }));
    const schema = [
      { name: 'root', num_children: this.columns.length },
      ...this.columns.map(({ name, type }) => ({
        name,
        ...PARQUET_TYPES[type],
        repetition_type: 'OPTIONAL' as const,
      })),
    ];
    // Statistics would double the time that writing takes.
    this.writer = new ParquetWriter({ writer: fileWriter(path), schema, statistics: false });
  }

  add(rows: Iterable<unknown> = [], process?: ExportProcess): void {
    for (const row of rows) {
      for (const column of this.columns) column.values.push(column.value(row, process as ExportProcess));
      if (++this.rowCount === GROUP_ROWS) this.flush();
    }
  }

  finish(): void {
    this.flush();
    this.writer.finish();
  }

  private flush(): void {
    const columnData = this.columns.map(({ name, type, values }) => ({ name, data: stored(type, values) }));
    this.writer.write({ columnData, rowGroupSize: GROUP_ROWS });
    for (const column of this.columns) column.values = [];
    this.rowCount = 0;
  }
}

export async function writeParquet(
  source: ExportSource,
  names: readonly TableName[],
  folder: string,
): Promise<void> {
  const files = names.map((name) => new TableFile(TABLES[name], join(folder, parquetName(name))));
  const needsStacks = files.some(({ table }) => table.needs === 'stacks');
  if (needsStacks || files.some(({ table }) => table.ofProcess !== undefined)) {
    const needsTimeline = files.some(({ table }) => table.needs === 'timeline');
    for (const process of source.processes(needsTimeline ? 'timeline' : 'sums')) {
      if (needsStacks) process.stackTimes();
      for (const file of files) {
        file.add(file.table.ofProcess?.(process, source), process);
        // Lets a signal's handler run.
        await nextTurn();
      }
    }
  }
  for (const file of files) {
    file.add(file.table.ofRun?.(source));
    file.finish();
  }
}
