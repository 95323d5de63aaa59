/** Calls of the maths library that the code itself shows to be needless. All others are taken to be needed. */
import type { MathClue } from '../../model/clues.js';
import { describeList } from '../../model/wording.js';
import { type Language, languageOf } from '../language.js';
import type { Rule } from '../rule.js';
import { predicted, weighWaste } from '../waste.js';
import { claimOf, describeWaste, wastesOf } from './shared.js';

/** Of the time of one pow. The processor does either in one instruction, and multiplications cost next to nothing. */
const SQUARE_ROOT_SHARE = 0.1;
const DIVISION_SHARE = 0.05;

const DIGITS = 'The last digits of the result may change.';

function savedShare(clue: MathClue): number {
  if (clue.kind !== 'constant-exponent') return 1;
  const { exponent } = clue;
  return 1 - (Number.isInteger(exponent) ? 0 : SQUARE_ROOT_SHARE) - (exponent < 0 ? DIVISION_SHARE : 0);
}

/** A longer product is written with `x2` and `x4`. */
const MAX_PLAIN_FACTORS = 4;

function factorsOf(whole: number): string[] {
  const times = (count: number, factor: string): string[] => Array(Math.floor(count)).fill(factor);
  if (whole <= MAX_PLAIN_FACTORS) return times(whole, 'x');
  return [...times(whole / 4, 'x4'), ...times((whole % 4) / 2, 'x2'), ...times(whole % 2, 'x')];
}

/** `x * sqrt(x)` for 1.5. Fortran's compilers multiply out a whole exponent themselves. */
export function spellPower(exponent: number, language: Language | null): string {
  const whole = Math.floor(Math.abs(exponent));
  const factors = language === 'Fortran' && whole > 1 ? [`x**${whole}`] : factorsOf(whole);
  if (!Number.isInteger(exponent)) factors.push('sqrt(x)');
  const product = factors.join(' * ') || '1';
  if (exponent >= 0) return product;
  return factors.length > 1 ? `1 / (${product})` : `1 / ${product}`;
}

function wordingOf(
  clue: MathClue,
  language: Language | null,
): Record<'title' | 'doing' | 'fix' | 'gain', string> {
  const { name } = clue;
  const isFortran = language === 'Fortran';
  if (clue.kind === 'invariant-call')
    return {
      title: `A loop repeats the same call of ${name}`,
      doing: 'whose arguments are the same in every iteration',
      fix: `Call ${name} once before the loop, and keep its result in a variable.`,
      gain: 'The gain is a ceiling: a loop of few iterations gains less.',
    };
  if (clue.kind === 'constant-exponent') {
    const { exponent } = clue;
    const now = isFortran ? `the real exponent ${exponent.toFixed(1)}` : `\`${name}(x, ${exponent})\``;
    const power = spellPower(exponent, language);
    const squares = power.includes('x4') ? ', with `x2 = x * x` and `x4 = x2 * x2`' : '';
    return {
      title: `${name} is called for a simple power`,
      doing: `raising to the constant power ${exponent}`,
      fix: `Write \`${power}\` in place of ${now}${squares}. ${DIGITS}`,
      gain: predicted(
        Number.isInteger(exponent)
          ? 'multiplying takes next to no time'
          : `a square root takes a tenth of the time of ${name}`,
      ),
    };
  }
  if (clue.isSign)
    return {
      title: `${name} is called for a sign`,
      doing: 'raising -1 to an integer power',
      fix: `Write \`${isFortran ? '1 - 2*modulo(n, 2)' : 'n % 2 ? -1 : 1'}\`, or flip a variable's sign in each iteration.`,
      gain: predicted('choosing a sign takes next to no time'),
    };
  const multiply = isFortran
    ? 'Leave the exponent an integer, `x**n`'
    : 'Multiply, as `__builtin_powi(x, n)` does';
  return {
    title: `${name} is called for an integer power`,
    doing: 'whose exponent is an integer variable',
    fix: `${multiply}. If the exponent counts up in a loop, keep a running product. ${DIGITS}`,
    gain: 'The gain is a ceiling: large exponents gain less.',
  };
}

export const mathCalls: Rule<'math-calls'> = (facts) => {
  const waste = weighWaste(
    facts,
    wastesOf(facts, 'math-calls', ({ clue }) => savedShare(clue)),
  );
  if (waste === null) return [];
  const [{ location, rows }] = waste.sites;
  const { clue } = rows[0].use;
  const language = languageOf(location);
  const { title, doing, fix, gain } = wordingOf(clue, language);
  const exponents = new Set(rows.flatMap(({ use }) => ('exponent' in use.clue ? use.clue.exponent : [])));
  const others = [...exponents].slice(1).map(String);
  const alike =
    'exponent' in clue && others.length > 0
      ? ` Do the same for the line's power of ${describeList(others, 3)}.`
      : '';
  return [
    {
      id: 'math-calls',
      title,
      evidence: [...describeWaste(waste, () => `in ${clue.name}, ${doing}`), gain].join('\n'),
      fix: `${language ? '' : "This needs a change to the program's source. "}${fix}${alike}`,
      ...claimOf(waste),
    },
  ];
};
