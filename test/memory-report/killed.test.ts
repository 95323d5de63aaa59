/** A frozen run of examples/memory-leak.c, whose rank 1 is killed with 151 copies of 2 MB, in every output. */
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { Profile } from 'pprof-format';
import { beforeAll, describe, expect, it } from 'vitest';
import { sumOf } from '../../src/model/collections.js';
import type { Report } from '../../src/output/schema.js';
import { exported, query } from '../export/support.js';
import { column, eventually, goTo } from '../page/support.js';
import { hasBrowser, openPage, writePage } from '../support/browser.js';
import { jsonReport, ranklens } from '../support/ranklens.js';
import { frozenKill, LEAKED_BYTES, LEAKING_LINE } from './killed.js';

function expectLeaked(bytes: number): void {
  expect(Math.abs(bytes / LEAKED_BYTES - 1)).toBeLessThan(0.1);
}

describe('a frozen run of a rank that leaked until it was killed', () => {
  let folder: string;
  let report: Report;
  beforeAll(async () => {
    folder = await frozenKill();
    report = await jsonReport(folder);
  });

  it('leads the report, with its line and what it held', () => {
    const [first] = report.findings;
    expect(first).toMatchObject({ id: 'memory-leak', culpritRanks: [1], location: LEAKING_LINE });
    // Away from its node, a process that was killed looks like one that still runs.
    expect(first.evidence).toMatch(/When rank 1 was last recorded, it held [23]\d\d\.\d MB/);
  });

  it('has the peak, whose parts add up', () => {
    const { peakBytes, peakRank, sites, otherSitesBytes, sharedBytes, unaccountedBytes } = report.memory;
    expect([peakRank, sites[0].location]).toMatchObject([1, LEAKING_LINE]);
    expectLeaked(sites[0].bytes);
    const parts = sumOf(sites, ({ bytes }) => bytes) + otherSitesBytes + sharedBytes + unaccountedBytes;
    expect(parts / peakBytes).toBeCloseTo(1, 2);
  });

  it('has the view, in which --to chooses an earlier peak', async () => {
    const { stdout } = await ranklens(['report', folder, '--view', 'memory', '--to', '0.6']);
    const [, megabytes] = new RegExp(`([\\d.]+) MB .* keep_copy memory-leak.c:${LEAKING_LINE.line}`).exec(
      stdout,
    );
    expect(megabytes * 1e6).toBeLessThan(0.75 * LEAKED_BYTES);
    expect(stdout).toMatch(/The peak is .* on rank 1 at 0\.\d+ s\. The nearest limit is/);
  });

  it.skipIf(!hasBrowser())("is on the page, as each rank's curve beside the lines", async () => {
    const page = await openPage(await writePage('report', folder));
    await goTo(page, 'Memory');
    await eventually(() => page.locator('main polyline').count()).toBe(2);
    expect(await page.locator('main polyline.marked').textContent()).toMatch(/^Rank 1: at most 3\d\d/);
    expect((await column(page, 'Allocated by'))[0]).toContain('keep_copy');
  });

  it('is in the tables of sql', async () => {
    const [row] = await query(
      folder,
      `SELECT (SELECT bytes FROM memory_sites WHERE function = 'keep_copy') AS site,
         (SELECT sum(peak_bytes)::BIGINT FROM allocations WHERE function = 'keep_copy') AS stacks,
         (SELECT max(bytes - shared_bytes) FROM resident WHERE rank = 1) AS resident`,
    );
    expect(row.stacks).toBe(row.site);
    expectLeaked(row.site);
    expectLeaked(row.resident);
  });

  it("is in pprof's export, which still opens on CPU time", async () => {
    const { output } = await exported(folder, 'pprof');
    const { sample, sampleType, stringTable, defaultSampleType } = Profile.decode(
      gunzipSync(readFileSync(output)),
    );
    const inUse = sampleType.findIndex(({ type }) => stringTable.strings[Number(type)] === 'inuse_space');
    expectLeaked(Math.max(...sample.map(({ value }) => Number(value[inUse]))));
    expect(stringTable.strings[Number(defaultSampleType)]).toBe('cpu');
  });
});
