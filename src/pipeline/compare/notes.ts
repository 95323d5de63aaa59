/** What the reports of the runs say that bears on a comparison of them. */

import { describeCpus } from '../../findings/placement/nodes.js';
import { getOrCreate } from '../../model/collections.js';
import type { Split } from '../../model/comparison.js';
import { NOTE_IDS, type Note } from '../../model/note.js';
import { baseName, describeList, plural } from '../../model/wording.js';
import { haveSamePrograms, type Repeat } from './inputs.js';
import { sharesCores } from './trial.js';

interface Row {
  label: string;
  repeats: readonly Repeat[];
}

/** These change no figure of a comparison. Any other note is kept, so that a new one is never lost. */
const BESIDE_THE_POINT = new Set<string>([
  NOTE_IDS.otherRuns,
  NOTE_IDS.stepShown,
  NOTE_IDS.placementFine,
  NOTE_IDS.namesNotSaved,
  'no-debug-info',
  'no-symbolizer',
  'no-demangler',
  NOTE_IDS.namesMangled,
  NOTE_IDS.clocksCorrected,
  NOTE_IDS.gpuLittleUsed,
  NOTE_IDS.noLaunchSizes,
]);

const MAX_LABELS = 6;

function programNotes(rows: readonly Row[]): Note[] {
  const named = rows.flatMap(({ label, repeats }) => {
    const [repeat] = repeats;
    const programs = [...new Set(repeat?.programs.map(baseName))].sort();
    return repeat === undefined || programs.length === 0 ? [] : { label, programs, repeat };
  });
  if (named.every(({ repeat }) => haveSamePrograms(repeat, named[0]?.repeat ?? repeat))) return [];
  const each = named.map(({ label, programs }) => `${label} ran ${describeList(programs)}`);
  const message = `The programs differ: ${describeList(each, MAX_LABELS)}. Check that they do the same work.`;
  return [{ id: 'programs-differ', message }];
}

/** Repeats say the same with other figures, so the newest that has a note speaks for them. */
function* notesOfRow({ label, repeats }: Row): Generator<Note & { source: string }> {
  for (const id of new Set(repeats.flatMap(({ notes }) => notes.map((note) => note.id)))) {
    if (BESIDE_THE_POINT.has(id)) continue;
    const byRepeat = repeats
      .map(({ notes }) => notes.filter((note) => note.id === id))
      .filter((notes) => notes.length > 0);
    const source =
      byRepeat.length < repeats.length ? `${label} (${byRepeat.length} of ${repeats.length} runs)` : label;
    for (const note of byRepeat.at(-1) ?? []) yield { ...note, source };
  }
}

/** A note that several rows have is given once. */
export function notesOfRuns(rows: readonly Row[]): Note[] {
  const shared = new Map<string, { id: string; sources: string[] }>();
  for (const { id, message, source } of rows.flatMap((row) => [...notesOfRow(row)]))
    getOrCreate(shared, message, () => ({ id, sources: [] as string[] })).sources.push(source);
  const kept = [...shared].map(([message, { id, sources }]) => ({
    id,
    message: `For ${describeList(sources, MAX_LABELS)}: ${message}`,
  }));
  return [...programNotes(rows), ...kept];
}

const OVERRIDDEN = "The site's settings or the command may override the binding.";

function bindingProblem({ placement }: Repeat, threads: number): string | null {
  const owners = new Map<string, number>();
  for (const { rank, host, cpus } of placement) {
    if (cpus.length < threads)
      return `rank ${rank} had only ${describeCpus(cpus)} for ${plural(threads, 'thread')}. ${OVERRIDDEN}`;
    for (const cpu of cpus) {
      const owner = owners.get(`${host} ${cpu}`);
      if (owner !== undefined)
        return `ranks ${owner} and ${rank} could both run on CPU ${cpu}. ${OVERRIDDEN}`;
      owners.set(`${host} ${cpu}`, rank);
    }
  }
  return null;
}

/** Whether a split's threads and binding took effect; null when they did. A command that does its own launching is not held to a binding. */
export function placementProblem(repeat: Repeat, { threads }: Split, isBound: boolean): string | null {
  const found = repeat.threads ?? threads;
  if (found < threads)
    return `it ran ${plural(found, 'thread')} a rank, not ${threads}. The program may lack OpenMP, or set its own number.`;
  if (found > threads && sharesCores(repeat.trials.wall.findings))
    return `it ran ${found} threads a rank, not ${threads}. The program or a library sets its own number.`;
  return isBound ? bindingProblem(repeat, threads) : null;
}
