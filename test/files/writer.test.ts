import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { EVERYTHING } from '../../src/analysis/selection.js';
import { styleFor } from '../../src/cli/screen.js';
import { renderCsv } from '../../src/output/csv.js';
import { EXPORT_FORMATS } from '../../src/output/export/formats.js';
import { renderText } from '../../src/output/text.js';
import { checkOutput, writeOutput } from '../../src/pipeline/destination.js';
import { exportTo } from '../../src/pipeline/export/export.js';
import { openReport } from '../../src/pipeline/open.js';
import { readStoredNames } from '../../src/sources/recording/names-file.js';
import { copyOfFixture } from '../report/fixture.js';
import { needsShared, sharedPath } from '../support/needs.js';
import { ROOT, tempDir } from '../support/ranklens.js';

const NVPROF_LOG = 'starting\n==7== Profiling result:\n';

function plant(files: Record<string, string | Buffer>): string {
  const folder = tempDir();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

function requestFor(path: string) {
  return { paths: [path], run: null, selection: EVERYTHING, onProgress: () => {} };
}

describe('the file of -o', () => {
  it.each([
    ['an input', { x: 'text' }, 'x', 'is an input'],
    ['a log of nvprof', { y: NVPROF_LOG }, 'y', "profiler's data"],
    ['a packed one', { y: gzipSync(NVPROF_LOG) }, 'y', "profiler's data"],
    ['one that Windows saved', { y: Buffer.from(`\ufeff${NVPROF_LOG}`, 'utf16le') }, 'y', "profiler's data"],
    ["a run's exit status", { 'x/1.a.launch': 'exit 9' }, 'x/1.a.launch', 'part of a ranklens recording'],
    ['a database that is cut short', { y: 'SQLite format 3\0' }, 'y', "profiler's data"],
    ["perf's samples", { y: 'PERFILE2' }, 'y', "profiler's data"],
    ['a program', { y: '\x7fELF' }, 'y', 'is a program'],
    ['a script', { y: '#!/bin/sh' }, 'y', 'is a program'],
    ["a rank's file that is damaged", { 'x/a.rlens': '' }, 'x/a.rlens', 'part of a ranklens recording'],
    [
      'a part of a uProf result',
      { 'x/session.uprof': '', 'x/cpu/raw': '1' },
      'x/cpu/raw',
      'AMD uProf result',
    ],
    ['a part of a VTune result', { 'x/x.vtune': '', 'x/data.0/raw': '1' }, 'x/data.0/raw', 'VTune result'],
  ])('is refused when it is %s, by any name', async (_, files, name, reason) => {
    const folder = plant(files);
    const [path, soft, hard] = [name, 'soft', 'hard'].map((each) => join(folder, each));
    symlinkSync(name, soft);
    linkSync(path, hard);
    for (const output of [path, soft, hard])
      await expect(writeOutput(output, 'new', [join(folder, 'x')])).rejects.toThrow(reason);
    expect(readFileSync(path)).toEqual(Buffer.from(files[name]));
  });

  it("may lie in a recording's folder, but not be its names", async () => {
    const { folder } = copyOfFixture();
    for (const text of ['first', 'second']) await writeOutput(join(folder, 'out.txt'), text, [folder]);
    expect(readFileSync(join(folder, 'out.txt'), 'utf8')).toBe('second');
    await expect(checkOutput(join(folder, 'names.json'), [])).rejects.toThrow('would be lost');
  });

  it('is made where a link leads, through a linked folder', async () => {
    const folder = plant({ 'far/deep/other': '' });
    symlinkSync('far/deep', join(folder, 'near'));
    symlinkSync('../new', join(folder, 'far/deep/link'));
    await writeOutput(join(folder, 'near/link'), 'text', []);
    expect(readFileSync(join(folder, 'far/new'), 'utf8')).toBe('text');
  });

  it('stays whole, with no draft beside it, when the writing is interrupted', async () => {
    const folder = plant({ out: 'old' });
    const script = `import { writeOutput } from './src/pipeline/destination.js';
      const write = (stream) => new Promise(() => stream.write('new', () => { setInterval(() => {}, 1000); console.log('begun'); }));
      await writeOutput(process.argv[1], write, []);`;
    const args = ['--import', 'tsx', '--input-type=module', '-e', script, join(folder, 'out')];
    const child = spawn(process.execPath, args, { cwd: ROOT });
    await once(child.stdout, 'data');
    expect(readdirSync(folder)).toHaveLength(2);
    child.kill('SIGTERM');
    expect((await once(child, 'close'))[1]).toBe('SIGTERM');
    expect(readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'))).toEqual(['old']);
  });

  it('may be an earlier export', async () => {
    const { folder } = copyOfFixture();
    for (const format of Object.keys(EXPORT_FORMATS)) {
      const output = join(folder, format);
      await exportTo(requestFor(folder), format, output);
      await expect(exportTo(requestFor(folder), format, output)).resolves.toEqual([]);
    }
  });

  const TOOLS = ['acc-time', 'aps', 'nsys-text', 'nvprof-text', 'uprof', 'vtune'].map(
    (name) => `corpus/${name}`,
  );
  it.skipIf(!needsShared(...TOOLS))(
    'may be our report on a real profile, but never that profile',
    async () => {
      const output = join(tempDir(), 'out');
      let profiles = 0;
      for (const path of TOOLS.flatMap((tool) =>
        readdirSync(sharedPath(tool)).map((name) => join(sharedPath(tool), name)),
      )) {
        const report = statSync(path).isFile()
          ? await openReport(requestFor(path), null).catch(() => null)
          : null;
        if (report === null) continue;
        profiles++;
        await expect(checkOutput(path, []), path).rejects.toThrow('would be lost');
        writeFileSync(
          output,
          renderText(report, 'summary', null, styleFor(null)) + renderCsv(report, 'summary', 99),
        );
        await expect(checkOutput(output, []), path).resolves.toBeUndefined();
      }
      expect(profiles).toBeGreaterThan(TOOLS.length);
    },
  );
});

it("reads a recording's names from beside the user's names.json, or through a link", () => {
  const { folder } = copyOfFixture();
  const names = readStoredNames(folder);
  expect(names.size).toBeGreaterThan(0);
  renameSync(join(folder, 'names.json'), join(folder, 'names.ranklens.json'));
  writeFileSync(join(folder, 'names.json'), '{"version":1,"modules":[]}');
  const linked = tempDir();
  symlinkSync(join(folder, 'names.ranklens.json'), join(linked, 'names.json'));
  expect([readStoredNames(folder), readStoredNames(linked)]).toEqual([names, names]);
});
