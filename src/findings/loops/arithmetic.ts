/** Loops whose arithmetic is slower than it need be: scalar, dividing, or on subnormal numbers. */
import type { DependenceKind } from '../../model/loops.js';
import { describeLine, describeList, describeShare, plural } from '../../model/wording.js';
import { loopRule } from './claims.js';
import { compilerOf, directive, isFortran, isVectoriserOff, vetoesOf } from './compilers.js';
import { lanesOf } from './core.js';
import {
  avoidableDivisions,
  errnoCalls,
  isVectorisable,
  type Modelled,
  shareInCore,
  subnormalPenaltyNs,
} from './faults.js';

const has = ({ loop }: Modelled, kind: DependenceKind): boolean =>
  loop.dependences.some((each) => each.kind === kind);

const hasExtreme = ({ loop }: Modelled): boolean => loop.dependences.some(({ isExtreme }) => isExtreme);
const hasSum = ({ loop }: Modelled): boolean =>
  loop.dependences.some(({ kind, isExtreme }) => kind === 'reduction' && !isExtreme);

function headsOf(models: readonly Modelled[]): string {
  const heads = models.map(
    ({ loop: { location, headLine } }) =>
      describeLine({ ...location, line: headLine ?? location.line }) || location.function,
  );
  return `the ${models.length === 1 ? 'loop' : 'loops'} at ${describeList(heads.map(String))}`;
}

function vectorFix(worst: Modelled, all: readonly Modelled[]): string {
  const { loop } = worst;
  const compiler = compilerOf(loop);
  const [sums, extremes] = [all.filter(hasSum), all.filter(hasExtreme)];
  const others = all.filter((model) => !has(model, 'reduction') && !isVectoriserOff(model.loop));
  const flags = [
    compiler?.vectorise,
    all.some((model) => errnoCalls(model.loop) > 0) && '-fno-math-errno',
    sums.length + extremes.length + others.length > 0 && compiler?.simd,
    extremes.length > 0 && compiler?.extremes,
  ]
    .filter(Boolean)
    .join(' ');
  const vetoes = vetoesOf(loop).map((option) => ` and without \`${option}\``);
  const sentences = [
    compiler
      ? `Compile with \`${flags}\`${vetoes.join('')}, on a node of the kind that runs the job.`
      : 'Compile with full optimisation for this processor: in GCC and clang, `-O3 -march=native -fopenmp-simd`.',
  ];
  if (sums.length > 0)
    sentences.push(
      `Put ${directive(loop, 'simd reduction(+:NAME)')} before ${headsOf(sums)}, with your variable and operator. That changes the order of the sum, and so its last digits.`,
    );
  if (extremes.length > 0)
    sentences.push(
      `Put ${directive(loop, 'simd reduction(max:NAME)')} before ${headsOf(extremes)}, with your variable, or with \`min\`. A NaN among the numbers may then go unnoticed.`,
    );
  if (others.length > 0) {
    const restrict = !isFortran(loop) && others.some((model) => has(model, 'possible-alias'));
    sentences.push(
      `Put ${directive(loop, 'simd')} before ${headsOf(others)}${restrict ? ', or declare the pointers `restrict`,' : ''} if the arrays never overlap. They did not in this run.`,
    );
  }
  if (compiler) sentences.push(`If a loop stays scalar, \`${compiler.explain}\` says why.`);
  return sentences.join(' ');
}

/** The flags also reach the loops that gain too little to be named, and those with narrow vectors. */
function savedByFlags(other: Modelled, worst: Modelled): number {
  const { loop, node } = other;
  if (loop.unclassified !== null || loop.producer !== worst.loop.producer) return 0;
  const gains =
    loop.vectorBits > 0 || (isVectoriserOff(loop) && isVectorisable(other) && !has(other, 'reduction'));
  return gains ? shareInCore(other, { vectorBits: node.core.vectorBits }) : 0;
}

export const notVectorised = loopRule(
  'not-vectorised',
  (worst, all) => ({
    title: all.length === 1 ? 'A hot loop is not vectorised' : 'Hot loops are not vectorised',
    symptom: ` that ${worst.loop.vectorBits > 0 ? 'adds' : 'computes'} one number at a time, where this processor's vectors hold ${lanesOf(worst.loop, worst.node.processor.vectorBits)}. ${
      has(worst, 'reduction')
        ? 'Its iterations share only a running sum or extreme.'
        : 'Its iterations are independent.'
    }`,
    fix: vectorFix(worst, all),
  }),
  savedByFlags,
);

export const slowDivision = loopRule('slow-division', ({ loop }) => {
  const title = 'A loop waits for divisions';
  const { invariantDivisions, divisions } = loop.mix;
  if (avoidableDivisions(loop) === 0)
    return {
      title,
      symptom: ` with ${plural(Math.ceil(loop.mix.integerDivisions), 'integer division')} in each iteration, by a number that does not change.`,
      fix: 'For an index that wraps round, compare and subtract in place of the remainder. Otherwise make the divisor a constant that the compiler knows, or a power of two with a mask.',
    };
  const count = plural(Math.max(1, Math.round(divisions)), 'division');
  const isInvariant = invariantDivisions > 0;
  const flag = compilerOf(loop)?.reciprocals;
  return {
    title,
    symptom: ` with ${count} in each iteration. ${isInvariant ? 'It divides by a number that does not change' : 'It divides several times by the same number'}, and a division takes several times as long as a multiplication.`,
    fix: `Compute the reciprocal once${isInvariant ? ', before the loop,' : ' in each iteration,'} and multiply by it.${flag ? ` \`${flag}\` lets the compiler do so.` : ''} The last digit of a result can change.`,
  };
});

function flushFix({ loop }: Modelled): string {
  const flag = compilerOf(loop)?.flush;
  if (flag) return `compile the main program with \`${flag}\``;
  return isFortran(loop)
    ? '`call ieee_set_underflow_mode(.false.)`, from ieee_arithmetic, in the main program before any parallel region'
    : 'call `_MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON)` and `_MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON)`, from pmmintrin.h, in main before any thread starts';
}

export const denormals = loopRule('denormals', (model) => {
  const { loop, node } = model;
  const cycles = Math.round((subnormalPenaltyNs(node) ?? 0) / node.core.times.cycle);
  return {
    title: 'A loop computes with subnormal numbers',
    symptom: `, and ${describeShare(loop.subnormalShare ?? 0)} of its samples hold a number below ${loop.elementBytes === 4 ? '1e-38' : '1e-308'}. An operation on one takes this processor ${cycles} more cycles.`,
    fix: `If such numbers may count as zero, ${flushFix(model)}. Otherwise rescale the quantity.`,
  };
});
