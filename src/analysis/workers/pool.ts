/** What a pool's workers could have done with their time, and how much of the parent's was serial. */
import { maxOf, memoised, minOf, sumOf } from '../../model/collections.js';
import { slurmCpusOnNode } from '../../model/launcher.js';
import type { Nanoseconds, Rank, TimeSpan } from '../../model/units.js';
import type { RankFacts } from '../rank-facts.js';
import type { Activity } from './activity.js';
import { amountIn, stepsOf, totalOf } from './series.js';
import { findTeams, type Team } from './teams.js';

/** Of a team's time. The same work can take this much longer on one CPU than on another. */
const NOISE_SHARE = 0.1;

export interface TeamTime extends Team {
  /** The CPUs that it had between its members. */
  cpus: number;
  /** What it would gain if its members shared its work evenly. */
  imbalanceNs: Nanoseconds;
  /** The part of that which shows in their totals. The rest is waiting for a different member each time. */
  steadyNs: Nanoseconds;
}

export interface Pool {
  teams: TeamTime[];
  /** The ranks that have a member of a team. */
  workingRanks: Set<Rank>;
  /** The most members that could run at once. */
  width: number;
  /** The parent's time on a CPU while no worker was busy, and off it while none existed. */
  alone: { cpuNs: Nanoseconds; blockedNs: Nanoseconds };
  /** The share of the parent's CPU time that is in `alone`. */
  serialShare: number;
}

interface Load {
  /** By step of time. */
  busiest: Float64Array;
  busy: Float64Array;
  cpu: Float64Array;
}

/** Visits only the steps of each one's life, so that ten thousand short workers cost no more than a few long ones. */
function loadOf(activities: readonly Activity[], span: TimeSpan): Load {
  const { count, stepNs } = stepsOf(span);
  const [busiest, busy, cpu] = [new Float64Array(count), new Float64Array(count), new Float64Array(count)];
  for (const activity of activities) {
    const first = Math.max(0, Math.floor((activity.start - span.start) / stepNs));
    for (let step = first; step < Math.min(count, (activity.end - span.start) / stepNs); step++) {
      const period = { start: span.start + step * stepNs, end: span.start + (step + 1) * stepNs };
      const busyNs = amountIn(activity.busy, period);
      busiest[step] = Math.max(busiest[step] as number, busyNs);
      busy[step] = (busy[step] as number) + busyNs;
      cpu[step] = (cpu[step] as number) + amountIn(activity.cpu, period);
    }
  }
  return { busiest, busy, cpu };
}

/**
 * At each step, the time in which some member was busy, less the time that the work would take if it were spread over
 * all. Time in which the parent was busy is no gain: it may be what the workers waited for.
 */
function imbalanceOverTime(team: Team, cpus: number, parents: readonly Activity[]): Nanoseconds {
  const { stepNs } = stepsOf(team);
  const { busiest, busy, cpu } = loadOf(team.members, team);
  const parent = loadOf(parents, team);
  return sumOf(busiest.entries(), ([step, busiestNs]) => {
    const evenNs = Math.max((cpu[step] as number) / cpus, (busy[step] as number) / team.size);
    const takenNs = Math.min(stepNs, Math.max(busiestNs, evenNs));
    return takenNs - Math.max(evenNs, Math.min(takenNs, parent.busiest[step] as number));
  });
}

