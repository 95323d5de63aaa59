/** What the collector and the reader know of each CPython, against that CPython itself. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { measureLayout } from '../../scripts/python-layout.js';
import { lineFinder } from '../../src/sources/recording/python-lines.js';
import { needs, RUNS_ALL } from '../support/needs.js';
import { build } from '../support/programs.js';
import { condaPython } from '../support/pythons.js';
import { jsonReport, mustRun, ROOT } from '../support/ranklens.js';
import { PYTHONS, recordPython, source } from './support.js';

const withoutSpaces = (text: string): string => text.replace(/\s/g, '');

describe.each(PYTHONS)('$name', ({ path }) => {
  it.skipIf(!needs('gcc'))('has the offsets that the collector lists', () => {
    const table = readFileSync(join(ROOT, 'collector/python/layouts.c'), 'utf8');
    expect(withoutSpaces(table)).toContain(withoutSpaces(measureLayout(path)));
  });

  it('gives each instruction the line that the reader decodes', async () => {
    const { minor, codes } = JSON.parse((await mustRun([path, source('line_tables.py')])).stdout);
    expect(codes.length).toBeGreaterThan(300);
    for (const { firstLine, table, lines } of codes) {
      const find = lineFinder(minor, Buffer.from(table, 'hex'), firstLine);
      expect(lines.map((line, at) => line && find(at))).toEqual(lines);
    }
  });
});

it('decodes any bytes to a positive line or to none', () => {
  const property = fc.property(
    fc.integer({ min: 9, max: 14 }),
    fc.uint8Array({ maxLength: 60 }),
    fc.integer(),
    fc.nat(500),
    (minor, table, firstLine, instruction) => {
      const line = lineFinder(minor, table, firstLine)(instruction);
      return line === null || (Number.isInteger(line) && line > 0);
    },
  );
  fc.assert(property, { seed: 18, numRuns: 2000 });
});

async function expectNativeFrames(command: string[], reason: RegExp): Promise<void> {
  const { folder, profile } = await recordPython(command);
  const { run } = await jsonReport(folder);
  expect(profile.frames.filter(({ kind }) => kind === 'named')).toEqual([]);
  expect(run.samples.complete).toBeGreaterThan(0);
  expect(run.notes).toContainEqual({
    id: 'python-frames-unavailable',
    message: expect.stringMatching(reason),
  });
}

describe.skipIf(!needs('gcc'))('an interpreter that cannot be read', () => {
  const impostor = (version: string) => build(source('impostor.c'), ['-rdynamic', `-DVERSION=${version}`]);

  it('gets native frames and a note if its version is new', async () => {
    await expectNativeFrames([await impostor('0x036300f0')], /on Python 3\.99\. Use CPython 3\.9 to 3\.14/);
  });

  it('gets them if it publishes other offsets than its version has', async () => {
    await expectNativeFrames(
      [await impostor('0x030d00f0')],
      /a build of Python 3\.13 with unusual structures/,
    );
  });

  it.each(['0x030b00f0', '0x030c00f0'])('runs on if its frames are noise, as version %s', async (version) => {
    const { stdout, profile } = await recordPython([await impostor(version)]);
    expect(stdout).toBe('done\n');
    expect(profile.info).toMatchObject({ damage: null, python: { problem: null } });
    expect(profile.frames).toContainEqual({ kind: 'lost-callers' });
  });

  it.runIf(RUNS_ALL && needs(condaPython('3.8').path))(
    'gets native frames and a note if it is too old',
    async () => {
      await expectNativeFrames([condaPython('3.8').path, '-c', 'sum(range(10**7))'], /older than 3\.9/);
    },
  );
});
