/** Worker threads, started when first needed. */
import { once } from 'node:events';
import { join } from 'node:path';
import { serialize } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { InputError } from '../../model/errors.js';
import { ROOT } from '../../system/root.js';
import { type JobName, runJob } from './jobs.js';

const ENTRY = join(ROOT, 'dist/cli/worker.cjs');

/** One job and what all its shards share. */
export interface Batch {
  job: JobName;
  shared: unknown;
}

export interface Order {
  /** Null when it is the last order's. */
  batch: Batch | null;
  input: Uint8Array;
}

export type Answer = { output: Uint8Array } | { refusal: string };

class Thread {
  private worker: Worker | null = null;
  private batch: Batch | null = null;
  private hasFailed = false;

  /** When a thread can't start or dies, as under a limit on processes, the main thread does its work. */
  async run(batch: Batch, input: unknown): Promise<Uint8Array> {
    const answer = this.hasFailed ? null : await this.ask(batch, input).catch(() => null);
    if (answer === null) {
      this.hasFailed = true;
      return runJob(batch.job, batch.shared, input);
    }
    if ('refusal' in answer) throw new InputError(answer.refusal);
    return answer.output;
  }

  async stop(): Promise<void> {
    await this.worker?.terminate();
  }

  private async ask(batch: Batch, input: unknown): Promise<Answer> {
    // Without this process's options, which load the prelude. Its streams and signals are the main thread's affair.
    this.worker ??= new Worker(ENTRY, { execArgv: [] });
    const order: Order = { batch: batch === this.batch ? null : batch, input: serialize(input) };
    this.batch = batch;
    this.worker.ref();
    this.worker.postMessage(order);
    const [answer] = await once(this.worker, 'message');
    this.worker.unref();
    return answer;
  }
}

export class Pool {
  private threads: Thread[] = [];

  /**
   * Starts the inputs in order on `count` threads, and gives a promise for each. A thread takes its next input as
   * soon as it is free. After a failure, no more are started.
   */
  runAll(batch: Batch, inputs: readonly unknown[], count: number): Promise<Uint8Array>[] {
    const starters: ((thread: Thread) => Promise<unknown>)[] = [];
    const outputs = inputs.map((input) => {
      const output = new Promise<Uint8Array>((resolve) => {
        starters.push((thread) => {
          const running = thread.run(batch, input);
          resolve(running);
          return running;
        });
      });
      // The caller meets a failure when it reaches that output, and may never reach the later ones.
      output.catch(() => {});
      return output;
    });
    const drain = async (thread: Thread): Promise<void> => {
      for (let start = starters.shift(); start !== undefined; start = starters.shift()) await start(thread);
    };
    while (this.threads.length < count) this.threads.push(new Thread());
    for (const thread of this.threads.slice(0, count)) drain(thread).catch(() => starters.splice(0));
    return outputs;
  }

  /** Gives their memory back. More start if they are needed again. */
  async stop(): Promise<void> {
    await Promise.all(this.threads.splice(0).map((thread) => thread.stop()));
  }
}
