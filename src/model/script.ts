/** A job as the programs that its script ran. A command that starts one program is a script of one step. */
import { type Allocation, processesOf, type Run } from './process.js';
import { formatRanges, rangesOf } from './ranges.js';
import type { Nanoseconds, TimeSpan } from './units.js';
import { plural } from './wording.js';

/** A program that ended too soon to leave a file. */
export interface ShortProgram {
  program: string;
  host: string;
  pid: number;
  startEpochNs: bigint;
  durationNs: Nanoseconds;
  cpuNs: Nanoseconds;
}

/** One run of a program on all its ranks, or short programs that followed one another. Times are from the job's start. */
export interface JobStep extends TimeSpan {
  /** From 1, in order of start. */
  number: number;
  /** Of short programs, the one that took longest in all. */
  program: string;
  /** Null for short programs, which are not sampled. */
  run: Run | null;
  /** Of a pool, its workers. Of short programs, how many ran at once. */
  ranks: number;
  /** How many short programs it stands for, or else 1. */
  count: number;
  cpuNs: Nanoseconds;
  /** Of the processes that it started and waited for, and that are not part of it. */
  childrenCpuNs: Nanoseconds;
}

export interface Script {
  /** Null where the command was a program or a launcher, and where it is not known. */
  name: string | null;
  elapsedNs: Nanoseconds;
  steps: JobStep[];
  allocation: Allocation | null;
  /** Of shells, launchers and static programs on the script's node. Null where it is not known. */
  unrecordedCpuNs: Nanoseconds | null;
}

export function lengthOf({ start, end }: TimeSpan): Nanoseconds {
  return end - start;
}

export function usesMpi(run: Run | null): boolean {
  return run !== null && processesOf(run).some(({ world }) => world !== null);
}

/** Steps with the same key are repeats, as from a loop. */
export function seriesKey({ program, ranks, run }: JobStep): string {
  return run === null ? `short ${program}` : `${ranks} ${program}`;
}

/** `gzip`, or `500 short programs, mostly sed`. */
export function describeProgram({ program, count }: Pick<JobStep, 'program' | 'count'>): string {
  return count === 1 ? program : `${plural(count, 'short program')}, mostly ${program}`;
}

const MAX_NUMBERS_LISTED = 4;

/** `step 3`, `steps 1,3-5` or `200 steps`. */
export function describeNumbers(numbers: readonly number[]): string {
  const ranges = rangesOf(numbers);
  if (ranges.length > MAX_NUMBERS_LISTED) return plural(numbers.length, 'step');
  return `${numbers.length === 1 ? 'step' : 'steps'} ${formatRanges(ranges)}`;
}

/** `step 3 (solver)`, for steps of one program. */
export function describeSteps(steps: readonly JobStep[]): string {
  const count = steps.reduce((sum, step) => sum + step.count, 0);
  const program = steps[0]?.program ?? '';
  const what = steps[0]?.run === null ? describeProgram({ program, count }) : program;
  return `${describeNumbers(steps.map(({ number }) => number))} (${what})`;
}
