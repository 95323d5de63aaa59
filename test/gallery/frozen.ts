/** The frozen recordings that several suites judge. */
import { join } from 'node:path';
import { frozen } from '../support/frozen.js';
import { compile, DEBIAN_OPEN_MPI, launch } from '../support/mpi.js';
import { sharedPath } from '../support/needs.js';
import { record } from '../support/programs.js';
import { ROOT } from '../support/ranklens.js';
import { type Example, prepare, type Twin } from './example.js';

const { env } = DEBIAN_OPEN_MPI;

/** In megabytes. Only the examples that make a million calls reach it. */
const SMALL_TIMELINE = ['--budget', '1'];

export function frozenExample(example: Example, twin: Twin): Promise<string> {
  const name = [example.source, ...(example.label?.split(' ') ?? [])].join('-');
  return frozen(`examples/${name}.${twin}`, async () => (await prepare(example, twin, SMALL_TIMELINE))());
}

export const LAMMPS_RUNS = {
  melt: ['melt.lmp'],
  'half-empty': ['half-empty.lmp'],
  'half-empty-balanced': ['half-empty.lmp', '-var', 'bal', '1'],
};

export function frozenLammps(name: keyof typeof LAMMPS_RUNS): Promise<string> {
  const [deck, ...args] = LAMMPS_RUNS[name];
  const command = ['lmp', '-log', 'none', '-in', sharedPath(`workloads/${deck}`), ...args];
  return frozen(`lammps/${name}`, () => record(launch(DEBIAN_OPEN_MPI, 2, command), { env }));
}

export const PLANTED_WAITS = join(ROOT, 'test/waits/programs/planted.c');

export function frozenPlantedWaits(): Promise<string> {
  return frozen('waits/planted', async () => {
    const program = await compile(DEBIAN_OPEN_MPI, PLANTED_WAITS);
    return record(launch(DEBIAN_OPEN_MPI, 2, [program]), { env });
  });
}
