/** The folder of `export --format parquet`. The user names the folder, but not the tables' files in it. */
import { accessSync, constants, mkdirSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UsageError } from '../../model/errors.js';
import { parquetName } from '../../output/export/parquet.js';
import { TABLE_NAMES, TABLES, type TableName } from '../../output/export/tables.js';
import { type IsOurs, isFreeOrOurs, peek } from '../../system/own-files.js';
import { putInPlace } from '../../system/replace-file.js';
import { withScratch } from '../../system/scratch.js';
import { cantWrite, explainingFailure, STANDARD_OUTPUT } from '../destination.js';

/** A Parquet file ends with its footer, the footer's length and this. */
const MAGIC = 'PAR1';
const TRAILER_BYTES = 8;
const MAX_FOOTER_BYTES = 2 ** 26;

/** Ours names our Parquet library as its writer, and has the table's columns. One that pandas rewrote does not. */
function isOurTable(table: TableName): IsOurs {
  return (path) => {
    const trailer = peek(path, -TRAILER_BYTES);
    if (trailer.length < TRAILER_BYTES || !trailer.endsWith(MAGIC)) return false;
    const bytes = Math.min(Buffer.from(trailer, 'latin1').readUInt32LE(), MAX_FOOTER_BYTES);
    const footer = peek(path, -(bytes + TRAILER_BYTES));
    const hasString = (text: string): boolean => footer.includes(String.fromCharCode(text.length) + text);
    return ['hyparquet', ...Object.keys(TABLES[table].columns)].every(hasString);
  };
}

/** Fails now if the export would fail later, after minutes of reading. */
export function checkTableFolder(output: string): Promise<void> {
  return explainingFailure(output, async () => {
    if (output === STANDARD_OUTPUT)
      throw new UsageError('parquet is a folder with a file for each table, so -o must name a folder.');
    const status = statSync(output, { throwIfNoEntry: false });
    if (status?.isDirectory() === false) throw cantWrite(output, 'it is a file, and parquet needs a folder');
    accessSync(status === undefined ? dirname(output) : output, constants.W_OK);
    for (const table of TABLE_NAMES) {
      const path = join(output, parquetName(table));
      if (!isFreeOrOurs(path, isOurTable(table)))
        throw new UsageError(
          `${path} was not written by ranklens, and would be lost. Move it, or choose another folder with -o.`,
        );
    }
  });
}

/** No table is replaced until all are written. The folder's other files stay. */
export function fillTableFolder(output: string, write: (folder: string) => Promise<void>): Promise<void> {
  return explainingFailure(output, () => {
    const exists = statSync(output, { throwIfNoEntry: false }) !== undefined;
    return withScratch(exists ? output : dirname(output), async (scratch) => {
      const draft = join(scratch, 'draft');
      mkdirSync(draft);
      await write(draft);
      await checkTableFolder(output);
      if (!exists) return renameSync(draft, output);
      for (const name of TABLE_NAMES.map(parquetName)) putInPlace(join(draft, name), join(output, name));
    });
  });
}
