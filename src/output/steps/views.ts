import { describeNumbers } from '../../model/script.js';
import { describeLine, describeList, plural } from '../../model/wording.js';
import type { Report } from '../schema.js';
import { asSeconds, shareColumn, type Table, tableOf, type View } from '../views/table.js';
import { type StepRow, stepRows } from './rows.js';

function describeHottest({ hottest }: StepRow): string {
  return hottest?.file ? `  ${hottest.function}  ${describeLine(hottest)}` : '';
}

/** If only `limit` rows can be shown, they are the longest, and still in order of start. */
export function stepsTable({ job }: Report, limit: number): Table {
  const all = stepRows(job);
  const longest = new Set(
    all.toSorted((a, b) => (b.elapsedSeconds ?? 0) - (a.elapsedSeconds ?? 0)).slice(0, limit),
  );
  const rows = [...all.filter((row) => longest.has(row)), ...all.filter((row) => !longest.has(row))];
  const title = `${all.length > limit ? 'The longest steps' : 'Steps'}${job.cores === null ? '' : `, on ${plural(job.cores, 'core')}`}`;
  return tableOf({ title, whenEmpty: 'No steps.' }, rows, [
    { title: 'step', field: 'step', value: (row) => row.number, format: String },
    { title: 'start', field: 'startSeconds', value: (row) => row.startSeconds, format: asSeconds },
    { title: 'seconds', field: 'elapsedSeconds', value: (row) => row.elapsedSeconds, format: asSeconds },
    shareColumn(job.elapsedSeconds ?? 0, (row) => row.elapsedSeconds),
    { title: 'ranks', field: 'ranks', value: (row) => row.ranks, format: String },
    { title: 'CPU', field: 'cpuSeconds', value: (row) => row.cpuSeconds, format: asSeconds },
    { title: 'busy cores', value: (row) => row.busyCores, format: (cores) => cores.toFixed(1) },
    { field: 'program', value: (row) => row.program },
    { field: 'count', value: (row) => row.count },
    { title: 'program', value: (row) => row.label + describeHottest(row) },
  ]);
}

/** `step 3 (solver)`: what the tables of a whole job's report are of. */
export function describeShown({ job }: Pick<Report, 'job'>): string {
  const steps = job.shownSteps.flatMap((number) => job.steps[number - 1] ?? []);
  const programs = new Set(
    steps.sort((a, b) => (b.cpuSeconds ?? 0) - (a.cpuSeconds ?? 0)).map(({ program }) => program),
  );
  return `${describeNumbers(job.shownSteps)} (${describeList([...programs])})`;
}

export const STEP_VIEWS = {
  steps: { help: "the programs that the job's script ran, with their times and cores", table: stepsTable },
} satisfies Record<string, View>;
