/** The copies between host and GPU that recur with the kernels, unlike the loading of input. */
import { areModelled, type GpuUser, transfersOf } from '../../analysis/gpu/summary.js';
import { groupBy, maxOf, sumOf } from '../../model/collections.js';
import type { FindingLocation } from '../../model/finding.js';
import { type Construct, modelledCopyNs, type Transfer, type TransferSite } from '../../model/gpu.js';
import { sumKnown } from '../../model/tally.js';
import type { Nanoseconds } from '../../model/units.js';
import { describeBytes, describeList, inCode, plural } from '../../model/wording.js';
import { describeGpuNs, kernelNsOf } from './shared.js';

const MIN_REPEATS = 10;

/** Quicker copies may be single numbers, such as a reduction's result. They count only if they outweigh the kernels. */
const SHORTEST_ARRAY_COPY_NS = 25_000;

const MAX_SITES_NAMED = 3;

/** Of the costliest directive's copies. Below it are those of loop bounds and reductions' results. */
const SMALLEST_SHARE_NAMED = 0.01;

export interface RecurringCopies {
  /** The wall time that they cost. */
  ns: Nanoseconds;
  copyNs: Nanoseconds;
  count: number;
  /** Given where the copies were not timed, and `copyNs` is worked out from it. */
  costedBytes?: number;
}

function crossesBus({ direction }: Transfer): boolean {
  return /^(Hto[DA]|[DA]toH)$/.test(direction);
}

/** From sums alone. One large array also goes in many pieces, so the copies must keep pace with the launches. */
function recurs(copies: Transfer | TransferSite, mostLaunches: number): boolean {
  const { count, ns, longestNs } = copies;
  const executions = 'executions' in copies ? copies.executions : null;
  if (executions !== null) return Math.min(executions, count) >= MIN_REPEATS;
  // Many small copies can hide a few large ones that take all the time.
  const spreadOver = longestNs ? (ns ?? 0) / longestNs : count;
  const keepsPace = count >= mostLaunches / 2 && spreadOver >= Math.max(MIN_REPEATS / 2, mostLaunches / 50);
  return Math.min(count, mostLaunches) >= MIN_REPEATS && keepsPace;
}

function recurring<Copies extends Transfer>({ activity }: GpuUser, rows: readonly Copies[]): Copies[] {
  const mostLaunches = maxOf(activity.kernels.rows, ({ count }) => count);
  return rows.filter((copies) => crossesBus(copies) && recurs(copies, mostLaunches));
}

/** The copies between kernels that no kernel hides, with the pauses around them. */
function inTimeline(user: GpuUser): RecurringCopies | null {
  const parts = user.uses
    .flatMap(({ time }) => time?.steady ?? [])
    .filter(({ rounds }) => rounds >= MIN_REPEATS);
  const [worst] = parts.sort((a, b) => b.copyNs - a.copyNs);
  if (worst === undefined) return null;
  // The timeline also has memsets, migrations and copies within the device.
  const crossing = transfersOf(user.activity).filter(crossesBus);
  const copyNs = Math.min(
    worst.copyNs,
    sumOf(crossing, ({ ns }) => ns ?? 0),
  );
  const count = Math.min(
    worst.copies,
    sumOf(crossing, (copies) => copies.count),
  );
  return { ns: copyNs + (worst.copyGapNs * count) / worst.copies, copyNs, count };
}

function inSums(user: GpuUser): RecurringCopies {
  const repeated = recurring(user, transfersOf(user.activity));
  const count = sumOf(repeated, (copies) => copies.count);
  const bytes = sumOf(repeated, (copies) => copies.bytes ?? 0);
  const timedNs = sumKnown(repeated, ({ ns }) => ns);
  // Copies can't have cost more than the directives that made them.
  const directiveNs = sumOf(user.activity.constructs.rows, ({ ns }) => ns ?? 0);
  const copyNs = timedNs ?? Math.min(modelledCopyNs(bytes), directiveNs);
  const isCosted = timedNs === null || areModelled(user.activity);
  return { ns: copyNs / user.uses.length, copyNs, count, ...(isCosted ? { costedBytes: bytes } : {}) };
}

export function recurringCopies(user: GpuUser): RecurringCopies | null {
  const copies = user.hadTimeline ? inTimeline(user) : inSums(user);
  return copies?.count ? copies : null;
}

export function areOfArrays({ copyNs, count }: RecurringCopies, user: GpuUser): boolean {
  return copyNs / count >= SHORTEST_ARRAY_COPY_NS || copyNs >= kernelNsOf(user);
}

function locationOf({ function: name, file, line }: FindingLocation): string {
  return line === null ? `${name}` : `${file}\n${line}`;
}

/** The directives that repeat their copies, costliest first. */
export function directivesOf(user: GpuUser): TransferSite[][] {
  const sites = recurring(user, user.activity.transferSites.rows);
  const weight = (rows: TransferSite[]): number => sumOf(rows, ({ ns, bytes }) => ns ?? bytes ?? 0);
  const directives = [...groupBy(sites, ({ location }) => locationOf(location)).values()];
  const heaviest = maxOf(directives, weight);
  return directives
    .filter((rows) => weight(rows) >= SMALLEST_SHARE_NAMED * heaviest)
    .sort((a, b) => weight(b) - weight(a));
}

/** The host's events at a directive. Without lines, those of all the directives in its function. */
export function constructsAt({ activity }: GpuUser, [site]: readonly TransferSite[]): Construct[] {
  return activity.constructs.rows.filter(
    ({ location }) => site?.call === null && locationOf(location) === locationOf(site.location),
  );
}

function describeDirective(sites: readonly TransferSite[]): string {
  const { location, modelled, call } = sites[0] as TransferSite;
  const variables = [...new Set(sites.flatMap(({ variable }) => variable ?? []))];
  const [bytes, ns] = [sumKnown(sites, (site) => site.bytes), sumKnown(sites, (site) => site.ns)];
  // Without lines, a function's directives can't be told apart.
  const [noun, verb] = location.line === null ? ['directives', 'make'] : ['directive', 'makes'];
  const subject = call === null ? noun : `call of ${call}`;
  const makes = call === null ? verb : 'makes';
  const where = inCode(location);
  return [
    `The ${subject}${where} ${modelled ? 'would make' : makes} `,
    plural(
      sumOf(sites, ({ count }) => count),
      'copy',
      'copies',
    ),
    variables.length > 0 ? ` of ${describeList(variables)}` : '',
    bytes === null ? '' : `, ${describeBytes(bytes)} in all`,
    ns === null ? '.' : `, in ${describeGpuNs(ns)}.`,
  ].join('');
}

export function describeDirectives(directives: readonly TransferSite[][]): string[] {
  return directives.slice(0, MAX_SITES_NAMED).map(describeDirective);
}
