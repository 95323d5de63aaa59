/** Regions that were written for a GPU ran on the CPU. What a GPU would gain is unknown. */
import { areModelled, type HostUser, transfersOf } from '../../analysis/gpu/summary.js';
import { maxOf, sumOf } from '../../model/collections.js';
import type { HostRegion } from '../../model/gpu.js';
import type { OffloadInterface } from '../../model/offload.js';
import { rangesOf } from '../../model/ranges.js';
import { sumKnown } from '../../model/tally.js';
import type { Nanoseconds } from '../../model/units.js';
import { atLine, capitalise, describeBytes, describeRanks, plural } from '../../model/wording.js';
import { ranksOf } from '../job-gain.js';
import type { Rule, RunFacts } from '../rule.js';
import { describeGpuNs } from './shared.js';

export const LARGE_SHARE = 0.1;

/** Assumed of a GPU against the CPU, only to judge whether copies would matter there. */
const GPU_SPEED_UP = 10;

const CHECK_GPU = 'and check with nvidia-smi that the job has a GPU.';
const GCC_BUILD =
  'Build with -foffload=nvptx-none (AMD: amdgcn-amdhsa), which needs a GCC that has that offload compiler.';

const ADVICE: Record<OffloadInterface, { kind: string; build: string; setting: string }> = {
  'gcc-openacc': { kind: 'OpenACC compute regions', build: GCC_BUILD, setting: 'ACC_DEVICE_TYPE' },
  'gcc-target': { kind: 'OpenMP target regions', build: GCC_BUILD, setting: 'OMP_TARGET_OFFLOAD' },
  'llvm-target': {
    kind: 'OpenMP target regions',
    build: "Build with --offload-arch, or -fopenmp-targets, for the job's GPU.",
    setting: 'OMP_TARGET_OFFLOAD',
  },
  'acc-profiling': {
    kind: 'OpenACC compute regions',
    build: 'Build for the GPU, with -acc=gpu (PGI: -ta=tesla) in place of multicore or host.',
    setting: 'ACC_DEVICE_TYPE',
  },
};

function regionNs({ regions }: HostUser): number | null {
  return sumKnown(regions, ({ ns }) => ns);
}

/** Whether so much of the run was in such regions that it says little about a run with a GPU. */
export function isMostlyFallback({ gpu, elapsedNs }: RunFacts): boolean {
  return (
    maxOf(gpu.onHost, (user) => regionNs(user) ?? Number.POSITIVE_INFINITY) >= LARGE_SHARE * (elapsedNs ?? 0)
  );
}

/** Whether modelled copies would be a large part of a run with a GPU, whose regions take less time than these did. */
export function wouldMatterOnGpu({ gpu, elapsedNs }: RunFacts, copyNs: Nanoseconds): boolean {
  const cpuRunNs = elapsedNs ?? 0;
  const inRegions = Math.min(
    cpuRunNs,
    maxOf(gpu.onHost, (user) => regionNs(user) ?? 0),
  );
  return copyNs >= LARGE_SHARE * (cpuRunNs - inRegions + inRegions / GPU_SPEED_UP + copyNs);
}

function describeCopies({ gpu }: RunFacts, { rank }: HostUser): string[] {
  const user = gpu.users.find((other) => other.rank === rank && areModelled(other.activity));
  if (user === undefined) return [];
  const bytes = sumOf(transfersOf(user.activity), (copies) => copies.bytes ?? 0);
  return [`With a GPU, the directives would copy ${describeBytes(bytes)} (modelled; see --view directives).`];
}

export const hostFallback: Rule<'gpu-not-used', 'whole-run'> = (facts) => {
  const { gpu, job } = facts;
  const [worst] = gpu.onHost.toSorted((a, b) => (regionNs(b) ?? 0) - (regionNs(a) ?? 0));
  if (worst === undefined) return [];

  const main = worst.regions.toSorted(
    (a, b) => (b.ns ?? 0) - (a.ns ?? 0) || b.count - a.count,
  )[0] as HostRegion;
  const { kind, build, setting } = ADVICE[main.via];
  const ranks = rangesOf(gpu.onHost.flatMap(({ rank }) => rank ?? []));
  const times = plural(
    sumOf(worst.regions, ({ count }) => count),
    'time',
  );
  const ns = regionNs(worst);
  const ran = `${job.foundRanks > 1 ? `on rank ${worst.rank}, ` : ''}${kind} ran ${times} on the CPU`;
  const evidence = [
    capitalise(
      ns === null
        ? `${ran}. The commonest${atLine(main.location)} ran ${plural(main.count, 'time')}.`
        : `${ran}, for ${describeGpuNs(ns)}. The longest${atLine(main.location)} took ${describeGpuNs(main.ns ?? 0)}.`,
    ),
    ...(gpu.onHost.length > 1 ? [`They ran on the CPU on ${describeRanks(ranks)}.`] : []),
    ...describeCopies(facts, worst),
  ];
  return [
    {
      id: 'gpu-not-used',
      variant: isMostlyFallback(facts) ? 'whole-run' : undefined,
      title:
        gpu.total.kernels.size > 0
          ? 'Regions that were written for a GPU ran on the CPU'
          : 'No kernel ran on a GPU',
      evidence: evidence.join('\n'),
      fix: `${build} If it is built so, unset ${setting}, ${CHECK_GPU}`,
      recoverableSeconds: null,
      culpritRanks: ranksOf(gpu.onHost),
      location: main.location,
    },
  ];
};
