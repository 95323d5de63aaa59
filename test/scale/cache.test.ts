import {
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { ChunkKind } from '../../src/sources/recording/format.js';
import { buildFile, encode, parseFile } from '../fuzz/recording-edits.js';
import { copyOfFixture } from '../report/fixture.js';
import { jsonReport, tempDir } from '../support/ranklens.js';
import { entriesOf } from './entries.js';

afterEach(() => vi.unstubAllEnvs());

describe("a recording's cache", () => {
  it('gives the same report again, and is not written again', async () => {
    const { folder } = copyOfFixture();
    const first = await jsonReport(folder);
    const entries = entriesOf(folder);
    expect(Object.keys(entries).length).toBeGreaterThanOrEqual(3);
    expect(await jsonReport(folder)).toEqual(first);
    expect(entriesOf(folder)).toEqual(entries);
  });

  it('is made again wherever it is damaged', async () => {
    vi.stubEnv('XDG_CACHE_HOME', tempDir('cache'));
    const { folder } = copyOfFixture();
    const first = await jsonReport(folder);
    const paths = Object.keys(entriesOf(folder)).map((name) => join(folder, 'cache', name));
    const harms = {
      flip: (bytes, at) => bytes.fill(bytes[at] ^ 1, at, at + 1),
      cut: (bytes, at) => bytes.subarray(0, at),
      swap: (_, __, path) => readFileSync(paths.find((other) => other !== path)),
    };
    const property = fc.asyncProperty(
      fc.constantFrom(...paths),
      fc.constantFrom(...Object.keys(harms)),
      fc.nat(),
      async (path, harm, at) => {
        const bytes = readFileSync(path);
        const harmed = harms[harm](bytes, at % bytes.length, path);
        writeFileSync(path, harmed);
        expect(await jsonReport(folder)).toEqual(first);
        // Without the tag that follows its digest, it could be the user's file.
        const isOurs = harmed[20] === 0xff;
        if (isOurs) expect(readFileSync(path).equals(harmed)).toBe(false);
        else writeFileSync(path, bytes.fill(0xff, 20, 21));
        rmSync(join(process.env.XDG_CACHE_HOME, 'ranklens'), { recursive: true, force: true });
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });

  it.each([
    ['is cut short', (file) => truncateSync(file, statSync(file).size - 200)],
    ['goes', (file) => rmSync(file)],
    ['is spoilt in place', (file) => writeFileSync(file, readFileSync(file).fill(7, 3000, 3100))],
  ])('is not believed after a file %s', async (_, change) => {
    const { folder, files } = copyOfFixture();
    expect((await jsonReport(folder)).run.complete).toBe(true);
    change(files[1]);
    const changed = await jsonReport(folder);
    expect(changed.run.complete).toBe(false);
    rmSync(join(folder, 'cache'), { recursive: true });
    expect(await jsonReport(folder)).toEqual(changed);
  });

  it('is not believed after the names change', async () => {
    const { folder } = copyOfFixture();
    const { name } = (await jsonReport(folder)).functions.find(({ module }) => module !== 'MPI');
    const names = join(folder, 'names.json');
    writeFileSync(names, readFileSync(names, 'utf8').replaceAll(JSON.stringify(name), '"renamed"'));
    expect((await jsonReport(folder)).functions.map((each) => each.name)).toContain('renamed');
  });

  it('keeps a part of the run apart from the whole', async () => {
    const { folder } = copyOfFixture();
    const whole = await jsonReport(folder);
    const entries = entriesOf(folder);
    for (const rank of [0, 1])
      expect((await jsonReport(folder, '--rank', String(rank))).ranks).toMatchObject([{ rank }]);
    expect(await jsonReport(folder)).toEqual(whole);
    expect(entriesOf(folder)).toMatchObject(entries);
  });

  it('moves with its folder, and names files where they are now', async () => {
    const { folder, files } = copyOfFixture();
    truncateSync(files[1], statSync(files[1]).size - 200);
    await jsonReport(folder);
    const entries = entriesOf(folder);
    renameSync(folder, `${folder}-moved`);
    const { run } = await jsonReport(`${folder}-moved`);
    expect(run.notes.find(({ id }) => id === 'damaged-file').message).toContain(`${folder}-moved/`);
    expect(entriesOf(`${folder}-moved`)).toEqual(entries);
  });

  it.each([
    ['a file', (path) => writeFileSync(path, 'mine')],
    ['a link to another folder', (path, elsewhere) => symlinkSync(elsewhere, path)],
  ])("goes to the user's cache when %s has its name", async (_, block) => {
    const [users, elsewhere] = [tempDir('cache'), tempDir('elsewhere')];
    vi.stubEnv('XDG_CACHE_HOME', users);
    const { folder } = copyOfFixture();
    block(join(folder, 'cache'), elsewhere);
    const first = await jsonReport(folder);
    const [kept] = readdirSync(join(users, 'ranklens/reports'));
    const entries = entriesOf(join(users, 'ranklens/reports'), kept);
    expect(Object.keys(entries)).not.toEqual([]);
    expect(await jsonReport(folder)).toEqual(first);
    expect(entriesOf(join(users, 'ranklens/reports'), kept)).toEqual(entries);
    expect(readdirSync(elsewhere)).toEqual([]);
  });
});

it('reports damage that only the matching of messages meets', async () => {
  const { folder, files } = copyOfFixture();
  const file = parseFile(readFileSync(files[1]));
  const calls = file.chunks.findLast(({ kind }) => kind === ChunkKind.calls);
  calls.records.at(-1).fields[2] = encode(2 ** 30);
  writeFileSync(files[1], buildFile(file));
  const { run } = await jsonReport(folder);
  expect(run.complete).toBe(false);
  expect(run.notes[0].message).toMatch(/^Rank 1.*a call names a call site that does not exist/);
});
