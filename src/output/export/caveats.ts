/** What an export or a query's answer has no room to say. A partial result must not pass for a whole one. */
import type { Report } from '../schema.js';

/** These change no figure of a table. Any other note is passed on, so that a new one is never lost. */
const BESIDE_THE_POINT = new Set([
  'placement-fine',
  'spans-numa-nodes',
  'names-not-saved',
  'names-mangled',
  'no-demangler',
  'clocks-corrected',
  'gpu-little-used',
  'timeline-thinned',
]);

const THINNED =
  'The timeline was thinned to fit its budget (--budget), or has gaps, so it lacks some samples, calls and messages. Totals are still exact.';

export function caveatsOf({ run }: Report, usesTimeline: boolean): string[] {
  const isThinned = usesTimeline && run.notes.some(({ id }) => id === 'timeline-thinned');
  return [
    ...(run.complete ? [] : ["This run is partial. 'ranklens report' says more."]),
    ...run.notes.filter(({ id }) => !BESIDE_THE_POINT.has(id)).map(({ message }) => message),
    ...(isThinned ? [THINNED] : []),
  ];
}