function timeTeam(
  team: Team,
  parents: readonly Activity[],
  allotted: number,
  unseenNs: Nanoseconds,
): TeamTime {
  const { members, size } = team;
  const allowed = new Set(members.flatMap(({ allowedCpus }) => allowedCpus)).size;
  const cpus = Math.min(allowed || size, allotted);
  const handingOut = parents.filter((parent) => !members.includes(parent));
  const evenNs = Math.max(
    sumOf(members, ({ cpu }) => amountIn(cpu, team)) / cpus,
    sumOf(members, ({ busy }) => amountIn(busy, team)) / size,
  );
  const parentNs = sumOf(handingOut, ({ busy }) => amountIn(busy, team));
  const totalsNs = amountIn(members[0].busy, team) - Math.max(evenNs, parentNs);
  // A member that another program keeps from its CPU finishes late with no more work than the rest.
  const queues = members.map(({ runQueueNs }) => runQueueNs);
  const starvedNs = size <= cpus ? maxOf(queues, Number) - minOf(queues, Number) : 0;
  const overTimeNs = imbalanceOverTime(team, cpus, handingOut) - starvedNs;
  // Where workers are replaced, those too brief to leave a file filled some of the gaps.
  const filledNs = members.length > size ? unseenNs / Math.min(size, cpus) : 0;
  const excessNs = Math.max(totalsNs, overTimeNs) - filledNs;
  const cpuNs = size > 1 && excessNs > NOISE_SHARE * evenNs ? excessNs : 0;
  // Where other programs take a part of the CPUs, each second of work takes longer.
  const [{ threads, runQueueNs, busy }] = members;
  const slowdown = size * threads <= cpus ? 1 + runQueueNs / (totalOf(busy) || 1) : 1;
  return {
    ...team,
    cpus,
    imbalanceNs: cpuNs * slowdown,
    steadyNs: Math.min(cpuNs, Math.max(0, totalsNs)) * slowdown,
  };
}

function timeAlone(parents: readonly Activity[], workers: readonly Activity[], width: number): Pool['alone'] {
  const span = { start: minOf(parents, ({ start }) => start), end: maxOf(parents, ({ end }) => end) };
  const { stepNs } = stepsOf(span);
  const [parent, { busiest, busy }] = [loadOf(parents, span), loadOf(workers, span)];
  const cpuNs = sumOf(parent.busiest.entries(), ([step, parentNs]) => {
    const workedNs = Math.max(busiest[step] as number, (busy[step] as number) / width);
    return Math.min(parentNs, Math.max(0, stepNs - workedNs));
  });
  // A worker that seems idle may be waiting for a server or another program, and the parent for that worker.
  let [blockedNs, start] = [0, span.start];
  for (const next of [...workers.toSorted((a, b) => a.start - b.start), { start: span.end, end: span.end }]) {
    const gap = { start, end: Math.max(start, next.start) };
    blockedNs += Math.max(0, gap.end - gap.start - sumOf(parents, (each) => amountIn(each.busy, gap)));
    start = Math.max(start, next.end);
  }
  return { cpuNs, blockedNs };
}

/** `ranks` hold one parent and all its workers. Null if they don't. */
function analysePool(ranks: readonly RankFacts[]): Pool | null {
  const activities = ranks.flatMap((facts) => facts.activities);
  const parents = activities.filter(({ role }) => role === 'parent');
  const workers = activities.filter(({ role }) => role === 'worker');
  if (parents.length === 0 || workers.length === 0) return null;

  const processes = ranks.flatMap((facts) => facts.processes);
  const allotted = minOf(processes, (process) => slurmCpusOnNode(process) ?? Number.POSITIVE_INFINITY);
  const unseenNs = Math.max(
    0,
    sumOf(processes, ({ pool, childrenCpuNs, cpuNs }) => (pool?.role === 'worker' ? -cpuNs : childrenCpuNs)),
  );
  const teams = findTeams(parents, workers).map((team) => timeTeam(team, parents, allotted, unseenNs));
  const width = maxOf(teams, ({ size, cpus }) => Math.min(size, cpus), 1);
  const alone = timeAlone(parents, workers, width);
  return {
    teams,
    workingRanks: new Set(teams.flatMap(({ members }) => members.map(({ rank }) => rank))),
    width,
    alone,
    serialShare: Math.min(1, alone.cpuNs / (sumOf(parents, ({ busy }) => totalOf(busy)) || 1)),
  };
}

export function isPoolMember({ processes }: Pick<RankFacts, 'processes'>): boolean {
  return processes[0]?.pool?.hasOwnRank ?? false;
}

/** Of a run whose ranks are a parent and its workers. Null for any other, and if a filter left either out. */
export const poolOfRun = memoised((ranks: readonly RankFacts[]): Pool | null =>
  ranks.every(isPoolMember) ? analysePool(ranks) : null,
);

/** Of a launcher's rank that has workers of its own. */
export function poolInRank(facts: RankFacts): Pool | null {
  return isPoolMember(facts) ? null : analysePool([facts]);
}
