/** Each version of the recording format has a frozen run of test/fixtures/ring.c, which every later ranklens must open whole. */
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { FORMAT_VERSION, MAGIC } from '../../src/sources/recording/format.js';
import { readProfile } from '../../src/sources/recording/process-file.js';
import { jsonReport } from '../support/ranklens.js';
import { call, copyOfFixture } from './fixture.js';

it.each(Array.from({ length: FORMAT_VERSION }, (_, at) => at + 1))(
  'format %i opens whole',
  async (version) => {
    const { folder, files } = copyOfFixture(`format-${version}`);
    for (const file of files) {
      expect(readFileSync(file).readUInt32LE(MAGIC.length)).toBe(version);
      const { timeline, totals } = readProfile(file);
      expect(timeline.calls.exit.length).toBe(42);
      expect(timeline.parts.kind.length).toBe(40);
      expect(timeline.samples.time.length).toBe(totals.samples.count.toArray().reduce((a, b) => a + b));
    }
    const report = await jsonReport(folder);
    expect(report.run).toMatchObject({ ranksFound: 2, complete: true });
    expect(call(report, 'MPI_Isend')).toMatchObject({ count: 20, bytesSent: 16_000 });
    expect(report.mpi.waits[0]).toMatchObject({ causedByRank: 1, call: 'MPI_Recv' });
    expect(report.functions.find(({ name }) => name === 'compute').totalSeconds).toBeCloseTo(1.5, 1);
  },
);
