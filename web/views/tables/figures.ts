import { asGiven } from '../../../src/output/views/figures.js';
import { amountColumn } from './columns.js';
import { tableTab, tableView } from './table-view.js';

const figures = tableTab({
  id: 'figures',
  title: 'Figures',
  help: 'They are shown as they were given, and ranklens has not checked them.',
  command: 'figures',
  listing: ({ listings }) => listings.figures,
  content: (rows) => ({
    rows,
    columns: [
      { title: 'Figure', value: ({ name }) => name },
      { ...amountColumn('Value', (row: (typeof rows)[number]) => row.value, asGiven), width: 180 },
      { title: 'Unit', width: 240, value: ({ unit }) => unit },
    ],
  }),
});

export const figuresView = tableView(
  { id: 'figures', title: 'Figures', group: 'Summary', help: "The other profiler's own summary." },
  [figures],
);
