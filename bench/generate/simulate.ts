/** Works out when each rank enters and leaves each call, so that no call ends before its cause begins. */
import { type Call, MPI_FUNCTIONS, type Work } from './calls.js';
import { type Job, startOf } from './job.js';
import { noise, streamOf } from './noise.js';
import { EXCESS } from './program.js';

/** The times of the ranks from `first` to before `first + count`. */
export interface Schedule {
  first: number;
  count: number;
  /** By call, then rank: the nanoseconds since the call before it, then those inside it. */
  lengths: Uint32Array;
  /** Over all the job's ranks: the time in calls before their causes began, outside MPI_Init and MPI_Finalize. */
  waitingNs: number;
}

/** Work takes up to this share more or less than its mean. */
const JITTER = 0.02;
const MIN_GAP_NS = 150;
/** Most calls take near their least cost, and a few up to this many times more. */
const COST_SPREAD = 8;
/** No cause is further back in the program. */
const REMEMBERED_CALLS = 4;

export function workNs({ ns, isImbalanced }: Work, isCulprit: boolean): number {
  return isImbalanced && isCulprit ? ns * (1 + EXCESS) : ns;
}

export function totalWorkNs({ work }: Call, isCulprit: boolean): number {
  return work.reduce((total, each) => total + workNs(each, isCulprit), MIN_GAP_NS);
}

class Simulation {
  waitingNs = 0;
  private readonly now: Float64Array;
  private readonly isCulprit: Uint8Array;
  private readonly entries: Float64Array[];
  /** When the last cause of the current call begins. */
  private readonly ready: Float64Array;

  constructor(private readonly job: Job) {
    this.now = Float64Array.from({ length: job.ranks }, (_, rank) => startOf(job, rank));
    this.isCulprit = new Uint8Array(job.ranks);
    for (const rank of job.culprits) this.isCulprit[rank] = 1;
    this.entries = Array.from({ length: REMEMBERED_CALLS }, () => new Float64Array(job.ranks));
    this.ready = new Float64Array(job.ranks);
  }

  /** Takes every rank through one call. */
  step(call: Call, index: number, { first, count, lengths }: Schedule): void {
    const { now, ready } = this;
    const entries = this.enter(call, index);
    this.findCauses(call, index);
    const { costNs } = MPI_FUNCTIONS[call.site.name];
    const isStartOrEnd = call.site.name === 'Init' || call.site.name === 'Finalize';
    const spread = isStartOrEnd ? 0.001 : COST_SPREAD;
    const costs = streamOf(this.job.seed, 2 * index + 1);
    let waitingNs = 0;
    for (let rank = 0; rank < now.length; rank++) {
      const entry = entries[rank] as number;
      const wait = Math.max(0, (ready[rank] as number) - entry);
      const luck = noise(costs, rank);
      const inside = wait + Math.floor(costNs * (1 + spread * luck * luck * luck));
      if (rank >= first && rank < first + count) {
        const at = 2 * (index * count + rank - first);
        lengths[at] = entry - (now[rank] as number);
        lengths[at + 1] = inside;
      }
      now[rank] = entry + inside;
      waitingNs += wait;
    }
    if (!isStartOrEnd) this.waitingNs += waitingNs;
  }

  private entriesOf(index: number): Float64Array {
    return this.entries[index % REMEMBERED_CALLS] as Float64Array;
  }

  private enter(call: Call, index: number): Float64Array {
    const { now, isCulprit } = this;
    const entries = this.entriesOf(index);
    const [usualNs, slowNs] = [totalWorkNs(call, false), totalWorkNs(call, true)];
    const jitters = streamOf(this.job.seed, 2 * index);
    for (let rank = 0; rank < now.length; rank++) {
      const factor = 1 + JITTER * (2 * noise(jitters, rank) - 1);
      entries[rank] = (now[rank] as number) + Math.floor((isCulprit[rank] ? slowNs : usualNs) * factor);
    }
    return entries;
  }

  private findCauses(call: Call, index: number): void {
    const { ready } = this;
    ready.fill(this.collectiveCause(call, this.entriesOf(index)));
    for (const { direction, callsBack } of call.causes) {
      const entries = this.entriesOf(index - callsBack);
      const peers = this.job.neighbours[direction] as Int32Array;
      for (let rank = 0; rank < ready.length; rank++)
        ready[rank] = Math.max(ready[rank] as number, entries[peers[rank] as number] as number);
    }
  }

  private collectiveCause({ site, directions }: Call, entries: Float64Array): number {
    if (directions.length > 0) return 0;
    return site.name === 'Bcast' ? (entries[0] as number) : entries.reduce((a, b) => Math.max(a, b));
  }
}

/** Runs the whole job, and keeps the times of some ranks in `lengths`. */
export function simulate(job: Job, first: number, count: number, lengths: Uint32Array): Schedule {
  const schedule = { first, count, lengths, waitingNs: 0 };
  const simulation = new Simulation(job);
  for (const [index, call] of job.calls.entries()) simulation.step(call, index, schedule);
  return { ...schedule, waitingNs: simulation.waitingNs };
}
