import { FILE_OPERATIONS } from '../../model/io.js';
import { capitalise, describeCode } from '../../model/wording.js';
import type { Report } from '../schema.js';
import {
  asBytes,
  asSeconds,
  type Column,
  LOCATION_FIELDS,
  type Table,
  tableOf,
  type View,
} from '../views/table.js';

type Row = Omit<Report['io']['sites'][number], 'call'>;

/** Text has a column for each kind of system call that took time, and CSV has them all. */
function amountColumns(rows: readonly Row[], rankCount: number): Column<Row>[] {
  const ifUsed = (title: string, field: string, value: (row: Row) => number): Column<Row> => ({
    title: rows.some((row) => value(row) >= 0.0005) ? title : undefined,
    field,
    value,
    format: asSeconds,
  });
  return [
    { title: 'seconds', field: 'seconds', value: (row) => row.seconds, format: asSeconds },
    ifUsed('library', 'librarySeconds', (row) => row.librarySeconds),
    ...FILE_OPERATIONS.map((name) => ifUsed(name, `${name}Seconds`, (row) => row.operationSeconds[name])),
    { field: 'kernelSeconds', value: (row) => row.kernelSeconds },
    ifUsed('(blocked)', 'blockedSeconds', (row) => row.blockedSeconds),
    { title: 'in', field: 'bytesRead', value: (row) => row.bytesRead, format: asBytes },
    { title: 'out', field: 'bytesWritten', value: (row) => row.bytesWritten, format: asBytes },
    { title: 'request', field: 'requestBytes', value: (row) => row.requestBytes, format: asBytes },
    { title: rankCount > 1 ? 'ranks' : undefined, field: 'ranks', value: (row) => row.ranks },
    { title: 'from', value: ({ location }) => (location.function === null ? null : describeCode(location)) },
    ...LOCATION_FIELDS,
    { title: 'file', field: 'path', value: (row) => row.path },
  ];
}

function headingOf(title: string, { unavailable }: Report['io']): Pick<Table, 'title' | 'whenEmpty'> {
  return {
    title: unavailable === null ? title : `${title}. ${capitalise(unavailable)}`,
    whenEmpty: unavailable === null ? 'No sample fell in file I/O.' : `No files: ${unavailable}.`,
  };
}

function filesTable({ io, ranks }: Report): Table {
  return tableOf(headingOf('Files: seconds over all ranks, and bytes', io), io.files, [
    ...amountColumns(io.files, ranks.length),
    { field: 'bytesAreExact', value: (row) => String(row.bytesAreExact) },
  ]);
}

function sitesTable({ io, ranks }: Report): Table {
  return tableOf(headingOf('File I/O by line: seconds over all ranks, and bytes', io), io.sites, [
    ...amountColumns(io.sites, ranks.length),
    { field: 'call', value: (row) => row.call },
  ]);
}

export const IO_VIEWS = {
  files: { help: "each file's seconds, bytes and request size", table: filesTable },
  'file-sites': { help: 'the same for each line that uses it', table: sitesTable },
} satisfies Record<string, View>;
