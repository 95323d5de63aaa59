/** Reads one process's file. Damage costs only what follows it, and is noted in `info.damage`. */
import { maxOf } from '../../model/collections.js';
import type { ProcessInfo } from '../../model/process.js';
import type { Profile } from '../../model/profile.js';
import { type ChunkFile, CUT_SHORT, withChunkFile } from './chunks.js';
import { define } from './definitions.js';
import { readFacts } from './facts.js';
import { isStillRunning } from './liveness.js';
import { type Depth, MeasurementReader } from './measurements.js';
import type { TimelineIndex } from './timeline-index.js';

/** The process and its frames, without measurements. Throws `Damage` when nothing can be read. */
export function readOutline(path: string): Profile {
  return withChunkFile(path, (file) => {
    const { profile } = define(path, readFacts(file));
    if (profile.info.ending === null) profile.info.view = file.view;
    return profile;
  });
}

export interface IndexedProfile {
  profile: Profile;
  index: TimelineIndex;
}

function readMeasured(path: string, file: ChunkFile, depth: Depth): IndexedProfile {
  const definitions = define(path, readFacts(file));
  const reader = new MeasurementReader(definitions, depth);
  // Every chunk is asked for, so that every checksum is checked.
  const damage = file.forEachChunk(
    () => true,
    (chunk) => reader.read(chunk),
  );

  const { info, threads } = definitions.profile;
  if (damage !== null) {
    info.damage = damage;
    info.ending = null;
    info.duration = Math.max(
      0,
      maxOf(threads, (thread) => thread.end),
    );
  }
  return {
    profile: definitions.profile,
    index: reader.indexer.finish(path, file.view, definitions.ids),
  };
}

export function readProfile(path: string): Profile {
  return withChunkFile(path, (file) => readMeasured(path, file, 'timeline')).profile;
}

/** The profile of an outlined process, as it was then. */
export function readOutlined(outline: ProcessInfo, depth: Depth): IndexedProfile {
  const { path, view } = outline;
  const read = withChunkFile(path, (file) => readMeasured(path, file, depth), view);
  const { info, scheduler, totals } = read.profile;
  // Without totals by CPU, only the timeline says where threads ran.
  if (depth === 'sums' && scheduler.cpus.cpu.length === 0 && totals.samples.stack.length > 0)
    return readOutlined(outline, 'timeline');
  info.isRunning = info.damage === outline.damage ? isStillRunning(outline) : null;
  // Its last chunk was being written.
  if (info.isRunning && info.damage?.startsWith(CUT_SHORT)) info.damage = null;
  return read;
}
