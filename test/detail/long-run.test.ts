/** The page of a long run reads only some of its calls. With `--from 0` it reads them all, which gives the truth. */
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { generateRecording } from '../../bench/generate/generate.js';
import { DetailMerger } from '../../src/analysis/detail/merge.js';
import { LIMITS, planDetail } from '../../src/analysis/detail/plan.js';
import { EVERYTHING } from '../../src/analysis/selection.js';
import { sumOf } from '../../src/model/collections.js';
import { FULL_SHARE } from '../../src/model/detail.js';
import { forEachCell } from '../../src/model/detail-query.js';
import { openSource } from '../../src/pipeline/open.js';
import { tempDir } from '../support/ranklens.js';
import { ALL, drawnNs, segmentsOf } from './support.js';

const RANKS = [0, 1, 2, 3];
const SECONDS = 400;

/** With as little room for each rank as a page of hundreds has. */
async function detailOf(folder, selection) {
  const source = await openSource({ paths: [folder], run: null, selection, onProgress() {} });
  const span = { start: 0, end: source.job.elapsedNs };
  const request = { ranks: RANKS, span, finestBinNs: 0, notableRanks: [], clocks: [] };
  const plan = planDetail(request, { ...LIMITS, segments: 1200 * RANKS.length });
  const merger = new DetailMerger(plan);
  await source.details(plan, (detail) => merger.add(detail));
  return merger.finish();
}

let [part, whole] = [];
beforeAll(async () => {
  const folder = join(tempDir('generated'), 'run');
  generateRecording(folder, { ranks: RANKS.length, seconds: SECONDS });
  [part, whole] = [await detailOf(folder, EVERYTHING), await detailOf(folder, { ...EVERYTHING, from: 0 })];
});

test('says that it places time by samples, and only then', () => {
  expect(part.notes.heatmap).toEqual([expect.stringContaining('placed within it by samples')]);
  expect(whole.notes.heatmap).toEqual([]);
});

test('has the same events and arrows in its close-ups', () => {
  expect(part.timeline.closeUps).toHaveLength(3);
  expect(part.timeline.closeUps).toEqual(whole.timeline.closeUps);
  expect(part.timeline.messages.from.length).toBeGreaterThan(100);
  expect(part.timeline.messages).toEqual(whole.timeline.messages);
  for (const lane of RANKS) expect(segmentsOf(part, lane)).toEqual(segmentsOf(whole, lane));
});

test('has all of the messages, and all of the time in MPI', () => {
  const messages = (detail) => {
    let sum = 0;
    forEachCell(detail, detail.traffic.messages, ALL, (_from, _to, count) => (sum += count));
    return sum;
  };
  expect(messages(part) / messages(whole)).toBeCloseTo(1, 5);
  const mpiNs = (detail) => sumOf(RANKS, (lane) => drawnNs(detail, lane, 'mpi'));
  expect(mpiNs(part) / mpiNs(whole)).toBeCloseTo(1, 2);
});

test("has each bin's share of MPI to within two points on average, and six at worst", () => {
  const [found, truth] = [part, whole].map(
    ({ heatmap }) => heatmap.find(({ measure }) => measure === 'mpi').mean,
  );
  const errors = Array.from(found, (share, cell) => Math.abs(share - truth[cell]) / FULL_SHARE);
  expect(sumOf(errors, Number) / errors.length).toBeLessThan(0.02);
  expect(Math.max(...errors)).toBeLessThan(0.06);
});
