/** Gets the results of a step's shards: from the cache, from worker threads, or by doing them here. */
import { availableParallelism } from 'node:os';
import { deserialize } from 'node:v8';
import { sumOf } from '../../model/collections.js';
import { usableThreads } from '../../system/machine/capacity.js';
import { THIS_HOST } from '../../system/machine/host.js';
import type { Cache } from './cache.js';
import { compileCheaply } from './compiler.js';
import { type Input, type JobName, type Output, runJob, type Shared } from './jobs.js';
import { Pool } from './pool.js';

export interface Shard<Name extends JobName> {
  input: Input<Name>;
  /** Stands for all that its result depends on. */
  key: string;
  /** How much of the recording it reads. */
  bytes: number;
}

export interface Step<Name extends JobName> {
  job: Name;
  /** Names its entries in the cache, where a later step with the same slot replaces them. Null keeps none. */
  slot: string | null;
  /** What the user is told that it does. */
  doing: string;
  shared: Shared<Name>;
  shards: Shard<Name>[];
  /** What a thread needs for it, beyond THREAD_BYTES. */
  memoryBytes?: number;
  /** False for a result that may be different next time, though its key is not. */
  isLasting?: (output: Output<Name>) => boolean;
}

/** Starting threads takes longer than reading this much does. */
const MIN_BYTES_FOR_THREADS = 4e6;
const THREAD_BYTES = 100e6;

export class Runner {
  private readonly pool = new Pool();

  /** `threads` overrides the number that this machine allows. */
  constructor(
    readonly cache: Cache | null,
    protected readonly onProgress: (step: string) => void,
    private readonly threads: number | null = null,
  ) {
    compileCheaply();
  }

  /** Hands over every shard's result in order, so that sums come out the same however the work was shared. */
  async forEach<Name extends JobName>(
    step: Step<Name>,
    use: (output: Output<Name>, shard: Shard<Name>) => void,
  ): Promise<void> {
    // Shards are usually all there or all missing. Only those after the first gap are read twice.
    let next = 0;
    for (; next < step.shards.length; next++) {
      const output = this.stored(step, next);
      if (output === null) break;
      use(output, step.shards[next] as Shard<Name>);
    }
    // Threads that have done other work hold on to its memory.
    if ((step.memoryBytes ?? 0) > THREAD_BYTES) await this.rest();
    const left = [...step.shards.keys()].slice(next);
    const started = this.start(
      step,
      left.filter((index) => !this.isStored(step, index)),
    );
    for (const index of left) {
      this.onProgress(`${step.doing}, part ${index + 1} of ${step.shards.length}`);
      const running = started.get(index);
      started.delete(index);
      const output = running
        ? this.keep(step, index, await running)
        : (this.stored(step, index) ?? this.make(step, index));
      use(output, step.shards[index] as Shard<Name>);
    }
  }

  /** Ends the worker threads, until more are needed. */
  rest(): Promise<void> {
    return this.pool.stop();
  }

  protected isStored<Name extends JobName>({ slot, shards }: Step<Name>, index: number): boolean {
    return slot !== null && this.cache?.has(`${slot}-${index}`, (shards[index] as Shard<Name>).key) === true;
  }

  /** In this thread. */
  protected make<Name extends JobName>(step: Step<Name>, index: number): Output<Name> {
    return this.keep(step, index, runJob(step.job, step.shared, step.shards[index]?.input));
  }

  private stored<Name extends JobName>({ slot, shards }: Step<Name>, index: number): Output<Name> | null {
    const bytes =
      slot === null ? null : this.cache?.read(`${slot}-${index}`, (shards[index] as Shard<Name>).key);
    return bytes ? deserialize(bytes) : null;
  }

  private keep<Name extends JobName>(step: Step<Name>, index: number, bytes: Uint8Array): Output<Name> {
    const output: Output<Name> = deserialize(bytes);
    if (step.slot !== null && (step.isLasting?.(output) ?? true))
      this.cache?.write(`${step.slot}-${index}`, (step.shards[index] as Shard<Name>).key, bytes);
    return output;
  }

  /** Starts none when threads would not help. */
  private start<Name extends JobName>(step: Step<Name>, indices: number[]): Map<number, Promise<Uint8Array>> {
    const shards = indices.map((index) => step.shards[index] as Shard<Name>);
    if (shards.length < 2 || sumOf(shards, ({ bytes }) => bytes) < MIN_BYTES_FOR_THREADS) return new Map();
    const bytesEach = THREAD_BYTES + (step.memoryBytes ?? 0);
    const count = Math.min(
      shards.length,
      this.threads ?? usableThreads(THIS_HOST, availableParallelism(), bytesEach),
    );
    if (count < 2) return new Map();
    const outputs = this.pool.runAll(
      { job: step.job, shared: step.shared },
      shards.map(({ input }) => input),
      count,
    );
    return new Map(outputs.map((output, row) => [indices[row] as number, output]));
  }
}

/** Shards are cut by the recording alone, so that the same ones serve any number of threads and tasks. */
const MAX_SHARD = { items: 256, bytes: 16e6 };

/** Keeps their order. */
export function cutIntoShards<Item>(
  items: Iterable<Item>,
  bytesOf: (item: Item) => number,
): { items: Item[]; bytes: number }[] {
  const shards: { items: Item[]; bytes: number }[] = [];
  for (const item of items) {
    let last = shards.at(-1);
    if (last === undefined || last.items.length >= MAX_SHARD.items || last.bytes >= MAX_SHARD.bytes) {
      last = { items: [], bytes: 0 };
      shards.push(last);
    }
    last.items.push(item);
    last.bytes += bytesOf(item);
  }
  return shards;
}
