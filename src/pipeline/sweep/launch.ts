/** Starts one run of a sweep, and waits for it. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, fstatSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { isRecording } from '../../sources/recording/find-files.js';
import { parseInherited, restoringSettings } from '../../system/launch/inherited.js';
import { ranklensScript } from '../../system/launch/installation.js';
import type { PlannedSplit } from './plan.js';

const INTERRUPTIONS: NodeJS.Signals[] = ['SIGHUP', 'SIGINT', 'SIGTERM'];

export interface Outcome {
  /** Null after a success. */
  failure: string | null;
  interruption: NodeJS.Signals | null;
}

/** A file on standard input is opened afresh for each run. Nothing else can be read twice. */
function openStreams(folder: string): number[] {
  const input = openSync(fstatSync(0).isFile() ? '/dev/stdin' : '/dev/null', 'r');
  return [input, ...['stdout.txt', 'stderr.txt'].map((name) => openSync(join(folder, name), 'w'))];
}

export async function launch({ command, threads }: PlannedSplit, folder: string): Promise<Outcome> {
  const inherited = parseInherited(process.env.RANKLENS_INHERITED);
  const stdio = openStreams(folder);
  const env = { ...process.env, OMP_NUM_THREADS: String(threads) };
  const agent = [ranklensScript, 'exec-agent', ...restoringSettings(inherited), '--'];
  const child = spawn(
    '/bin/sh',
    [...agent, ranklensScript, 'run', '--no-report', '-o', folder, '--', ...command],
    {
      env,
      stdio,
    },
  );
  stdio.forEach(closeSync);

  let interruption: NodeJS.Signals | null = null;
  const onSignal = (signal: NodeJS.Signals): void => {
    if (inherited.ignoredSignals.includes(signal)) return;
    interruption = signal;
    child.kill(signal);
  };
  for (const signal of INTERRUPTIONS) process.on(signal, onSignal);
  const [status, signal] = await once(child, 'exit');
  for (const each of INTERRUPTIONS) process.off(each, onSignal);

  if (interruption !== null) return { failure: 'was interrupted', interruption };
  if (status !== 0) return { failure: `failed with ${signal ?? `status ${status}`}`, interruption };
  return { failure: isRecording(folder) ? null : 'left no recording', interruption };
}
