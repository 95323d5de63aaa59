/** A worker thread's entry. */
import { deserialize } from 'node:v8';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { InputError } from '../../model/errors.js';
import { runJob } from './jobs.js';
import type { Answer, Batch, Order } from './pool.js';

const port = parentPort as MessagePort;
let batch: Batch;

port.on('message', (order: Order) => {
  batch = order.batch ?? batch;
  try {
    const output = runJob(batch.job, batch.shared, deserialize(order.input));
    port.postMessage({ output } satisfies Answer);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    port.postMessage({ refusal: error.message } satisfies Answer);
  }
});
