/** Runs made from the frozen recording, with the start, length and ending that a test needs. */
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { RecordKind } from '../../src/sources/recording/format.js';
import { scanHeader } from '../../src/sources/recording/process-file.js';
import { copyOfFixture } from '../report/fixture.js';
import { moveClocks, rewriteFacts } from '../support/rewrite.js';

const MINUTE_NS = 60_000_000_000n;
const FROZEN_START_NS = scanHeader(copyOfFixture().files[0]).info.startEpochNs;

/** The reader skips a kind that it does not know. */
export const ENDINGS = { exit: 1, signal: 4, none: 99 };

export interface DrawnRun {
  /** Its order among the runs of a folder. */
  minute?: number;
  /** Times the frozen run's length. */
  length?: number;
  /** Of rank 1: a kind and a status. */
  ending?: [number, number];
  /** What its .launch file holds. Without one, it is as `record` leaves it. */
  launch?: string;
  program?: string;
}

const text = (value: string): number[] => [value.length, ...Buffer.from(value)];

export function startOfMinute(minute: number): bigint {
  return FROZEN_START_NS + BigInt(minute) * MINUTE_NS;
}

export function addLaunch(folder: string, minute: number, content: string): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `${startOfMinute(minute) - 1000n}.run-${minute}.launch`), content);
}

/** Gives its files, in rank order. */
export function addRun(
  folder: string,
  { minute = 0, length = 1, ending, launch, program }: DrawnRun = {},
): string[] {
  const frozen = copyOfFixture();
  mkdirSync(folder, { recursive: true });
  copyFileSync(join(frozen.folder, 'names.json'), join(folder, 'names.json'));
  if (launch !== undefined) addLaunch(folder, minute, launch);
  return frozen.files.map((source, rank) => {
    const path = join(folder, basename(source).replace('.0.', `.${minute}.`));
    copyFileSync(source, path);
    moveClocks(path, BigInt(minute) * MINUTE_NS, Math.round((length - 1) * 1e6));
    rewriteFacts(path, (kind, content, fields) => {
      if (kind === RecordKind.ending && rank === 1 && ending !== undefined)
        return [ending[0], 2 * ending[1], ...content.slice(2)];
      if (kind === RecordKind.process && program !== undefined) {
        const [architecture, host, old] = [fields.text(), fields.text(), fields.text()];
        const rest = content.slice([architecture, host, old].flatMap(text).length);
        return [...[architecture, host, program].flatMap(text), ...rest];
      }
      if (kind !== RecordKind.variable || fields.text() !== 'RANKLENS_RUN') return content;
      return [...text('RANKLENS_RUN'), ...text(`run-${minute}`)];
    });
    return path;
  });
}
