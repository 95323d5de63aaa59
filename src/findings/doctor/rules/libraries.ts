/** What a list of a program's libraries shows before it is run. */
import { codeKindOf } from '../../../model/code-kinds.js';
import { groupBy } from '../../../model/collections.js';
import { describeList } from '../../../model/wording.js';
import type { DoctorRule } from '../problem.js';
import { LIBRARY_NOT_FOUND, TWO_OPENMP_FIX } from '../signatures/build.js';
import { STUB_LIBRARY } from '../signatures/driver.js';
import { CUPTI_NOT_FOUND } from '../signatures/profilers.js';

const GPU_START_FAILURES = ['no-gpu', 'driver-too-old'];

export const stubLibrary: DoctorRule = (evidence) => {
  const loaded = evidence.first(
    'library',
    ({ name, path }) => /^lib(?:cuda|nvidia-ml)\./.test(name) && /\/stubs\//.test(path ?? ''),
  );
  const onPath = evidence.first(
    'variable',
    ({ name, value }) => name === 'LD_LIBRARY_PATH' && /cuda.*\/stubs\b/i.test(value),
  );
  const failure = GPU_START_FAILURES.map((name) => evidence.message(name)).find(Boolean);
  if (evidence.message(STUB_LIBRARY.id) || !(loaded || (onPath && failure))) return null;
  return {
    ...STUB_LIBRARY,
    severity: 'failure',
    certainty: loaded ? 'certain' : 'likely',
    seen: [failure, loaded, onPath],
  };
};

export const missingLibraries: DoctorRule = (evidence) => {
  // The driver's libraries are rightly absent from a login node.
  const missing = evidence
    .all('library')
    .filter(({ name, path }) => path === null && !/^lib(?:cuda|nvidia-ml)\./.test(name));
  const cupti = missing.find(({ name }) => name.startsWith('libcupti'));
  if (cupti) return { ...CUPTI_NOT_FOUND, severity: 'failure', certainty: 'certain', seen: [cupti] };
  if (missing.length === 0) return null;
  return {
    ...LIBRARY_NOT_FOUND,
    severity: 'failure',
    certainty: 'certain',
    seen: [evidence.message(LIBRARY_NOT_FOUND.id), ...missing],
    cause: `The library path lacks ${describeList(missing.map(({ name }) => name))}, so the program can't start.`,
  };
};

export const twoOpenMpRuntimes: DoctorRule = (evidence) => {
  const runtimes = evidence.all('library').filter(({ name }) => codeKindOf(name) === 'openmp');
  // NVHPC and conda install libgomp.so.1 as another name for their own runtime.
  const real = runtimes.filter(
    ({ name, path }) => !(name.startsWith('libgomp') && /hpc_sdk|nvhpc|conda/.test(path ?? '')),
  );
  const rivals = [...groupBy(real, ({ program, origin }) => program ?? origin.file).values()].find(
    (all) => new Set(all.map(({ name }) => /^[a-z]+/.exec(name)?.[0])).size > 1,
  );
  if (rivals === undefined || evidence.message('two-openmp-runtimes')) return null;
  return {
    id: 'two-openmp-runtimes',
    title: 'Two OpenMP runtimes are loaded in one process',
    severity: 'slowdown',
    certainty: 'likely',
    seen: rivals,
    cause: `The program loads ${describeList(rivals.map(({ name }) => name))}. If both are used, each starts its own threads, and neither knows of the other's.`,
    fix: TWO_OPENMP_FIX,
    explains: ['oversubscribed'],
  };
};
