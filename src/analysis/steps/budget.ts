/** The budget of a whole job: its steps' budgets, each over its part of the job's time. */
import { addBudgets, type Budget, partsOf, type ThreadPart } from '../../model/budget.js';
import { sumOf } from '../../model/collections.js';
import type { JobStep } from '../../model/script.js';
import type { StandIn } from './activity.js';
import type { Schedule } from './schedule.js';

/** Where a driver's wait for its children is, which is their time and not its own. */
const WAITING_FOR_CHILDREN: readonly ThreadPart[] = ['blocked', 'sleep', 'idle-threads'];

export function budgetOfJob(schedule: Schedule, standInOf: (step: JobStep) => StandIn | undefined): Budget {
  let budget: Budget = { 'between-steps': schedule.gapNs };
  for (const { step, isDriver } of schedule.activities) {
    const wallNs = schedule.wallNs.get(step) ?? 0;
    const parts = partsOf(standInOf(step)?.profile.budget ?? {}).filter(
      ([part]) => !(isDriver && WAITING_FOR_CHILDREN.includes(part)),
    );
    const totalNs = sumOf(parts, ([, ns]) => ns);
    const scaled: Budget =
      totalNs > 0
        ? Object.fromEntries(parts.map(([part, ns]) => [part, (ns * wallNs) / totalNs]))
        : { 'short-steps': wallNs };
    budget = addBudgets(budget, scaled);
  }
  return budget;
}
