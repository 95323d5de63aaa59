/** The view of OpenMP regions. */
import { sumOf } from '../../model/collections.js';
import { describeLine, describeSeconds } from '../../model/wording.js';
import type { Report } from '../schema.js';
import type { View } from '../views/table.js';
import { asCount, asSeconds, type Column, LOCATION_FIELDS, type Table, tableOf } from '../views/table.js';

type Row = Report['openmp']['regions'][number];
type NumberField = { [Field in keyof Row]: Row[Field] extends number ? Field : never }[keyof Row];

function regionsTable({ openmp: { regions, ranks } }: Report): Table {
  const column = (title: string, field: NumberField, format = asSeconds): Column<Row> => ({
    title,
    field,
    value: (row) => row[field],
    format,
  });
  // Text leaves out what the program does not use.
  const ifUsed = (title: string, field: NumberField, format = asSeconds): Column<Row> => ({
    ...column(title, field, format),
    title: regions.some((row) => row[field] > 0) ? title : undefined,
  });
  const serial = describeSeconds(sumOf(ranks, ({ serialSeconds }) => serialSeconds));
  const heading = {
    title: `OpenMP regions: wall seconds, then their threads' seconds. Serial time: ${serial}`,
    whenEmpty: 'No OpenMP regions were measured.',
  };
  return tableOf(heading, regions, [
    { field: 'module', value: (row) => row.module },
    ...LOCATION_FIELDS,
    { field: 'nested', value: (row) => Number(row.nested) },
    column('wall', 'wallSeconds'),
    column('times', 'instances', asCount),
    column('team', 'threads', asCount),
    column('work', 'workSeconds'),
    column('imbalance', 'imbalanceSeconds'),
    column('overhead', 'overheadSeconds'),
    ifUsed('locks', 'lockWaitSeconds'),
    ifUsed('MPI', 'mpiSeconds'),
    ifUsed('inner', 'nestedSeconds'),
    ifUsed('taskwait', 'taskWaitSeconds'),
    ifUsed('tasks', 'tasks', asCount),
    { field: 'barriers', value: (row) => row.barriers },
    {
      title: 'region',
      value: ({ location, nested }) =>
        [location.function, describeLine(location), nested ? '[nested]' : ''].filter(Boolean).join(' '),
    },
  ]);
}

export const OPENMP_VIEWS = {
  regions: { help: 'work and waiting in each OpenMP parallel region', table: regionsTable },
} satisfies Record<string, View>;
