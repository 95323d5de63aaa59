/** Waiting for a CPU that no finding explains. It is the machine's doing and differs from run to run, so it is a note. */
import { busyThreadsOf } from '../../analysis/placement/shared-cpus.js';
import { maxOf } from '../../model/collections.js';
import type { BusyThread, JobLayout } from '../../model/layout.js';
import { NOTE_IDS, type Note } from '../../model/note.js';
import type { Seconds } from '../../model/units.js';
import { describeSeconds, describeShare, plural } from '../../model/wording.js';
import { hasSharedCpus } from './nodes.js';

/** Of the run. */
const NOTICEABLE_WAITING = 0.1;

const waitingOf = ({ times }: BusyThread): Seconds => times?.waiting ?? 0;

/** Judged by the thread that waited longest, since one late thread holds up all the others. */
export function starvationNote({ nodes }: JobLayout, elapsedSeconds: Seconds): Note | null {
  const starved = nodes
    .flatMap((node) => busyThreadsOf(node).map((thread) => ({ node, thread, seconds: waitingOf(thread) })))
    .filter(({ seconds }) => seconds >= NOTICEABLE_WAITING * elapsedSeconds);
  const longest = maxOf(starved, ({ seconds }) => seconds);
  const worst = starved.find(({ seconds }) => seconds === longest);
  if (worst === undefined) return null;

  const others = starved.length > 1 ? ` ${plural(starved.length - 1, 'more thread')} waited too.` : '';
  const cause = hasSharedCpus(worst.node)
    ? "The job's threads share CPUs there, probably with other programs too."
    : 'The job has a CPU for each busy thread, so other programs or a CPU quota probably took the time.';
  return {
    id: NOTE_IDS.waitedForCpu,
    message:
      `Starved of CPU: a thread of rank ${worst.thread.rank} on ${worst.node.host} waited ${describeSeconds(longest)} ` +
      `for one, ${describeShare(longest / elapsedSeconds)} of the run.${others} ${cause} ` +
      'Look at `top` on that node, or ask for whole nodes, and record again.',
  };
}
