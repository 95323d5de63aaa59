/** The OpenACC and OpenMP target layer of a recorded process. */
import { getOrCreate, groupBy } from '../../model/collections.js';
import type { FindingLocation } from '../../model/finding.js';
import { type GpuActivity, modelledCopyNs } from '../../model/gpu.js';
import { OFFLOAD_SUMS, type OffloadEvent, type OffloadSite, type OffloadSum } from '../../model/offload.js';
import { describeLine } from '../../model/wording.js';
import { innermostLocation } from '../code-places.js';
import type { SelectedProfile } from '../selection.js';
import { selectedPart } from '../selection.js';

/** One thread's sums at one site. */
interface SiteTotal extends OffloadSite, Record<OffloadSum, number> {
  /** A row of the profile's threads. */
  thread: number;
  location: FindingLocation;
}

/** OpenACC's are nvprof's names. */
const CONSTRUCT_NAMES: Record<OffloadEvent, { openacc: string; openmp?: string }> = {
  compute: { openacc: 'acc_compute_construct', openmp: 'omp_target' },
  'enter-data': { openacc: 'acc_enter_data', openmp: 'omp_target_enter_data' },
  'exit-data': { openacc: 'acc_exit_data', openmp: 'omp_target_exit_data' },
  update: { openacc: 'acc_update', openmp: 'omp_target_update' },
  wait: { openacc: 'acc_wait' },
  launch: { openacc: 'acc_enqueue_launch' },
  upload: { openacc: 'acc_enqueue_upload' },
  download: { openacc: 'acc_enqueue_download' },
};

const DIRECTIONS: Partial<Record<OffloadEvent, string>> = { upload: 'HtoD', download: 'DtoH' };

function locate({ places }: SelectedProfile, site: OffloadSite): FindingLocation {
  const place = site.frame === null ? undefined : places[site.frame];
  const code = place && innermostLocation(place);
  const { file, line } = site.file === null && code ? code : site;
  return { function: site.function ?? code?.function ?? null, file, line };
}

/** Totals have no timeline, so a period that the selection cuts is shared out evenly. */
function siteTotals(profile: SelectedProfile): SiteTotal[] {
  const { sites, totals } = profile.offload;
  const found = new Map<number, SiteTotal>();
  for (let row = 0; row < totals.site.length; row++) {
    const part = selectedPart(profile, totals, row);
    const [thread, index] = [totals.thread.get(row), totals.site.get(row)];
    const total = getOrCreate(found, thread * sites.length + index, () => {
      const site = sites[index] as OffloadSite;
      return { ...site, thread, location: locate(profile, site), count: 0, ns: 0, bytes: 0, rounds: 0 };
    });
    for (const name of OFFLOAD_SUMS) total[name] += totals[name].get(row) * part;
  }
  for (const total of found.values()) for (const name of OFFLOAD_SUMS) total[name] = Math.round(total[name]);
  return [...found.values()].filter(({ count, ns }) => count + ns > 0);
}

function isOpenMp({ via }: OffloadSite): boolean {
  return via === 'gcc-target' || via === 'llvm-target';
}

/** Only the profiling interface tells of launches. Elsewhere a region is taken for one kernel. */
function isLaunch({ via, event, device }: OffloadSite): boolean {
  return device !== null && event === (via === 'acc-profiling' ? 'launch' : 'compute');
}

/** LLVM's runtime hands a region back, and the program then runs it itself. */
function hostNs({ via, event, device, ns }: SiteTotal): number | null {
  return via === 'llvm-target' && event === 'compute' && device === null ? null : ns;
}

function addConstructs(activity: GpuActivity, totals: readonly SiteTotal[]): void {
  for (const total of totals) {
    const { via, event, count, location } = total;
    const name = CONSTRUCT_NAMES[event][isOpenMp(total) ? 'openmp' : 'openacc'];
    const wasTimed = via === 'acc-profiling' || DIRECTIONS[event] === undefined;
    if (name !== undefined && wasTimed) activity.constructs.add({ name, count, ns: hostNs(total), location });
  }
}

function addCopies(activity: GpuActivity, totals: readonly SiteTotal[]): void {
  // Where the kernels are CUDA's own, the collector could not count rounds.
  const hasRounds = totals.some(({ event }) => event === 'compute');
  for (const { event, device, count, bytes, rounds, location, name, implicit } of totals) {
    const direction = DIRECTIONS[event];
    if (direction === undefined) continue;
    activity.transferSites.add({
      direction,
      count,
      bytes,
      ns: device === null ? modelledCopyNs(bytes) : null,
      modelled: device === null,
      location,
      variable: name,
      implicit,
      executions: hasRounds ? rounds : null,
    });
  }
}

function addKernels(activity: GpuActivity, launches: readonly SiteTotal[]): void {
  if (activity.kernels.size > 0) {
    const directives = new Map(launches.map(({ name, location }) => [name, location]));
    for (const kernel of activity.kernels.rows)
      kernel.location = directives.get(kernel.name) ?? kernel.location;
    return;
  }
  for (const { name, device, count, location } of launches) {
    const place = [location.function, describeLine(location)].filter(Boolean).join(' at ');
    activity.kernels.add({ name: name ?? (place || 'unknown region'), device, count, location });
  }
}

/** Data that outlasts a region stands for an allocation. A thread that changes its device must have chosen one. */
function addThreadDevices(
  activity: GpuActivity,
  { threads }: SelectedProfile,
  totals: readonly SiteTotal[],
): void {
  for (const [row, own] of groupBy(totals, ({ thread }) => thread)) {
    const hasChosen = new Set(own.map(({ device }) => device)).size > 1;
    const thread = threads[row]?.isHelper === false ? threads[row].number : null;
    for (const total of own) {
      const { event, device, location, count } = total;
      if (device === null) continue;
      activity.threadDevices.add({
        thread,
        device,
        location,
        hasChosen,
        launches: isLaunch(total) ? count : 0,
        copies: event in DIRECTIONS ? count : 0,
        allocations: event === 'enter-data' ? count : 0,
      });
    }
  }
}

export function addOffload(activity: GpuActivity, profile: SelectedProfile): void {
  const totals = siteTotals(profile);
  addConstructs(activity, totals);

  // A process that has a device and runs a region on the CPU does so by choice.
  const onDevice = totals.filter(({ device }) => device !== null);
  if (onDevice.length > 0) {
    if (activity.threadDevices.size === 0) addThreadDevices(activity, profile, onDevice);
    addKernels(activity, onDevice.filter(isLaunch));
    addCopies(activity, onDevice);
    return;
  }
  for (const total of totals.filter(({ event }) => event === 'compute')) {
    const { via, count, location } = total;
    activity.hostRegions.add({ via, count, ns: hostNs(total), location });
  }
  // Modelled copies are never mixed with real ones.
  if (activity.hostRegions.size > 0 && activity.kernels.size + activity.transfers.size === 0)
    addCopies(activity, totals);
}
