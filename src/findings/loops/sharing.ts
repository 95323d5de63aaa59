/** Threads that pass a cache line back and forth. */
import type { SharedLine } from '../../model/loops.js';
import { describeShare, plural } from '../../model/wording.js';
import { predicted } from '../waste.js';
import { loopRule } from './claims.js';
import { directive, isFortran } from './compilers.js';
import { sharedLinesOf } from './faults.js';
import { LINE_BYTES } from './traffic.js';

export const falseSharing = loopRule('false-sharing', ({ loop }) => {
  const { access, threads, gapBytes } = sharedLinesOf(loop, 'false-sharing')[0] as SharedLine;
  const { line, pattern } = loop.accesses[access] ?? {};
  const padding = isFortran(loop)
    ? `give the array a first dimension of ${2 * LINE_BYTES} bytes for each thread`
    : `pad each thread's part to ${2 * LINE_BYTES} bytes, with \`alignas(${2 * LINE_BYTES})\``;
  return {
    title: 'Threads store to the same cache line',
    symptom: ` in which ${plural(threads, 'thread')} store to different variables, ${plural(gapBytes, 'byte')} apart. These share a ${LINE_BYTES}-byte cache line, which each store takes from the other cores (false sharing).`,
    fix:
      pattern === 'strided'
        ? 'Give each thread a block of neighbouring elements, as `schedule(static)` with no chunk size does.'
        : `Let each thread work in a private variable and store it once at the end, as a \`reduction\` clause does. Or ${padding}.`,
    gain: predicted('the loop runs at the pace of its instructions'),
    line,
  };
});

export const contendedAtomic = loopRule('contended-atomic', ({ loop }) => {
  const { access, threads } = sharedLinesOf(loop, 'contended-atomic')[0] as SharedLine;
  const { line, pattern } = loop.accesses[access] ?? {};
  const name = pattern === 'fixed' ? 'NAME' : isFortran(loop) ? 'ARRAY' : 'ARRAY[:LENGTH]';
  return {
    title: 'Threads contend for an atomic variable',
    symptom: `, ${describeShare(loop.atomicShare)} of it in an atomic update of ${pattern === 'fixed' ? 'one variable' : 'elements'} that ${plural(threads, 'thread')} share.`,
    fix: loop.isOutlined
      ? `Remove the ${directive(loop, 'atomic')}, and give the loop \`reduction(+:${name})\`, with your variable and operator. If it hands out work, take many items at a time.`
      : 'Let each thread add to a copy of its own, and add the copies together once at the end. If it hands out work, take many items at a time.',
    gain: predicted('the time in the atomic update goes, with its retries'),
    line,
  };
});
