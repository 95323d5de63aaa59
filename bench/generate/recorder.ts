/** Takes one rank's samples and calls, and writes them out in turns, as the collector's thread does. */
import { CallFlag, ChunkKind, FLAG_VALUES, RecordKind } from '../../src/sources/recording/format.js';
import { Bytes, zigzag } from './bytes.js';
import type { Call, Site } from './calls.js';
import type { Path } from './code.js';
import { Facts, HELPER_THREADS, TICKS_A_NS } from './facts.js';
import { ProcessFile } from './file.js';
import type { Job } from './job.js';
import { CallPacker } from './packing.js';
import { Parts } from './parts.js';
import { Totals } from './totals.js';

const PERIODS_A_RUN = 64;
const RUN_QUEUE_SHARE = 0.001;
const HELPER_CPU_NS = 1_300_000;

/** The call that the main thread is in. */
export interface Standing {
  site: Site;
  since: number;
}

/** All times are in ticks since the process started. */
export class Recorder {
  readonly file = new ProcessFile();
  readonly facts: Facts;
  private readonly parts: Parts;
  private readonly totals: Totals;
  private readonly samples = new Bytes();
  private readonly calls = new CallPacker();
  private readonly records = new Bytes();
  private readonly data = new Bytes();
  private readonly snapshot = new Bytes();
  private newestNode = 0;
  private lastSample = 0;
  private samplesStart = 0;
  /** By thread. */
  private readonly sealedUntil = [0];

  constructor(
    job: Job,
    private readonly rank: number,
  ) {
    this.facts = new Facts(job, rank);
    this.parts = new Parts(job, rank);
    this.totals = new Totals(this.facts.cpu, this.parts.peers);
  }

  addSample(stack: Path, time: number): void {
    const { samples, facts } = this;
    this.newestNode = facts.nodeId(stack);
    const isFirst = samples.length === 0;
    samples.number(time - this.lastSample);
    samples.number(2 * this.newestNode + Number(isFirst));
    if (isFirst) for (const field of [1, facts.cpu]) samples.number(field);
    this.lastSample = time;
    this.totals.addSample(this.newestNode);
  }

  addCall(call: Call, entry: number, exit: number): void {
    const { calls, parts } = this;
    const { name } = call.site;
    const site = this.facts.siteId(call.site);
    const size = name === 'Bcast' && this.rank !== 0 ? 0 : parts.sizeOf(call);
    const bytesSent = name === 'Waitall' ? 0 : size;
    calls.begin(
      site * FLAG_VALUES + CallFlag.inWindow + (bytesSent > 0 ? CallFlag.bytesAreFirstValue : 0),
      entry,
    );
    parts.write(calls, call, size, entry);
    calls.end(exit);

    this.totals.addCall(site, exit - entry, bytesSent);
    const direction = call.directions[0];
    if (direction !== undefined && bytesSent > 0)
      this.totals.addMessage(parts.peerIndex(direction), bytesSent);
  }

  /** A turn that the clock brings. */
  takeTurn(now: number, standing: Standing | null): void {
    const lastSealed = this.sealedUntil[0] as number;
    this.writeTurn(now, now - lastSealed >= now / PERIODS_A_RUN, standing);
  }

  endInit(now: number): void {
    this.facts.describeWorld(now);
    for (let helper = 0; helper < HELPER_THREADS; helper++) this.sealedUntil.push(now);
    this.writeTurn(now, true, null);
  }

  startFinalize(standing: Standing): void {
    this.facts.pending.record(RecordKind.finalize, [standing.since]);
    this.writeTurn(standing.since, true, standing);
  }

  exit(now: number): void {
    this.writeTurn(now, true, null, true);
    this.facts.pending.record(RecordKind.ending, [1, zigzag(0), now, this.facts.pid]);
    this.file.chunk({ kind: ChunkKind.facts, thread: 0, start: now, end: now }, this.facts.pending);
  }

  private writeTurn(now: number, isSealed: boolean, standing: Standing | null, isLast = false): void {
    const { file, facts, data, snapshot, records } = this;
    const totalsChunk = (thread: number): void => {
      const header = { kind: ChunkKind.totals, thread, start: this.sealedUntil[thread] as number, end: now };
      (isSealed ? data : snapshot).chunk(header, records);
      if (isSealed) this.sealedUntil[thread] = now;
    };
    for (let helper = this.sealedUntil.length - 1; helper > 0; helper--) {
      if (!isLast) records.record(RecordKind.position, [0, 0, 0, 0, 0]);
      records.record(RecordKind.threadState, [Number(isLast), HELPER_CPU_NS, 0, 0, 0, Number(!isLast)]);
      totalsChunk(helper);
    }
    this.drainTimeline();
    this.describeMainThread(now, standing);
    totalsChunk(0);

    const factsHeader = { kind: ChunkKind.facts, thread: 0, start: now, end: now };
    facts.writeStatus(isSealed ? facts.pending : records, now);
    file.chunk(factsHeader, facts.pending);
    file.append(data.view());
    data.length = 0;
    if (isSealed) this.totals.clear();
    else {
      snapshot.chunk(factsHeader, records);
      file.writeSnapshot(snapshot, now);
    }
  }

  private drainTimeline(): void {
    const { data, lastSample } = this;
    data.chunk(
      { kind: ChunkKind.packedSamples, thread: 0, start: this.samplesStart, end: lastSample },
      this.samples,
    );
    this.calls.drain(data);
    this.samplesStart = lastSample;
  }

  private describeMainThread(now: number, standing: Standing | null): void {
    const { records } = this;
    this.totals.write(records);
    if (standing)
      records.record(RecordKind.inCall, [this.facts.siteId(standing.site), standing.since, 0, zigzag(-1), 0]);
    if (standing?.site.name === 'Finalize' && standing.since === now) {
      const { collectives, messages } = this.parts.counts();
      records.record(RecordKind.progress, [1]);
      records.record(RecordKind.collectiveCounts, collectives);
      records.record(RecordKind.messageCounts, messages);
    }
    records.record(RecordKind.position, [this.newestNode, this.lastSample, 0, 0, 0]);
    const queuedNs = Math.round((now / TICKS_A_NS) * RUN_QUEUE_SHARE);
    records.record(RecordKind.threadState, [0, Math.round(now / TICKS_A_NS) - queuedNs, queuedNs, 0, 0, 1]);
  }
}
