import pc from 'picocolors';
import { expect, it } from 'vitest';
import { starvationNote } from '../../src/findings/placement/remarks.js';
import type { JobLayout } from '../../src/model/layout.js';
import type { Report } from '../../src/output/schema.js';
import { renderText } from '../../src/output/text.js';
import { copyOfFixture } from '../report/fixture.js';
import { jsonReport } from '../support/ranklens.js';

/** Of a run of 10 s, with a rank for each figure: the seconds that it waited for its CPU. */
function noteOn(waits: number[], cpuOf = (rank: number) => rank) {
  const ranks = waits.map((waiting, rank) => {
    const cpus = [cpuOf(rank)];
    const times = { waiting, running: 10 - waiting, working: 10 - waiting, stalled: 0 };
    return {
      rank,
      cpus,
      threadCount: 1,
      busyThreads: [{ rank, number: 0, cpus, times }],
      parallelSeconds: null,
    };
  });
  const nodes = [{ host: 'n01', topology: null, usableCpus: [...waits.keys()], allottedCpus: null, ranks }];
  const job: JobLayout = { launcher: 'none', usesMpi: true, variables: new Map(), wallSeconds: 10, nodes };
  return starvationNote(job, 10);
}

it('notices one starved rank among many, and not a little waiting in all', () => {
  expect(noteOn([...Array(63).fill(0), 5])?.message).toMatch(
    /rank 63 on n01 waited 5.00 s.* 50% .*other programs or/,
  );
  expect(noteOn([0.5, 0.9])).toBeNull();
});

it('does not claim a CPU for each thread when they share one', () => {
  expect(noteOn([8, 8], () => 0)?.message).toMatch(/1 more thread waited too. The job's threads share CPUs/);
});

it('stands once, above the tables, with findings or without', async () => {
  const report = await jsonReport<Report>(copyOfFixture().folder);
  const style = { colours: pc.createColors(false), width: 1000 };
  const blocksOf = (findings: Report['findings'], notes: Report['run']['notes']) =>
    renderText({ ...report, findings, run: { ...report.run, notes } }, 'summary', null, style).split('\n\n');
  const notes = [noteOn([5]) ?? expect.unreachable()];
  const placesOf = (blocks: string[]) =>
    blocks.flatMap((block, at) => (block.includes('Starved of CPU') ? at : []));

  expect(blocksOf([], [])[1]).toMatch(/^No findings/);
  expect(blocksOf([], notes)[1]).toMatch(/^Starved of CPU.* 5.00 s .*No other cause/);
  expect(placesOf(blocksOf([], notes))).toEqual([1]);
  expect(placesOf(blocksOf(report.findings.slice(0, 1), notes))).toEqual([2]);
});
