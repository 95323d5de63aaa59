/** The interpreters that tests and benchmarks run. scripts/install-conda-packages.sh installs conda-forge's. */
import { homedir } from 'node:os';
import { join } from 'node:path';

export interface Python {
  name: string;
  path: string;
}

export function condaProgram(environment: string, program: string): string {
  return join(homedir(), '.cache/ranklens-test', environment, 'bin', program);
}

export function condaPython(version: string, environment = `python-${version}`): Python {
  return { name: `conda-forge's ${version}`, path: condaProgram(environment, 'python') };
}

export const DEBIAN_PYTHON: Python = { name: "Debian's 3.11", path: '/usr/bin/python3' };

/** What `npm test` installs. */
export const USUAL_PYTHONS: readonly Python[] = [
  condaPython('3.9'),
  DEBIAN_PYTHON,
  condaPython('3.12', 'openmpi'),
  condaPython('3.14'),
];

/** Every version that the collector reads. A `t` marks a free-threaded build. */
export const ALL_PYTHONS: readonly Python[] = [
  ...['3.9', '3.10', '3.11', '3.12', '3.13', '3.14', '3.13t', '3.14t'].map((version) => condaPython(version)),
  DEBIAN_PYTHON,
];
