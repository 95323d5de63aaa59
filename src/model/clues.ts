/** Of a Fortran statement: it only calls a procedure, assigns the result of arithmetic, or is `a = [a, x]`. */
export const STATEMENT_KINDS = ['call', 'expression', 'append'] as const;
export type StatementKind = (typeof STATEMENT_KINDS)[number];

export type MathClue =
  /** A call of pow whose exponent is a constant. */
  | { kind: 'constant-exponent'; name: string; exponent: number }
  /** A call of a maths function whose arguments are the same in every iteration of the loop round it. */
  | { kind: 'invariant-call'; name: string }
  /** A call of pow whose exponent is an integer variable. With a base of -1 it only gives a sign. */
  | { kind: 'integer-exponent'; name: string; isSign: boolean };

/** What the code at an address shows to be avoidable. It is found with the names, and kept with them. */
export type Clue =
  | MathClue
  /** A copy, or a call, in a Fortran statement that asks for no copy. */
  | { kind: 'temporary'; statement: StatementKind };

/** Beyond it, a chain of multiplications is neither easy to write nor as exact. */
export const MAX_EXPONENT = 16;
