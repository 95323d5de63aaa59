/** The columns of the `files` and `file_sites` tables of `sql`. */
import { FILE_OPERATIONS } from '../../model/io.js';
import { bigint, type Columns, double, integer, locationColumns, text } from '../export/table.js';
import type { Report } from '../schema.js';

type Row = Omit<Report['io']['sites'][number], 'call'>;

export const FILE_COLUMNS: Columns<Row> = {
  path: text((row) => row.path),
  ...locationColumns((row) => row.location),
  seconds: double((row) => row.seconds),
  kernel_seconds: double((row) => row.kernelSeconds),
  blocked_seconds: double((row) => row.blockedSeconds),
  library_seconds: double((row) => row.librarySeconds),
  ...Object.fromEntries(
    FILE_OPERATIONS.map((name) => [`${name}_seconds`, double((row: Row) => row.operationSeconds[name])]),
  ),
  bytes_read: bigint((row) => row.bytesRead),
  bytes_written: bigint((row) => row.bytesWritten),
  request_bytes: bigint((row) => row.requestBytes),
  used_by_ranks: text((row) => row.ranks),
  max_seconds: double((row) => row.maxSeconds),
  max_rank: integer((row) => row.maxRank),
};
