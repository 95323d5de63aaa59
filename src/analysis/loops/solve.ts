/**
 * From the few values that a sample kept to the addresses of its whole pass. The plan says what each kept value is, as
 * a sum of symbols, so each is a linear equation. Gaussian elimination is done once for each place in the loop.
 */
import { getOrCreate, memoised } from '../../model/collections.js';
import type { PassPlan, PlannedPoint, Sum } from '../../model/loop-plans.js';
import { GENERAL_REGISTERS } from '../../model/loop-samples.js';
import type { ModuleAddress } from '../../model/names.js';

/** By symbol, or by the position of a kept value. */
type Terms = Map<number, number>;
const CONSTANT = -1;
const NEGLIGIBLE = 1e-12;

/** The sum over `symbols` equals that over `values`. */
interface Equation {
  symbols: Terms;
  values: Terms;
}

function addTerms(into: Terms, from: Terms, factor: number): void {
  for (const [key, each] of from) {
    const total = (into.get(key) ?? 0) + factor * each;
    if (Math.abs(total) < NEGLIGIBLE) into.delete(key);
    else into.set(key, total);
  }
}

class Equations {
  /** Each lacks the pivots of those before it. */
  private readonly rows: (Equation & { pivot: number })[] = [];

  /** `sum` less what the equations explain of it; `values` is then minus that part. */
  private reduce([constant = 0, ...terms]: Sum): Equation {
    const rest: Equation = { symbols: new Map(), values: new Map([[CONSTANT, -constant]]) };
    for (let at = 0; at + 1 < terms.length; at += 2)
      rest.symbols.set(terms[at] as number, terms[at + 1] as number);
    for (const { pivot, symbols, values } of this.rows) {
      const factor = -(rest.symbols.get(pivot) ?? 0) / (symbols.get(pivot) as number);
      if (factor === 0) continue;
      addTerms(rest.symbols, symbols, factor);
      addTerms(rest.values, values, factor);
    }
    return rest;
  }

  /** `sum` equals the value at `position`, or zero. */
  add(sum: Sum, position: number | null): void {
    const equation = this.reduce(sum);
    if (position !== null) equation.values.set(position, 1);
    const [pivot] = [...equation.symbols].sort((a, b) => Math.abs(a[1]) - Math.abs(b[1]))[0] ?? [];
    if (pivot !== undefined) this.rows.push({ ...equation, pivot });
  }

  /** The same sum, over the positions of values; null if they don't determine it. */
  solve(sum: Sum | null | undefined): Sum | null {
    const rest = sum && this.reduce(sum);
    if (!rest || rest.symbols.size > 0) return null;
    const terms = [...rest.values].flatMap(([key, factor]) => (key === CONSTANT ? [] : [key, -factor]));
    return [-(rest.values.get(CONSTANT) ?? 0), ...terms];
  }
}

function evaluate(sum: Sum | null, values: readonly number[]): number {
  if (sum === null) return Number.NaN;
  let total = sum[0] as number;
  for (let at = 1; at < sum.length; at += 2)
    total += (values[sum[at] as number] as number) * (sum[at + 1] as number);
  return Math.round(total) + 0;
}

/** A negative number of 32 bits leaves the upper half of its register empty. */
const NEGATIVE_32 = { from: 2 ** 32 - 2 ** 24, to: 2 ** 32 };
const signed = (value: number): number =>
  value >= NEGATIVE_32.from && value < NEGATIVE_32.to ? value - NEGATIVE_32.to : value;

/** What one sample shows, by access; NaN where it does not. */
export interface Solved {
  addresses: number[];
  steps: number[];
  outerSteps: number[];
  /** The passes that follow this one before the loop ends. */
  passesLeft: number;
  /** If it follows a gather or a scatter: the bytes between that one's first two elements. */
  laneStep: number;
}

type Solution = (values: number[]) => Solved;

export class Solver {
  private readonly rowAt: Map<ModuleAddress, number>;
  private readonly solutions = new Map<string, Solution>();

  constructor(private readonly plan: PassPlan) {
    this.rowAt = new Map(plan.points.map(({ address }, row) => [address, row]));
  }

  pointAt(address: ModuleAddress): PlannedPoint | undefined {
    return this.plan.points[this.rowAt.get(address) ?? -1];
  }

  private prepare(address: ModuleAddress, places: readonly number[]): Solution {
    const { points, identities, products, accesses, counter } = this.plan;
    const cells = new Map<number, Sum>();
    for (const { changes } of points.slice(0, (this.rowAt.get(address) ?? -1) + 1))
      for (const [cell, sum] of changes) cells.set(cell, sum);
    const equations = new Equations();
    for (const [position, place] of places.entries()) {
      const cell = place < GENERAL_REGISTERS ? place : this.pointAt(place - GENERAL_REGISTERS)?.loads;
      const sum = cells.get(cell ?? -1);
      if (sum) equations.add(sum, position);
    }
    for (const identity of identities) equations.add(identity, null);
    const factors: (Sum | null)[][] = [];
    for (const [symbol, ...both] of products) {
      const solved = both.map((factor) => equations.solve(factor));
      if (!solved.includes(null)) equations.add([0, symbol, 1], places.length + factors.push(solved) - 1);
    }

    const addresses = accesses.map(
      (each) => equations.solve(each.address) ?? equations.solve(each.nextAddress),
    );
    const steps = accesses.map(({ step }) => equations.solve(step));
    const outerSteps = accesses.map(({ outerStep }) => equations.solve(outerStep));
    const [distance, step] = [equations.solve(counter?.distance), equations.solve(counter?.step)];
    const isLaneStep = (place: number): boolean =>
      place >= GENERAL_REGISTERS &&
      !this.pointAt(place - GENERAL_REGISTERS) &&
      this.pointAt(place - GENERAL_REGISTERS - 1) !== undefined;
    const laneStepAt = places.findIndex(isLaneStep);
    return (kept) => {
      const values = kept.map(signed);
      for (const [a = null, b = null] of factors) values.push(evaluate(a, values) * evaluate(b, values));
      const all = (sums: readonly (Sum | null)[]): number[] => sums.map((sum) => evaluate(sum, values));
      const passesLeft = Math.round(-evaluate(distance, values) / evaluate(step, values));
      return {
        addresses: all(addresses),
        steps: all(steps),
        outerSteps: all(outerSteps),
        laneStep: kept[laneStepAt] ?? Number.NaN,
        // A test for `<=` ends one past zero.
        passesLeft: passesLeft >= -1 && Number.isFinite(passesLeft) ? Math.max(0, passesLeft) : Number.NaN,
      };
    };
  }

  solve(address: ModuleAddress, places: readonly number[], values: number[]): Solved {
    return getOrCreate(this.solutions, `${address} ${places}`, () => this.prepare(address, places))(values);
  }
}

/** Ranks run the same loops, and so share the elimination. */
export const solverOf = memoised((plan: PassPlan) => new Solver(plan));

export interface Sample extends Solved {
  point: PlannedPoint;
  /** Its row among the process's loop samples, and its thread's. */
  row: number;
  thread: number;
  time: number;
  /** What it stands for; 0 in a burst. */
  ns: number;
  /** Since the sample in the row before, if that is the same burst's; else 0. */
  gapNs: number;
  subnormal: number;
}
