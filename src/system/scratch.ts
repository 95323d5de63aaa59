import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';

/** The signals by which a user, a terminal or a batch system ends a program. */
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGXCPU'] as const;

/** Does `work`, and then `cleanUp`: when it ends, fails or is stopped by a signal. */
export async function withCleanUp<Result>(cleanUp: () => void, work: () => Promise<Result>): Promise<Result> {
  const finish = (): void => {
    cleanUp();
    for (const signal of SIGNALS) process.off(signal, stop);
  };
  const stop = (signal: NodeJS.Signals): void => {
    finish();
    process.kill(process.pid, signal);
  };
  for (const signal of SIGNALS) process.on(signal, stop);
  try {
    return await work();
  } finally {
    finish();
  }
}

/** A new private folder in `parent`, for as long as `work` lasts. */
export function withScratch<Result>(
  parent: string,
  work: (folder: string) => Promise<Result>,
): Promise<Result> {
  const folder = mkdtempSync(join(parent, '.ranklens-'));
  return withCleanUp(
    () => rmSync(folder, { recursive: true, force: true }),
    () => work(folder),
  );
}
