/** The records that describe a process, as they stand in its file: with the file's ids, and times in ticks. */

import type { Machine } from '../../model/machine.js';
import type { ModuleIdentity } from '../../model/names.js';
import type { Ending, ProcessInfo } from '../../model/process.js';
import type { Communicator } from '../../model/profile.js';
import type { Children, Parents } from '../../model/spawn.js';
import { createTable } from '../../model/table.js';
import { MAX_RANKS } from '../../model/units.js';
import { baseName } from '../../model/wording.js';
import type { Chunk, ChunkFile } from './chunks.js';
import type { Anchor } from './clock.js';
import { CudaReader } from './cuda.js';
import { Fields, type RawFrame, readFrame } from './fields.js';
import { atMost, ChunkKind, Damage, ENDING_KINDS, LIMITS, RecordCounter, RecordKind } from './format.js';
import { IoReader } from './io.js';
import { LoopSampleReader } from './loop-samples.js';
import { readCountersRefusal, readCpuMask, readTopology } from './machine.js';
import { MemoryReader } from './memory.js';
import { OffloadReader } from './offload.js';
import { OpenMpReader } from './openmp.js';
import { readBandwidth, readInstructionTimes, readProcessor } from './processor.js';
import { PythonReader } from './python.js';

type Identity = Pick<
  ProcessInfo,
  'architecture' | 'host' | 'program' | 'pid' | 'parentPid' | 'forkedFrom' | 'isService'
>;

interface RawThread {
  tid: number;
  start: number;
  startFrame: RawFrame;
  isMadeByMpi: boolean;
  affinities: { since: number; cpus: number[] }[];
}

export class Facts {
  process: (Identity & { samplePeriodNs: number }) | null = null;
  readonly variables = new Map<string, string>();
  readonly anchors: Anchor[] = [];
  usage = { cpuNs: 0, collectorCpuNs: 0, peakResidentBytes: 0, childrenCpuNs: 0 };
  readonly machine: Machine = { topology: null, usableCpus: null, countersRefusal: null };
  ending: (Ending & { tick: number }) | null = null;
  lastTick = 0;
  damage: string | null = null;

  readonly modules = new Map<number, ModuleIdentity>();
  /** Node n is row n - 1. */
  readonly nodes = createTable('parent', 'module', 'address', 'depth');
  readonly threads = new Map<number, RawThread>();
  readonly thinning: { pool: number; level: number; since: number }[] = [];

  world: { rank: number; size: number; initEnd: number; abi: string; library: string } | null = null;
  finalizeStart: number | null = null;
  parents: Parents | null = null;
  /** `callers` is the index of a group. */
  readonly children: (Omit<Children, 'callers'> & { callers: number })[] = [];
  readonly functions = new Map<number, { name: string; family: string }>();
  readonly sites = new Map<number, { functionId: number; frame: RawFrame }>();
  readonly groups = new Map<number, Communicator['members']>();
  readonly communicators = new Map<number, { id: number; local: number; remote: number }>();
  readonly io = new IoReader();
  readonly cuda = new CudaReader();
  readonly openmp = new OpenMpReader();
  readonly offload = new OffloadReader();
  readonly memory = new MemoryReader();
  readonly python = new PythonReader();

  readonly records = new RecordCounter();
  readonly masks = { seen: new Set<string>(), cpuCount: 0 };

  constructor(readonly loopSamples: LoopSampleReader) {}
}

function readClock(fields: Fields): bigint {
  return BigInt(fields.number()) * 1_000_000_000n + BigInt(fields.number());
}

function readNode(fields: Fields, { nodes }: Facts): void {
  const parent = fields.number();
  const { module, address } = readFrame(fields);
  if (parent > nodes.parent.length) throw new Damage('a stack frame names a caller that does not exist');
  const depth = parent === 0 ? 1 : nodes.depth.get(parent - 1) + 1;
  if (depth > LIMITS.stackDepth) throw new Damage(`a stack is over ${LIMITS.stackDepth} frames deep`);
  nodes.parent.push(parent);
  nodes.module.push(module);
  nodes.address.push(address);
  nodes.depth.push(depth);
}

