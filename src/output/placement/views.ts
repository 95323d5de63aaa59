import { describeLine } from '../../model/wording.js';
import type { Report } from '../schema.js';
import { asCount, asList, asSeconds, type Table, tableOf, type View } from '../views/table.js';

function threadsTable({ placement }: Report): Table {
  const title = 'Threads, in seconds: running, waiting for a CPU, and blocked';
  return tableOf({ title, whenEmpty: 'No threads.' }, placement.threads, [
    { title: 'rank', field: 'rank', value: (row) => row.rank, format: String },
    { title: 'thread', field: 'thread', value: (row) => row.thread, format: String },
    { title: 'running', field: 'runningSeconds', value: (row) => row.runningSeconds, format: asSeconds },
    { title: 'waiting', field: 'waitingSeconds', value: (row) => row.waitingSeconds, format: asSeconds },
    { title: 'blocked', field: 'blockedSeconds', value: (row) => row.blockedSeconds, format: asSeconds },
    { title: 'host', field: 'host', value: (row) => row.host },
    { title: 'shares', field: 'shares', value: (row) => row.shares },
    { title: 'NUMA', field: 'numaNodes', value: (row) => row.numaNodes && asList(row.numaNodes) },
    { title: 'may use', field: 'allowedCpus', value: (row) => asList(row.allowedCpus) },
    { title: 'used CPUs', field: 'usedCpus', value: (row) => row.usedCpus && asList(row.usedCpus) },
  ]);
}

function blockedTable({ placement }: Report): Table {
  const heading = {
    title: 'Blocked in I/O or sleep, outside MPI',
    whenEmpty: 'No thread was seen blocked in I/O or sleep.',
  };
  return tableOf(heading, placement.blocked, [
    { title: 'seconds', field: 'seconds', value: (row) => row.seconds, format: asSeconds },
    { title: 'rank', field: 'rank', value: (row) => row.rank, format: String },
    { title: 'thread', field: 'thread', value: (row) => row.thread, format: String },
    { title: 'in', field: 'reason', value: (row) => row.reason },
    { title: 'function', field: 'function', value: (row) => row.location.function },
    { title: 'line', value: (row) => describeLine(row.location) },
    { field: 'file', value: (row) => row.location.file },
    { field: 'line', value: (row) => row.location.line },
  ]);
}

function countersTable({ placement: { counters } }: Report): Table {
  const heading = {
    title: 'Hardware counters, in user mode',
    whenEmpty: `No hardware counters: ${counters.unavailable}.`,
  };
  return tableOf(heading, counters.ranks, [
    { title: 'rank', field: 'rank', value: (row) => row.rank, format: String },
    {
      title: 'IPC',
      field: 'instructionsPerCycle',
      value: (row) => row.instructionsPerCycle,
      format: (ratio) => ratio.toFixed(2),
    },
    { title: 'cycles', field: 'cycles', value: (row) => row.cycles, format: asCount },
    { title: 'instructions', field: 'instructions', value: (row) => row.instructions, format: asCount },
    { title: 'cache misses', field: 'cacheMisses', value: (row) => row.cacheMisses, format: asCount },
  ]);
}

export const PLACEMENT_VIEWS = {
  threads: {
    help: "each thread's CPUs, and its time running, waiting for one and blocked",
    table: threadsTable,
  },
  blocked: { help: 'time blocked in I/O or sleep, by source line', table: blockedTable },
  counters: { help: "each rank's instructions per cycle and cache misses", table: countersTable },
} satisfies Record<string, View>;
