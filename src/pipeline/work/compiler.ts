/** Settings of V8's optimising compiler, which otherwise takes a third of a report's CPU time: each thread compiles for itself. */
import { setFlagsFromString } from 'node:v8';

/** They make compiling cheaper by more than they slow the code. */
const OPTIONS = [
  '--max-inlined-bytecode-size-cumulative=50',
  // Functions up to this size are inlined all the same, as `Column.push` must be.
  '--max-inlined-bytecode-size-small=80',
  '--no-turbo-loop-peeling',
  '--no-turbo-inline-array-builtins',
];

/** V8 prints an error for an option that it no longer has. */
const NEWEST_NODE_TRIED = 24;

/** For all threads of the process, from now on. */
export function compileCheaply(): void {
  if (Number.parseInt(process.versions.node, 10) <= NEWEST_NODE_TRIED) OPTIONS.forEach(setFlagsFromString);
}
