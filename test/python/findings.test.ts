import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { analysePython } from '../../src/analysis/python-time.js';
import { drawnProfile } from '../charges/drawn.js';
import { frozenReport } from '../support/frozen.js';
import { DEBIAN_OPEN_MPI, launch } from '../support/mpi.js';
import { needs, needsShared, sharedPath } from '../support/needs.js';
import { record } from '../support/programs.js';
import { DEBIAN_PYTHON, USUAL_PYTHONS } from '../support/pythons.js';
import { jsonReport } from '../support/ranklens.js';

const NUMPY = '/venv/lib/python3.11/site-packages/numpy/core/_multiarray_umath.cpython-311.so';
const ONE_THREAD = { OMP_NUM_THREADS: '1' };
const script = (name) => join(import.meta.dirname, 'programs', name);
const secondsOf = ({ budget }, kind) => budget.find((part) => part.kind === kind)?.seconds ?? 0;

describe('the share of a function that steps through values', () => {
  /** From the samples in bytecode, in the interpreter's functions, and in NumPy. */
  function shareOf(bytecode: number, interpreter: number, numPy: number, file = 'a.py'): number {
    const samples = [
      ...Array(bytecode).fill(`${file}:f`),
      ...Array(interpreter).fill(`${file}:f python3:?1`),
      ...Array(numPy).fill(`${file}:f python3:?1 ${NUMPY}:?2`),
    ].map((stack) => ({ stack, ns: 1 }));
    const lines = analysePython([drawnProfile(samples).profile])?.interpreted ?? [];
    return lines.reduce((sum, { ns }) => sum + ns, 0) / samples.length;
  }

  it.each([
    ['plain numbers', [45, 55, 0], 1],
    ["NumPy's scalars", [14, 33, 53], 1],
    ['tiny arrays', [2, 38, 60], 1],
    ['one call of sorted', [0, 100, 0], 0],
    ['arrays of a few thousand', [3, 16, 81], 0],
    ['large arrays', [1, 1, 198], 0],
  ])('on %s', (_, [bytecode, interpreter, numPy], share) => {
    expect(shareOf(bytecode, interpreter, numPy)).toBeCloseTo(share);
  });

  it('is none in an installed package', () => {
    expect(shareOf(45, 55, 0, '/venv/lib/python3.11/site-packages/solver/scf.py')).toBe(0);
  });
});

describe('a frozen run of', () => {
  const reportOf = (name) =>
    frozenReport(`python/${name}`, () => record([DEBIAN_PYTHON.path, script(name)], { env: ONE_THREAD }));

  it('threads that take turns names the GIL and the imports, and gains all their time', async () => {
    const report = await reportOf('turns.py');
    const [first, ...others] = report.findings;
    expect(first).toMatchObject({ id: 'interpreter-bound', location: { function: 'work' } });
    expect(first.evidence).toContain('for the GIL');
    expect(first.recoverableSeconds / report.run.elapsedSeconds).toBeGreaterThan(0.75);
    expect(others).toEqual([]);
    expect(secondsOf(report, 'gil-wait')).toBeGreaterThan(secondsOf(report, 'interpreter'));
    expect(secondsOf(report, 'imports')).toBeGreaterThan(0);
  });

  it('calls on whole arrays, lists and texts has no finding', async () => {
    expect((await reportOf('whole_arrays.py')).findings).toEqual([]);
  });
});

describe.skipIf(!needsShared('programs/jacobi.py'))('a frozen run of a heat equation', () => {
  const reportOf = (mode) =>
    frozenReport(`python/jacobi.py-${mode}`, () =>
      record(launch(DEBIAN_OPEN_MPI, 2, [DEBIAN_PYTHON.path, sharedPath('programs/jacobi.py'), mode]), {
        env: { ...DEBIAN_OPEN_MPI.env, ...ONE_THREAD },
      }),
    );
  const atLoop = { id: 'interpreter-bound', location: { function: 'energy_loop', line: 17 } };

  it('leads with its Python loop, and predicts what NumPy saves', async () => {
    const [slow, fast] = [await reportOf('slow'), await reportOf('fast')];
    expect(slow.findings[0]).toMatchObject({ ...atLoop, culpritRanks: [0, 1] });
    const saved = slow.run.elapsedSeconds - fast.run.elapsedSeconds;
    expect(Math.abs(slow.findings[0].recoverableSeconds / saved - 1)).toBeLessThan(0.25);
    expect(fast.findings.map(({ id }) => id)).not.toContain('interpreter-bound');
  });

  it('places an imbalance in that loop too', async () => {
    const [first, second] = (await reportOf('imb')).findings;
    expect(first).toMatchObject({ ...atLoop, culpritRanks: [0] });
    expect(second).toMatchObject({ id: 'load-imbalance', location: { function: 'energy_loop' } });
  });
});

for (const { name, path } of USUAL_PYTHONS) {
  it.skipIf(!needs(path))(`sees threads of ${name} wait for the GIL`, async () => {
    expect(secondsOf(await jsonReport(await record([path, script('turns.py')])), 'gil-wait')).toBeGreaterThan(
      0,
    );
  });
}
