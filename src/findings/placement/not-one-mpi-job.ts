/** The launcher started several processes, but the MPI library did not understand it, and each ran alone. */
import { NOWHERE } from '../../model/finding.js';
import { type Launcher, launcherOf, launcherPlace } from '../../model/launcher.js';
import type { ProcessInfo } from '../../model/process.js';
import { ranksOf } from '../job-gain.js';
import type { Rule } from '../rule.js';

const LAUNCHER_NAMES: Record<Launcher, string> = {
  'open-mpi-4': "Open MPI's mpirun",
  'open-mpi-5': "Open MPI's mpirun",
  hydra: "MPICH's mpiexec",
  'intel-mpi': "Intel MPI's mpirun",
  srun: 'srun',
  other: 'The launcher',
  none: 'The launcher',
};

function isAlone(process: ProcessInfo): boolean {
  return process.world?.place?.size === 1 && (launcherPlace(process)?.size ?? 1) > 1;
}

/** `isOpenMpi` is of the program, and null when that is not known. */
export function adviseOneJob(isSrun: boolean, isOpenMpi: boolean | null): string {
  const choose = (openMpi: string, mpich: string): string =>
    isOpenMpi === null
      ? `\`${openMpi}\` for Open MPI or \`${mpich}\` for MPICH`
      : `\`${isOpenMpi ? openMpi : mpich}\``;
  if (isSrun)
    return `Give srun ${choose('--mpi=pmix', '--mpi=pmi2')}; srun --mpi=list shows what this Slurm offers.`;
  return `Start it with the launcher of the MPI that it was built with (${choose('mpirun.openmpi', 'mpiexec.mpich')} on Debian and Ubuntu; on a cluster, load the same module as for the build), or rebuild it with this launcher's mpicc.`;
}

export const notOneMpiJob: Rule<'not-one-mpi-job'> = ({ summary }) => {
  const alone = summary.ranks.filter(({ processes }) => processes.some(isAlone));
  const process = alone[0]?.processes.find(isAlone);
  if (!process?.world) return [];
  const launcher = launcherOf(process);
  const library = process.world.library.replace('Version: ', '') || 'its MPI library';
  return [
    {
      id: 'not-one-mpi-job',
      title: 'Every process ran alone, as rank 0 of 1',
      evidence: `${LAUNCHER_NAMES[launcher]} started ${launcherPlace(process)?.size} processes, but ${process.program} uses ${library}, which did not join them into one job.\nEach did the whole of the work, and they may have overwritten each other's output.`,
      fix: adviseOneJob(launcher === 'srun', /open/i.test(process.world.abi ?? '')),
      recoverableSeconds: null,
      culpritRanks: ranksOf(alone),
      location: NOWHERE,
    },
  ];
};