function readWorld(fields: Fields, facts: Facts): void {
  const rank = fields.number();
  const size = fields.number();
  if (size > MAX_RANKS || rank >= Math.max(size, 1))
    throw new Damage(`it claims to be rank ${rank} of ${size}`);
  facts.world = { rank, size, initEnd: fields.number(), abi: fields.text(), library: fields.text() };
}

const MAX_SPAWNS = 65_536;

function readRelatives(fields: Fields): { first: number; count: number; root: number } {
  const [first, count] = [fields.number(), fields.number()];
  atMost(first + count, MAX_RANKS, 'ranks');
  return { first, count, root: fields.signed() };
}

function readGroup(fields: Fields, facts: Facts): void {
  const index = fields.number();
  const runs: Communicator['members'] = [];
  for (let size = 0; fields.hasMore; ) {
    const run = { first: fields.signed(), step: fields.signed(), count: fields.number() };
    if (run.count === 0) throw new Damage('a group has an empty run of ranks');
    size = atMost(size + run.count, MAX_RANKS, 'ranks in a group');
    runs.push(run);
  }
  facts.groups.set(index, runs);
}

function readModule(fields: Fields, { modules }: Facts): void {
  const id = fields.number();
  const path = fields.text(LIMITS.pathBytes);
  if (path.includes('\0') || baseName(path).length > LIMITS.nameBytes)
    throw new Damage("a module's path can't be that of a file");
  const buildId = Buffer.from(fields.bytes()).toString('hex');
  modules.set(id, { path, buildId, sizeBytes: fields.number(), modifiedEpochSeconds: fields.number() });
}

function readAffinity(fields: Fields, { threads, masks }: Facts): void {
  const thread = threads.get(fields.number());
  const affinity = { since: fields.number(), cpus: readCpuMask(fields) };
  if (masks.seen.size < masks.seen.add(affinity.cpus.join()).size) {
    atMost(masks.seen.size, LIMITS.cpuMasks, 'different CPU masks');
    masks.cpuCount = atMost(masks.cpuCount + affinity.cpus.length, LIMITS.cpusInMasks, 'CPUs in its masks');
  }
  thread?.affinities.push(affinity);
}

function readEnding(fields: Fields, facts: Facts): void {
  const kind = ENDING_KINDS[fields.number() - 1];
  if (kind === undefined) return;
  facts.ending = { kind, status: fields.signed(), tick: fields.number() };
  const tid = fields.hasMore ? fields.number() : 0;
  if (tid !== 0) facts.ending.tid = tid;
  if (fields.hasMore && kind === 'signal') facts.ending.sender = fields.number();
}

