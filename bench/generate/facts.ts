/** What a process says of itself, its machine and its code. */
import { RecordKind } from '../../src/sources/recording/format.js';
import { Bytes, zigzag } from './bytes.js';
import { MPI_FUNCTIONS, SITES, type Site } from './calls.js';
import { MODULES, type Path, pathCount } from './code.js';
import { type Host, type Job, startOf } from './job.js';
import { HELPER_STARTS, PROGRAM_NAME } from './program.js';

export const TICKS_A_NS = 2.445 / 16;
export const SAMPLE_PERIOD_NS = 5e6;
export const HELPER_THREADS = HELPER_STARTS.length;

const SECOND = 1e9;
const UPTIME_SECONDS = 86_400;
const EPOCH_SECONDS = 1_780_000_000;
const FIRST_PID = 20_000;
const JOB_ID = '4711';
/** The most that `--budget` takes, since a generated timeline is never thinned. */
const BUDGET_BYTES = 4096e6;
const WORLD_ID = 0x7c2f_19d3_a548;
const PEAK_RESIDENT_KIB = 370_000;
const COLLECTOR_CPU_SHARE = 0.0015;

function mask(cpus: readonly number[]): Uint8Array {
  const bytes = new Uint8Array((Math.max(...cpus) >> 3) + 1);
  for (const cpu of cpus) bytes[cpu >> 3] = (bytes[cpu >> 3] as number) | (1 << (cpu & 7));
  return bytes;
}

function secondsAndNs(baseSeconds: number, ns: number): number[] {
  const seconds = Math.floor(ns / SECOND);
  return [baseSeconds + seconds, ns - seconds * SECOND];
}

const MODULE_RECORDS = new Bytes();
for (const { id, path, buildId } of MODULES)
  MODULE_RECORDS.record(RecordKind.module, [id, path, buildId, 2_000_000, EPOCH_SECONDS - UPTIME_SECONDS]);

export class Facts {
  /** Those that the next turn writes. */
  readonly pending = new Bytes();
  readonly host: Host;
  readonly cpu: number;
  readonly pid: number;
  private readonly startNs: number;
  /** Nodes and sites are numbered as the process meets them, so no two ranks agree. 0 is not met yet. */
  private readonly nodeIds = new Uint32Array(pathCount());
  private readonly siteIds = new Uint32Array(SITES.length);
  private readonly functions = new Set<string>();
  private nodeCount = 0;
  private siteCount = 0;

  constructor(
    private readonly job: Job,
    private readonly rank: number,
  ) {
    this.host = job.hosts[Math.floor(rank / job.ranksAHost)] as Host;
    this.cpu = rank % job.ranksAHost;
    this.pid = FIRST_PID + 4 * this.cpu;
    this.startNs = startOf(job, rank);
    this.describeProcess();
    this.describeMachine();
    this.describeThread(0, 0, null);
    this.pending.append(MODULE_RECORDS.view());
  }

  nodeId(path: Path): number {
    const known = this.nodeIds[path.index];
    if (known) return known;
    const parent = path.parent ? this.nodeId(path.parent) : 0;
    this.pending.record(RecordKind.node, [parent, path.module, path.address]);
    this.nodeIds[path.index] = ++this.nodeCount;
    return this.nodeCount;
  }

  siteId({ index, name, caller }: Site): number {
    const known = this.siteIds[index];
    if (known) return known;
    const { id, family } = MPI_FUNCTIONS[name];
    if (!this.functions.has(name)) this.pending.record(RecordKind.function, [id, `MPI_${name}`, family]);
    this.functions.add(name);
    this.siteIds[index] = ++this.siteCount;
    this.pending.record(RecordKind.site, [this.siteCount, id, caller.module, caller.address]);
    return this.siteCount;
  }

  /** At the end of MPI_Init. */
  describeWorld(now: number): void {
    const { pending, job } = this;
    for (const [index, start] of HELPER_STARTS.entries()) this.describeThread(index + 1, now, start);
    pending.record(RecordKind.world, [this.rank, job.ranks, now, 'open-mpi', 'Open MPI v4.1.4']);
    pending.record(RecordKind.communicator, [1, WORLD_ID, 1, 1]);
    pending.record(RecordKind.group, [1, zigzag(0), zigzag(1), job.ranks]);
  }

  writeStatus(to: Bytes, now: number): void {
    const cpuNs = Math.round(now / TICKS_A_NS);
    this.writeAnchor(to, now);
    to.record(RecordKind.usage, [cpuNs, Math.round(cpuNs * COLLECTOR_CPU_SHARE), PEAK_RESIDENT_KIB, 0]);
  }

  private writeAnchor(to: Bytes, now: number): void {
    const { offsetNs, drift } = this.host;
    const ns = Math.round((this.startNs + now / TICKS_A_NS) * (1 + drift));
    const clocks = [...secondsAndNs(UPTIME_SECONDS, ns), ...secondsAndNs(EPOCH_SECONDS, ns + offsetNs)];
    to.record(RecordKind.anchor, [now, ...clocks]);
  }

  private describeProcess(): void {
    const { pending, host, pid } = this;
    const identity = ['x86_64', host.name, PROGRAM_NAME, pid, FIRST_PID - 1];
    pending.record(RecordKind.process, [...identity, SAMPLE_PERIOD_NS, BUDGET_BYTES, 1]);
    const variables = {
      RANKLENS_PID: pid,
      RANKLENS_UPTIME: `${UPTIME_SECONDS}.00`,
      SLURM_JOB_ID: JOB_ID,
      SLURM_STEP_ID: 0,
      SLURM_PROCID: this.rank,
      SLURM_STEP_NUM_TASKS: this.job.ranks,
      SLURM_CPUS_ON_NODE: this.job.ranksAHost,
      OMP_NUM_THREADS: 1,
    };
    for (const [name, value] of Object.entries(variables))
      pending.record(RecordKind.variable, [name, String(value)]);
    this.writeAnchor(pending, 0);
  }

  /** Two packages, with a core for each rank. */
  private describeMachine(): void {
    const cpus = Array.from({ length: this.job.ranksAHost }, (_, cpu) => cpu);
    const half = Math.ceil(cpus.length / 2);
    const places = cpus.flatMap((cpu) => [cpu, cpu + 1, ...(cpu < half ? [1, 1] : [half + 1, 2])]);
    this.pending.record(RecordKind.topology, places);
    this.pending.record(RecordKind.usableCpus, [mask(cpus)]);
    this.pending.record(RecordKind.countersRefused, [1, zigzag(2)]);
  }

  private describeThread(id: number, now: number, start: Path | null): void {
    const origin = start ? [start.module, start.address, 1] : [0, 0, 0];
    this.pending.record(RecordKind.thread, [id, this.pid + id, now, ...origin]);
    this.pending.record(RecordKind.affinity, [id, now, mask([this.cpu])]);
  }
}
