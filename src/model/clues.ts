/** What the code at an address shows to be avoidable. It is found with the names, and kept with them. */
export type Clue =
  /** A call of pow whose exponent is a constant. */
  | { kind: 'constant-exponent'; name: string; exponent: number }
  /** A call of a maths function whose arguments are the same in every iteration of the loop round it. */
  | { kind: 'invariant-call'; name: string }
  /** A copy, or a call, in a Fortran statement that asks for no copy: a CALL, or an assignment of an expression. */
  | { kind: 'temporary'; statement: 'call' | 'expression' };
