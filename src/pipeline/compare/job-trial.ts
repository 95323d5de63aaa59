/** The trial of a whole job, from those of its steps. */
import type { WholeJob } from '../../analysis/result.js';
import { addTo, sumOf } from '../../model/collections.js';
import { type Measure, PARTS, partsFrom, type Trial } from '../../model/comparison.js';
import { type JobStep, usesMpi } from '../../model/script.js';
import { type Seconds, toSeconds } from '../../model/units.js';

export type Trials = Record<Measure, Trial>;

/** Gives the script's other steps what `trial` leaves of the job's time. */
export function withRestOfJob(trial: Trial, elapsed: Seconds): Trial {
  const otherSteps = Math.max(0, elapsed - sumOf(PARTS, (part) => trial.parts[part]));
  return { ...trial, seconds: elapsed, parts: { ...trial.parts, otherSteps } };
}

/**
 * More ranks don't shorten the programs that run beside the MPI ones, and that is no fault of their code. So in a job
 * with MPI their wall time is one part, with the time between steps.
 */
function trialOfJob(whole: WholeJob, ofSteps: ReadonlyMap<JobStep, Trials>, measure: Measure): Trial {
  const { schedule, standIns, findings } = whole;
  const hasMpi = [...ofSteps.keys()].some(({ run }) => usesMpi(run));
  const [repeats, wallSeconds] = [new Map<JobStep, number>(), new Map<JobStep, Seconds>()];
  for (const [step, { analysed, scale }] of standIns) {
    addTo(repeats, analysed, scale);
    addTo(wallSeconds, analysed, toSeconds(schedule.wallNs.get(step) ?? 0));
  }

  const [functions, kernels] = [new Map<string, Seconds>(), new Map<string, Seconds>()];
  const divided: { trial: Trial; factor: number }[] = [];
  for (const [step, { [measure]: trial }] of ofSteps) {
    const count = repeats.get(step) ?? 0;
    for (const [name, seconds] of trial.functions) addTo(functions, name, count * seconds);
    for (const [name, seconds] of trial.kernels) addTo(kernels, name, count * seconds);
    if (measure !== 'wall') divided.push({ trial, factor: count });
    else if (!hasMpi || usesMpi(step.run))
      divided.push({ trial, factor: (wallSeconds.get(step) ?? 0) / (trial.seconds || 1) });
  }
  const parts = partsFrom((part) => sumOf(divided, ({ trial, factor }) => factor * trial.parts[part]));
  const places = PARTS.map((part) => {
    const [most] = divided.toSorted(
      (a, b) => b.factor * b.trial.parts[part] - a.factor * a.trial.parts[part],
    );
    return [part, most?.trial.places[part]];
  });
  const seconds = sumOf(PARTS, (part) => parts[part]);
  const trial = { seconds, parts, places: Object.fromEntries(places), functions, kernels, findings };
  return measure === 'wall' ? withRestOfJob(trial, toSeconds(schedule.elapsedNs)) : trial;
}

export function trialsOfJob(whole: WholeJob, ofSteps: ReadonlyMap<JobStep, Trials>): Trials {
  const by = (measure: Measure): Trial => trialOfJob(whole, ofSteps, measure);
  return { wall: by('wall'), gpu: by('gpu'), cpu: by('cpu') };
}
