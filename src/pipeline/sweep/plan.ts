/** From the user's command to one launch line for each split. */
import { type BindingWish, bindingFlags } from '../../findings/placement/binding-advice.js';
import type { Split } from '../../model/comparison.js';
import { UsageError } from '../../model/errors.js';
import { commandLine } from '../../model/shell.js';
import { type LaunchLine, readLaunchLine, type Sweepable } from '../../system/launch/launch-line.js';
import { readCpu } from '../../system/machine/cpu.js';
import { THIS_HOST } from '../../system/machine/host.js';

export interface SweepWish {
  command: string[];
  cores: number[];
  /** In place of all those that `cores` allows. */
  splits: Split[] | null;
  coresPerNode: number | null;
  launcher: Sweepable | null;
}

export interface PlannedSplit extends Split {
  /** To be run with OMP_NUM_THREADS set to the threads. */
  command: string[];
  /** False when the command does its own launching. */
  isBound: boolean;
}

export interface SweepPlan {
  splits: PlannedSplit[];
  /** The user's command, and what all splits keep of it. */
  given: string[];
  template: string[];
  /** The user's options that were replaced. */
  dropped: string[];
}

/** This machine stands for the nodes. Hyperthreads are used only when its cores are too few. */
function unitFor(coresOnNode: number): Omit<BindingWish, 'threadsPerRank'> {
  const { cores, threads } = readCpu(THIS_HOST);
  if (cores === null || threads === null) return { unit: 'core', cpusPerCore: 1 };
  const needsHyperthreads = coresOnNode > cores && coresOnNode <= threads;
  return { unit: needsHyperthreads ? 'hwthread' : 'core', cpusPerCore: Math.ceil(threads / cores) };
}

function launcherOptions(
  launcher: Sweepable,
  { ranks, threads }: Split,
  coresPerNode: number | null,
): string[] {
  const wish = {
    threadsPerRank: threads,
    ...unitFor(Math.min(ranks * threads, coresPerNode ?? ranks * threads)),
  };
  const binding = bindingFlags(launcher, wish) ?? '';
  const perNode = coresPerNode && Math.min(ranks, Math.floor(coresPerNode / threads));
  const options = (...groups: (string | 0 | null)[]): string[] => groups.filter(Boolean).join(' ').split(' ');
  if (launcher === 'srun') return options(`-n ${ranks}`, perNode && `--ntasks-per-node=${perNode}`, binding);
  if (launcher === 'hydra' || launcher === 'intel-mpi')
    return options(`-n ${ranks}`, perNode && `-ppn ${perNode}`, binding, `-genv OMP_NUM_THREADS ${threads}`);
  // Open MPI sends no variable to other nodes unless it is told to.
  const mapping = perNode ? binding.replace('slot:', `ppr:${perNode}:node:`) : binding;
  return options(`-n ${ranks}`, mapping, '-x OMP_NUM_THREADS');
}

/** Fills in the placeholders, and any thread count that the command sets itself. */
function fillIn(words: readonly string[], { ranks, threads }: Split): string[] {
  const values: Record<string, number> = { ranks, threads, cores: ranks * threads };
  return words.map((word, at) => {
    if (/^OMP_NUM_THREADS=/.test(word)) return `OMP_NUM_THREADS=${threads}`;
    if (words[at - 1] === 'OMP_NUM_THREADS' && /^--?g?env$/.test(words[at - 2] ?? '')) return String(threads);
    return word.replace(/\{(ranks|threads|cores)\}/g, (_, name: string) => String(values[name]));
  });
}

function commandFor(split: Split, line: LaunchLine | null, wish: SweepWish): string[] {
  if (line === null) return fillIn(wish.command, split);
  return fillIn(
    [...line.head, ...launcherOptions(line.launcher, split, wish.coresPerNode), ...line.tail],
    split,
  );
}

function chooseSplits({ splits, cores, coresPerNode }: SweepWish, canStartRanks: boolean): Split[] {
  const chosen = splits ?? cores.flatMap((count) => splitsOf(count, coresPerNode));
  const tooWide = chosen.find(({ threads }) => threads > (coresPerNode ?? threads));
  if (tooWide) throw new UsageError(`${tooWide.threads} threads a rank don't fit --cores-per-node.`);
  if (canStartRanks) return chosen;
  const threadsOnly = chosen.filter(({ ranks }) => ranks === 1);
  if (threadsOnly.length > 1 && (splits === null || threadsOnly.length === splits.length)) return threadsOnly;
  throw new UsageError(
    'there is no mpirun, mpiexec or srun at the start of the command. Put one there, or pass {ranks} to your own launcher. To vary only the threads, give several counts: --cores 1,2,4.',
  );
}

export async function planSweep(wish: SweepWish): Promise<SweepPlan> {
  const line = await readLaunchLine({ command: wish.command, env: process.env }, wish.launcher);
  const splits = chooseSplits(wish, line !== null || wish.command.some((word) => word.includes('{ranks}')));
  return {
    splits: splits.map((split) => ({
      ...split,
      command: commandFor(split, line, wish),
      isBound: line !== null,
    })),
    given: wish.command,
    template: line === null ? wish.command : [...line.head, ...line.tail],
    dropped: line?.dropped ?? [],
  };
}

/** It holds the program's arguments, so only --dry-run prints it. `front` goes between the variable and the command. */
export function launchLineOf({ threads, command }: PlannedSplit, front: readonly string[] = []): string {
  return `OMP_NUM_THREADS=${threads} ${commandLine([...front, ...command])}`;
}

/** Most ranks first. A rank's threads must fit a node evenly. */
export function splitsOf(cores: number, coresPerNode: number | null): Split[] {
  const onNode = Math.min(cores, coresPerNode ?? cores);
  return Array.from({ length: onNode }, (_, index) => index + 1)
    .filter((threads) => cores % threads === 0 && onNode % threads === 0)
    .map((threads) => ({ ranks: cores / threads, threads }));
}

/** Each round runs every split, and every other round backwards, so that a drift in the machine favours none. */
export function interleave<Item>(items: readonly Item[], rounds: number): { item: Item; round: number }[] {
  return Array.from({ length: rounds }, (_, index) =>
    (index % 2 === 0 ? items : items.toReversed()).map((item) => ({ item, round: index + 1 })),
  ).flat();
}
