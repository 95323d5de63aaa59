/** What a binary's own file shows to be wrong. */
import type { DeviceCode } from '../../../model/binary.js';
import { areCompatible } from '../../../model/mpi-family.js';
import { baseName, describeCapacity, describeList, plural } from '../../../model/wording.js';
import { adviseOneJob } from '../../placement/not-one-mpi-job.js';
import type { DoctorRule } from '../problem.js';
import { cardsOf } from '../rules/gpu-target.js';

/** What a signed 32-bit offset reaches. */
const SMALL_MODEL_BYTES = 2 ** 31;

/** A few files are often left unoptimised on purpose, and only a profile can say whether those matter. */
export const unoptimisedBinary: DoctorRule = (evidence) => {
  const seen = evidence.first('compiled', ({ units, unoptimised }) => 2 * unoptimised.length > units);
  if (seen === undefined) return null;
  const { program, units, unoptimised } = seen;
  const share =
    unoptimised.length === units
      ? 'every source file'
      : `${unoptimised.length} of the ${plural(units, 'source file')}`;
  return {
    id: 'unoptimised-build',
    title: `${baseName(program)} was compiled without optimisation`,
    severity: 'risk',
    certainty: 'certain',
    seen: [seen],
    cause: `That holds for ${share} with debug information: ${describeList(unoptimised)}. Optimised code often runs several times faster.`,
    fix: 'Compile with `-O2 -g` (in CMake, -DCMAKE_BUILD_TYPE=RelWithDebInfo).',
  };
};

export const unoptimisedKernels: DoctorRule = (evidence) =>
  evidence
    .all('offload')
    .filter(({ isDebugBuild }) => isDebugBuild)
    .map((seen) => ({
      id: 'unoptimised-build',
      title: `GPU code in ${baseName(seen.program)} was compiled for debugging`,
      severity: 'risk',
      certainty: 'certain',
      seen: [seen],
      cause: "nvcc's -G turns off the optimisation of kernels, whatever -O says.",
      fix: 'Replace `-G` with `-lineinfo`, which keeps source lines for profilers.',
    }));

export const hostOnlyOffload: DoctorRule = (evidence) =>
  evidence
    .all('offload')
    .filter(({ isHostOnly }) => isHostOnly)
    .map((seen) => ({
      id: 'gpu-not-used',
      title: `${baseName(seen.program)} has offload regions, but no GPU code for them`,
      severity: 'risk',
      certainty: 'certain',
      seen: [seen],
      cause:
        'GCC had no offload compiler, or was given -foffload=disable, so the regions run on the CPU with no message.',
      fix: 'Compile and link with `-foffload=nvptx-none` (`-foffload=amdgcn-amdhsa` for AMD). On Debian and Ubuntu that needs the package gcc-offload-nvptx.',
    }));

export const largeStaticData: DoctorRule = (evidence) =>
  evidence
    .all('staticData')
    .filter(({ bytes }) => bytes > SMALL_MODEL_BYTES)
    .map((seen) => ({
      id: 'static-data-too-large',
      title: `${baseName(seen.program)} has over 2 GB of static data`,
      severity: 'risk',
      certainty: 'certain',
      seen: [seen],
      cause: `The default code model reaches 2 GiB, so such a program links only while nothing that it names lies beyond that. Each process also asks for all ${describeCapacity(seen.bytes)} as it starts, and dies before main if a limit refuses.`,
      fix: 'Allocate the large arrays at run time, or compile and link everything with `-mcmodel=medium`.',
    }));

/** Machine code runs on later cards of its major version, and PTX on any later card; `sm_90a` on 9.0 alone. */
function runsOn(capability: number, { target, isPortable }: DeviceCode): boolean {
  const built = Number.parseInt(target.slice('sm_'.length), 10);
  if (target.endsWith('a')) return built === capability;
  return built <= capability && (isPortable || Math.floor(built / 10) === Math.floor(capability / 10));
}

/** One matching GPU is enough, since a workstation often has an older one for its display. */
export const codeForOtherGpus: DoctorRule = (evidence) => {
  const cards = cardsOf(evidence);
  const [card] = cards;
  const seen = evidence.first(
    'offload',
    ({ code }) =>
      code.some(({ target }) => target.startsWith('sm_')) &&
      !cards.some(({ capability }) => code.some((each) => runsOn(capability, each))),
  );
  if (card === undefined || seen === undefined) return null;
  const { capability } = card;
  const flag = seen.models.includes('CUDA')
    ? `\`-arch=sm_${capability}\``
    : `\`-gpu=cc${capability}\` (with clang, \`--offload-arch=sm_${capability}\`)`;
  return {
    id: 'wrong-gpu-architecture',
    title: `${baseName(seen.program)} has no code for this GPU`,
    severity: 'failure',
    certainty: 'certain',
    seen: [evidence.message('no-kernel-image'), seen, card],
    cause: `None of its targets runs on compute capability ${(capability / 10).toFixed(1)}, so its kernels can't start there.`,
    fix: `Rebuild with ${flag}, or run on the cards that it was built for.`,
  };
};

export const otherLauncherHere: DoctorRule = (evidence) => {
  const [launcher, program] = [
    evidence.first('launcherHere'),
    evidence.first('mpi', ({ role }) => role === 'program'),
  ];
  if (!launcher || !program || areCompatible(launcher.family, program.family)) return null;
  return {
    id: 'not-one-mpi-job',
    title: "This shell's mpirun is of another MPI than the program",
    severity: 'risk',
    certainty: 'likely',
    seen: [program, launcher],
    cause: 'Started by it, each process runs alone as rank 0 of 1, or fails in MPI_Init.',
    fix: adviseOneJob(false, program.family === 'Open MPI'),
  };
};
