/** The rows of a table of steps, for the terminal and the page. */
import { describeProgram } from '../../model/script.js';
import type { JobSection } from './schema.js';

type Step = JobSection['steps'][number];

/** A step, or a long stretch between steps, which has no number. */
export interface StepRow extends Pick<Step, 'startSeconds' | 'elapsedSeconds' | 'cpuSeconds' | 'hottest'> {
  number: number | null;
  program: string | null;
  count: number | null;
  ranks: number | null;
  /** The program, in words. */
  label: string;
  /** Its CPU time over its length. */
  busyCores: number | null;
}

/** Of the job. A shorter gap is only in the budget. */
const LEAST_GAP_SHARE = 0.05;

const NO_STEP = {
  number: null,
  program: null,
  count: null,
  ranks: null,
  cpuSeconds: null,
  hottest: null,
  busyCores: null,
};

export function stepRows({ steps, gaps, elapsedSeconds: whole }: JobSection): StepRow[] {
  const rows = steps.map((step): StepRow => {
    const { cpuSeconds, elapsedSeconds } = step;
    const busyCores = cpuSeconds === null || !elapsedSeconds ? null : cpuSeconds / elapsedSeconds;
    return { ...step, label: describeProgram(step), busyCores };
  });
  const between = gaps
    .filter(({ elapsedSeconds }) => elapsedSeconds >= LEAST_GAP_SHARE * (whole ?? 0))
    .map((gap): StepRow => ({ ...NO_STEP, ...gap, label: '(launcher, shell or static program)' }));
  return [...rows, ...between].sort((a, b) => a.startSeconds - b.startSeconds);
}
