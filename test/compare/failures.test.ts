import { rmSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { comparePaths } from '../../src/pipeline/compare/compare.js';
import { expandPaths } from '../../src/pipeline/compare/paths.js';
import { readLaunches } from '../../src/sources/recording/launch-files.js';
import { jsonReport, ranklens, tempDir } from '../support/ranklens.js';
import { addLaunch, addRun, type DrawnRun, ENDINGS, startOfMinute } from './recordings.js';

function folderOf(...runs: DrawnRun[]): string {
  const folder = tempDir('runs');
  for (const [minute, run] of runs.entries()) addRun(folder, { minute, ...run });
  return folder;
}

function compared(paths: string[], tolerance: number | null = null) {
  return comparePaths({
    ...expandPaths(paths),
    leastEntries: 1,
    workUnit: 'run',
    tolerance,
    onProgress() {},
  });
}

const NEWEST = { minute: 5 };

/** Each adds a newest run that is not whole. */
const FAILURES: [string, (folder: string) => unknown, string][] = [
  [
    'a rank exits 3',
    (at) => addRun(at, { ...NEWEST, ending: [ENDINGS.exit, 3] }),
    'Rank 1 exited with status 3',
  ],
  ['a rank crashes', (at) => addRun(at, { ...NEWEST, ending: [ENDINGS.signal, 11] }), 'SIGSEGV'],
  ['a rank has no ending', (at) => addRun(at, { ...NEWEST, ending: [ENDINGS.none, 0] }), 'partial'],
  ['a rank is missing', (at) => rmSync(addRun(at, NEWEST)[1]), 'no file for rank 1'],
  ['a file is cut', (at) => truncateSync(addRun(at, NEWEST)[1], 3000), 'partial'],
  ['its files are empty', (at) => addRun(at, NEWEST).map((file) => truncateSync(file, 0)), 'read'],
  [
    'its files are cut in the header',
    (at) => addRun(at, NEWEST).map((file) => truncateSync(file, 40)),
    'read',
  ],
  [
    'the command exits 2',
    (at) => addRun(at, { ...NEWEST, launch: 'exit 2\n' }),
    'command exited with status 2',
  ],
  ['the command is killed', (at) => addRun(at, { ...NEWEST, launch: 'signal 9\n' }), 'SIGKILL'],
  ['the command has not ended', (at) => addRun(at, { ...NEWEST, launch: '' }), 'no exit status'],
  [
    'the command never starts',
    (at) => addLaunch(at, 5, 'exit 127\n'),
    'recorded nothing, and exited with status 127',
  ],
  ['the command records nothing', (at) => addLaunch(at, 5, 'exit 0\n'), 'recorded nothing'],
];

describe('--fail-above', () => {
  const base = folderOf({});

  it.each(FAILURES)('lets no older run stand in when %s', async (_, fail, cause) => {
    const together = folderOf({ launch: 'exit 0\n' });
    fail(together);
    await expect(compared([base, together], 0.1)).rejects.toThrow(new RegExp(`newest run.*${cause}`));
    expect((await compared([base, together])).notes.map(({ id }) => id)).toContain('newest-left-out');

    const apart = tempDir('repeats');
    addRun(join(apart, 'older'));
    fail(join(apart, 'newer'));
    await expect(compared([base, apart], 0.1)).rejects.toThrow(new RegExp(`newest run.*${cause}`));
  });

  it('passes once a whole run follows the failures', async () => {
    const folder = folderOf({ ending: [ENDINGS.exit, 3] });
    addLaunch(folder, 1, 'exit 127\n');
    const empty = join(folder, 'node.1.0.rlens');
    writeFileSync(empty, '');
    const seconds = Number(startOfMinute(2)) / 1e9;
    utimesSync(empty, seconds, seconds);
    addRun(folder, { minute: 3, launch: 'exit 0\n' });
    const { regressions, undecided, notes } = await compared([base, folder], 0.1);
    expect([regressions, undecided]).toEqual([[], []]);
    expect(notes.filter(({ id }) => id === 'run-left-out')).toHaveLength(3);
  });

  it.concurrent.each([
    ['one run within the tolerance', [{ length: 1.05 }], 0, /^$/],
    ['one run past it', [{ length: 1.15 }], 3, /slower than/],
    [
      'a 5× slowdown in runs too few to prove it',
      [{ length: 4 }, { length: 6 }],
      4,
      /Can't tell.*Record more/,
    ],
    ['a failed newest run', [{}, { launch: 'exit 1\n' }], 1, /newest run/],
  ])('exits as documented for %s', async (_, runs, status, message) => {
    const outcome = await ranklens(['compare', '--fail-above', '10', base, folderOf(...runs)]);
    expect(outcome).toMatchObject({ status, stderr: expect.stringMatching(message) });
    expect(outcome.stdout.startsWith("Can't tell")).toBe(status === 4);
  });
});

describe('a report', () => {
  const notesOf = async (folder: string) => (await jsonReport(folder)).run.notes;

  it("begins its notes with the ranks' and the command's endings", async () => {
    expect(
      (await notesOf(folderOf({ ending: [ENDINGS.exit, 3], launch: 'signal 15\n' }))).slice(0, 2),
    ).toEqual([
      { id: 'exit-status', message: 'Rank 1 exited with status 3.' },
      { id: 'command-failed', message: expect.stringContaining('The command ended by SIGTERM') },
    ]);
  });

  it('says so in its first lines', async () => {
    const { stdout } = await ranklens(['report', folderOf({ ending: [ENDINGS.exit, 3] })]);
    expect(stdout).toMatch(/^ring .* FAILED.*\nRank 1 exited with status 3\.\n/);
  });

  it('has no such note after a success, whatever came before', async () => {
    const folder = tempDir('runs');
    addLaunch(folder, 0, 'exit 127\n');
    addRun(folder, { minute: 1, launch: 'exit 0\n' });
    expect(await notesOf(folder)).toEqual(await notesOf(folderOf({})));
  });

  it('says that the newest command recorded nothing', async () => {
    const folder = folderOf({});
    addLaunch(folder, 1, 'exit 127\n');
    expect((await notesOf(folder))[0]).toEqual({
      id: 'newest-not-recorded',
      message: expect.stringMatching(/older run.*exited with status 127/),
    });
    const alone = tempDir('runs');
    addLaunch(alone, 0, 'exit 127\n');
    await expect(jsonReport(alone)).rejects.toThrow(/no process was recorded.*status 127/);
  });

  it.each(['', 'exit', 'exit 0 or so\n', '\0\0\0\0\0\0\0'])('takes %j for no ending', (content) => {
    const folder = tempDir('runs');
    addLaunch(folder, 0, content);
    expect(readLaunches(folder)).toMatchObject([{ runId: 'run-0', ending: null }]);
  });
});

describe('a comparison', () => {
  it.concurrent.each(['text', 'json', 'csv', 'html'])(
    "has each run's notes, and says that the programs differ, in %s",
    async (format) => {
      const [before, after] = [folderOf({}), folderOf({ program: 'other' })];
      rmSync(join(after, 'names.json'));
      const { stdout, stderr } = await ranklens(['compare', '--format', format, before, after]);
      const shown = (stdout + stderr).replace(/\s+/g, ' ');
      expect(shown).toMatch(/The programs differ: \S+ ran ring and \S+ ran other/);
      expect(shown).toMatch(/For \S+: No names for ring/);
    },
  );

  it('recommends no launch line that failed once', async () => {
    const directory = tempDir('sweep');
    const splits = [1, 2].map((threads) => ({ ranks: 2, threads, command: ['./ring'], isBound: false }));
    writeFileSync(join(directory, 'sweep.json'), JSON.stringify({ version: 1, workUnit: 'run', splits }));
    addRun(join(directory, '2x1/1'), { ending: [ENDINGS.exit, 3] });
    addRun(join(directory, '2x1/2'), { minute: 1 });
    addRun(join(directory, '2x2/1'), { length: 2 });
    expect((await compared([directory])).launchLine).toBe('OMP_NUM_THREADS=2 ./ring');
  });
});
