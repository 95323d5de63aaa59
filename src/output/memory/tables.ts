/** The tables of `sql` and of the Parquet export that are about memory. */
import type { ExportProcess } from '../export/process.js';
import type { ExportSource } from '../export/source.js';
import { bigint, defineTable, integer, locationColumns, nsAsSeconds, text } from '../export/table.js';

const RANK = { rank: integer<unknown>((_, { rank }) => rank) };

export const MEMORY_TABLES = {
  memory_sites: defineTable(
    {
      about: "a line of the user's, with what it held at the largest rank's peak",
      ofRun: ({ report }: ExportSource) => report.memory.sites,
    },
    {
      ...locationColumns((site) => site.location),
      module: text((site) => site.module),
      through: text((site) => site.through),
      bytes: bigint((site) => site.bytes),
    },
  ),
  resident: defineTable(
    {
      about: "a reading of a process's resident memory",
      ofProcess: (process: ExportProcess) => process.resident(),
    },
    {
      ...RANK,
      pid: integer((_, { pid }) => pid),
      time: nsAsSeconds((reading) => reading.time),
      bytes: bigint((reading) => reading.bytes),
      shared_bytes: bigint((reading) => reading.sharedBytes),
    },
  ),
  allocations: defineTable(
    {
      about: "a process's allocations in one stack, and what they held at its peak",
      ofProcess: (process: ExportProcess, { stacks }: ExportSource) =>
        process.allocations().map((row) => ({ ...row, frame: stacks.innermost(row.stack) })),
    },
    {
      ...RANK,
      stack: integer((row) => row.stack),
      function: text((row) => row.frame.function),
      count: bigint((row) => row.count),
      allocated_bytes: bigint((row) => row.allocatedBytes),
      peak_bytes: bigint((row) => row.peakBytes),
    },
  ),
};
