import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Damage } from '../../src/sources/recording/format.js';
import { readProfile } from '../../src/sources/recording/process-file.js';
import { jsonReport, ranklens, tempDir } from '../support/ranklens.js';
import { call, copyOfFixture, noteIds } from './fixture.js';

function edit(file, change) {
  const bytes = readFileSync(file);
  change(bytes);
  writeFileSync(file, bytes);
}

function folderWith(name, content) {
  const folder = tempDir();
  writeFileSync(join(folder, name), content);
  return folder;
}

function newerFormat() {
  const { folder, files } = copyOfFixture();
  for (const file of files) edit(file, (bytes) => bytes.writeUInt32LE(99, 8));
  return folder;
}

describe('input that is of no use', () => {
  it.each([
    ['a missing path', () => join(tempDir(), 'nothing'), /no such file or directory\. Check the path/],
    ['an empty folder', () => tempDir(), /is empty.*ranklens run/],
    ['a folder of something else', () => folderWith('a.txt', 'text'), /has no \.rlens files.*ranklens run/],
    ['an empty file', () => join(folderWith('a', ''), 'a'), /is empty/],
    ['a foreign file', () => process.execPath, /is not a ranklens recording/],
    [
      'a folder of ruined files',
      () => folderWith('a.rlens', 'x'.repeat(99)),
      /does not start as a recording/,
    ],
    ['a newer format', newerFormat, /format 99.*up to format 2\. Update ranklens/],
  ])('gives one line and status 1: %s', async (_, makePath, message) => {
    const { status, stdout, stderr } = await ranklens(['report', makePath()]);
    expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
    expect(stderr).toMatch(/^ranklens: [^\n]+\n$/);
    expect(stderr).toMatch(message);
  });

  it.each([
    [[]],
    [['report']],
    [['report', '.', '--view', 'x']],
    [['report', '.', '--rank', '3-1']],
    [['report', '.', '--from', '2', '--to', '1']],
    [['run']],
    [['run', '-o', '', 'true']],
    [['nonsense']],
  ])('wrong usage gives status 2: %j', async (args) =>
    expect(await ranklens(args)).toMatchObject({ status: 2, stdout: '' }),
  );
});

describe("trouble with one rank's file", () => {
  it.each([
    ['truncated', (file) => truncateSync(file, readFileSync(file).length - 1500)],
    ['corrupt', (file) => edit(file, (bytes) => bytes.fill(0xff, bytes.length - 150, bytes.length - 140))],
  ])('costs only its tail when %s', async (_, spoil) => {
    const { folder, files } = copyOfFixture();
    spoil(files[1]);
    const [report, intact, spoilt] = await Promise.all(
      [[], ['--rank', '0'], ['--rank', '1']].map((args) => jsonReport(folder, ...args)),
    );
    expect(report.run).toMatchObject({ complete: false, ranksFound: 2 });
    expect(report.run.notes).toContainEqual({
      id: 'damaged-file',
      message: expect.stringContaining('Rank 1'),
    });
    expect(call(intact, 'MPI_Isend').count).toBe(10);
    expect(call(spoilt, 'MPI_Isend').count).toBeGreaterThan(0);
  });

  it('is not taken for time in which the rank did nothing', async () => {
    const { folder, files } = copyOfFixture();
    truncateSync(files[1], Math.floor(readFileSync(files[1]).length * 0.9));
    const report = await jsonReport(folder);
    expect(noteIds(report)).toContain('judged-in-part');
    expect(report.findings.map(({ id }) => id)).not.toContain('communication-bound');
    expect(report.efficiency.mpi.communication).toBeGreaterThan(0.85);
  });

  it('keeps its rank when it is cut before MPI_Init returned', async () => {
    const { folder, files } = copyOfFixture();
    truncateSync(files[1], 16 + 32 + readFileSync(files[1]).readUInt32LE(20) + 10);
    expect((await jsonReport(folder)).run).toMatchObject({ complete: false, ranksFound: 2 });
  });

  it.each([
    ['missing', rmSync],
    ['of a version that does not exist', (file) => edit(file, (bytes) => bytes.fill(0x58, 10, 11))],
    ['empty', (file) => truncateSync(file, 0)],
  ])('leaves the other ranks when %s', async (_, spoil) => {
    const { folder, files } = copyOfFixture();
    spoil(files[0]);
    const report = await jsonReport(folder);
    expect(report.run).toMatchObject({ complete: false, ranksExpected: 2, ranksFound: 1 });
    expect(noteIds(report)).toContain('missing-ranks');
    expect((await ranklens(['report', folder])).stdout).toMatch(/1 of 2 ranks.*PARTIAL/);
  });

  it('never passes for whole, and never adds to the counts, wherever it is', () => {
    const [file] = copyOfFixture().files;
    const original = readFileSync(file);
    const samples = ({ totals }) =>
      Array.from({ length: totals.samples.count.length }, (_, row) => totals.samples.count.get(row)).reduce(
        (a, b) => a + b,
        0,
      );
    const all = samples(readProfile(file));
    const property = fc.property(
      fc.integer({ min: 16, max: original.length - 1 }),
      fc.integer({ min: 0, max: 255 }),
      (at, flip) => {
        const bytes = Buffer.from(original);
        bytes[at] ^= flip;
        writeFileSync(file, flip % 2 ? bytes : bytes.subarray(0, at));
        try {
          const profile = readProfile(file);
          // A finished file's snapshots are out of date, so a change there is no loss.
          expect(profile.info.ending === null ? samples(profile) <= all : samples(profile) === all).toBe(
            true,
          );
        } catch (error) {
          if (!(error instanceof Damage)) throw error;
        }
      },
    );
    fc.assert(property, { seed: 1, numRuns: 400 });
  });
});
