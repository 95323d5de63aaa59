/** Chooses the steps to analyse, so that a script of ten thousand costs about as much as one of fifty. */
import { groupBy, sumOf } from '../../model/collections.js';
import { processesOf, type Run } from '../../model/process.js';
import { type JobStep, lengthOf, type Script, seriesKey, usesMpi } from '../../model/script.js';
import { stoppedEarly } from '../budget.js';
import { findActivities } from './activity.js';

const MAX_ANALYSED = 48;
const MAX_FAILURES_ANALYSED = 8;

/** Of the job. A program with less, in all its steps, can't have a finding. */
const LEAST_SHARE = 0.01;

export function hasFailed(run: Run): boolean {
  return processesOf(run).some(
    (process) => stoppedEarly(process) || (process.ending?.kind === 'exit' && process.ending.status !== 0),
  );
}

/** Stratified sampling: steps of like length, in strata of equal time, each with its middle step standing for it. */
function stratify(series: readonly JobStep[], count: number): [JobStep, JobStep][] {
  if (series.length <= count) return series.map((step) => [step, step]);
  const stratumNs = sumOf(series, lengthOf) / count;
  let passedNs = 0;
  const strata = groupBy(
    series.toSorted((a, b) => lengthOf(a) - lengthOf(b)),
    (step) => {
      passedNs += lengthOf(step);
      return Math.floor((passedNs - lengthOf(step) / 2) / stratumNs);
    },
  );
  return [...strata.values()].flatMap((stratum) =>
    stratum.map((step): [JobStep, JobStep] => [step, stratum[stratum.length >> 1] as JobStep]),
  );
}

/** Gives each step that counts the one to analyse for it: itself, or a repeat of the same program. */
export function chooseStandIns(
  { steps, elapsedNs }: Script,
  shown: readonly JobStep[],
): Map<JobStep, JobStep> {
  const recorded = findActivities(steps).flatMap(({ step, spans, isDriver }) =>
    step.run !== null && (spans.length > 0 || isDriver) ? step : [],
  );
  const series = [...groupBy(recorded, seriesKey).values()]
    .map((members) => ({ members, ns: sumOf(members, lengthOf) }))
    .sort((a, b) => b.ns - a.ns)
    .filter(({ ns }, place) => place === 0 || ns >= LEAST_SHARE * elapsedNs)
    .slice(0, MAX_ANALYSED);
  const fitsAll = sumOf(series, ({ members }) => members.length) <= MAX_ANALYSED;
  const totalNs = sumOf(series, ({ ns }) => ns);
  const standIns = new Map(
    series.flatMap(({ members, ns }) =>
      stratify(members, fitsAll ? members.length : Math.ceil((MAX_ANALYSED * ns) / totalNs)),
    ),
  );
  const failed = steps.filter(({ run }) => run !== null && usesMpi(run) && hasFailed(run));
  for (const step of [...failed.slice(-MAX_FAILURES_ANALYSED), ...(shown.length === 1 ? shown : [])])
    standIns.set(step, step);
  return standIns;
}
