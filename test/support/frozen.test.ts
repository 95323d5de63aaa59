import { readdirSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import type { Report } from '../../src/output/schema.js';
import { FROZEN, FROZEN_ROOT, filesBelow, freeze } from './frozen.js';
import { build, record } from './programs.js';
import { jsonReport, ROOT, scratchRoot, tempDir } from './ranklens.js';

const holding = (folder: string, isPrivate: (text: string) => boolean) =>
  filesBelow(folder).filter((path) => isPrivate(readFileSync(path, 'latin1')));

it("freezing keeps a recording's figures and names, and takes out this machine's", async () => {
  const folder = await record([await build(join(ROOT, 'examples/unoptimised-build.c'))]);
  const kept = join(tempDir(), 'kept');
  await freeze(folder, kept);
  expect(readdirSync(kept).sort()).toEqual([expect.stringMatching(/^localhost\..*\.rlens$/), 'names.json']);
  expect(holding(kept, (text) => text.includes(scratchRoot()))).toEqual([]);

  const [before, after] = [await jsonReport<Report>(folder), await jsonReport<Report>(kept)];
  const figures = ({ functions }: Report) => functions.map(({ name, selfSeconds }) => [name, selfSeconds]);
  expect(figures(after)).toEqual(figures(before));
  expect([before.ranks[0].host, after.ranks[0].host]).toEqual([hostname(), 'localhost']);
  expect(after.lines[0].location.file).toBe(`${FROZEN_ROOT}examples/unoptimised-build.c`);
});

it('no kept recording names a private folder', () => {
  expect(holding(FROZEN, (text) => /(?<![\w.])\/(tmp|root|home(?!\/(user|conda)\/))\//.test(text))).toEqual(
    [],
  );
});
