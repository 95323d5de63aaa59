import type { Report } from '../schema.js';
import { type Table, tableOf } from './table.js';

export const asGiven = (value: number): string =>
  value.toLocaleString('en-US', { maximumSignificantDigits: 15 });

export function figuresTable({ figures, run }: Report): Table {
  const heading = {
    title: `Figures as ${run.source} gave them`,
    whenEmpty: "The input has no figures of another profiler's own.",
  };
  return tableOf(heading, figures, [
    { title: 'figure', field: 'name', value: (row) => row.name },
    { title: 'value', field: 'value', value: (row) => row.value, format: asGiven },
    { title: 'unit', field: 'unit', value: (row) => row.unit },
  ]);
}
