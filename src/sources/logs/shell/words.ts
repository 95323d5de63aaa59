/** The value of a shell word, as far as the text alone tells it. Nothing is executed. */
import type { ArithmeticExpression, ParameterExpansionPart, Word, WordPart } from 'unbash';

export type Lookup = (name: string) => string | undefined;

/** A longer one is left unknown, which bounds the depth of the recursion. */
const MAX_EXPRESSION_LENGTH = 1000;

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => Math.trunc(a / b),
};

/** NaN where it is not known. */
function calculate(expression: ArithmeticExpression | undefined, lookup: Lookup): number {
  if (expression?.type === 'ArithmeticGroup') return calculate(expression.expression, lookup);
  if (expression?.type === 'ArithmeticWord') {
    const name = expression.value.replace(/^\$\{?|\}$/g, '');
    return Number(/^\d+$/.test(expression.value) ? name : lookup(name) || Number.NaN);
  }
  if (expression?.type !== 'ArithmeticBinary') return Number.NaN;
  const operate = ARITHMETIC[expression.operator];
  return operate?.(calculate(expression.left, lookup), calculate(expression.right, lookup)) ?? Number.NaN;
}

function expandParameter(part: ParameterExpansionPart, lookup: Lookup): string {
  const { operation, prefix, index } = part;
  const keepsValue =
    operation === undefined || (operation.type === 'Default' && !operation.operator.includes('+'));
  return (keepsValue && prefix === undefined && index === undefined && lookup(part.parameter)) || part.text;
}

function expandPart(part: WordPart, lookup: Lookup): string {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return part.value;
    case 'DoubleQuoted':
      return part.parts.map((inner) => expandPart(inner, lookup)).join('');
    case 'SimpleExpansion':
      return lookup(part.text.slice(1)) ?? part.text;
    case 'ParameterExpansion':
      return expandParameter(part, lookup);
    case 'ArithmeticExpansion': {
      const value =
        part.text.length > MAX_EXPRESSION_LENGTH ? Number.NaN : calculate(part.expression, lookup);
      return Number.isFinite(value) ? String(value) : part.text;
    }
    default:
      return part.text;
  }
}

/** What is not known stays as it was written. */
export function expand(word: Word, lookup: Lookup): string {
  return word.parts?.map((part) => expandPart(part, lookup)).join('') ?? word.value;
}

/** A variable outside quotes gives a word for each of its own. */
export function expandToWords(word: Word, lookup: Lookup): string[] {
  const value = expand(word, lookup);
  const isSplit = /^\$\{?\w+\}?$/.test(word.text);
  return isSplit ? value.split(/\s+/).filter(Boolean) : [value];
}
