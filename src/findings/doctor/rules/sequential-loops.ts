/** Loops that the compiler left sequential on the GPU. */
import { groupBy } from '../../../model/collections.js';
import type { DoctorRule } from '../problem.js';
import { KERNEL, locate, type Remark, regionOf } from './remarks.js';

const OBSTACLE =
  /prevents parallelization|^Scalar last value needed|^Parallelization (?:would|requires)|^Accelerator restriction|^Loop not vectorized\/parallelized: (?:not countable|contains call)|^Loop without integer trip count/;

/** A kernel's remarks run from its "Generating … code" to the next. A sequential loop inside a gang loop is normal. */
function sequentialKernels(remarks: readonly Remark[]): { head: Remark; loops: Remark[] }[] {
  const kernels: { head: Remark; schedules: Remark[] }[] = [];
  for (const remark of remarks) {
    const last = kernels.at(-1);
    const isSame =
      last?.head.function === remark.function &&
      last?.schedules.length === 0 &&
      last.head.line === remark.line;
    if (KERNEL.test(remark.text) && !isSame) kernels.push({ head: remark, schedules: [] });
    else if (
      /^(?:!\$|#pragma )acc (?:loop|do|for)|^Loop run sequentially/.test(remark.text) &&
      last?.head.function === remark.function
    )
      last.schedules.push(remark);
  }
  const routines = new Set(
    remarks.filter(({ text }) => text.startsWith('Generating acc routine')).map((remark) => remark.function),
  );
  return kernels.flatMap(({ head, schedules }) => {
    const loops = schedules.filter(({ text }) => /\bseq/.test(text));
    const isParallel = schedules.some(({ text }) => /gang|parallel/.test(text));
    const isSequential = loops.length > 0 || (head.text.startsWith('Accelerator') && schedules.length === 0);
    return isSequential && !isParallel && !routines.has(head.function) ? { head, loops } : [];
  });
}

export const sequentialLoops: DoctorRule = (evidence) => {
  const remarks = evidence.all('remark');
  const obstacles = groupBy(
    remarks.filter(({ text }) => OBSTACLE.test(text)),
    regionOf,
  );
  const places = sequentialKernels(remarks).flatMap(({ head, loops }) => [...loops, head]);
  const kernel = places.find((place) => obstacles.has(regionOf(place)));
  if (kernel === undefined) return null;
  const reasons = obstacles.get(regionOf(kernel)) ?? [];
  const mayAlias = reasons.some(({ text }) => /Complex loop carried|->/.test(text));
  return {
    id: 'serial-kernel',
    title: 'The compiler left a GPU loop sequential',
    severity: 'slowdown',
    certainty: 'certain',
    seen: [...reasons.slice(0, 2), kernel],
    cause: `The compiler could not prove the iterations of the loop at line ${kernel.line} independent${mayAlias ? ', as its pointers may overlap' : ''}. So the loop runs serially, and the kernel in a single block of the GPU.`,
    fix: `If they are independent, say so with \`acc parallel loop\` or \`acc loop independent\`${mayAlias ? ', or declare the pointers restrict' : ''}; give a sum a reduction clause and a scratch variable a private one. A real dependence needs the loop rewritten.`,
    location: locate(evidence, kernel),
  };
};

/** One single-thread kernel is common, so this is reported only if every kernel is one. */
export const singleThreadLaunches: DoctorRule = (evidence) => {
  const launches = evidence.all('accEvent').filter(({ action }) => action === 'launch');
  const [first] = launches;
  if (first === undefined || launches.some(({ threads }) => threads !== 1)) return null;
  return {
    id: 'serial-kernel',
    title: 'A kernel runs on one GPU thread',
    severity: 'slowdown',
    certainty: 'likely',
    seen: launches.slice(0, 3),
    cause: 'Every kernel is launched with one block of one thread, so its loops were left sequential.',
    fix: '-Minfo=accel says why. If the iterations are independent, say so with `acc parallel loop`, `acc loop independent` or restrict pointers.',
    location: { function: first.function, file: first.file, line: first.line },
  };
};

/**
 * An outer loop may be sequential by nature, as time steps are. So only dependences that the compiler merely
 * suspects count.
 */
export const sequentialOuterLoops: DoctorRule = (evidence) => {
  const remarks = evidence.all('remark');
  const doubts = groupBy(
    remarks.filter(({ text }) =>
      /^(?:Complex loop carried|Parallelization (?:would|requires)|Scalar last value)/.test(text),
    ),
    regionOf,
  );
  const loop = remarks.find(
    (remark, at) =>
      /acc loop seq/.test(remark.text) &&
      KERNEL.test(remarks[at - 1]?.text ?? '') &&
      doubts.has(regionOf(remark)),
  );
  if (loop === undefined) return null;
  return {
    id: 'serial-kernel',
    title: "The compiler left a kernel's outer loop sequential",
    severity: 'slowdown',
    certainty: 'likely',
    seen: [doubts.get(regionOf(loop))?.[0], loop],
    cause: `The compiler could not prove the iterations of the loop at line ${loop.line} independent, so only the loops inside it run in parallel.`,
    fix: 'If they are independent, say so with `acc parallel loop` or `acc loop independent`, and name scratch arrays and variables in a private clause.',
    location: locate(evidence, loop),
  };
};
