/** Runs before every test file. A test that passes only now and then has found a fault, in the product or in itself. */
import { beforeEach } from 'vitest';

beforeEach(({ task }) => {
  if (task.retry)
    throw new Error(
      'A test may not retry. If it judges a timing, use a frozen recording: see test/support/frozen.ts.',
    );
});
