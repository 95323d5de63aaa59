import * as z from 'zod';
import { count, location, seconds } from '../schema-parts.js';

const step = z.object({
  number: count.describe('For --step'),
  program: z.string().describe('Of short programs, the one that took longest in all'),
  count: count.describe('1, or the number of programs of under 50 ms that the step stands for'),
  ranks: count.describe('Of a pool, its workers. Of short programs, how many ran at once'),
  startSeconds: seconds.describe("From the job's start"),
  elapsedSeconds: seconds.nullable(),
  cpuSeconds: seconds.nullable(),
  hottest: location
    .nullable()
    .describe('Its costliest function, where the step was analysed for the whole job'),
});

export const jobSchema = z
  .object({
    script: z.string().nullable().describe("The command's name, unless that was a program or a launcher"),
    elapsedSeconds: seconds.nullable().describe("Under `run`, from the command's start to its end"),
    cores: count
      .nullable()
      .describe('That a batch system gave it, or else that it could use on the nodes seen'),
    judgedWhole: z
      .boolean()
      .describe(
        "True when run's programs, times, completeness and notes, the budget and the findings are those of all steps. The other sections are those of shownSteps",
      ),
    shownSteps: z.array(count),
    steps: z.array(step).describe('By their start'),
    gaps: z
      .array(z.object({ startSeconds: seconds, elapsedSeconds: seconds }))
      .describe('In which no step was at work: shells, launchers and static programs are not recorded'),
    unrecordedCpuSeconds: seconds.nullable().describe('Of those, for a job on one node'),
  })
  .describe('The programs that the command ran');

export type JobSection = z.infer<typeof jobSchema>;
