/** Reads the records of collector/io, which docs/reference/records.md describes. */
import { isUtf8 } from 'node:buffer';
import { emptyIo, FILE_OPERATIONS, type IoCounts, OTHER_FILES, UNKNOWN_FILE } from '../../model/io.js';
import { addRow } from '../../model/table.js';
import type { TimeSpan } from '../../model/units.js';
import type { TickClock } from './clock.js';
import type { Fields } from './fields.js';
import { atMost, LIMITS } from './format.js';
import { type IdTables, optionalStackRow } from './id-tables.js';

const IoRecord = { file: 160, fileSize: 161, fileTotal: 168, counts: 169 } as const;
const MAX_FILES = 4096;

/** Bytes that are not UTF-8 are written as `\xe9`, so that different names stay different. */
function readPath(fields: Fields): string {
  const bytes = Buffer.from(fields.bytes(LIMITS.pathBytes));
  const text = isUtf8(bytes)
    ? bytes.toString()
    : bytes.toString('latin1').replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`);
  return text.startsWith('/') ? text.replace(/\/\.?(?=\/)/g, '') : `(${text})`;
}

function readCounts(fields: Fields): IoCounts {
  const [read, written] = [fields.number(), fields.number()];
  return { read: { bytes: read, calls: fields.number() }, write: { bytes: written, calls: fields.number() } };
}

/** Its methods ignore records of kinds that they don't know. */
export class IoReader {
  readonly profile = emptyIo();
  /** From the file's ids, of which the first two have no record. */
  private readonly fileRows = new Map<number, number>();

  constructor() {
    for (const [id, path] of [UNKNOWN_FILE, OTHER_FILES].entries()) this.addFile(id, path);
  }

  readFact(kind: number, fields: Fields): void {
    if (kind === IoRecord.file) {
      this.addFile(fields.number(), readPath(fields));
    } else if (kind === IoRecord.fileSize) {
      const file = this.profile.files[this.fileRows.get(fields.number()) ?? -1];
      if (file !== undefined) file.sizeBytes = fields.number();
    }
  }

  /** `thread` is a row of the profile's threads. */
  readTotal(
    kind: number,
    fields: Fields,
    thread: number,
    period: TimeSpan,
    { ids, clock }: { ids: IdTables; clock: TickClock },
  ): void {
    if (kind === IoRecord.counts) {
      this.profile.isMeasured = true;
      if (fields.hasMore)
        this.profile.readings.push({
          time: period.end,
          mainThread: readCounts(fields),
          process: readCounts(fields),
        });
    } else if (kind === IoRecord.fileTotal) {
      const stack = optionalStackRow(ids, fields.number());
      const file = this.fileRows.get(fields.number()) ?? 0;
      const stored = fields.number() - 1;
      addRow(this.profile.calls, {
        ...period,
        thread,
        stack,
        file,
        operation: stored in FILE_OPERATIONS ? stored : FILE_OPERATIONS.indexOf('other'),
        samples: fields.number(),
        cpuNs: fields.number() * ids.samplePeriodNs,
        bytes: fields.number(),
        nearestOffset: fields.number(),
        furthestOffset: fields.number(),
        returns: fields.number(),
        waits: fields.number(),
        blockedNs: clock.duration(fields.number()),
        blockedBytes: fields.number(),
      });
    }
  }

  private addFile(id: number, path: string): void {
    const count = atMost(this.profile.files.push({ path, sizeBytes: null }), MAX_FILES, 'files');
    this.fileRows.set(id, count - 1);
  }
}
