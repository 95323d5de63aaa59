/** What an export or a query's answer has no room to say. A partial result must not pass for a whole one. */
import { NOTE_IDS } from '../../model/note.js';
import type { Report } from '../schema.js';

/** These change no figure of a table. Any other note is passed on, so that a new one is never lost. */
const BESIDE_THE_POINT = new Set<string>([
  NOTE_IDS.placementFine,
  NOTE_IDS.spansNumaNodes,
  NOTE_IDS.namesNotSaved,
  NOTE_IDS.namesMangled,
  'no-demangler',
  NOTE_IDS.clocksCorrected,
  NOTE_IDS.gpuLittleUsed,
  NOTE_IDS.timelineThinned,
]);

const THINNED =
  'The timeline was thinned to fit its budget (--budget), or has gaps, so it lacks some samples, calls and messages. Totals are still exact.';

export function caveatsOf({ run }: Report, usesTimeline: boolean): string[] {
  const isThinned = usesTimeline && run.notes.some(({ id }) => id === NOTE_IDS.timelineThinned);
  return [
    ...(run.complete ? [] : ["This run is partial. 'ranklens report' says more."]),
    ...run.notes.filter(({ id }) => !BESIDE_THE_POINT.has(id)).map(({ message }) => message),
    ...(isThinned ? [THINNED] : []),
  ];
}
