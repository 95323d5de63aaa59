import type { RankRow } from '../../../src/output/html/page-data.js';
import { Legend, type Piece } from '../../ui/bars.js';
import type { View } from '../view.js';
import { isSelected } from './by-rank.js';
import { amountColumn, bytesColumn, partsColumn, rankColumn, timeColumn } from './columns.js';
import { tableTab, tableView } from './table-view.js';

function partsOf({ spanSeconds, mpiSeconds, waitSeconds }: RankRow): Piece[] {
  if (spanSeconds === null || mpiSeconds === null) return [];
  const waiting = Math.min(waitSeconds ?? 0, mpiSeconds);
  return [
    { name: 'outside MPI', colour: 'useful', amount: Math.max(0, spanSeconds - mpiSeconds) },
    ...(waitSeconds === null ? [] : [{ name: 'MPI wait', colour: 'wait', amount: waiting } as const]),
    { name: waitSeconds === null ? 'MPI' : 'other MPI', colour: 'mpi', amount: mpiSeconds - waiting },
  ];
}

const ranks = tableTab({
  id: 'ranks',
  title: 'Ranks',
  help: 'The bar runs from MPI_Init to MPI_Finalize, and sorts by the time outside MPI. Busy time is summed over threads. Selected ranks are marked.',
  command: 'ranks',
  listing: ({ listings }) => listings.ranks,
  honours: () => ['ranks'],
  content: (rows, props) => {
    const parts = rows.map(partsOf).find(({ length }) => length > 0);
    return {
      rows,
      isSelected: ({ rank }) => props.selection.ranks !== null && isSelected(props.selection, rank),
      legend: parts && <Legend items={parts} />,
      columns: [
        rankColumn('Rank', ({ rank }) => rank, props),
        partsColumn('Wall time', rows, partsOf),
        timeColumn('Elapsed', (row) => row.elapsedSeconds),
        timeColumn('Busy', (row) => row.usefulSeconds),
        timeColumn('In MPI', (row) => row.mpiSeconds),
        timeColumn(
          'Waiting',
          (row) => row.waitSeconds,
          'The part of the time in MPI spent waiting for other ranks',
        ),
        bytesColumn('Memory', (row) => row.peakMemoryBytes),
        amountColumn(
          'IPC',
          (row) => row.instructionsPerCycle,
          (rate) => rate.toFixed(2),
          'Instructions a cycle',
        ),
        amountColumn('Threads', (row) => row.threads, String),
        { title: 'Host', width: 110, value: ({ host }) => host || null },
        { title: 'CPUs', width: 80, value: ({ cpus }) => cpus || null },
      ],
    };
  },
});

export const ranksView: View = {
  ...tableView({ id: 'ranks', title: 'Ranks', group: 'Summary', help: 'How each rank spent its time.' }, [
    ranks,
  ]),
  // Of a lone process, some profilers give no more than the headline has.
  hasData: ({
    listings: {
      ranks: { rows },
    },
  }) => rows.length > 1 || rows.some((row) => (row.mpiSeconds ?? row.peakMemoryBytes) !== null),
};
