import * as z from 'zod';
import { ALLOCATORS, LIMIT_SOURCES, UNSAMPLED_REASONS } from '../../model/memory.js';
import { count, location, rank, seconds } from '../schema-parts.js';

const site = z.object({
  location: location.describe("The user's line; where the stack has none, the call into the library"),
  module: z.string(),
  through: z.string().nullable().describe('The library function that allocated for that line'),
  calledFrom: location.nullable().describe('The caller of its function that holds the most'),
  bytes: count.describe('Live and touched; an estimate from samples'),
});

const limit = z.object({
  source: z.enum(LIMIT_SOURCES),
  bytes: count,
  sharedByRanks: count.describe('How many ranks draw on it'),
});

const rankRow = z.object({
  rank,
  peakBytes: count,
  limit: limit.nullable().describe('The one with the least room for each rank'),
  leakBytesPerSecond: count.nullable().describe('Null unless a leak was found'),
  pageFaults: count.nullable(),
  pageFaultSeconds: seconds.nullable(),
  repeatedFaultSeconds: seconds.nullable().describe('The part for memory that had gone back to the kernel'),
});

export const memorySchema = z.object({
  peakBytes: count.nullable().describe("The largest rank's peak of resident memory"),
  peakRank: rank.nullable(),
  peakSeconds: seconds.nullable().describe('Since the run began'),
  limit: limit.nullable().describe("That rank's"),
  allocator: z.enum(ALLOCATORS).nullable(),
  unsampled: z.enum(UNSAMPLED_REASONS).nullable().describe('Why that rank has no sites'),
  missesNew: z.boolean().describe('The allocator has its own operator new, whose blocks are in no site'),
  droppedSamples: count.describe('Of allocations, as a table was full; their bytes are in no site'),
  sites: z.array(site).describe('The 32 largest that were live at that peak, by bytes'),
  otherSitesBytes: count.nullable(),
  sharedBytes: count.nullable().describe('The part of the peak in code, mapped files and shared memory'),
  unaccountedBytes: count
    .nullable()
    .describe('The rest: static arrays, stacks, mmap, and what the allocator keeps'),
  ranks: z.array(rankRow).describe('Of a recording'),
});
