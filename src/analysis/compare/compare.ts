/** Ranks configurations, and decides which to hold against which. */
import { sumOf } from '../../model/collections.js';
import { type Configuration, WORK_PART_NAMES, type WorkUnit } from '../../model/comparison.js';
import { type Difference, differenceOf, scalingLossOf } from './difference.js';
import { ASSUMED_MARGIN, judgeNoise, meanOf, median, type Noise } from './noise.js';
import { type Contender, contenderOf, secondsPerUnit } from './typical.js';

export interface CompareSettings {
  workUnit: WorkUnit;
  /** The share by which a configuration may be slower than the first one given. */
  tolerance: number | null;
}

export interface Match extends Difference, Noise {
  /** A `scaling` match is against perfect scaling from the fewest cores. */
  kind: 'slower' | 'scaling';
}

export interface ScalingStep {
  best: Contender;
  cores: number;
  /** Of throughput, against the fewest cores. */
  speedUp: number;
  efficiency: number;
}

export interface Regression extends Noise {
  subject: Contender;
  baseline: Contender;
  /** The share by which it is slower. */
  slowdown: number;
}

export interface Comparison {
  /** Fastest first. */
  contenders: Contender[];
  /** Those that can't be told from the fastest. */
  tied: Contender[];
  matches: Match[];
  /** Empty unless the number of cores varies. */
  scaling: ScalingStep[];
  /** Those that don't pass. Of one that is a tie, the runs can't tell whether it is past the tolerance. */
  regressions: Regression[];
}

function timesPerUnit({ trials, units }: Contender, factor = 1): number[] {
  return trials.map(({ seconds }) => (seconds * factor) / units);
}

/** Each run's time over that of its own work. A machine whose speed varies leaves this almost unchanged. */
function stretches({ trials }: Contender): number[] {
  return trials.map(
    ({ seconds, parts }) => seconds / (sumOf(WORK_PART_NAMES, (part) => parts[part]) + parts.gpuKernels),
  );
}

/** Times too noisy for the t-test still differ if every run is slower, and steady losses explain most of that. */
function isSteadilySlower(subject: Contender, reference: Contender): boolean {
  const [own, other] = [stretches(subject), stretches(reference)];
  const { margin, isTie } = judgeNoise(other, own, ASSUMED_MARGIN);
  const slowdown = secondsPerUnit(subject) / secondsPerUnit(reference);
  const isExplained = margin !== null && !isTie && median(own) / median(other) > Math.sqrt(slowdown);
  return isExplained && Math.min(...timesPerUnit(subject)) > Math.max(...timesPerUnit(reference));
}

/**
 * Null when it passes. A median past the tolerance never does. Nor does one within it, if a run is past the tolerance
 * from all of the baseline's, and the confidence interval of the means reaches past the tolerance too.
 */
function regressionOf(
  subject: Contender,
  baseline: Contender,
  tolerance: number,
  noise: Noise,
): Regression | null {
  const slowdown = secondsPerUnit(subject) / secondsPerUnit(baseline) - 1;
  if (slowdown > tolerance) return { subject, baseline, slowdown, ...noise };
  const [own, other] = [timesPerUnit(subject), timesPerUnit(baseline)];
  const upperBound = Math.exp(meanOf(own, Math.log) - meanOf(other, Math.log)) * (1 + (noise.margin ?? 0));
  const isInDoubt = Math.min(upperBound, Math.max(...own) / Math.max(...other)) - 1 > tolerance;
  return isInDoubt ? { subject, baseline, slowdown, margin: noise.margin, isTie: true } : null;
}

/** The best of each core count, fewest cores first. */
function scalingSteps(fastestFirst: readonly Contender[]): ScalingStep[] {
  const bests = new Map(fastestFirst.toReversed().map((contender) => [contender.cores, contender]));
  if (bests.size < 2 || bests.has(null)) return [];
  const steps = [...bests].map(([cores, best]) => ({ best, cores: cores as number }));
  const [base] = steps.sort((a, b) => a.cores - b.cores) as [ScalingStep];
  return steps.map(({ best, cores }) => {
    const speedUp = secondsPerUnit(base.best) / secondsPerUnit(best);
    return { best, cores, speedUp, efficiency: (speedUp * base.cores) / cores };
  });
}

function scalingMatches(
  steps: readonly ScalingStep[],
  others: readonly Match[],
  assumedMargin: number,
): Match[] {
  const [base, widest] = [steps[0], steps.at(-1)];
  if (base === undefined || widest === undefined || widest.efficiency >= 1) return [];
  // One that is slower outright has been explained already.
  if (
    others.some(
      ({ subject, reference, isTie }) => subject === widest.best && reference === base.best && !isTie,
    )
  )
    return [];
  const ideal = timesPerUnit(base.best, base.cores / widest.cores);
  const noise = judgeNoise(ideal, timesPerUnit(widest.best), assumedMargin);
  return [{ kind: 'scaling', ...scalingLossOf(widest.best, base.best), ...noise }];
}

/** `configurations` has at least one, and each of those at least one trial. */
export function compare(configurations: readonly Configuration[], settings: CompareSettings): Comparison {
  const given = configurations.map((configuration) => contenderOf(configuration, settings.workUnit));
  const contenders = given.toSorted((a, b) => secondsPerUnit(a) - secondsPerUnit(b));
  const [baseline, fastest] = [given[0], contenders[0]] as [Contender, Contender];
  const assumedMargin = Math.min(ASSUMED_MARGIN, settings.tolerance ?? ASSUMED_MARGIN);
  const noiseOf = (subject: Contender, reference: Contender): Noise => {
    const { margin, isTie } = judgeNoise(timesPerUnit(reference), timesPerUnit(subject), assumedMargin);
    return { margin, isTie: isTie && !isSteadilySlower(subject, reference) };
  };
  const scaling = scalingSteps(contenders);

  const matches = contenders.slice(1).flatMap((subject): Match[] => {
    const peer = scaling.find(({ cores }) => cores === subject.cores)?.best ?? fastest;
    const reference = peer === subject ? fastest : peer;
    // In a scaling study, that fewer cores are slower is no news.
    if (scaling.length > 2 && (subject.cores ?? 0) < (reference.cores ?? 0)) return [];
    return [{ kind: 'slower', ...differenceOf(subject, reference), ...noiseOf(subject, reference) }];
  });
  const { tolerance } = settings;
  const regressions =
    tolerance === null
      ? []
      : given
          .slice(1)
          .flatMap((subject) => regressionOf(subject, baseline, tolerance, noiseOf(subject, baseline)) ?? []);
  return {
    contenders,
    tied: contenders.slice(1).filter((subject) => noiseOf(subject, fastest).isTie),
    matches: [...matches, ...scalingMatches(scaling, matches, assumedMargin)],
    scaling,
    regressions,
  };
}
