/** Notes on reports that were not whole. */

import { describeList } from '../../model/wording.js';
import type { ImportedProfile } from '../imported.js';

export function noteCutShort(path: string, profile: ImportedProfile): void {
  profile.isComplete = false;
  profile.note(
    'truncated',
    `${path} is cut short, so the end of its report is missing. Copy or write it again.`,
  );
}

/** For lines that are shaped like a table's rows, but have no number where it matters. */
export function noteUnreadRows(lineNumbers: Iterable<number>, path: string, profile: ImportedProfile): void {
  const lines = [...lineNumbers].sort((a, b) => a - b).map(String);
  if (lines.length === 0) return;
  const which = `${lines.length === 1 ? 'line' : 'lines'} ${describeList(lines)}`;
  profile.note('unreadable-rows', `Left out for lack of a number: ${which} of ${path}.`);
}
