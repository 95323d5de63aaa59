import { copyFileSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { spellPower } from '../../src/findings/libraries/math-calls.js';
import { kindOfLine } from '../../src/system/clues/fortran-statements.js';
import { resolveAddresses } from '../../src/system/names/resolve.js';
import { needs } from '../support/needs.js';
import { build } from '../support/programs.js';
import { mustRun, tempDir } from '../support/ranklens.js';

const [MATHS, POWERS, COPIES] = ['maths.c', 'powers.f90', 'copies.f90'].map((name) =>
  join(import.meta.dirname, 'programs', name),
);

/** `12: invariant-call` for each line whose comment names a clue. */
function marked(source: string): string[] {
  return readFileSync(source, 'utf8')
    .split('\n')
    .flatMap((line, at) => {
      const clue = /\S +(?:\/\/|!) (.*)/.exec(line)?.[1];
      return clue ? [`${at + 1}: ${clue}`] : [];
    });
}

/** As if a sample had found every instruction. */
async function cluesOf(path: string): Promise<string[]> {
  const { stdout } = await mustRun(['objdump', '-d', '-j', '.text', '--no-show-raw-insn', path]);
  const lastBytes = [...stdout.matchAll(/^ +([\da-f]+):/gm)].map(([, hex]) => Number.parseInt(hex, 16) - 1);
  const { size, mtimeMs } = statSync(path);
  const module = { path, buildId: '', sizeBytes: size, modifiedEpochSeconds: mtimeMs / 1000 };
  const { addresses } = await resolveAddresses(module, lastBytes);
  const clues = [...addresses.values()].flatMap(({ clue, line, inlined }) => {
    const detail = clue?.exponent ?? clue?.statement ?? (clue?.isSign ? 'sign' : '');
    return clue ? [`${inlined.at(-1)?.line ?? line}: ${clue.kind} ${detail}`.trim()] : [];
  });
  return [...new Set(clues)].sort((a, b) => Number.parseInt(a, 10) - Number.parseInt(b, 10));
}

const asLibrary = (source: string, compiler: string, flags: string) =>
  build(source, ['-shared', '-fPIC', ...flags.split(' ')], compiler);

describe.skipIf(process.arch !== 'x64' || !needs('gcc', 'clang', 'gfortran', 'objdump'))('the code', () => {
  it.each([
    ['gcc', '-O2'],
    ['gcc', '-O2 -march=haswell -fno-plt'],
    ['clang', '-O2 -fno-unroll-loops'],
  ])('shows the needless maths calls and no others, from %s %s', async (compiler, flags) => {
    expect(await cluesOf(await asLibrary(MATHS, compiler, flags))).toEqual(marked(MATHS));
  });

  it.each(['-O0', '-O2', '-O3 -march=haswell', '-O3 -march=skylake-avx512 -mprefer-vector-width=512'])(
    "shows Fortran's simple powers, also in glibc's vector forms, at %s",
    async (flags) => {
      expect(await cluesOf(await asLibrary(POWERS, 'gfortran', flags))).toEqual(marked(POWERS));
    },
  );

  it.each(['-O2', '-O3 -march=haswell'])('shows hidden copies and no wanted ones, at %s', async (flags) => {
    expect(await cluesOf(await asLibrary(COPIES, 'gfortran', flags))).toEqual(marked(COPIES));
  });

  it('shows no copies once the source has been edited', async () => {
    const source = join(tempDir('edited'), 'copies.f90');
    copyFileSync(COPIES, source);
    const library = await asLibrary(source, 'gfortran', '-O2');
    const later = new Date(Date.now() + 3_600_000);
    utimesSync(source, later, later);
    expect(await cluesOf(library)).toEqual([]);
  });
});

describe('a Fortran statement', () => {
  const kindOf = (text: string, file = 'a.f90') =>
    kindOfLine(['      x = 1', ...text.split('\n'), '      x = 1'], 1, file);

  it.each([
    ['CALL Solve(a(i, :), n)', 'call'],
    ['if (n > size(a)) call grid%solve(a(i, :))', 'call'],
    ['do i = 1, n; call solve(a(i, :)); end do', 'call'],
    ['s = norm(a(i, :))', 'call'],
    ['a = a(n:1:-1) & ! reversed\n\n  & + b', 'expression'],
    ['h = [h, x]', 'append'],
    ['s%h = (/ s%h, 2*x /)', 'append'],
    ['g = [h, x]', null],
    ['b = a(i + 1, :)', null],
    ['b = 1.0e-3', null],
    ['b = reshape(a(:, 1), [2, n])', null],
    ['b = a ! + c', null],
    ["name = 'a + b'", null],
    ['call solve(a); b = a', null],
    ['where (a > 0) b = a + 1', null],
  ])('%j is of kind %s', (text, kind) => {
    expect(kindOf(text)).toBe(kind);
  });

  it('is continued by column 6 in fixed form', () => {
    expect(kindOf('      A = B\nC     more\n     1 + C', 'A.F')).toBe('expression');
  });
});

it('spells a power as an expression of the same value', () => {
  const halves = fc.integer({ min: -32, max: 32 }).map((twice) => twice / 2);
  const property = fc.property(halves, fc.constantFrom('C', 'Fortran'), (exponent, language) => {
    const evaluate = new Function('x', 'x2', 'x4', 'sqrt', `return ${spellPower(exponent, language)}`);
    expect(evaluate(1.7, 1.7 ** 2, 1.7 ** 4, Math.sqrt) / 1.7 ** exponent).toBeCloseTo(1, 10);
  });
  fc.assert(property, { seed: 15 });
});
