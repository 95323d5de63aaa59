/** Turns a file's facts into the model's description of the process, with no measurements yet. */

import { getOrCreate } from '../../model/collections.js';
import type { Ending, MpiWorld, ProcessInfo } from '../../model/process.js';
import {
  emptySchedulerTotals,
  emptyTimeline,
  emptyTotals,
  type Frame,
  type FrameIndex,
  type Profile,
} from '../../model/profile.js';
import type { Numbering } from '../../model/spawn.js';
import { createTable } from '../../model/table.js';
import { clockPoints, TickClock } from './clock.js';
import { checkGroupSizes, describeCommunicators } from './communicators.js';
import type { Facts } from './facts.js';
import type { RawFrame } from './fields.js';
import { Damage, LIMITS, MAIN_MODULE, POOLS, SpecialModule } from './format.js';
import type { IdTables } from './id-tables.js';

/** A profile, and what is needed to add a file's measurements to it. */
export interface Definitions extends Pick<Facts, 'io' | 'cuda' | 'openmp' | 'offload' | 'memory'> {
  profile: Profile;
  clock: TickClock;
  ids: IdTables;

  /** From the file's ids to rows of the profile. */
  threadRows: Map<number, number>;
}

function describeWorld(
  { world, finalizeStart, parents, children, groups }: Facts,
  clock: TickClock,
): MpiWorld | null {
  if (world === null) return null;
  return {
    place: world.size === 0 ? null : { rank: world.rank, size: world.size },
    abi: world.abi === '' ? null : world.abi,
    library: world.library.replace(/\s+/g, ' ').trim(),
    initEnd: clock.time(world.initEnd),
    finalizeStart: finalizeStart === null ? null : clock.time(finalizeStart),
    ...(parents && { parents }),
    ...(children.length > 0 && {
      children: children.map((call) => ({
        ...call,
        callers: groups.get(call.callers) ?? [],
        start: clock.time(call.start),
        end: clock.time(call.end),
      })),
    }),
  };
}

/** An exec that failed is followed by more data. */
function describeEnding({ ending, damage, lastTick }: Facts): Ending | null {
  if (ending === null || damage !== null) return null;
  const { tick, ...described } = ending;
  return ending.kind === 'exec' && lastTick > tick ? null : described;
}

function describeFrame(facts: Facts, { module, address }: RawFrame): Frame {
  if (module === SpecialModule.python) return facts.python.frameAt(address);
  const identity = facts.modules.get(module);
  const mpiFunction = module === SpecialModule.mpiFunction ? facts.functions.get(address) : undefined;
  if (identity !== undefined) return { kind: 'code', module: identity, address };
  if (mpiFunction !== undefined) return { kind: 'mpi', name: mpiFunction.name };
  return { kind: module === SpecialModule.lostCallers ? 'lost-callers' : 'unknown' };
}

function frameInterner(facts: Facts, frames: Frame[]): (frame: RawFrame) => FrameIndex {
  const byModule = new Map<number, Map<number, FrameIndex>>();
  return (frame) => {
    const byAddress = getOrCreate(byModule, frame.module, () => new Map<number, FrameIndex>());
    return getOrCreate(byAddress, frame.address, () => frames.push(describeFrame(facts, frame)) - 1);
  };
}

/** Null for a process that knows of no other world. */
function ownNumbering({ world, parents, children, groups }: Facts): Numbering[] | null {
  if (world === null || (parents === null && children.length === 0)) return null;
  checkGroupSizes(groups.values());
  return [{ number: 0, first: 0, step: 1, count: world.size }];
}

