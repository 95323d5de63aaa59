import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { sumOf } from '../../src/model/collections.js';
import type { Report } from '../../src/output/schema.js';
import { needs } from '../support/needs.js';
import { build, record } from '../support/programs.js';
import { jsonReport, ROOT, ranklens } from '../support/ranklens.js';

const source = (name: string) => join(ROOT, 'test/charges/programs', name);

/** The kind of call that has most of a function's time. */
function mostOf({ ownCode }: Report, name: string) {
  const { ownSeconds, elsewhere } = ownCode.functions.find((row) => row.name.endsWith(name));
  return elsewhere[0]?.seconds > ownSeconds ? elsewhere[0] : { kind: 'own-code' };
}

describe.runIf(needs('gfortran'))("Fortran's statements", () => {
  const compile = (...flags: string[]) =>
    build(source('statements.f90'), ['-O1', '-fno-inline', ...flags], 'gfortran');
  let text: string;
  let binary: string;
  beforeAll(async () => {
    const program = await compile();
    [text, binary] = [await record([program, 'text']), await record([program, 'bytes'])];
  });

  function expectKinds(report: Report) {
    expect(mostOf(report, 'as_text').kind).toBe('formatted-io');
    expect(mostOf(report, 'as_bytes').kind).toBe('io');
    const shift = report.ownCode.functions.find(({ name }) => name.endsWith('shift'));
    expect(shift.elsewhere.map(({ kind }) => kind)).toContain('packing');
  }

  // Elsewhere a stripped libgfortran shows that it formats only by its calls to libc, which integers don't need.
  it.runIf(process.arch === 'x64')("are told apart in the system's libgfortran", async () => {
    expectKinds(await jsonReport(text));
  });

  it('are told apart when it is linked in, without a line table', async () => {
    expectKinds(await jsonReport(await record([await compile('-static-libgfortran', '-g0'), 'text'])));
  });

  it('count as I/O in the budget, and not as own code', async () => {
    const { budget } = await jsonReport<Report>(text);
    const seconds = (part: string) => budget.find(({ kind }) => kind === part)?.seconds ?? 0;
    expect(seconds('io')).toBeGreaterThan(1.5 * seconds('own-code'));
  });

  it("are on the first screen at the user's lines, with none of the library's internals", async () => {
    const { stdout } = await ranklens(['report', text]);
    expect(stdout).toContain('Your code, with the libraries that it calls');
    expect(stdout).toMatch(/I\/O +\S*as_text {2}statements\.f90:35\n/);
    expect(stdout).not.toMatch(/\+0x|pthread_mutex|formatted_transfer/);
  });

  it("are compared by the user's functions, in parts that add up", async () => {
    const { runs, differences } = JSON.parse(
      (await ranklens(['compare', text, binary, '--format', 'json'])).stdout,
    );
    for (const { parts, seconds } of runs) {
      expect(parts.io).toBeGreaterThan(0);
      expect(sumOf(Object.values(parts), Number)).toBeCloseTo(seconds, 4);
    }
    const names = differences[0].functions.map(({ name }) => name).join(' ');
    expect(names).toContain('as_text');
    expect(names).not.toContain('libgfortran');
  });
});

describe('a C program with zlib linked in', () => {
  it.each(['-fplt', '-fno-plt'])('has each call named as it was written, with %s', async (flag) => {
    const program = await build(source('linked.c'), ['-fno-inline', flag, '-l:libz.a']);
    const report = await jsonReport<Report>(await record([program]));
    expect(mostOf(report, 'pack')).toMatchObject({ kind: 'compression', entry: 'compress2' });
    expect(mostOf(report, 'copy')).toMatchObject({ kind: 'copy', entry: 'memcpy' });
    expect(mostOf(report, 'waves')).toMatchObject({ kind: 'libm', entry: 'sin', library: 'libm.so.6' });
    expect(mostOf(report, 'deflate_spectrum').kind).toBe('own-code');
  });
});
