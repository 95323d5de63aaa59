/** Names as they reach a shell and a terminal. */
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import pc from 'picocolors';
import { expect, it } from 'vitest';
import { commandLine, quoteForShell, quotePath } from '../../src/model/shell.js';
import { tableCsv } from '../../src/output/csv.js';
import { renderDoctorJson, renderDoctorText } from '../../src/output/doctor.js';
import { printableJson, tableLines, wrap } from '../../src/output/terminal.js';
import { Examination } from '../../src/pipeline/doctor-examination.js';
import { refusal } from '../import/support.js';
import { folderWith } from '../import-cpu/support.js';
import { isInstalled } from '../support/needs.js';
import { tempDir } from '../support/ranklens.js';
import { controlsIn } from './support.js';

const STYLE = { colours: pc.createColors(false), width: 80 };
const PIECES = [
  ...'\n\r\t\x01\x1b\x7f\x85\x9b\u061c\u200f\u202e\u2066\u2028 \'"\\`$!*?~#%=;&|<>(){}[]-a7é😀',
  ...['$(touch made)', '`touch made`', '\x1b]0;title\x07', '%s', '\\n', '--'],
];
const name = fc.array(fc.constantFrom(...PIECES), { maxLength: 8 }).map((pieces) => pieces.join(''));

it.each(['sh', 'bash', 'zsh', 'ksh'].filter(isInstalled))(
  '%s reads every quoted name back, and runs nothing',
  (shell) => {
    const names = fc.sample(name, { seed: 13, numRuns: 300 });
    const cwd = tempDir('shell');
    const printed = execFileSync(shell, ['-c', `printf '%s\\0' ${commandLine(names)}`], {
      cwd,
      encoding: 'utf8',
    });
    expect(printed.split('\0').slice(0, -1)).toEqual(names);
    expect(readdirSync(cwd)).toEqual([]);
  },
);

it('quotes a name on one line with no control character, and a path so that it is no option', () => {
  fc.assert(
    fc.property(name, (word) => {
      expect(controlsIn(quoteForShell(word))).toEqual([]);
      expect(quoteForShell(word)).not.toContain('\n');
      expect(quotePath(word)).toBe(quoteForShell(word.replace(/^-/, './-')));
    }),
    { seed: 13 },
  );
});

it('keeps the name that ends a command on one line', () => {
  fc.assert(
    fc.property(name, (word) => {
      const quoted = quotePath(`my ${word} long name`);
      expect(wrap(`uProf's 'report' reads it: AMDuProfCLI report -i ${quoted}`, 12).at(-1)).toBe(quoted);
    }),
    { seed: 13 },
  );
});

it('writes no control character of a name in JSON, CSV or a table, and JSON keeps the name whole', () => {
  fc.assert(
    fc.property(name, (word) => {
      const columns = [{ title: 'Name', field: 'name', value: () => word }];
      const table = { title: 'Names', whenEmpty: '', rowCount: 1, columns };
      const json = printableJson({ [word]: word });
      expect(controlsIn([json, tableCsv(table), ...tableLines(table, 1, '', STYLE)].join(''))).toEqual([]);
      expect(tableCsv(table).trimEnd().split('\n').length).toBeLessThanOrEqual(2);
      expect(JSON.parse(json)).toEqual({ [word]: word });
    }),
    { seed: 13 },
  );
});

it("writes no control character of a file's name or of its lines in a diagnosis", () => {
  fc.assert(
    fc.property(name, (word) => {
      const examination = new Examination();
      const log = examination.openLog(word);
      log.write(
        Buffer.from(`${word} No space left on device\nnvlink error : Undefined reference to 'f${word}'\n`),
      );
      log.end();
      examination.inputs.push({ name: word, summary: word });
      const report = examination.conclude();
      expect(report.findings).not.toEqual([]);
      expect(controlsIn(renderDoctorText(report, STYLE) + renderDoctorJson(report))).toEqual([]);
    }),
    { seed: 13, numRuns: 50 },
  );
});

it('quotes the program in the command that replaces a uProf session, and leaves out its arguments', async () => {
  const target = { launchApp: "-my $(app)'s", appArgs: '--token hunter2' };
  const folder = folderWith({ 'session.uprof': JSON.stringify({ collection: { target } }), 'cpu.db': '' });
  expect(await refusal(folder)).toMatch(/ranklens run -- '\.\/-my \$\(app\)'\\''s' ARGUMENTS$/);
});
