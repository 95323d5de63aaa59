import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { addTo, maxOf } from '../src/model/collections.js';
import { NO_STACK, type Profile } from '../src/model/profile.js';
import { baseName } from '../src/model/wording.js';
import { findRecordingFiles } from '../src/sources/recording/find-files.js';
import { readProfile } from '../src/sources/recording/process-file.js';
import { needs } from '../test/support/needs.js';
import { condaProgram, condaPython, DEBIAN_PYTHON, type Python } from '../test/support/pythons.js';
import { jsonReport, mustRun, run, tempDir } from '../test/support/ranklens.js';
import { type Benchmark, type Figure, figure } from './support/benchmark.js';
import { programSource, ranklensWith } from './support/tools.js';

const PY_SPY = condaProgram('py-spy', 'py-spy');
const PYTHONS = [
  condaPython('3.9'),
  condaPython('3.10'),
  DEBIAN_PYTHON,
  condaPython('3.12'),
  condaPython('3.13'),
];
const SECONDS = 20;
const HERTZ = 200;

/** Python functions from the root, each as `name file`, without the class that only one of the tools has. */
interface Stack {
  functions: string[];
  weight: number;
}

const nameOf = (name: string, file: string): string => `${name.split('.').at(-1)} ${baseName(file)}`;

function stacksOf({ totals: { samples }, stacks, frames }: Profile): Stack[] {
  return Array.from({ length: samples.stack.length }, (_, row) => {
    const functions: string[] = [];
    for (let at = samples.stack.get(row); at !== NO_STACK; at = stacks.parent.get(at)) {
      const frame = frames[stacks.frame.get(at)];
      if (frame?.kind === 'named') functions.unshift(nameOf(frame.function, frame.file ?? ''));
    }
    return { functions, weight: samples.cpuNs.get(row) };
  });
}

/** Its lines are `name (file:line);name (file:line) COUNT`. */
function readFolded(path: string): Stack[] {
  return [...readFileSync(path, 'utf8').matchAll(/^(.*) (\d+)$/gm)].map(([, stack = '', count]) => ({
    functions: [...stack.matchAll(/([^;]+) \(([^;]+?)(?::-?\d+)?\)(?:;|$)/g)].map(
      ([, name = '', file = '']) => nameOf(name, file),
    ),
    weight: Number(count),
  }));
}

/** In percent of the time that has Python frames. */
function sharesOf(
  stacks: readonly Stack[],
  pick: (functions: string[]) => Iterable<string>,
): Map<string, number> {
  const all = stacks.reduce((sum, { functions, weight }) => sum + (functions.length > 0 ? weight : 0), 0);
  const shares = new Map<string, number>();
  for (const { functions, weight } of stacks)
    for (const name of pick(functions)) addTo(shares, name, (100 * weight) / all);
  return shares;
}

function largestDifference(
  ours: Stack[],
  theirs: Stack[],
  pick: (functions: string[]) => Iterable<string>,
): number {
  const [a, b] = [sharesOf(ours, pick), sharesOf(theirs, pick)];
  return maxOf([...a.keys(), ...b.keys()], (name) => Math.abs((a.get(name) ?? 0) - (b.get(name) ?? 0)));
}

async function compareOn({ name, path }: Python): Promise<Figure[]> {
  const command = [path, programSource('standard_library.py'), String(SECONDS)];
  const [folder, folded] = [tempDir('recording'), join(tempDir(), 'folded')];
  await mustRun([...ranklensWith().prefix(folder), ...command], { timeoutSeconds: 20 * SECONDS });
  const spy = [PY_SPY, 'record', '--rate', String(HERTZ), '--format', 'raw', '--output', folded, '--'];
  // py-spy sometimes exits 1 after it has written its profile, when it waits for a child that is already gone.
  const { stdout, stderr } = await run([...spy, ...command], { timeoutSeconds: 20 * SECONDS });
  if (!stdout.includes('Wrote raw')) throw new Error(`py-spy wrote no profile:\n${stdout}${stderr}`);
  const ours = findRecordingFiles([folder]).map(readProfile).flatMap(stacksOf);
  const theirs = readFolded(folded);
  const { samples } = (await jsonReport(folder)).run;
  return [
    figure(
      `${name}: in the function itself`,
      'points',
      largestDifference(ours, theirs, (all) => all.slice(-1)),
      3,
    ),
    figure(
      '  with its callees',
      'points',
      largestDifference(ours, theirs, (all) => new Set(all)),
      3,
    ),
    {
      label: '  complete stacks',
      unit: '%',
      values: { ranklens: (100 * samples.complete) / samples.count },
      atLeast: 97,
    },
  ];
}

export const pythonShares: Benchmark = {
  name: 'python-shares',
  method: `the largest difference between any Python function's share by ranklens and by py-spy, each in a run of its own:
${SECONDS} s of the standard library's ast, difflib, tokenize and pydoc, without MPI. py-spy samples wall time, so it needs an idle machine.`,
  isOnlyByName: true,
  canRun: () => needs(PY_SPY, ...PYTHONS.map(({ path }) => path)),
  async measure() {
    const figures: Figure[] = [];
    for (const python of PYTHONS) figures.push(...(await compareOn(python)));
    return figures;
  },
};
