/** A filter can't narrow a figure that has no times or no threads. Such figures are left out, and named. */
import { emptyGpu, figuresWithoutTimes, hasGpuTimes } from '../model/gpu-profile.js';
import { hasAnyTime, nothingStated, type StatedJob, type StatedProcess, unknownTimes } from '../model/job.js';
import { emptyTimeline, emptyTotals, NO_THREAD_ID, type Profile } from '../model/profile.js';
import type { Column } from '../model/table.js';
import type { Selection } from './selection.js';

/** What a filter needs to know of each sample and call. */
export type Dimension = 'times' | 'threads';

export function dimensionsOf({ from, to, threads }: Selection): Dimension[] {
  return [
    ...(from !== null || to !== null ? (['times'] as const) : []),
    ...(threads ? (['threads'] as const) : []),
  ];
}

/** Which of a profile's parts have that dimension. */
export function partsWith({ totals, timeline, threads, gpu }: Profile, dimension: Dimension) {
  if (dimension === 'times')
    return {
      samples: timeline.samples.time.length > 0,
      calls: timeline.calls.exit.length > 0,
      gpu: hasGpuTimes(gpu),
    };
  const areKnown = (rows: Column): boolean =>
    rows.length > 0 && rows.toArray().every((row) => threads[row]?.tid !== NO_THREAD_ID);
  return { samples: areKnown(totals.samples.thread), calls: areKnown(totals.calls.thread), gpu: false };
}

/** A stated profile without the parts that lack `dimension`, whose names are added to `leftOut`. */
export function keepPartsWith(profile: Profile, dimension: Dimension, leftOut: Set<string>): Profile {
  const has = partsWith(profile, dimension);
  const { totals, timeline, gpu } = profile;
  const stated = profile.stated as StatedProcess;
  const [noTotals, noTimeline] = [emptyTotals(totals.metrics), emptyTimeline(timeline.metrics)];
  if (!has.samples && totals.samples.stack.length > 0) leftOut.add('the functions');
  if (!has.calls && totals.calls.site.length + totals.peers.peer.length > 0) leftOut.add('the MPI calls');
  if (hasAnyTime(stated.times)) leftOut.add("each rank's MPI and OpenMP times");
  if (has.gpu) for (const name of figuresWithoutTimes(gpu)) leftOut.add(`the GPU's ${name}`);
  else if (gpu.entries.length > 0) leftOut.add("the GPU's work");

  const { calls, peers } = has.calls ? totals : noTotals;
  return {
    ...profile,
    stated: { ...stated, times: unknownTimes(), functions: [] },
    sites: has.calls ? profile.sites : [],
    totals: { ...totals, samples: (has.samples ? totals : noTotals).samples, calls, peers },
    timeline: {
      ...(has.calls ? timeline : noTimeline),
      samples: (has.samples ? timeline : noTimeline).samples,
    },
    gpu: has.gpu ? gpu : emptyGpu(),
  };
}

/** What still holds of a job under any filter. */
export function keepLayout(stated: StatedJob, leftOut: Set<string>): StatedJob {
  const { meanTimes, figures, threadsPerRank, node } = stated;
  if (hasAnyTime(meanTimes) || figures.length > 0) leftOut.add("the tool's figures for the whole job");
  return { ...nothingStated(), threadsPerRank, node };
}
