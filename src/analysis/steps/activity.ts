/** When each step was at work, and on how many cores. One that only waits for others takes none of the job's time. */
import { countAtOrBelow, memoised, sumOf } from '../../model/collections.js';
import { isPool } from '../../model/process.js';
import { type JobStep, lengthOf } from '../../model/script.js';
import { type Nanoseconds, overlap, type TimeSpan } from '../../model/units.js';
import type { StepProfile } from './profile.js';

/** Below this share of its time on a CPU a step is waiting. From it, the step needs a core of its own. */
const BUSY_LOAD = 0.2;

/** A parent that waits may still use this share of the time, as to read its child's output. */
const WAITING_LOAD = 0.25;

/** The profile of a step, or of a like one that was analysed in its place. */
export interface StandIn {
  analysed: JobStep;
  profile: StepProfile;
  /** The step's length over the analysed one's. */
  scale: number;
}

export interface Activity {
  step: JobStep;
  /** None for a step that ran beside others and did nothing, such as `tee`. */
  spans: TimeSpan[];
  /** The cores that it kept from other work. */
  cores: number;
  /** The share of its spans in which it did not wait. */
  load: number;
  /** It started other programs, and `spans` leaves out its wait for them. */
  isDriver: boolean;
}

export function isWaiting({ load }: Activity): boolean {
  return load < BUSY_LOAD;
}

export const activeNs = memoised(({ spans }: Activity): Nanoseconds => sumOf(spans, lengthOf));

/** The parts of `whole` that none of the spans covers. They are in order of start. */
export function uncovered(whole: TimeSpan, spans: Iterable<TimeSpan>): TimeSpan[] {
  const gaps: TimeSpan[] = [];
  let from = whole.start;
  for (const { start, end } of [...spans, { start: whole.end, end: whole.end }]) {
    if (Math.min(start, whole.end) > from) gaps.push({ start: from, end: Math.min(start, whole.end) });
    from = Math.max(from, end);
  }
  return gaps;
}

/** A shell that becomes its last command hands on its CPU time, which the number of threads then bounds. */
export function cpuNsOf(step: JobStep, standIn: StandIn | undefined): Nanoseconds {
  const isAlone =
    step.run?.ranks.size === 1 && step.run.ranks.get(0)?.length === 1 && step.run.bystanders.length === 0;
  if (standIn === undefined || !isAlone) return step.cpuNs;
  return Math.min(step.cpuNs, lengthOf(step) * Math.max(1, standIn.profile.threads));
}

/** Waiting for a CPU counts as using it, so that other programs on the node don't make a step look idle. */
function atWork(
  step: JobStep,
  spans: TimeSpan[],
  cpuNs: Nanoseconds,
  standIn: StandIn | undefined,
): Activity {
  const queuedNs = standIn === undefined ? 0 : standIn.profile.queuedNs * standIn.scale;
  const demand = (cpuNs + queuedNs) / (sumOf(spans, lengthOf) || 1);
  const workers = Math.max(step.ranks, standIn?.profile.workers ?? 1);
  const holdsCores = workers > 1 || step.run === null || standIn?.profile.usesGpu === true;
  const load = holdsCores ? 1 : Math.min(1, demand);
  return { step, spans, load, cores: load < BUSY_LOAD ? demand : Math.max(workers, demand), isDriver: false };
}

/** Null for a step that started no program, or worked while its children did. */
function asDriver(step: JobStep, inside: readonly JobStep[], standIn: StandIn | undefined): Activity | null {
  const cpuNs = cpuNsOf(step, standIn);
  const isIdle = cpuNs + step.childrenCpuNs < BUSY_LOAD * lengthOf(step);
  if (inside.length === 0 && !isIdle) return null;
  const gaps = uncovered(step, inside);
  const gapNs = sumOf(gaps, lengthOf);
  const busyNs = standIn === undefined ? cpuNs : standIn.profile.busiestNs * standIn.scale;
  if (busyNs > gapNs + WAITING_LOAD * (lengthOf(step) - gapNs)) return null;
  // The rest of each gap is a launcher's, or a program's that was not recorded.
  const share = Math.min(1, busyNs / gapNs);
  const spans = gaps.map((gap) => ({ start: gap.start, end: gap.start + Math.round(share * lengthOf(gap)) }));
  return { ...atWork(step, spans, cpuNs * Math.min(1, gapNs / busyNs || 0), standIn), isDriver: true };
}

/** `steps` are in order of start, and so is the result. */
export function findActivities(
  steps: readonly JobStep[],
  standInOf: (step: JobStep) => StandIn | undefined = () => undefined,
): Activity[] {
  const starts = Float64Array.from(steps, ({ start }) => start);
  const activities = steps.map((step, index) => {
    const standIn = standInOf(step);
    const isOneProgram = step.ranks === 1 || (step.run !== null && isPool(step.run));
    const mayDrive = isOneProgram && step.childrenCpuNs > 0 && standIn?.profile.usesGpu !== true;
    const later = mayDrive ? steps.slice(index + 1, countAtOrBelow(starts, step.end)) : [];
    const inside = later.filter(({ end }) => end <= step.end);
    const driver = mayDrive ? asDriver(step, inside, standIn) : null;
    const spans = [{ start: step.start, end: step.end }];
    return driver ?? atWork(step, spans, cpuNsOf(step, standIn) + step.childrenCpuNs, standIn);
  });

  const busy = activities.flatMap((activity) => (isWaiting(activity) ? [] : activity.spans));
  const whole = { start: 0, end: Number.POSITIVE_INFINITY };
  const quiet = uncovered(
    whole,
    busy.sort((a, b) => a.start - b.start),
  );
  const quietEnds = Float64Array.from(quiet, ({ end }) => end);
  const quietNs = (span: TimeSpan): Nanoseconds =>
    sumOf(
      quiet.slice(countAtOrBelow(quietEnds, span.start), countAtOrBelow(quietEnds, span.end) + 1),
      (gap) => overlap(gap, span),
    );
  return activities.map((activity) =>
    isWaiting(activity) && !activity.isDriver && quietNs(activity.step) < lengthOf(activity.step) / 2
      ? { ...activity, spans: [] }
      : activity,
  );
}
