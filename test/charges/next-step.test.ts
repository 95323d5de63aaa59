import { describe, expect, it } from 'vitest';
import { sumByCode } from '../../src/analysis/code-sums.js';
import { emptySummary } from '../../src/analysis/summary.js';
import { describeNextStep } from '../../src/output/own-code/next-step.js';
import { describeOwnCode } from '../../src/output/own-code/section.js';
import { drawnProfile } from './drawn.js';

function nextStepOf(seconds: Record<string, number>, findings = []) {
  const { profile } = drawnProfile(
    Object.entries(seconds).map(([stack, each]) => ({ stack, ns: each * 1e9 })),
  );
  const summary = { ...emptySummary(), ...sumByCode([profile], 0) };
  const { nextStep } = describeOwnCode({ summary, findings, judgedSeconds: 10 });
  return nextStep && describeNextStep(nextStep);
}

describe('the next step', () => {
  const solve = 'app:_start libc.so.6:__libc_start_main app:main app:step app:solve#solve.c';

  it("is the hot path through the user's functions, and what its time is", () => {
    const run = {
      [solve]: 2,
      [`${solve} libopenblas.so.0:dgemm_`]: 6,
      'app:main': 2,
      'app:main MPI:MPI_Wait': 1,
    };
    const [heading, path, limit] = nextStepOf(run);
    expect(heading).toBe('Next step: solve (solve.c:1) has 80% of the computing time');
    expect(path).toBe('Hot path: main > step > solve');
    expect(limit).toMatch(/^75% of that is BLAS\/LAPACK \(OpenBLAS\), mostly through dgemm_\./);
  });

  it("follows the main thread, and not an OpenMP worker's short stack", () => {
    expect(nextStepOf({ [solve]: 1, 'libgomp.so.1:?1 app:solve#solve.c': 19 })[1]).toBe(
      'Hot path: main > step > solve',
    );
  });

  it("leaves out a stripped program's addresses, and sums a library over its callers", () => {
    const fft = (name: string) => `app:?1 app:?2 app:?${name} libfftw3.so.3:fftw_execute`;
    const [heading, ...details] = nextStepOf({ [fft('3')]: 4, [fft('4')]: 3, 'app:?1': 3 });
    expect(heading).toContain('app+0x3 has 40%');
    expect(details).toEqual([expect.stringContaining('70% of the computing time')]);
  });

  it('says when no function stands out', () => {
    const flat = Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`app:f${at}`, 1]));
    expect(nextStepOf(flat)[0]).toContain('spread thinly');
  });

  it('is left out beside findings, and for a handful of samples', () => {
    expect(nextStepOf({ [solve]: 5 }, [{ id: 'load-imbalance' }])).toBeNull();
    expect(nextStepOf({ [solve]: 0.02 })).toBeNull();
  });
});
