/** Works out the budget, and the efficiency and the findings, over the part of the run in which ranks can be compared. */
import { cutOffTime, NO_BUDGET, type RunBudget, recordedBudget } from '../analysis/budget.js';
import { computeEfficiency, NO_EFFICIENCY } from '../analysis/efficiency.js';
import { gpuEfficiency, NO_GPU_EFFICIENCY } from '../analysis/gpu/efficiency.js';
import { wasMpiMissed } from '../analysis/notes.js';
import type { Measured, Verdict } from '../analysis/result.js';
import { type Selection, selectedSeconds } from '../analysis/selection.js';
import { findDeadlock } from '../analysis/standing/deadlock.js';
import { diagnose, diagnoseHang } from '../findings/diagnose.js';
import type { RunFacts } from '../findings/rule.js';
import { minOf } from '../model/collections.js';
import { elapsedSeconds, processesOf } from '../model/process.js';
import { type RunTime, toNanoseconds, toSeconds } from '../model/units.js';
import { capitalise, describeSeconds } from '../model/wording.js';

/** A rank may stop this share of the run before the others without spoiling the comparison. */
const TOLERATED_SHORTFALL = 0.03;

/** A part shorter than this share says too little about the run. */
const SHORTEST_JUDGED_SHARE = 0.1;

const NO_VERDICT: Verdict = {
  judgedSeconds: null,
  budget: NO_BUDGET,
  efficiency: NO_EFFICIENCY,
  gpuEfficiency: NO_GPU_EFFICIENCY,
  findings: [],
  notes: [],
};

type Facts = Omit<RunFacts, 'elapsedSeconds' | 'budget'>;
type Measure = (part: Selection) => Promise<Measured>;

function budgetOf({ run, summary, waits }: Facts, selection: Selection): RunBudget {
  const start = selection.from ?? 0;
  const end = start + toNanoseconds(selectedSeconds(selection, elapsedSeconds(processesOf(run))));
  return recordedBudget(run, summary, waits, { start, end });
}

function verdictOn(facts: Facts, selection: Selection, elapsed: number): Verdict {
  const processes = processesOf(facts.run);
  const times = facts.summary.ranks.map(({ time }) => time);
  const hasMpi = processes.some(({ world }) => world !== null);
  const judgedSeconds = selectedSeconds(selection, elapsed);
  const figures = {
    budget: budgetOf(facts, selection),
    efficiency: processes.some(wasMpiMissed) ? NO_EFFICIENCY : computeEfficiency(times, hasMpi),
    gpuEfficiency: gpuEfficiency(facts.summary.gpu, toNanoseconds(judgedSeconds)),
  };
  if (selection.ranks !== null) return { ...NO_VERDICT, ...figures };
  const conclusions = diagnose({ ...facts, budget: figures.budget, elapsedSeconds: judgedSeconds });
  return { judgedSeconds, ...figures, ...conclusions };
}

/** The moment from which the ranks can't be compared, and why not. */
interface Limit {
  time: RunTime;
  event: string;
}

async function judgeUntil(
  facts: Facts,
  selection: Selection,
  limit: Limit,
  measure: Measure,
): Promise<Verdict> {
  const elapsed = elapsedSeconds(processesOf(facts.run));
  const part = { ...selection, to: Math.min(selection.to ?? Number.POSITIVE_INFINITY, limit.time) };
  const share = selectedSeconds(part, elapsed) / selectedSeconds(selection, elapsed);
  if (!(share < 1 - TOLERATED_SHORTFALL)) return verdictOn(facts, selection, elapsed);

  const budget = budgetOf(facts, selection);
  const when = describeSeconds(toSeconds(part.to));
  if (share < SHORTEST_JUDGED_SHARE) {
    const message = `${capitalise(limit.event)} after ${when}, too early to compare the ranks.`;
    return { ...NO_VERDICT, budget, findings: diagnoseHang(facts), notes: [{ id: 'not-judged', message }] };
  }
  const verdict = verdictOn({ ...facts, ...(await measure(part)) }, part, elapsed);
  const message = `Efficiency and findings are for the first ${when}, after which ${limit.event}.`;
  return { ...verdict, budget, notes: [{ id: 'judged-in-part', message }, ...verdict.notes] };
}

/**
 * A rank's unrecorded tail would read as time in which it did nothing, and a deadlock as slow communication, so
 * `measure` is asked for the part before.
 */
export async function judge(
  measured: Omit<Facts, 'hang'>,
  selection: Selection,
  measure: Measure,
): Promise<Verdict> {
  if (selection.threads !== null) return NO_VERDICT;
  const { run, summary } = measured;
  const cutOff = {
    time: minOf(summary.ranks, (rank) => cutOffTime(run, rank)),
    event: "a rank's record stops",
  };
  const stalls = new Map(
    summary.ranks.flatMap(({ rank, standing: { stall } }) => (stall ? [[rank, stall]] : [])),
  );
  const deadlock = selection.ranks === null ? findDeadlock(stalls, run.ranks.size) : null;
  if (deadlock === null || (selection.to !== null && selection.to <= deadlock.since))
    return judgeUntil({ ...measured, hang: null }, selection, cutOff, measure);

  const limit =
    deadlock.since < cutOff.time ? { time: deadlock.since, event: 'the deadlock begins' } : cutOff;
  return judgeUntil({ ...measured, hang: { deadlock, stalls } }, selection, limit, measure);
}
