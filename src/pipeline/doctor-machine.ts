/** `doctor` with no file. */
import { describeMpi } from '../model/binary.js';
import { THIS_MACHINE } from '../model/evidence.js';
import type { Gpus, Mpi } from '../model/inventory.js';
import { explainRefusal } from '../model/machine.js';
import { plural } from '../model/wording.js';
import type { DoctorReport } from '../output/doctor.js';
import { addDevices, addDriver, addLauncher, addVariables, here } from '../sources/machine/machine-facts.js';
import { Loader } from '../system/binary/loader.js';
import { predictCountersRefusal } from '../system/machine/counters.js';
import { readAllowedCpus } from '../system/machine/cpu.js';
import { readGpus } from '../system/machine/gpus.js';
import { type Host, THIS_HOST } from '../system/machine/host.js';
import { readMpi } from '../system/machine/mpi.js';
import { Examination } from './doctor-examination.js';
import { addResources } from './doctor-resources.js';

/** Each of these adds facts, and says what it looked at. */
function examineMpi({ evidence }: Examination, { launcher, compiler }: Mpi): string {
  const library = compiler?.library;
  if (launcher !== null) addLauncher(evidence, launcher);
  if (library?.family) {
    const text = `programs built by ${compiler?.path} load ${describeMpi(library)}, from ${library.path}`;
    evidence.add('mpi', { role: 'program', family: library.family, version: library.version }, here(text));
  }
  return [
    launcher === null ? 'no mpirun' : `the launcher of ${describeMpi(launcher)}`,
    compiler === null
      ? 'no mpicc'
      : `mpicc's library, ${library ? describeMpi(library) : 'which it does not name'}`,
  ].join(', and ');
}

function examineGpus({ evidence, notes }: Examination, gpus: Gpus): string {
  const { devices, driver, toolkit, smiError } = gpus;
  addDriver(evidence, driver);
  addDevices(evidence, gpus);
  if (toolkit !== null)
    evidence.add(
      'cuda',
      { part: 'toolkit', version: toolkit.version },
      here(`${toolkit.path} is of CUDA ${toolkit.version}`),
    );
  // A login node often has the software of its cluster's GPU nodes.
  const hasCards = driver.version !== null || devices.some(({ name }) => name.startsWith('NVIDIA'));
  if (smiError !== null && hasCards)
    evidence.add('gpuFault', { message: smiError }, here(`nvidia-smi: ${smiError}`));
  if (driver.countersNeedRoot) {
    const message =
      "Only root may read the GPUs' counters, so Nsight Compute will say ERR_NVGPUCTRPERM. ranklens does not use them. The module's option NVreg_RestrictProfilingToAdminUsers=0 opens them.";
    notes.push({ id: 'gpu-counters-closed', message });
  }
  return [
    devices.length === 0 ? 'no GPU' : plural(devices.length, 'GPU'),
    driver.version === null ? 'no NVIDIA driver' : `driver ${driver.version}`,
    ...driver.libraries.map(({ name }) => name),
    ...(toolkit === null ? [] : [`the toolkit of CUDA ${toolkit.version}`]),
  ].join(', ');
}

function examineCounters({ evidence }: Examination, host: Host): string {
  const refusal = predictCountersRefusal(host);
  if (refusal?.reason === 'forbidden')
    evidence.add('countersDenied', { paranoid: refusal.paranoid }, here(explainRefusal(refusal)));
  return refusal?.reason === 'absent' ? `counters (${explainRefusal(refusal)})` : 'counter permissions';
}

export async function examineMachine(host = THIS_HOST): Promise<DoctorReport> {
  const examination = new Examination();
  const { evidence } = examination;
  const [mpi, gpus] = await Promise.all([readMpi(host), readGpus(host, new Loader(host))]);
  addVariables(evidence, host.env);
  addResources(evidence, host);
  const ranks = readAllowedCpus(host).length;
  if (ranks > 0 && (mpi.launcher ?? mpi.compiler ?? mpi.slurm) !== null)
    evidence.add(
      'localRanks',
      { ranks, isKnown: false },
      here(`has ${plural(ranks, 'CPU')} to run ranks on`),
    );
  const looked = [
    examineMpi(examination, mpi),
    examineGpus(examination, gpus),
    'profiler variables',
    ...(evidence.first('limit') ? ['limits'] : []),
    ...(evidence.first('sharedMemory') ? ['/dev/shm'] : []),
    examineCounters(examination, host),
  ];
  examination.inputs.push({ name: THIS_MACHINE, summary: looked.join('; ') });
  return examination.conclude();
}
