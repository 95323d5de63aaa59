import { readdirSync } from 'node:fs';
import { Command } from 'commander';
import { describe, expect, it } from 'vitest';
import { addCompareCommand } from '../../src/cli/compare.js';
import { addExportCommand } from '../../src/cli/export.js';
import { addReduceCommand } from '../../src/cli/reduce.js';
import { addReportCommand } from '../../src/cli/report.js';
import { addSqlCommand } from '../../src/cli/sql.js';
import { readOptionsStrictly } from '../../src/cli/strict-options.js';
import { ringWithName } from '../export/support.js';
import { RANKLENS, ranklens, run, tempDir } from '../support/ranklens.js';
import { copyOfFixture } from './fixture.js';

/** The options that a command would be given. */
async function optionsOf(line: string) {
  const program = new Command().exitOverride().configureOutput({ writeErr: () => {} });
  for (const add of [addReportCommand, addCompareCommand, addExportCommand, addReduceCommand, addSqlCommand])
    add(program);
  for (const command of program.commands) command.action(() => {});
  const words = line.split(' ');
  await readOptionsStrictly(program).parseAsync(words, { from: 'user' });
  return program.commands.find((command) => command.name() === words[0]).opts();
}

describe('options', () => {
  it.each([
    ['report x -o --format json', 'the value of --output is missing'],
    ['compare x y -o --weak', 'the value of --output is missing'],
    ['export x --format folded -o=y', 'Write -o VALUE'],
    ['report x -output=y', 'Write -o VALUE'],
    ['report x -o y --output z', '--output is given twice'],
    ['sql x y --format csv --format json', '--format is given twice'],
    ['reduce x --run 1 --run 2', '--run is given twice'],
    ['report x --no-source --source', 'both given'],
    ['report x --from s', 'Give seconds'],
    ['report x --from 0x10', 'Give seconds'],
    ['report x --to 1e3', 'Give seconds'],
    ['report x --to 2ms', 'Give seconds'],
    ['report x --rank 99999999999999999999', 'Give numbers'],
    ['report x --limit 1e3', 'whole number'],
    ['report ', 'empty'],
  ])('refuse %j', (line, cause) => expect(optionsOf(line)).rejects.toThrow(cause));

  it.each([
    [
      'report x --rank 4 --rank 0-1,3',
      {
        rank: [
          { first: 0, last: 1 },
          { first: 3, last: 4 },
        ],
      },
    ],
    ['report x --view flat --view mpi', { view: ['flat', 'mpi'] }],
    ['report x --from .5 --to 2.5s', { from: 5e8, to: 2.5e9 }],
    ['report x --format csv --format csv -o -', { format: 'csv', output: '-' }],
    ['report x', { source: false }],
    ['report x --no-source', { source: false }],
    ['report x --source', { source: true }],
  ])('take %j', async (line, options) => expect(await optionsOf(line)).toMatchObject(options));

  it('refuse a name that is not UTF-8, and take one that only looks so', async () => {
    const cwd = tempDir();
    const sh = (words: string) =>
      run(['sh', '-c', `"$0" report ${words}`, RANKLENS, copyOfFixture().folder], { cwd });
    for (const words of [`"$1" -o $(printf 'a\\377')`, `$(printf 'a\\377')`])
      expect(await sh(words)).toMatchObject({
        status: 2,
        stderr: expect.stringContaining('not valid UTF-8'),
      });
    await sh('"$1" -o b\ufffd');
    expect(readdirSync(cwd)).toEqual(['b\ufffd']);
  });
});

it.concurrent.each([
  ['report', '--format', 'json'],
  ['report', '--format', 'csv'],
  ['sql', '--format', 'json', 'SELECT name, [name] AS list FROM functions'],
  ['sql', '--format', 'csv', 'SELECT name, [name] AS list FROM functions'],
  ['export', '--format', 'speedscope', '-o', '-'],
  ['export', '--format', 'folded', '-o', '-'],
])('%s %s %s lets no control character of a name through', async (command, ...rest) => {
  const { stdout } = await ranklens([command, ringWithName('marked\x1b[2J\x7f\u009b\u202e'), ...rest]);
  expect(stdout).toContain('marked');
  expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
});
