/** The decoded functions in `names.json`. */
import * as z from 'zod/mini';
import { type DecodedFunction, MAX_PASS_INSTRUCTIONS, WAITS } from '../../model/loop-plans.js';

const count = z.number().check(z.gte(0));
const line = z.nullable(z.number());
const sum = z.array(z.number());
const chain = z.object({ adds: count, multiplies: count, divisions: count });
/** Of bytes or of elements: no instruction moves more. */
const width = z.int().check(z.gte(1), z.lte(64));

const access = z.object({
  line,
  isLoad: z.boolean(),
  isStore: z.boolean(),
  isAtomic: z.boolean(),
  bytes: width,
  elements: width,
  address: sum,
  step: z.nullable(sum),
  outerStep: z.nullable(sum),
  nextAddress: z.nullable(sum),
  base: z.number(),
  chains: z.array(z.tuple([count, chain])),
});

const point = z.object({
  address: count,
  changes: z.array(z.tuple([count, sum])),
  loads: z.optional(count),
  canFault: z.optional(z.boolean()),
  line,
  wait: z.optional(z.enum(WAITS)),
  accesses: z.optional(z.array(count)),
});

const pass = z.object({
  mix: z.object({
    instructions: count,
    flops: count,
    divisions: count,
    invariantDivisions: count,
    repeatedDivisions: count,
    squareRoots: count,
    integerDivisions: count,
    invariantIntegerDivisions: count,
    loads: count,
    stores: count,
    calls: count,
    atomics: count,
    branches: count,
  }),
  points: z.array(point).check(z.maxLength(MAX_PASS_INSTRUCTIONS)),
  accesses: z.array(access).check(z.maxLength(MAX_PASS_INSTRUCTIONS)),
  products: z.array(z.tuple([count, sum, sum])).check(z.maxLength(MAX_PASS_INSTRUCTIONS)),
  identities: z.array(sum).check(z.maxLength(MAX_PASS_INSTRUCTIONS)),
  counter: z.nullable(z.object({ distance: sum, step: sum })),
  dependences: z.array(
    z.object({
      kind: z.enum(['reduction', 'recurrence', 'early-exit']),
      line,
      chain: z.nullable(chain),
      startsAnew: z.optional(z.boolean()),
      isExtreme: z.optional(z.boolean()),
    }),
  ),
  floatRegisters: count,
});

const loop = z.object({
  name: z.string(),
  ranges: z.array(z.tuple([count, count])),
  hasInnerLoops: z.boolean(),
  location: z.object({ function: z.string(), file: z.nullable(z.string()), line }),
  headLine: line,
  firstLine: line,
  lastLine: line,
  enclosingLine: line,
  depth: count,
  isOutlined: z.boolean(),
  producer: z.nullable(z.string()),
  vectorBits: z.nullable(count),
  elementBytes: z.nullable(width),
  instructionSet: z.nullable(z.enum(['sse', 'avx', 'avx512', 'neon', 'sve'])),
  callees: z.array(z.string()),
  pass: z.nullable(pass),
});

export const decodedFunctions: z.ZodMiniType<DecodedFunction[]> = z.array(
  z.object({ start: count, size: count, loops: z.array(loop) }),
);
