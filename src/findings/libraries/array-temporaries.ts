/** Fortran copies arrays into temporaries that the source does not show. */
import { lineKey } from '../../analysis/waits/summary.js';
import type { Rule } from '../rule.js';
import { predicted, weighWaste } from '../waste.js';
import { claimOf, describeWaste, type UseOf, wastesOf } from './shared.js';

function wordingOf({ statement, intrinsic }: UseOf<'array-temporaries'>): { doing: string; fix: string } {
  if (intrinsic !== null)
    return {
      doing: `making temporary arrays for ${intrinsic}`,
      fix: `Write a loop, or array sections, that index the original array in place of ${intrinsic}.`,
    };
  if (statement === 'append')
    return {
      doing: 'copying a whole array to add to its end',
      fix: 'Allocate the array ahead and count its elements, in place of `a = [a, x]`. When it is full, double it with MOVE_ALLOC.',
    };
  if (statement === 'call')
    return {
      doing: 'copying array sections to and from temporaries for a call',
      fix: 'Pass data that is in one piece: order the dimensions so that the section is `a(:, i)` and not `a(i, :)`, or pass the whole array and the bounds. A dummy argument of assumed shape, `x(:)`, needs no copy either.',
    };
  return {
    doing: 'copying temporary arrays for an expression',
    fix: 'If the array is on both sides of the assignment, assign to a second array and swap their roles. If the expression calls a function, pass it data that is in one piece, and have it fill an argument in place of returning an array.',
  };
}

export const arrayTemporaries: Rule<'array-temporaries'> = (facts) => {
  const all = wastesOf(facts, 'array-temporaries', () => 1);
  // A temporary that is only allocated and computed into saves no copy, and is a matter of allocation.
  const copying = new Set(all.filter(({ use }) => use.isCopy).map(({ location }) => lineKey(location)));
  const waste = weighWaste(
    facts,
    all.filter(({ location }) => copying.has(lineKey(location))),
  );
  if (waste === null) return [];
  const { rows } = waste.sites[0];
  const { doing, fix } = wordingOf((rows.find(({ use }) => use.isCopy) ?? rows[0]).use);
  return [
    {
      id: 'array-temporaries',
      title: 'Arrays are copied into hidden temporaries',
      evidence: [
        ...describeWaste(waste, () => doing),
        predicted('the copies and their allocation go, and the arithmetic stays'),
      ].join('\n'),
      fix: `${fix} gfortran's \`-Warray-temporaries\` lists every such line.`,
      ...claimOf(waste),
    },
  ];
};
