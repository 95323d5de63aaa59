/** Calls of the maths library that the code itself shows to be needless. All others are taken to be needed. */
import type { Rule } from '../rule.js';
import { predicted, weighWaste } from '../waste.js';
import { claimOf, describeWaste, type Language, languageOf, type UseOf, wastesOf } from './shared.js';

/** Of the time of one pow. The processor does either in one instruction, and multiplications cost next to nothing. */
const SQUARE_ROOT_SHARE = 0.1;
const DIVISION_SHARE = 0.05;

function savedShare({ exponent }: UseOf<'math-calls'>): number {
  if (exponent === null) return 1;
  return 1 - (Number.isInteger(exponent) ? 0 : SQUARE_ROOT_SHARE) - (exponent < 0 ? DIVISION_SHARE : 0);
}

/** `x * sqrt(x)` for 1.5. Fortran's compilers multiply out a whole exponent themselves. */
export function spellPower(exponent: number, language: Language | null): string {
  const whole = Math.floor(Math.abs(exponent));
  const factors: string[] = language === 'Fortran' && whole > 1 ? [`x**${whole}`] : Array(whole).fill('x');
  if (!Number.isInteger(exponent)) factors.push('sqrt(x)');
  const product = factors.join(' * ') || '1';
  if (exponent >= 0) return product;
  return factors.length > 1 ? `1 / (${product})` : `1 / ${product}`;
}

export const mathCalls: Rule<'math-calls'> = (facts) => {
  const waste = weighWaste(facts, wastesOf(facts, 'math-calls', savedShare));
  if (waste === null) return [];
  const [{ location, rows }] = waste.sites;
  const { name, exponent } = rows[0].use;
  const language = languageOf(location);
  const wording =
    exponent === null
      ? {
          title: `A loop repeats the same call of ${name}`,
          doing: `in ${name}, whose arguments are the same in every iteration`,
          fix: `Call ${name} once before the loop, and keep its result in a variable.`,
          gain: 'The gain is a ceiling: a loop of few iterations gains less.',
        }
      : {
          title: `${name} is called for a simple power`,
          doing: `in ${name}, raising to the constant power ${exponent}`,
          fix: `Write \`${spellPower(exponent, language)}\` in place of ${language === 'Fortran' ? `the real exponent ${exponent.toFixed(1)}` : `\`${name}(x, ${exponent})\``}. The last digits of the result may change.`,
          gain: predicted(
            Number.isInteger(exponent)
              ? 'multiplying takes next to no time'
              : `a square root takes a tenth of the time of ${name}`,
          ),
        };
  const change = language ? wording.fix : `This needs a change to the program's source. ${wording.fix}`;
  return [
    {
      id: 'math-calls',
      title: wording.title,
      evidence: [...describeWaste(waste, () => wording.doing), wording.gain].join('\n'),
      fix: change,
      ...claimOf(waste),
    },
  ];
};
