/** `doctor`'s binaries. A binary is judged against this shell and machine only where no other input says better. */
import type { Binary } from '../model/binary.js';
import { InputError } from '../model/errors.js';
import type { Evidence } from '../model/evidence.js';
import type { Launch } from '../model/facts.js';
import { describeList } from '../model/wording.js';
import { addBinary, addMissingLibraries, summariseBinary } from '../sources/machine/binary-facts.js';
import { addDevices, addDriver, launcherOrigin } from '../sources/machine/machine-facts.js';
import { Loader } from '../system/binary/loader.js';
import { readBinary } from '../system/binary/read.js';
import { ElfError } from '../system/elf/error.js';
import { readGpus } from '../system/machine/gpus.js';
import { type Host, THIS_HOST } from '../system/machine/host.js';
import { readLauncher } from '../system/machine/mpi.js';
import { DRIVER_LIBRARIES, readNvidiaDriver } from '../system/machine/nvidia-driver.js';
import type { Examination } from './doctor-examination.js';

export function openBinary(path: string, host = THIS_HOST): Binary {
  try {
    return readBinary(path, host);
  } catch (error) {
    if (error instanceof ElfError) throw new InputError(`can't read the binary ${path}: ${error.message}.`);
    throw error;
  }
}

/** A job's script may load modules, and only a node with GPUs has their driver. */
function judgeMissing({ evidence, notes }: Examination, { path, libraries }: Binary, isAlone: boolean): void {
  const missing = (libraries ?? []).filter((library) => library.path === null);
  const faults = missing.filter(({ name }) => isAlone && !DRIVER_LIBRARIES.includes(name));
  addMissingLibraries(evidence, path, faults);
  const others = missing.filter((library) => !faults.includes(library)).map(({ name }) => name);
  if (others.length === 0) return;
  const message = `${path} needs ${describeList(others)}, which this shell does not find. That matters only if the job's node and environment are like these.`;
  notes.push({ id: 'library-not-here', message });
}

/** Whether a script starts a plain `mpirun`, and does nothing that could choose another than this shell's. */
function takesMpirunFromPath(evidence: Evidence): boolean {
  const isPlain = ({ launcher, isWholeStory }: Launch) =>
    isWholeStory && /^mpi(run|exec)$/.test(launcher ?? '');
  const choice = evidence.first('module') ?? evidence.first('variable', ({ name }) => name === 'PATH');
  return choice === undefined && evidence.first('launch', isPlain) !== undefined;
}

async function addLauncherHere(evidence: Evidence, host: Host): Promise<void> {
  const launcher = await readLauncher(host);
  if (launcher?.family) evidence.add('launcherHere', { family: launcher.family }, launcherOrigin(launcher));
}

function usesGpu({ offload, libraries }: Binary): boolean {
  const hasCode = offload.models.length > 0 && !offload.isHostOnly;
  return libraries !== null && (hasCode || libraries.some(({ name }) => DRIVER_LIBRARIES.includes(name)));
}

async function addGpusHere(evidence: Evidence, { libraries }: Binary, host: Host): Promise<void> {
  const loader = new Loader(host);
  addDriver(evidence, readNvidiaDriver(host, loader, libraries ?? []));
  addDevices(evidence, await readGpus(host, loader));
}

export async function examineBinaries(examination: Examination, host = THIS_HOST): Promise<void> {
  const { evidence, binaries, inputs } = examination;
  const isAlone = inputs.length === 0;
  for (const binary of binaries) {
    addBinary(evidence, binary);
    judgeMissing(examination, binary, isAlone);
    inputs.push({ name: binary.path, summary: summariseBinary(binary) });
  }
  if (binaries.some(({ mpi }) => mpi.length > 0) && (isAlone || takesMpirunFromPath(evidence)))
    await addLauncherHere(evidence, host);
  const gpuProgram = binaries.find(usesGpu);
  if (isAlone && gpuProgram !== undefined) await addGpusHere(evidence, gpuProgram, host);
}
