/** Data goes to the GPU and back around kernels that run again and again. The saving is the time of those copies. */
import { areModelled, type GpuUser } from '../../analysis/gpu/summary.js';
import { sumOf } from '../../model/collections.js';
import { NOWHERE } from '../../model/finding.js';
import { MODELLED_GB_PER_SECOND, type TransferSite } from '../../model/gpu.js';
import type { Nanoseconds } from '../../model/units.js';
import { capitalise, describeBytes, plural } from '../../model/wording.js';
import type { Rule, RunFacts } from '../rule.js';
import { isMostlyFallback, LARGE_SHARE, wouldMatterOnGpu } from './host-fallback.js';
import {
  areOfArrays,
  constructsAt,
  describeDirectives,
  directivesOf,
  type RecurringCopies,
  recurringCopies,
} from './recurring-copies.js';
import { describeGpuNs, kernelNsOf, launchesOf, worstLoss } from './shared.js';

export const REPEATED_TRANSFERS = {
  id: 'repeated-transfers',
  title: 'Data is copied to or from the GPU again and again',
};

export const KEEP_DATA_ON_GPU =
  'Keep the data on the GPU: put one data region (acc data, omp target data) round the loop that repeats these kernels, or move the copy calls out of it. Inside the loop, copy only what the host needs.';

const UPDATE_LESS =
  'An update directive copies even inside a data region. Update only the part that the other side needs, and only in the steps where it needs it, or move the loop that uses the data to the GPU.';

const MAPS_DATA = /^(acc_compute_construct|omp_target)$|_(enter|exit)_data$/;

/** Untimed copies may be this much slower than their estimate: from pageable memory, into a new allocation. */
const SLOWEST_COPY_FACTOR = 4;

/** Without lines, a function that has both kinds of directive gets both remedies. */
function remediesAt(user: GpuUser, directive: readonly TransferSite[]): string[] {
  const names = constructsAt(user, directive).map(({ name }) => name);
  if (!names.some((name) => name.endsWith('_update'))) return [KEEP_DATA_ON_GPU];
  return names.some((name) => MAPS_DATA.test(name)) ? [KEEP_DATA_ON_GPU, UPDATE_LESS] : [UPDATE_LESS];
}

/** The costliest directive's comes first. */
function remedies(user: GpuUser, directives: readonly TransferSite[][]): string[] {
  const each = directives.flatMap((directive) => remediesAt(user, directive));
  return each.length > 0 ? [...new Set(each)] : [KEEP_DATA_ON_GPU];
}

/** The most that copies which were made, but not timed, may have taken. */
function untimedCeilingNs({ ns, costedBytes }: RecurringCopies, user: GpuUser): Nanoseconds {
  if (costedBytes === undefined) return 0;
  const constructs = directivesOf(user).flatMap((directive) => constructsAt(user, directive));
  return Math.min(
    SLOWEST_COPY_FACTOR * ns,
    sumOf(constructs, (construct) => construct.ns ?? 0),
  );
}

function lossOf(user: GpuUser): RecurringCopies | null {
  const copies = recurringCopies(user);
  return copies !== null && areOfArrays(copies, user) ? copies : null;
}

function describeLoss({ count, copyNs, costedBytes }: RecurringCopies, user: GpuUser): string {
  const copies = `${plural(count, 'copy', 'copies')} between host and GPU`;
  const launches = plural(launchesOf(user), 'kernel launch', 'kernel launches');
  if (costedBytes === undefined)
    return `${copies} take ${describeGpuNs(copyNs)}, against ${describeGpuNs(kernelNsOf(user))} for ${launches}.`;
  const [bytes, rate] = [describeBytes(costedBytes), `${MODELLED_GB_PER_SECOND} GB/s`];
  return areModelled(user.activity)
    ? `${copies} would move ${bytes}, and take ${describeGpuNs(copyNs)}. This run used no GPU: the copies are modelled from the directives, at ${rate}.`
    : `${copies} move ${bytes} for ${launches}. They were not timed: ${describeGpuNs(copyNs)} is an estimate, from ${rate} and the time in the directives.`;
}

type Variant = 'underestimated' | 'modelled' | 'modelled-large' | 'modelled-whole-run';

/** Copies that were not timed may matter more than their seconds say. */
function variantOf(facts: RunFacts, loss: RecurringCopies, user: GpuUser): Variant | undefined {
  if (areModelled(user.activity)) {
    if (!wouldMatterOnGpu(facts, loss.ns)) return 'modelled';
    return isMostlyFallback(facts) ? 'modelled-whole-run' : 'modelled-large';
  }
  const mayBeLarge =
    untimedCeilingNs(loss, user) >= LARGE_SHARE * (facts.elapsedNs ?? Number.POSITIVE_INFINITY);
  return mayBeLarge ? 'underestimated' : undefined;
}

export const repeatedTransfers: Rule<'repeated-transfers', Variant> = (facts) => {
  // Where some ranks have a GPU, theirs are the copies to go by.
  const hasKernels = facts.gpu.total.kernels.size > 0;
  const worst = worstLoss(facts, (user) => (hasKernels && areModelled(user.activity) ? null : lossOf(user)));
  if (worst === null) return [];
  const { loss, user, where, verdict } = worst;
  const directives = directivesOf(user);
  const isModelled = areModelled(user.activity);
  const advice = [
    ...remedies(user, directives),
    ...(facts.job.foundRanks > 1
      ? ['If the copies only feed MPI, give device buffers to a GPU-aware MPI.']
      : []),
  ];
  return [
    {
      id: 'repeated-transfers',
      variant: variantOf(facts, loss, user),
      title: `Data ${isModelled ? 'would be' : 'is'} copied to or from the GPU again and again`,
      evidence: [capitalise(`${where}${describeLoss(loss, user)}`), ...describeDirectives(directives)].join(
        '\n',
      ),
      fix: advice.join(' '),
      ...verdict,
      location: directives[0]?.[0]?.location ?? NOWHERE,
    },
  ];
};
