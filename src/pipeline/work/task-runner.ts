/** One of several processes that share a step's shards, and meet only in the cache. */
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../../model/errors.js';
import type { Cache } from './cache.js';
import type { JobName, Output } from './jobs.js';
import { Runner, type Shard, type Step } from './runner.js';

export interface Task {
  /** From 0. */
  number: number;
  count: number;
}

/** Another task is given up on after this long without a result, or twice this one's longest shard if that is more. */
const MIN_PATIENCE_MS = 3000;
const LOOK_EVERY_MS = 100;

export class TaskRunner extends Runner {
  private longestShardMs = 0;
  /** After giving up once, it allows the others no more time than their work should take. */
  private hasGivenUp = false;

  constructor(
    override readonly cache: Cache,
    readonly task: Task,
    onProgress: (step: string) => void,
  ) {
    super(cache, onProgress, 1);
  }

  override async forEach<Name extends JobName>(
    step: Step<Name>,
    use: (output: Output<Name>, shard: Shard<Name>) => void,
  ): Promise<void> {
    this.doShare(step);
    for (const index of step.shards.keys()) {
      if ((await this.waitFor(() => this.isStored(step, index) || null)) !== null) continue;
      this.hasGivenUp = true;
      this.standIn(step, index);
      break;
    }
    await super.forEach(step, use);
  }

  /** The shards that are this task's by its number. */
  doShare<Name extends JobName>(step: Step<Name>): void {
    const { number, count } = this.task;
    for (let index = number; index < step.shards.length; index += count) this.makeIfMissing(step, index);
  }

  /** Null when it has not come in time. */
  async waitFor<Found>(look: () => Found | null): Promise<Found | null> {
    const deadline =
      performance.now() + Math.max(2 * this.longestShardMs, this.hasGivenUp ? 0 : MIN_PATIENCE_MS);
    for (let found = look(); ; found = look()) {
      if (found !== null || performance.now() > deadline) return found;
      await sleep(LOOK_EVERY_MS);
    }
  }

  /** Each task begins at another place, so that the survivors share a dead one's work. */
  private standIn<Name extends JobName>(step: Step<Name>, firstMissing: number): void {
    const left = step.shards.length - firstMissing;
    const start = Math.floor((left * this.task.number) / this.task.count);
    for (let done = 0; done < left; done++) this.makeIfMissing(step, firstMissing + ((start + done) % left));
  }

  private makeIfMissing<Name extends JobName>(step: Step<Name>, index: number): void {
    if (this.isStored(step, index)) return;
    this.onProgress(`${step.doing}, part ${index + 1} of ${step.shards.length}`);
    const began = performance.now();
    this.make(step, index);
    this.longestShardMs = Math.max(this.longestShardMs, performance.now() - began);
    if (this.cache.trouble !== null) throw new InputError(cannotKeep(this.cache.trouble));
  }
}

export function cannotKeep(trouble: string): string {
  return `can't write summaries in the recording (${trouble}), nor in your cache. Set XDG_CACHE_HOME to a folder that all tasks can write.`;
}