const READERS: Record<number, (fields: Fields, facts: Facts, kind: number) => void> = {
  [RecordKind.process]: (fields, facts) => {
    const identity = {
      architecture: fields.text(),
      host: fields.text(),
      program: fields.text(LIMITS.pathBytes),
      pid: fields.number(),
    };
    facts.process = { ...identity, parentPid: fields.number(), samplePeriodNs: fields.number() };
  },
  [RecordKind.forked]: (fields, { process }) => {
    if (process !== null) process.forkedFrom = fields.number();
  },
  [RecordKind.service]: (_, { process }) => {
    if (process !== null) process.isService = true;
  },
  [RecordKind.variable]: (fields, facts) =>
    facts.variables.set(fields.text(), fields.text(LIMITS.variableBytes)),
  [RecordKind.anchor]: (fields, facts) =>
    facts.anchors.push({
      ticks: fields.number(),
      monotonicNs: readClock(fields),
      epochNs: readClock(fields),
    }),
  [RecordKind.usage]: (fields, facts) => {
    const usage = {
      cpuNs: fields.number(),
      collectorCpuNs: fields.number(),
      peakResidentBytes: fields.number() * 1024,
      childrenCpuNs: fields.number(),
    };
    if (usage.cpuNs >= facts.usage.cpuNs) facts.usage = usage;
  },
  [RecordKind.ending]: readEnding,
  [RecordKind.module]: readModule,
  [RecordKind.node]: readNode,
  [RecordKind.thread]: (fields, facts) =>
    facts.threads.set(fields.number(), {
      tid: fields.number(),
      start: fields.number(),
      startFrame: readFrame(fields),
      isMadeByMpi: fields.number() !== 0,
      affinities: [],
    }),
  [RecordKind.affinity]: readAffinity,
  [RecordKind.thinning]: (fields, facts) =>
    facts.thinning.push({
      pool: fields.number(),
      level: atMost(fields.number(), LIMITS.thinningLevel, 'levels of thinning'),
      since: fields.number(),
    }),
  [RecordKind.topology]: (fields, { machine }) => {
    machine.topology = readTopology(fields);
  },
  [RecordKind.usableCpus]: (fields, { machine }) => {
    machine.usableCpus = readCpuMask(fields);
  },
  [RecordKind.countersRefused]: (fields, { machine }) => {
    machine.countersRefusal = readCountersRefusal(fields);
  },
  [RecordKind.processor]: (fields, { machine }) => readProcessor(fields, machine),
  [RecordKind.bandwidth]: (fields, { machine }) => readBandwidth(fields, machine),
  [RecordKind.instructionTimes]: (fields, { machine }) => readInstructionTimes(fields, machine),
  [RecordKind.loopSample]: (fields, { loopSamples }) => loopSamples.readWhole(fields),
  [RecordKind.loopSampleAgain]: (fields, { loopSamples }) => loopSamples.readAgain(fields),
  [RecordKind.vectorLength]: (fields, { loopSamples }) => loopSamples.readVectorLength(fields),
  [RecordKind.world]: readWorld,
  [RecordKind.finalize]: (fields, facts) => {
    facts.finalizeStart = fields.number() || null;
  },
  [RecordKind.parents]: (fields, facts) => {
    const { root, ...parents } = readRelatives(fields);
    facts.parents = { ...parents, root: root < 0 ? null : root };
  },
  [RecordKind.children]: (fields, { children }) => {
    const call = {
      ...readRelatives(fields),
      callers: fields.number(),
      start: fields.number(),
      end: fields.number(),
    };
    atMost(children.push(call), MAX_SPAWNS, 'calls of MPI_Comm_spawn');
  },
  [RecordKind.function]: (fields, facts) =>
    facts.functions.set(fields.number(), { name: fields.text(), family: fields.text() }),
  [RecordKind.site]: (fields, facts) =>
    facts.sites.set(fields.number(), { functionId: fields.number(), frame: readFrame(fields) }),
  [RecordKind.group]: readGroup,
  [RecordKind.communicator]: (fields, facts) =>
    facts.communicators.set(fields.number(), {
      id: fields.number(),
      local: fields.number(),
      remote: fields.number(),
    }),
};

/** Each passes over the kinds that are not its own. */
function readSubsystemFact(fields: Fields, facts: Facts, kind: number): void {
  facts.io.readFact(kind, fields);
  facts.cuda.readFact(kind, fields);
  facts.offload.readFact(kind, fields);
  facts.memory.readFact(kind, fields);
  facts.python.readFact(kind, fields);
  facts.openmp.readFact(kind, fields);
}

function addChunk(facts: Facts, chunk: Chunk): void {
  const fields = new Fields(chunk.payload);
  fields.forEachRecord((kind) => {
    facts.records.add(kind);
    (READERS[kind] ?? readSubsystemFact)(fields, facts, kind);
  });
  facts.lastTick = Math.max(facts.lastTick, chunk.end);
}

/** Skips the chunks of measurements, so it is quick even on a large file. */
export function readFacts(file: ChunkFile, { withLoopValues = true } = {}): Facts {
  const facts = new Facts(new LoopSampleReader(withLoopValues));
  facts.damage = file.forEachChunk(
    (kind) => kind === ChunkKind.facts,
    (chunk) => addChunk(facts, chunk),
  );
  return facts;
}