function addTables(facts: Facts, { profile, clock, threadRows, ids }: Definitions): void {
  const intern = frameInterner(facts, profile.frames);
  facts.openmp.define(intern, clock);
  facts.offload.define(intern, clock);
  const { nodes } = facts;
  for (let row = 0; row < nodes.parent.length; row++) {
    profile.stacks.parent.push(nodes.parent.get(row) - 1);
    profile.stacks.frame.push(intern({ module: nodes.module.get(row), address: nodes.address.get(row) }));
  }
  for (const [id, thread] of [...facts.threads].sort(([a], [b]) => a - b)) {
    threadRows.set(id, profile.threads.length);
    const start = clock.time(thread.start);
    profile.threads.push({
      ...thread,
      start,
      end: start,
      startFrame: thread.startFrame.module === SpecialModule.unknown ? null : intern(thread.startFrame),
      affinities: thread.affinities.map(({ since, cpus }) => ({ since: clock.time(since), cpus })),
      cpuNs: 0,
      runQueueNs: 0,
      readings: [],
      droppedSamples: 0,
      droppedCalls: 0,
      unfinishedCall: null,
    });
  }
  facts.cuda.define(intern, threadRows);
  profile.loopSamples = facts.loopSamples.define({ modules: facts.modules, threadRows, clock, ...ids });
  const siteRows = new Map<number, number>();
  for (const [id, { functionId, frame }] of facts.sites) {
    const mpiFunction = facts.functions.get(functionId);
    if (mpiFunction === undefined) continue;
    siteRows.set(id, profile.sites.length);
    profile.sites.push({ name: mpiFunction.name, family: mpiFunction.family, frame: intern(frame) });
  }
  ids.siteIds = new Float64Array([...siteRows.keys()]).sort();
  ids.siteRows = ids.siteIds.map((id) => siteRows.get(id) as number);
  for (const { pool, level, since } of facts.thinning) {
    const name = POOLS[pool];
    if (name !== undefined) profile.timeline.thinning[name].push({ level, since: clock.time(since) });
  }
}

/** Throws `Damage` when too little is left to say which process this was. `inJob` is known once its run is. */
export function define(path: string, facts: Facts, inJob?: Numbering[]): Definitions {
  const [first, ...later] = facts.anchors;
  if (facts.process === null || first === undefined)
    throw new Damage(facts.damage ?? 'it has no content yet');
  const clock = new TickClock(clockPoints(first, later));
  if (clock.time(facts.lastTick) >= LIMITS.durationNs) throw new Damage('its clock runs for over ten years');
  const { samplePeriodNs, ...identity } = facts.process;
  const own = ownNumbering(facts);
  const numbering = own && (inJob ?? own);
  const info: ProcessInfo = {
    path,
    ...identity,
    program: facts.python.script ?? identity.program,
    ...(facts.python.interpreter && { python: facts.python.interpreter }),
    ...facts.usage,
    variables: facts.variables,
    startEpochNs: first.epochNs,
    startMonotonicNs: first.monotonicNs,
    duration: clock.time(facts.lastTick),
    world: describeWorld(facts, clock),
    ...(numbering && { numbering }),
    ending: describeEnding(facts),
    damage: facts.damage,
    executable: facts.modules.get(MAIN_MODULE)?.path,
    threadsStarted: facts.threads.size,
  };
  const profile: Profile = {
    info,
    machine: facts.machine,
    io: facts.io.profile,
    gpu: facts.cuda.profile,
    frames: [],
    stacks: createTable('parent', 'frame'),
    threads: [],
    sites: [],
    communicators: describeCommunicators(facts, numbering),
    totals: emptyTotals(),
    scheduler: emptySchedulerTotals(),
    timeline: emptyTimeline(),
    openmp: facts.openmp.profile,
    offload: facts.offload.profile,
    memory: facts.memory.profile,
  };
  const definitions: Definitions = {
    profile,
    clock,
    ids: {
      samplePeriodNs,
      stackCount: facts.nodes.parent.length,
      siteIds: new Float64Array(),
      siteRows: new Float64Array(),
      numbering: numbering ?? [],
    },
    io: facts.io,
    cuda: facts.cuda,
    threadRows: new Map(),
    openmp: facts.openmp,
    offload: facts.offload,
    memory: facts.memory,
  };
  addTables(facts, definitions);
  return definitions;
}
