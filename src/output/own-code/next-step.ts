/** What to look at in a run without findings: its hot path, and what limits it. */
import { type TreeNode, walkTree } from '../../analysis/call-tree.js';
import type { Result } from '../../analysis/result.js';
import { ACTIVITIES, type Activity } from '../../model/activities.js';
import { sumOf } from '../../model/collections.js';
import { THREAD_ROOTS } from '../../model/library-names.js';
import { describeCode, describeShare } from '../../model/wording.js';
import type { OwnCode, OwnFunctionRow } from './schema.js';

/** With less, a handful of samples would pick the function. */
const MIN_SECONDS = 0.1;
/** Below this share, no one function is worth starting with. */
const FLAT_SHARE = 0.1;
const MAX_PATH_SHOWN = 5;

/** What could shorten each kind of time, where no rule found a fault in it. */
const REMEDIES: Partial<Record<Activity, string>> = {
  'formatted-io': 'Write fewer numbers, or write them unformatted.',
  io: 'Read and write less, or less often.',
  compression: 'A lower level of compression is faster.',
  allocation: 'Allocate once, and use the memory again.',
  copy: 'Copy and clear less data.',
  packing: 'Pass contiguous arrays, and avoid array temporaries.',
  libm: 'Look for calls whose result could be kept and used again.',
  blas: 'The library sets the pace, so look for fewer or smaller calls, or use more cores.',
  fft: 'The library sets the pace. Sizes with small prime factors are the fastest.',
  interpreter: 'Move its loops into NumPy or compiled code.',
  library: 'The library sets the pace, so look at how it is called, and at its options.',
};

/** What limits the function's own instructions. */
function limitOfOwnCode(_result: Result, _hottest: OwnFunctionRow): string {
  return "The time is in the function's own instructions: --view lines shows its costliest lines.";
}

function limitOf(result: Result, hottest: OwnFunctionRow): string {
  const [call] = hottest.elsewhere;
  if (call === undefined || call.seconds <= hottest.ownSeconds) return limitOfOwnCode(result, hottest);
  const { kind, entry, library, seconds } = call;
  const what =
    kind === 'library' ? library : `${ACTIVITIES[kind].words}${kind === 'blas' ? ` (${library})` : ''}`;
  const through =
    entry === null || entry === hottest.name || kind === 'interpreter' ? '' : `, mostly through ${entry}`;
  const share = describeShare(seconds / hottest.seconds);
  return `${share} of that is ${what}${through}. ${REMEDIES[kind] ?? ''}`.trimEnd();
}

/** An OpenMP worker's stack starts at the region, so the main thread's path tells more. */
function pathTo(tree: TreeNode, { name, module }: OwnFunctionRow, ownModules: ReadonlySet<string>): string[] {
  const paths: { ns: number; names: string[] }[] = [];
  walkTree(tree, (node, path) => {
    if (node.name !== name || node.module !== module) return;
    // Recursion reaches the function again and again; its first call stands for all.
    if (path.findIndex((each) => each.name === name) < path.length - 1) return;
    const own = path.filter((each) => ownModules.has(each.module) && !THREAD_ROOTS.test(each.name));
    paths.push({ ns: node.totalNs, names: [...new Set(own.map((each) => each.name))] });
  });
  const isFromMain = ({ names }: (typeof paths)[number]): number => Number(names[0] === 'main');
  const [best] = paths.sort((a, b) => isFromMain(b) - isFromMain(a) || b.ns - a.ns);
  return best?.names ?? [name];
}

/** On a GPU the kernels set the pace, and their table leads. */
export function findNextStep(result: Result, functions: readonly OwnFunctionRow[]): OwnCode['nextStep'] {
  const { findings, summary } = result;
  const [hottest] = functions;
  const seconds = sumOf(functions, (row) => row.seconds);
  const isJudged = result.judgedSeconds !== null && summary.gpu.users.length === 0;
  if (!isJudged || findings.length > 0 || hottest === undefined || seconds < MIN_SECONDS) return null;
  return {
    location: hottest.location,
    share: Math.min(1, hottest.seconds / seconds),
    path: pathTo(summary.tree, hottest, new Set(functions.map(({ module }) => module))),
    limit: limitOf(result, hottest),
  };
}

/** Its heading, and then its details. */
export function describeNextStep({
  location,
  share,
  path,
  limit,
}: NonNullable<OwnCode['nextStep']>): string[] {
  const [code, amount] = [describeCode(location), `${describeShare(share)} of the computing time`];
  const shown = path.length > MAX_PATH_SHOWN ? [path[0], '…', ...path.slice(2 - MAX_PATH_SHOWN)] : path;
  return [
    share < FLAT_SHARE
      ? `Next step: the time is spread thinly. The most is in ${code}, with ${amount}`
      : `Next step: ${code} has ${amount}`,
    ...(path.length > 1 ? [`Hot path: ${shown.join(' > ')}`] : []),
    limit,
  ];
}
