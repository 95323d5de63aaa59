import { readFileSync, renameSync, truncateSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import Ajv from 'ajv';
import { parse } from 'csv-parse/sync';
import { describe, expect, it } from 'vitest';
import { generateRecording } from '../../bench/generate/generate.js';
import { sumOf } from '../../src/model/collections.js';
import { comparisonSchema } from '../../src/output/compare/schema.js';
import { jsonSchemaOf } from '../../src/output/schema.js';
import { nvprofFile, times } from '../import/drawn-gpu.js';
import { fileWith } from '../import/support.js';
import { copyOfFixture } from '../report/fixture.js';
import { RUNS_ALL } from '../support/needs.js';
import { ROOT, ranklens, tempDir } from '../support/ranklens.js';

async function compared(...args) {
  const { stdout, status, stderr } = await ranklens(['compare', '--format', 'json', ...args]);
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

const resident = () => nvprofFile(times(20, 'kernel 1000'));
const copying = () => nvprofFile(times(20, 'HtoD 2000, kernel 1000'));

describe.concurrent('compare', () => {
  it('calls a recording against itself a tie, in JSON that fits the published schema', async () => {
    const { folder } = copyOfFixture();
    const report = await compared(folder, folder);
    expect(report.runs.map(({ label }) => label)).toEqual([basename(folder), `${basename(folder)} (2)`]);
    expect(report).toMatchObject({
      findings: [],
      differences: [{ tie: true, noiseMargin: null }],
      launchLine: null,
    });
    expect(report.notes.map(({ id }) => id)).toEqual(['noise-unknown']);
    expect(sumOf(Object.values(report.runs[0].parts), Number)).toBeCloseTo(report.runs[0].elapsedSeconds, 6);

    const published = readFileSync(join(ROOT, 'docs/comparison.schema.json'), 'utf8');
    expect(published, 'run npm run schema').toBe(jsonSchemaOf(comparisonSchema));
    expect(new Ajv({ strict: false }).validate(JSON.parse(published), report)).toBe(true);
  });

  it("blames the copies in another profiler's files, and trips --fail-above one way only", async () => {
    const [fast, slow] = [resident(), copying()];
    const { runs, findings } = await compared('--fail-above', '50', slow, fast);
    expect(runs.map(({ path }) => path)).toEqual([fast, slow]);
    expect(findings).toMatchObject([
      { id: 'repeated-transfers', recoverableSeconds: expect.closeTo(0.04, 4) },
    ]);

    const tripped = await ranklens(['compare', '--fail-above', '50', fast, slow]);
    expect(tripped.status).toBe(3);
    expect(tripped.stderr).toContain('200.0% slower');
    expect(tripped.stdout).toContain('+0.040  GPU copies');
  });

  it("uses the GPU's time when an input has no elapsed time", async () => {
    const summary = fileWith(
      '==1== Profiling result:\nTime(%) Time Calls Avg Min Max Name\n100.00% 50.000ms 20 2.5000ms 2.5000ms 2.5000ms step\n',
    );
    const report = await compared(summary, resident());
    expect(report.measure).toBe('gpu');
    expect(report.runs).toMatchObject([0.02, 0.05].map((seconds) => ({ seconds, elapsedSeconds: null })));
    expect(report.findings).toMatchObject([{ id: 'slower-kernels', location: { function: 'step' } }]);
  });

  it("keeps users' text as text in HTML and CSV", async () => {
    const [fast, slow] = [resident(), nvprofFile(times(20, 'kernel 3000 80x128 </p><script>'))];
    const named = '=cmd<b>';
    renameSync(slow, join(dirname(slow), named));
    const output = async (format) =>
      (await ranklens(['compare', '--format', format, named, fast], { cwd: dirname(slow) })).stdout;
    const page = await output('html');
    expect(page).toContain('&#60;/p&#62;&#60;script&#62;');
    expect(page).not.toMatch(/<\/p><script>|=cmd<b>/);
    expect(parse(await output('csv'), { columns: true })[1]).toMatchObject({
      label: `'${named}`,
      gpuKernelsSeconds: '0.06',
    });
  });

  it.runIf(RUNS_ALL)('says which rows rest on sampled slices, and matches all on request', async () => {
    const [long, short] = [tempDir('long'), copyOfFixture().folder];
    generateRecording(long, { ranks: 16, seconds: 450 });
    const sampling = async (...options) =>
      (await compared(...options, long, short)).notes.filter(({ id }) => id === 'waits-sampled');
    expect(await sampling()).toMatchObject([{ message: expect.stringContaining(`For ${basename(long)}: `) }]);
    expect(await sampling('--all-messages')).toEqual([]);
  });

  it('refuses a partial run, which would look fast', async () => {
    const cut = copyOfFixture();
    truncateSync(cut.files[1], 3000);
    const { status, stderr } = await ranklens(['compare', copyOfFixture().folder, cut.folder]);
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/^ranklens: .*too few whole runs.*it is partial.*\n$/),
    ]);
  });

  it.each([
    [['one'], 2, 'two paths'],
    [['--fail-above', 'much', 'a', 'b'], 2, 'percentage'],
    [['missing', 'too'], 1, "can't read missing"],
  ])('explains %j in a line', async (args, expected, cause) => {
    const { status, stderr } = await ranklens(['compare', ...args], { cwd: tempDir() });
    expect([status, stderr.trim().split('\n')]).toEqual([expected, [expect.stringContaining(cause)]]);
  });
});
