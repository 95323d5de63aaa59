/** Kernels stall while managed memory migrates: back and forth (thrashing), or once but a fault at a time. */
import { busyNs, type GpuUser } from '../../analysis/gpu/summary.js';
import { maxOf, sumOf } from '../../model/collections.js';
import { NOWHERE } from '../../model/finding.js';
import type { UnifiedEvents } from '../../model/gpu.js';
import type { Nanoseconds } from '../../model/units.js';
import { capitalise, describeBytes, plural } from '../../model/wording.js';
import type { Rule } from '../rule.js';
import { describeGpuNs, worstLoss } from './shared.js';

/** Moves of the mean page to the GPU, from which it is thrashing. */
const MIN_RETURNS = 3;

interface Loss {
  ns: Nanoseconds;
  events: Partial<Record<UnifiedEvents['kind'], UnifiedEvents>>;
}

/** Migrations happen inside the faults that cause them, so the two don't add up. */
function lossOf({ activity, uses }: GpuUser): Loss | null {
  const events: Loss['events'] = Object.fromEntries(activity.unified.rows.map((row) => [row.kind, row]));
  // With no faults, the program moved the pages itself.
  if (!events['gpu-fault'] && !events['cpu-fault'] && !events.thrashing) return null;
  const migrationNs = sumOf([events.HtoD, events.DtoH, events.DtoD], (row) => row?.ns ?? 0);
  const stalledNs = events['gpu-fault']?.ns ?? 0;
  const ns =
    movesOfAPage(events) >= MIN_RETURNS || events.thrashing
      ? Math.max(stalledNs, migrationNs)
      : stalledNs - (events.HtoD?.ns ?? 0);
  // Faults overlap one another, but all are within the kernels that they stall.
  const mostNs = activity.kernels.size > 0 ? maxOf(uses, busyNs) : ns;
  return { ns: Math.min(ns / uses.length, mostNs), events };
}

/** 0 when unknown, or when pages never leave the GPU. */
function movesOfAPage({ HtoD, DtoH }: Loss['events']): number {
  return HtoD?.addresses && DtoH ? HtoD.count / HtoD.addresses : 0;
}

function describeMoves(events: UnifiedEvents | undefined): string {
  if (events === undefined) return 'nothing';
  return events.bytes === null ? plural(events.count, 'block') : describeBytes(events.bytes);
}

export const unifiedMemory: Rule<'unified-memory-thrashing' | 'unified-memory-faults'> = (facts) => {
  const worst = worstLoss(facts, lossOf);
  if (worst === null) return [];
  const { events } = worst.loss;
  const moves = movesOfAPage(events);
  const isThrashing = moves >= MIN_RETURNS || events.thrashing !== undefined;
  const stalledNs = events['gpu-fault']?.ns;
  const evidence = [
    capitalise(
      `${worst.where}unified memory moves ${describeMoves(events.HtoD)} to the GPU and ${describeMoves(events.DtoH)} back.`,
    ),
    stalledNs ? `Kernels wait ${describeGpuNs(stalledNs)} for page faults.` : '',
    moves >= MIN_RETURNS ? `A page goes to the GPU ${moves.toFixed(0)} times on average.` : '',
    events.thrashing ? `The driver reports thrashing ${plural(events.thrashing.count, 'time')}.` : '',
  ];
  const prefetch =
    'Move the arrays before the kernels need them, with cudaMemPrefetchAsync or a data region.';
  const alternation =
    "the host's loops over those arrays to the GPU, or give the host a copy of its own. Mark arrays that both only read with cudaMemAdviseSetReadMostly.";
  return [
    {
      id: isThrashing ? 'unified-memory-thrashing' : 'unified-memory-faults',
      title: isThrashing ? 'Unified memory goes back and forth' : 'Kernels wait for unified memory',
      evidence: evidence.filter(Boolean).join(' '),
      fix: isThrashing
        ? `Move ${alternation} If the arrays don't fit in the GPU's memory, work on a part at a time.`
        : `${prefetch}${events.DtoH ? ` If the host touches them between kernels, move ${alternation}` : ''}`,
      ...worst.verdict,
      location: NOWHERE,
    },
  ];
};
