/** The tool watched for kernels, and none ran. What a GPU would gain is unknown. */
import { sumOf } from '../../model/collections.js';
import { NOWHERE } from '../../model/finding.js';
import { processesOf } from '../../model/process.js';
import { atLine, plural } from '../../model/wording.js';
import type { Rule } from '../rule.js';
import { describeGpuNs } from './shared.js';

export const gpuNotUsed: Rule<'gpu-not-used'> = ({ gpu: { total, users, onHost } }) => {
  // hostFallback knows more of those.
  if (onHost.length > 0) return [];
  // Launches with no kernels mean that the trace lost them.
  const wasLaunched =
    total.kernels.size > 0 ||
    total.apiCalls.rows.some(({ role }) => role === 'launch') ||
    total.constructs.rows.some(({ name }) => name === 'acc_enqueue_launch') ||
    users.some(({ uses }) => uses.some(({ time }) => time?.kernelNs));
  const regions = total.constructs.rows
    .filter(({ name }) => name === 'acc_compute_construct')
    .sort((a, b) => (b.ns ?? 0) - (a.ns ?? 0));
  const [longest] = regions;
  if (wasLaunched || !(total.wasTraced || longest !== undefined)) return [];

  const ran = `${plural(
    sumOf(regions, ({ count }) => count),
    'time',
  )} on the CPU, for ${describeGpuNs(sumOf(regions, ({ ns }) => ns ?? 0))}`;
  return [
    {
      id: 'gpu-not-used',
      title: 'No kernel ran on a GPU',
      evidence:
        longest === undefined
          ? 'The profiler was tracing GPU work, and saw no kernel.'
          : `OpenACC compute regions ran ${ran}. The longest${atLine(longest.location)} took ${describeGpuNs(longest.ns ?? 0)}.`,
      fix:
        longest === undefined
          ? 'If the program should use a GPU, build it with offloading (-acc=gpu, -mp=gpu or -fopenmp-targets), and check with nvidia-smi that the job has one.'
          : 'Build for the GPU, with -acc=gpu (PGI: -ta=tesla) in place of multicore or host. If it is built so, unset ACC_DEVICE_TYPE and check with nvidia-smi that the job has a GPU.',
      recoverableSeconds: null,
      culpritRanks: [],
      location: longest?.location ?? NOWHERE,
    },
  ];
};

/** Slurm gave the job GPUs, and no rank so much as loaded a driver: most often a build without GPU support. */
export const unusedAllocation: Rule<'gpu-not-used'> = (facts) => {
  const {
    job: { run },
    gpu,
  } = facts;
  // The other rules for this finding know more.
  if (gpu.onHost.length > 0 || gpuNotUsed(facts).length > 0) return [];
  const processes = processesOf(run);
  const given = Number(processes[0]?.variables.get('SLURM_GPUS_ON_NODE'));
  // A rank that is missing or was stopped early might have used one.
  const isWhole =
    run.ranks.size === run.expectedRanks && processes.every(({ ending }) => ending?.kind === 'exit');
  const isAlone = run.bystanders.length === 0 && !run.hasOtherSteps;
  if (!(given > 0) || !isWhole || !isAlone || gpu.total.hasDriver || gpu.users.length > 0) return [];
  return [
    {
      id: 'gpu-not-used',
      title: "The job's GPUs were not used",
      evidence: `Slurm gave it ${plural(given, 'GPU')} on a node, and no rank loaded a GPU driver.`,
      fix: "If the program should use them, build it with GPU support (CUDA, -acc=gpu, -mp=gpu or -fopenmp-targets), and turn that on in its input. Otherwise don't ask for GPUs.",
      recoverableSeconds: null,
      culpritRanks: [],
      location: NOWHERE,
    },
  ];
};
