import fc from 'fast-check';
import pc from 'picocolors';
import { describe, expect, it } from 'vitest';
import { EVERYTHING } from '../../src/analysis/selection.js';
import { InputError } from '../../src/model/errors.js';
import { renderCsv } from '../../src/output/csv.js';
import { reportSchema } from '../../src/output/schema.js';
import { renderText } from '../../src/output/text.js';
import { VIEWS } from '../../src/output/views/index.js';
import { buildScenarios, hasToolkits, recordOn, reportOf } from '../cuda/support.js';
import { recordPython, source } from '../python/support.js';
import { needs } from '../support/needs.js';
import { DEBIAN_PYTHON } from '../support/pythons.js';
import { jsonReport } from '../support/ranklens.js';
import { anyEdit, applyEdit } from './recording-edits.js';
import { campaign, fixture } from './support.js';

const STYLE = { colours: pc.createColors(false), width: 100 };
const MAX_COPIES = Number(process.env.FUZZ_COPIES ?? 20);

const anySelection = fc.constantFrom(
  EVERYTHING,
  EVERYTHING,
  { ...EVERYTHING, from: 0.1e9, to: 0.5e9 },
  { ...EVERYTHING, threads: [{ first: 0, last: 0 }] },
);

async function recordCuda() {
  const folder = await recordOn(await buildScenarios(), 'own_device thread', { ranks: 2 });
  await reportOf(folder); // saves its names
  return folder;
}

async function recordPythonScript() {
  const { folder } = await recordPython([DEBIAN_PYTHON.path, source('reuse.py')]);
  await jsonReport(folder); // saves its names
  return folder;
}

const RECORDINGS = [
  ...['format-1', 'format-2', 'hung', 'offload'].map((name) => [name, name]),
  ...(hasToolkits ? [['of CUDA', await recordCuda()]] : []),
  ...(needs(DEBIAN_PYTHON.path) ? [['of Python', await recordPythonScript()]] : []),
];

describe.each(RECORDINGS)('the recording %s', (name, folder) => {
  const open = fixture(folder);

  it('survives being taken apart and put together', async () => {
    const { run, findings } = await open().report();
    expect(run.notes.map(({ id }) => id)).not.toContain('damaged-file');
    expect(findings.some(({ id }) => id === 'deadlock')).toBe(name === 'hung');
  });

  it('gives a valid report or a refusal, whatever its records say', async () => {
    const edits = fc.array(fc.tuple(fc.nat(3), anyEdit(MAX_COPIES)), { minLength: 1, maxLength: 4 });
    let undamaged = 0;
    const property = fc.asyncProperty(
      edits,
      anySelection,
      fc.constantFrom(...Object.keys(VIEWS)),
      async (changes, selection, view) => {
        const { files, report } = open();
        // A choice past the last file means all of them.
        for (const [index, edit] of changes)
          for (const file of files[index] ? [files[index]] : files) applyEdit(file, edit);
        const result = await report(selection, VIEWS[view].tree).catch((error) => {
          if (!(error instanceof InputError)) throw error;
        });
        if (result === undefined) return;
        reportSchema.parse(result);
        const shown = [
          renderText(result, 'summary', null, STYLE),
          renderText(result, view, null, STYLE),
          renderCsv(result, view, 40),
        ];
        expect(shown.join()).not.toMatch(/NaN|Infinity|undefined/);
        undamaged += Number(result.run.notes.every(({ id }) => id !== 'damaged-file'));
      },
    );
    const options = campaign(100);
    await fc.assert(property, options);
    expect(undamaged).toBeGreaterThan(options.numRuns / 4);
  });
});
