/** Reads just enough of a Fortran statement to tell that it asks for no copy of an array. */
import type { StatementKind } from '../../model/clues.js';

const FIXED_FORM = /\.(f|for|ftn|fpp|f77)$/i;
export const FORTRAN_FILE = /\.(f|for|ftn|fpp|f\d\d)$/i;

const STRINGS = /'[^']*'|"[^"]*"/g;
/** They only open or close a block, and may share a line with the statement that counts. */
const STRUCTURE = /^((\w+:)?do(\d*,?\w+=.*,.*|while\(\))?|end(do|if)\w*|else|(else)?if\(\)then|continue|)$/;
/** Intrinsics whose result is a copy of the argument, or of a part of each element. */
const COPYING_INTRINSIC =
  /^(cshift|eoshift|reshape|spread|transpose|pack|unpack|transfer|merge|real|dble|dreal|aimag|dimag|d?cmplx|int)\(/;

const APPENDING = /^([\w%()]+)=(\[|\(\/)\1,/;

/** Without comments, the contents of strings, or blanks. Null for a line with no code. */
function codeOf(line: string, isFixedForm: boolean): string | null {
  if (line.startsWith('#') || (isFixedForm && /^[c*!]/i.test(line))) return null;
  const marked = isFixedForm ? line.replace(/^( {5}[^\s0]|\t[1-9])/, '&') : line;
  return marked.replace(STRINGS, "''").replace(/!.*/, '').replace(/\s/g, '').toLowerCase() || null;
}

/** The statement that `lines[index]` is part of. Null if it may go on beyond the lines. */
function joinContinued(lines: readonly string[], index: number, isFixedForm: boolean): string | null {
  const statements: { text: string; last: number }[] = [];
  let isOpen = false;
  for (const [at, line] of lines.entries()) {
    const code = codeOf(line, isFixedForm);
    if (code === null && at === index) return null;
    if (code === null) continue;
    const previous = isOpen || code.startsWith('&') ? statements.pop() : undefined;
    statements.push({ text: (previous?.text ?? '') + code.replace(/^&|&$/g, ''), last: at });
    isOpen = code.endsWith('&');
  }
  const at = statements.findIndex(({ last }) => last >= index);
  return at > 0 && at < statements.length - 1 ? (statements[at]?.text ?? null) : null;
}

/** What is inside more than `depth` brackets is left out: at depth 0, `a(i,:)+b` is `a()+b`. */
function outline(text: string, depth = 0): string {
  let level = 0;
  let kept = '';
  for (const character of text) {
    if (character === ')' || character === ']') level--;
    if (level <= depth) kept += character;
    if (character === '(' || character === '[') level++;
  }
  return kept;
}

function kindOfAssignment(statement: string): StatementKind | null {
  if (APPENDING.test(statement)) return 'append';
  const shape = /^[\w%()[\]]+=([^=>].*)$/.exec(outline(statement))?.[1];
  if (shape === undefined || /^(where|forall)\(/.test(statement) || /''|\/\//.test(shape)) return null;
  if (/[\w)][-+*/]/.test(shape.replace(/\d\.?[de][-+]\d/g, '0'))) return 'expression';
  // One name with a section among its arguments, and none of its own, is a function: `norm(a(i,:))`.
  const value = statement.slice(statement.indexOf('=') + 1);
  const isFunction = /^\w+\(\)$/.test(shape) && value.includes(':') && !outline(value, 1).includes(':');
  return isFunction && !COPYING_INTRINSIC.test(value) ? 'call' : null;
}

function kindOf(labelled: string): StatementKind | null {
  let statement = labelled.replace(/^\d+/, '');
  if (/^if\(\)[^=]/.test(outline(statement))) {
    let [end, level] = ['if('.length, 1];
    for (; level > 0 && end < statement.length; end++)
      level += Number(statement[end] === '(') - Number(statement[end] === ')');
    statement = statement.slice(end);
  }
  return /^call[\w%()]+$/.test(outline(statement)) ? 'call' : kindOfAssignment(statement);
}

/** Null if the line holds a statement that may be a copy by design, or one that is not understood. */
export function kindOfLine(lines: readonly string[], index: number, file: string): StatementKind | null {
  const statements = joinContinued(lines, index, FIXED_FORM.test(file))?.split(';') ?? [];
  const kinds = statements.filter((each) => !STRUCTURE.test(outline(each).replace(/^\d+/, ''))).map(kindOf);
  if (kinds.includes(null)) return null;
  return kinds.includes('call') ? 'call' : (kinds[0] ?? null);
}
