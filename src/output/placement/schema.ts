import * as z from 'zod';
import { STALL_REASONS } from '../../analysis/placement/stalls.js';
import { LAUNCHER_KINDS } from '../../model/launcher.js';
import { count, location, rank, seconds } from '../schema-parts.js';

const numbers = z.array(count);

const node = z.object({
  host: z.string(),
  cpus: count.nullable(),
  cores: count.nullable(),
  packages: count.nullable(),
  numaNodes: count.nullable(),
  usableCpus: numbers.nullable().describe("The job's cpuset, or the whole node."),
  allottedCpus: count.nullable().describe('How many CPUs Slurm gave the job here.'),
});

const thread = z.object({
  rank,
  thread: count,
  host: z.string(),
  allowedCpus: numbers,
  usedCpus: numbers.nullable().describe('Where its samples were taken; null when it has none.'),
  numaNodes: numbers.nullable().describe('Of the CPUs that it used.'),
  shares: z
    .enum(['cpu', 'core', 'nothing'])
    .nullable()
    .describe('What its binding makes it share with another busy thread. `core` means by hyperthreads.'),
  runningSeconds: seconds,
  waitingSeconds: seconds.nullable().describe('Ready to run, but waiting for a CPU.'),
  blockedSeconds: seconds.nullable().describe('Neither running nor ready to.'),
  userSeconds: seconds.nullable().describe('The part of its running time outside the kernel.'),
  systemSeconds: seconds.nullable().describe('The part of its running time in the kernel.'),
  minorFaults: count.nullable().describe('Page faults that needed no storage.'),
  majorFaults: count.nullable().describe('Page faults that waited for storage.'),
});

const blocked = z.object({ rank, thread: count, reason: z.enum(STALL_REASONS), seconds, location });

const rankCounters = z.object({
  rank,
  cycles: count.nullable(),
  instructions: count.nullable(),
  instructionsPerCycle: count.nullable(),
  cacheMisses: count.nullable(),
});

export const placementSchema = z
  .object({
    launcher: z.enum(LAUNCHER_KINDS),
    nodes: z.array(node),
    threads: z.array(thread).describe("The program's threads, without runtimes' helpers."),
    blocked: z
      .array(blocked)
      .describe('Time blocked in I/O or sleep outside MPI, from samples. Longest first.'),
    counters: z.object({
      unavailable: z.string().nullable().describe('Why some or all ranks have none.'),
      ranks: z.array(rankCounters).describe('In user mode, with the time in MPI.'),
    }),
  })
  .describe('Times and counts are from the end of MPI_Init to the start of MPI_Finalize.');
