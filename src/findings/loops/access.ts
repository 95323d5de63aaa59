/** Loops that fetch a cache line from memory for each element: by a long stride, or by indices in no order. */
import { maxOf, sumOf } from '../../model/collections.js';
import { describeBytes } from '../../model/wording.js';
import { againstTheCache, loopRule } from './claims.js';
import { isFortran } from './compilers.js';
import { type Modelled, type StrideCure, strideCure, sumsColumns, wastefulStreams } from './faults.js';
import { conflictsInCaches, outgrowsCaches } from './node.js';
import { LINE_BYTES, longestStride, type Stream } from './traffic.js';

function describeData(wasteful: readonly Stream[], model: Modelled): string {
  const { node, streams } = model;
  const bytes = sumOf(wasteful, ({ workingSetBytes }) => workingSetBytes ?? 0);
  if (wasteful.some((stream) => outgrowsCaches(stream, streams, node))) return againstTheCache(bytes, node);
  if (wasteful.some((stream) => conflictsInCaches(stream, streams, node)))
    return `${describeBytes(bytes)}, but this stride crowds its lines into a few of the cache's sets`;
  return wasteful[0]?.kind === 'long' && sumsColumns(model)
    ? `${describeBytes(bytes)}, which only the last and slowest cache holds. Each addition also waits for the one before`
    : `${describeBytes(bytes)}, and its pace shows that the cache does not keep that`;
}

function strideFix(cure: StrideCure, model: Modelled): string {
  const { loop } = model;
  const { headLine, enclosingLine } = loop;
  const index = isFortran(loop) ? 'first' : 'last';
  const areKnown = headLine !== null && enclosingLine !== null && headLine !== enclosingLine;
  const loops = areKnown
    ? `the loops at lines ${enclosingLine} and ${headLine}`
    : 'this loop and the one round it';
  const record = isFortran(loop) ? 'derived type' : 'structure';
  const sum = sumsColumns(model)
    ? ' If the sum is in a scalar, add to its element of the result instead.'
    : '';
  return {
    swap: `Swap ${loops}, so that the inner one runs over the ${index} index.${sum}`,
    tile: `Run ${loops} over tiles of about 32 × 32 elements. A swap would only move the long stride to another array.`,
    'split-structure': `If the array is of a ${record}, give each field that this loop uses an array of its own. If it has a short ${index} dimension, move that to the other end.`,
    reorder: `Make the loop over the ${index} index the innermost one, or order the array's dimensions so that this loop runs over the ${index}.`,
  }[cure];
}

export const stridedAccess = loopRule('strided-access', (model) => {
  const streams = wastefulStreams(model, 'long');
  const stride = longestStride(streams.flatMap(({ accesses }) => accesses));
  const used = maxOf(streams, ({ usedBytes }) => (LINE_BYTES * usedBytes) / Math.min(stride, LINE_BYTES));
  return {
    title: 'A loop strides across memory',
    symptom: ` that steps ${describeBytes(stride)} at a time, and so uses ${Math.round(used)} bytes of each ${LINE_BYTES}-byte cache line. It covers ${describeData(streams, model)}.`,
    fix: strideFix(strideCure(model), model),
  };
});

function orderFix({ streams }: Modelled): string {
  if (streams.some(({ kind }) => kind === 'dense'))
    return 'Order the items by the index that they look up: sort particles by cell, or renumber a mesh or matrix (reverse Cuthill-McKee, or a space-filling curve). Sort once for many sweeps; the gain leaves that time out.';
  return 'Store the data in the order in which it is visited, as in an array in place of linked nodes. If the order is random by nature, gather the indices in batches, and sort each batch.';
}

export const randomAccess = loopRule('random-access', (model) => ({
  title: 'A loop jumps about in memory',
  symptom: ` whose addresses come in no order, so nearly each one misses the cache. They cover ${describeData(wastefulStreams(model, 'scattered'), model)}.`,
  fix: orderFix(model),
}));
