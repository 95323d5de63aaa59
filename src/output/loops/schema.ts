import * as z from 'zod';
import { LIMITS } from '../../model/loop-limits.js';
import { count, location, seconds } from '../schema-parts.js';

const loop = z.object({
  location: location.describe('Its costliest line'),
  module: z.string(),
  firstLine: count.nullable(),
  lastLine: count.nullable(),
  seconds: seconds.describe('CPU time in its own instructions, summed over ranks and threads'),
  vectorBits: count.describe('0 if scalar'),
  processorVectorBits: count.nullable(),
  strideBytes: count
    .nullable()
    .describe('The longest constant stride of its arrays, for an iteration of the source'),
  hasIndirectAccess: z.boolean().nullable(),
  footprintBytes: count.nullable().describe('Of one thread'),
  fitsIn: z
    .string()
    .nullable()
    .describe('The nearest cache whose share holds the footprint, such as L2; or `memory`'),
  tripCount: count.nullable(),
  iterationsPerSecond: count.nullable().describe('Of one thread'),
  bytesPerSecond: count.nullable().describe('Of one thread, in whole cache lines; a store counts twice'),
  classified: z.boolean().describe('Whether every address in it was understood'),
  limit: z.enum(LIMITS).nullable(),
  speedUp: count.nullable().describe('Of the loop, by the fix for its limit'),
});

export const loopsSchema = z.array(loop).describe('The hottest, by seconds');

export const loopCoverageSchema = z
  .object({
    sampledSeconds: seconds.nullable().describe('CPU time outside MPI'),
    inLoopsSeconds: seconds.nullable(),
    classifiedSeconds: seconds.nullable(),
  })
  .describe('Null where no code was decoded');
