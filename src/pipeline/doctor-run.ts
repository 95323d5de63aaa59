/** What `run` takes from `doctor`: quick checks before the launch, and the cause of a failure. */
import { basename } from 'node:path';
import { diagnoseEvidence } from '../findings/doctor/index.js';
import type { DoctorFinding } from '../findings/doctor/problem.js';
import { Evidence } from '../model/evidence.js';
import { addLinkage } from '../sources/machine/binary-facts.js';
import { addDriver, addLauncher, addVariables } from '../sources/machine/machine-facts.js';
import { Loader } from '../system/binary/loader.js';
import type { Output } from '../system/launch/excerpt.js';
import { findMpirun } from '../system/launch/launcher.js';
import { findUserProgram } from '../system/launch/program.js';
import { readAllowedCpus } from '../system/machine/cpu.js';
import { type Host, THIS_HOST } from '../system/machine/host.js';
import { launcherFamily } from '../system/machine/mpi.js';
import { readNvidiaDriver } from '../system/machine/nvidia-driver.js';
import { addResources } from './doctor-resources.js';

/** With these, the ranks may run on other nodes, of which this one's files say nothing. */
const ELSEWHERE = /^(srun|salloc|--?(H|hosts?|hostfile|machinefile|f))$/;

/** These only repeat an error, and the report has said where each rank stood. */
const NO_CAUSE = ['unknown-failure', 'crashed'];

/** Reads files, and starts no program. */
function addLaunch(evidence: Evidence, command: string[], host: Host): void {
  addVariables(evidence, host.env);
  const program = findUserProgram(command, host);
  if (program === null) return;

  addLinkage(evidence, program);
  const mpirun = findMpirun({ command, env: host.env });
  const path = mpirun?.path;
  if (path !== undefined) addLauncher(evidence, { path, family: launcherFamily(path), version: null });
  if (command.some((word) => ELSEWHERE.test(basename(word)))) return;

  if (program.usesGpu) addDriver(evidence, readNvidiaDriver(host, new Loader(host), program.libraries ?? []));
  if (mpirun !== undefined) addResources(evidence, host);
  const ranks = Number(/ --?np? (\d+) /.exec(command.join(' '))?.[1] ?? 0);
  if (mpirun !== undefined && ranks > 1 && ranks <= readAllowedCpus(host).length) {
    const origin = { file: 'the command', line: null, text: `starts ${ranks} ranks` };
    evidence.add('localRanks', { ranks, isKnown: true }, origin);
  }
}

export function examineLaunch(
  command: string[],
  host = THIS_HOST,
): { evidence: Evidence; warnings: DoctorFinding[] } {
  const evidence = new Evidence();
  addLaunch(evidence, command, host);
  return { evidence, warnings: diagnoseEvidence(evidence) };
}

/** Only causes: the user has the error messages themselves, and has had the warnings. */
export async function findCauses(evidence: Evidence, outputs: readonly Output[]): Promise<DoctorFinding[]> {
  // Loaded only now, so that a launch does not wait for the readers of logs.
  const { Examination } = await import('./doctor-examination.js');
  const examination = new Examination(evidence);
  const names = new Set<string>();
  const read = (name: string, bytes: Buffer | null): void => {
    if (bytes === null) return;
    names.add(name);
    const log = examination.openLog(name);
    log.write(bytes);
    log.end();
  };
  for (const { name, start, end } of outputs) {
    read(name, start);
    read(`end of the ${name}`, end);
  }
  const { findings } = examination.conclude();
  return findings.filter(
    ({ id, quotes }) => !NO_CAUSE.includes(id) && quotes.some(({ file }) => names.has(file)),
  );
}
