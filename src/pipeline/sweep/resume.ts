/** Decides whether the runs that a folder already has may count in this sweep. */
import { randomUUID } from 'node:crypto';
import { splitLabel, type WorkUnit } from '../../model/comparison.js';
import { InputError } from '../../model/errors.js';
import { quotePath } from '../../model/shell.js';
import { type Manifest, readManifest, storedSplit } from './folder.js';
import { describeInputs, digest, findChange, type Setting } from './inputs.js';
import type { SweepPlan } from './plan.js';
import { isFinished, runFoldersOf } from './run-folder.js';

export interface Resumption {
  directory: string;
  plan: SweepPlan;
  workUnit: WorkUnit;
  /** The user says that the input is the same. */
  keepsRuns: boolean;
}

function isSameCommand({ splits, inputs }: Manifest, { plan, directory, salt }: Setting): boolean {
  const hashes = new Map(
    plan.splits.map(({ command, ...split }) => [splitLabel(split), digest(salt, command)]),
  );
  const differs = (split: Manifest['splits'][number]): boolean =>
    (hashes.get(splitLabel(split)) ?? split.commandHash) !== split.commandHash &&
    runFoldersOf(directory, split).some(isFinished);
  return !splits.some(differs) && (inputs === null || inputs.command === digest(salt, plan.template));
}

/**
 * The manifest for this sweep, and whether it starts afresh. Throws if the folder's runs may be of another input.
 * To ask again for a sweep that is complete means that something has changed, even if it can't be seen.
 */
export function prepareManifest(
  request: Resumption,
  isComplete: boolean,
): { manifest: Manifest; isFresh: boolean } {
  const { directory, plan, workUnit, keepsRuns } = request;
  const earlier = readManifest(directory);
  const salt = earlier?.salt ?? randomUUID();
  const setting = { plan, directory, salt };
  const all = [...(earlier?.splits ?? []), ...plan.splits.map((split) => storedSplit(split, salt))];
  const splits = [...new Map(all.map((split) => [splitLabel(split), split])).values()];
  const folders = splits.flatMap((split) => runFoldersOf(directory, split));
  const finished = folders.find(isFinished);
  const inputs = finished === undefined ? describeInputs(setting) : (earlier?.inputs ?? null);
  const manifest: Manifest = { version: 2, workUnit, salt, splits, inputs };
  if (finished === undefined) return { manifest, isFresh: true };

  if (earlier !== null && !isSameCommand(earlier, setting))
    throw new InputError(`${directory} holds a sweep of another command. Choose another folder with -o.`);
  if (keepsRuns) return { manifest, isFresh: false };
  const change = inputs ? findChange(inputs, setting, folders, finished) : 'it has no record of their input';
  if (change !== null)
    throw new InputError(
      `the runs in ${directory} may be of another input: ${change}. Choose another folder with -o, or add --keep-runs if the input is the same.`,
    );
  if (isComplete)
    throw new InputError(
      `${directory} already has all these runs. To measure again, choose another folder with -o. To see them: ranklens compare ${quotePath(directory)}`,
    );
  return { manifest, isFresh: false };
}
