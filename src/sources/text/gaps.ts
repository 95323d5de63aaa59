/** What a text report lacks: rows that can't be read, and tables that stop early. */

import { BrokenInput } from '../../model/errors.js';
import { NOTE_IDS } from '../../model/note.js';
import { describeList, plural } from '../../model/wording.js';
import type { ImportedProfile } from '../imported.js';

/** A table's percentages. They add up to 100 unless rows were lost or another table's were mixed in. */
export class Shares {
  private sum = 0;
  private rows = 0;
  private hasFractions = false;

  /** `precision` is the last digit that the tool prints, such as 0.01. */
  constructor(private readonly precision: number) {}

  add(percent: number): void {
    this.sum += percent;
    this.rows++;
    this.hasFractions ||= !Number.isInteger(percent);
  }

  /** Some releases and locales print whole percentages, rounded down. */
  private get slack(): number {
    return this.rows * (this.hasFractions ? this.precision : 1) + 1e-6;
  }

  /** A table whose rows all took no time has nothing to share out. */
  get isShort(): boolean {
    return this.sum > 0 && this.sum < 100 - this.slack;
  }

  get isOver(): boolean {
    return this.sum > 100 + this.slack;
  }

  describeShortfall(): string {
    return `has rows for only ${this.sum.toFixed(1)}% of its time`;
  }
}

export class Gaps {
  private readonly shortTables: string[] = [];
  private badRows = 0;
  private firstBadRow = 0;

  constructor(private readonly path: string) {}

  /** `problem` follows the table's name: `has no rows`. */
  addShortTable(lineNumber: number, problem: string): void {
    this.shortTables.push(`the table at line ${lineNumber} ${problem}`);
  }

  addBadRow(lineNumber: number): void {
    if (this.badRows++ === 0) this.firstBadRow = lineNumber;
  }

  get isEmpty(): boolean {
    return this.badRows === 0 && this.shortTables.length === 0;
  }

  private describeBadRows(): string {
    return `${plural(this.badRows, 'row')} that can't be read, starting at line ${this.firstBadRow}`;
  }

  /** For a file that gave no figures. `otherwise` is the message when no bad row explains that. */
  refuse(otherwise: string): never {
    if (this.badRows === 0) throw new BrokenInput(otherwise);
    throw new BrokenInput(
      `has ${this.describeBadRows()}, and no others. They are cut short, or their cells don't match the header, ` +
        'as when decimal commas are left unquoted in CSV. Write it again with LC_ALL=C set.',
    );
  }

  report(profile: ImportedProfile): void {
    if (this.isEmpty) return;
    profile.isComplete = false;
    const remedy = 'The figures leave out what is missing; use the whole, unedited output to get it.';
    if (this.badRows > 0)
      profile.note('unreadable-rows', `${this.path} has ${this.describeBadRows()}. ${remedy}`);
    if (this.shortTables.length > 0)
      profile.note(
        'cut-short',
        `${this.path} is cut short or is an excerpt: ${describeList(this.shortTables, 2)}. ${remedy}`,
      );
  }
}

export function noteMixedRanks(profile: ImportedProfile, path: string, consequence: string): void {
  profile.note(
    'ranks-mixed',
    `Several processes wrote to ${path} at once, so ${consequence}. ` +
      'Label their lines with `mpirun --tag-output`, `mpiexec -l` or `srun -l`, or give each its own file.',
  );
}

export function noteSeveralRuns(profile: ImportedProfile, path: string): void {
  profile.note(
    NOTE_IDS.severalRuns,
    `${path} holds runs made one after another, and they are added up. To see one, put it in a file of its own.`,
  );
}

/** A job script that runs its program twice labels both runs' lines alike. */
export function noteRepeatedRanks(profile: ImportedProfile, path: string): void {
  const ranks = profile.processes.flatMap(({ rank }) => rank ?? []);
  if (new Set(ranks).size < ranks.length) noteSeveralRuns(profile, path);
}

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
