/** Reads one process's file. Damage costs only what follows it, and is noted in `info.damage`. */

import { existsSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { maxOf } from '../../model/collections.js';
import type { FileView, ProcessInfo } from '../../model/process.js';
import type { CloseUps, Profile } from '../../model/profile.js';
import type { Numbering } from '../../model/spawn.js';
import { type ChunkFile, CUT_SHORT, damageIn, withChunkFile } from './chunks.js';
import { readCloseUps } from './close-ups.js';
import { define } from './definitions.js';
import { readFacts } from './facts.js';
import { type Depth, MeasurementReader } from './measurements.js';
import type { TimelineIndex } from './timeline-index.js';

/** The collector writes twice a second, so a file that stays the same for this long is not being written. */
const SILENCE_MS = 1200;
const LOOK_EVERY_MS = 50;
const LONGEST_LAG_MS = 60_000;

function hasChanged(path: string, { sizeBytes, modifiedEpochMs }: FileView): boolean {
  const status = statSync(path, { throwIfNoEntry: false });
  return status !== undefined && (status.size !== sizeBytes || status.mtimeMs !== modifiedEpochMs);
}

function isGoneFromThisHost({ host, pid }: ProcessInfo): boolean {
  return host === hostname() && existsSync('/proc/self') && !existsSync(`/proc/${pid}`);
}

/**
 * Tells a process that is still running from one that was killed.
 * Watches a file that was written a moment before it was opened, until it changes or falls silent. All of a run's
 * files together take at most about a second. Null when the file may only be late, as on a network file system.
 */
function isStillRunning(process: ProcessInfo): boolean | null {
  const { path, view, startEpochNs, duration, damage } = process;
  if (view === undefined) return false;
  const lastWriteMs = Number(startEpochNs / 1_000_000n) + duration / 1e6;
  const deadline = Math.min(view.openedEpochMs, lastWriteMs) + SILENCE_MS;
  while (!hasChanged(path, view)) {
    // A process in a container has a number of its own, so its absence alone proves nothing.
    if (!(Date.now() < deadline)) return damage === null && isGoneFromThisHost(process) ? false : null;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, LOOK_EVERY_MS);
  }
  // An old recording changes too, while it is being copied.
  return view.openedEpochMs - lastWriteMs < LONGEST_LAG_MS ? true : null;
}

/** The process and its frames, without measurements. Throws `Damage` when nothing can be read. */
export function scanHeader(path: string): Profile {
  return withChunkFile(path, (file) => {
    const { profile } = define(path, readFacts(file, { withLoopValues: false }));
    if (profile.info.ending === null) profile.info.view = file.view;
    return profile;
  });
}

export interface IndexedProfile {
  profile: Profile;
  index: TimelineIndex;
}

function readMeasured(
  path: string,
  file: ChunkFile,
  depth: Depth,
  numbering?: Numbering[],
  closeUps?: CloseUps,
): IndexedProfile {
  file.holdInMemory();
  const definitions = define(path, readFacts(file), numbering);
  const reader = new MeasurementReader(definitions, depth, closeUps !== undefined);
  // Every chunk is asked for, so that every checksum is checked.
  let damage = file.forEachChunk(
    () => true,
    (chunk) => reader.read(chunk),
  );
  const index = reader.indexer.finish(path, file.view, definitions.ids);
  const { timeline } = reader;
  if (timeline && closeUps) damage = damageIn(() => readCloseUps(file, index, timeline, closeUps)) ?? damage;

  const { info, threads } = definitions.profile;
  if (damage !== null) {
    info.damage = damage;
    info.ending = null;
    info.duration = maxOf(threads, (thread) => thread.end, 0);
  }
  return { profile: definitions.profile, index };
}

export function readProfile(path: string): Profile {
  return withChunkFile(path, (file) => readMeasured(path, file, 'timeline')).profile;
}

/** The profile of an outlined process, as it was then. */
export function readAfterScan(header: ProcessInfo, depth: Depth, closeUps?: CloseUps): IndexedProfile {
  const { path, view } = header;
  // Only the timeline says when the members of a pool worked.
  if (depth === 'sums' && header.pool) return readAfterScan(header, 'timeline');
  const read = withChunkFile(
    path,
    (file) => readMeasured(path, file, depth, header.numbering, closeUps),
    view,
  );
  const { info, scheduler, totals } = read.profile;
  if (header.pool) Object.assign(info, { pool: header.pool, ending: info.ending && header.ending });
  // Without totals by CPU, only the timeline says where threads ran.
  if (depth === 'sums' && scheduler.cpus.cpu.length === 0 && totals.samples.stack.length > 0)
    return readAfterScan(header, 'timeline');
  info.isRunning = info.damage === header.damage ? isStillRunning(header) : null;
  // Its last chunk was being written.
  if (info.isRunning && info.damage?.startsWith(CUT_SHORT)) info.damage = null;
  return read;
}
