/** Runs a sweep's launches, one at a time. */
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { splitLabel } from '../../model/comparison.js';
import { describeSeconds, plural } from '../../model/wording.js';
import { UNFINISHED_MARK } from '../compare/inputs.js';
import { isFinished, runFolder } from './folder.js';
import { launch, type Outcome } from './launch.js';
import type { PlannedSplit } from './plan.js';
import { interleave } from './splits.js';

export interface SweepRequest {
  directory: string;
  splits: readonly PlannedSplit[];
  repeats: number;
  tell: (line: string) => void;
}

/** The mark is there from before the launch until after its success, so any kind of death leaves it. */
async function runOnce(split: PlannedSplit, folder: string): Promise<Outcome> {
  const mark = join(folder, UNFINISHED_MARK);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(mark, '');
  const outcome = await launch(split, folder);
  if (outcome.failure === null) rmSync(mark);
  else writeFileSync(mark, `${outcome.failure}\n`);
  return outcome;
}

/** Runs what the folder lacks. A split that fails is not repeated. Gives the signal that stopped it, if one did. */
export async function runSweep(request: SweepRequest): Promise<NodeJS.Signals | null> {
  const { directory, splits, repeats, tell } = request;
  const all = interleave(splits, repeats).map(({ item, round }) => ({
    split: item,
    round,
    folder: runFolder(directory, item, round),
  }));
  const remaining = all.filter(({ folder }) => !isFinished(folder));
  const done = all.length - remaining.length;
  if (done > 0) tell(`keeping ${plural(done, 'run')} of ${all.length} that ${directory} already has`);

  const failed = new Set<PlannedSplit>();
  for (const [index, { split, round, folder }] of remaining.entries()) {
    if (failed.has(split)) continue;
    const step = `[${done + index + 1}/${all.length}] ${splitLabel(split)}`;
    tell(`${step}, repeat ${round}`);
    const started = performance.now();
    const { failure, interruption } = await runOnce(split, folder);
    if (interruption !== null) return interruption;
    if (failure === null) continue;
    failed.add(split);
    tell(
      `${step} ${failure} after ${describeSeconds((performance.now() - started) / 1000)}; see ${join(folder, 'stderr.txt')}`,
    );
  }
  return null;
}
