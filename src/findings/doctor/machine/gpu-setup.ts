/** Faults of this machine's GPU software, and of the variables that steer it. */
import { THIS_MACHINE } from '../../../model/evidence.js';
import { startsGpuProfiler } from '../../../model/inventory.js';
import { describeList } from '../../../model/wording.js';
import type { DoctorRule } from '../problem.js';
import { NO_DRIVER, STUB_LIBRARY } from '../signatures/driver.js';

export const profilerVariables: DoctorRule = (evidence) => {
  const seen = evidence
    .all('variable')
    .filter(({ origin, name, value }) => origin.file === THIS_MACHINE && startsGpuProfiler(name, value));
  const names = seen.map(({ name }) => name);
  if (names.length === 0) return null;
  return {
    id: 'profiler-conflict',
    title: `${describeList(names)} ${names.length > 1 ? 'each start a GPU profiler' : 'starts a GPU profiler'} in every GPU program`,
    severity: 'risk',
    certainty: 'likely',
    seen,
    cause:
      'Only one tool in a process can use CUPTI. Another, such as nvprof, Nsight Systems or ranklens, then fails or sees no GPU work.',
    fix: `Run \`unset ${names.join(' ')}\` before profiling, and look for ${names.length > 1 ? 'them' : 'it'} in your shell's start-up files and modules.`,
  };
};

export const stubLibraryHere: DoctorRule = (evidence) => {
  const stubs = evidence.all('stub');
  if (stubs[0] === undefined) return null;
  const folder = stubs[0].path.replace(/\/[^/]*$/, '');
  return {
    id: STUB_LIBRARY.id,
    title: `Programs load a stub in place of the driver's ${stubs[0].name}`,
    severity: 'failure',
    certainty: 'certain',
    seen: stubs,
    cause: "The toolkit's stubs are only for linking, and every call to one fails.",
    fix: `Take ${folder} out of LD_LIBRARY_PATH, the program's RPATH and /etc/ld.so.conf.d; or, if other libraries are needed from there, delete the stub.`,
    explains: [...(STUB_LIBRARY.explains ?? []), NO_DRIVER.id],
  };
};

export const driverNotWorking: DoctorRule = (evidence) => {
  const fault = evidence.first('gpuFault');
  // Libraries of another version than the module are the cause, and have a rule of their own.
  if (
    fault === undefined ||
    (evidence.first('driver', ({ part }) => part === 'library') &&
      evidence.first('driver', ({ part }) => part === 'module'))
  )
    return null;
  return {
    id: NO_DRIVER.id,
    title: "nvidia-smi can't reach this machine's GPUs",
    severity: 'failure',
    certainty: 'open',
    seen: [fault, evidence.first('gpu')],
    cause:
      'The kernel module is not loaded, as after an update of the kernel; or a card has failed; or this session may not use the cards. CUDA programs will find none either.',
    fix: 'See whether `lsmod` lists nvidia, and what `dmesg | grep NVRM` says. Under Slurm, ask for GPUs with `--gpus`; in a container, pass them in with `--gpus all` or `--nv`.',
  };
};
