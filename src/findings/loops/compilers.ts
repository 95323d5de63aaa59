/** The words of a fix, for the language of a loop and the compiler that built it. */
import type { LoopCode } from '../../model/loops.js';
import { languageOf } from '../language.js';
import { type Change, type Core, type DecodedLoop, isOwnSum } from './core.js';

export function isFortran({ producer, location }: LoopCode): boolean {
  return languageOf(location) === 'Fortran' || /fortran|\bflang\b|\bF90\b/i.test(producer ?? '');
}

interface Compiler {
  /** Of DW_AT_producer. */
  pattern: RegExp;
  /** Vectorise for the processor that builds the code. */
  vectorise: string;
  /** Obey `omp simd` without threads. */
  simd: string;
  /** Needed besides for a maximum or a minimum. */
  extremes?: string;
  /** Say why a loop was not vectorised. */
  explain: string;
  /** Multiply by reciprocals. */
  reciprocals: string;
  /** Flush subnormal numbers to zero, and change nothing else. */
  flush: string | null;
}

/** Intel's, NVIDIA's and Cray's name clang or LLVM too, so they come first. */
const COMPILERS: Compiler[] = [
  {
    pattern: /\bIntel\b/,
    vectorise: '-O3 -xHost',
    simd: '-qopenmp-simd',
    explain: '-qopt-report',
    reciprocals: '-no-prec-div',
    flush: '-ftz',
  },
  {
    pattern: /\b(nvfortran|nvc|NVC|NVF90|PGI|PGF90|PGC)\b/,
    vectorise: '-fast -tp=host',
    simd: '-mp',
    explain: '-Minfo=vect',
    reciprocals: '-Mfprelaxed=div',
    flush: '-Mflushz -Mdaz',
  },
  {
    pattern: /\b(clang|flang)\b/i,
    vectorise: '-O3 -march=native',
    simd: '-fopenmp-simd',
    extremes: '-fno-honor-nans -fno-signed-zeros',
    explain: '-Rpass-analysis=loop-vectorize',
    reciprocals: '-freciprocal-math',
    flush: null,
  },
  {
    pattern: /^GNU /,
    vectorise: '-O3 -march=native',
    simd: '-fopenmp-simd',
    explain: '-fopt-info-vec-missed',
    reciprocals: '-freciprocal-math',
    flush: null,
  },
];

/** Null for a compiler whose flags are not known here, and for code without debug information. */
export function compilerOf({ producer }: LoopCode): Compiler | null {
  return COMPILERS.find(({ pattern }) => pattern.test(producer ?? '')) ?? null;
}

/** An OpenMP directive, in backquotes. */
export function directive(loop: LoopCode, words: string): string {
  return `\`${isFortran(loop) ? '!$omp' : '#pragma omp'} ${words}\``;
}

/** GCC records its options. Before -O3, it vectorises nothing, or from version 12 only loops of a fitting length. */
export function isVectoriserOff({ producer }: LoopCode): boolean {
  const options = producer?.split(' ') ?? [];
  const choice = options.findLast((option) => /^-f(no-)?tree-(loop-)?vectorize$/.test(option));
  if (choice !== undefined) return choice.startsWith('-fno-');
  const level = options.findLast((option) => /^-O\w*$/.test(option));
  return options[0] === 'GNU' && level !== undefined && !/^-O([3-9]|fast)$/.test(level);
}

/** The options that turn vectors off, whatever else is given. */
export function vetoesOf({ producer }: LoopCode): string[] {
  return (producer?.split(' ') ?? []).filter((option) =>
    /^-(fno-(tree-(loop-)?)?vectorize|no-vec)$/.test(option),
  );
}

/** A swap gives a loop unit strides. If it is simple, a compiler then vectorises it, for the instructions that it may use. */
export function swapping(loop: DecodedLoop, core: Core): Change {
  const { mix, dependences, instructionSet } = loop;
  const isSimple =
    mix.branches + mix.calls + mix.integerDivisions === 0 &&
    dependences.every((each) => each.kind === 'possible-alias' || isOwnSum(each));
  if (!isSimple || compilerOf(loop) === null || isVectoriserOff(loop)) return { swapsLoops: true };
  return { swapsLoops: true, vectorBits: instructionSet === 'sse' ? 128 : core.vectorBits };
}
