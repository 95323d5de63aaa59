import * as z from 'zod';
import { FILE_OPERATIONS } from '../../model/io.js';
import { count, location, rank, seconds } from '../schema-parts.js';

const moved = (verb: string) => count.nullable().describe(`Null when no sample saw it ${verb}.`);

const amounts = {
  path: z
    .string()
    .describe(
      'A star stands for the numbers of a series. What is no file is in brackets, such as `(stdout)`.',
    ),
  seconds: seconds.describe('The sum of the next three.'),
  kernelSeconds: seconds.describe('On a CPU, in system calls.'),
  blockedSeconds: seconds,
  librarySeconds: seconds.describe('Buffering, formatting and compressing, and the rest of MPI-IO calls.'),
  operationSeconds: z
    .record(z.enum(FILE_OPERATIONS), seconds)
    .describe(
      'The kernel and blocked seconds, by system call. `other` renames, removes, truncates, locks or lists.',
    ),
  bytesRead: moved('read'),
  bytesWritten: moved('written'),
  requestBytes: count.nullable().describe('The mean size of a read or write system call.'),
  ranks: z.string().describe('Such as `0-3,7`.'),
  maxSeconds: seconds.describe('Of the rank that has the most.'),
  maxRank: rank,
};

const counted = count.nullable();

export const ioSchema = z
  .object({
    unavailable: z.string().nullable().describe('Why there are no files, or why they have no names.'),
    bytesRead: counted,
    bytesWritten: counted,
    reads: counted,
    writes: counted,
    files: z.array(
      z.object({
        ...amounts,
        bytesAreExact: z
          .boolean()
          .describe("They are the file's size, which fits the kernel's count. Else they are estimates."),
        location: location.describe('The line with the most seconds.'),
      }),
    ),
    sites: z.array(
      z.object({ ...amounts, location, call: z.string().nullable().describe('What that line calls.') }),
    ),
  })
  .describe(
    "File I/O, summed over ranks and threads. The four totals are the kernel's exact counts for every descriptor, MPI's own and those of child processes too. Files and sites are from samples, longest first.",
  );
