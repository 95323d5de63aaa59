/** The two readers of machine code that are not a library's: the collector's for x86-64, and the report's for aarch64. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decodeHotLoops } from '../../src/system/code/hot-loops.js';
import { stepsOfX86 } from '../../src/system/code/x86.js';
import { readBuildId } from '../../src/system/elf/build-id.js';
import { ElfFile } from '../../src/system/elf/file.js';
import { withParts } from '../collector/support.js';
import { needs } from '../support/needs.js';
import { build } from '../support/programs.js';
import { mustRun, tempDir } from '../support/ranklens.js';

const source = (name) => join(import.meta.dirname, 'programs', name);

function textOf(path) {
  const elf = ElfFile.open(path);
  const section = elf.sections.find(({ name }) => name === '.text');
  const code = elf.read(section, 0, section.size);
  elf.close();
  return { code, address: section.address };
}

describe.skipIf(process.arch !== 'x64' || !needs('gcc'))(
  "the collector's decoder, under the sanitizers",
  () => {
    const sanitized = ['-O1', '-fsanitize=address,undefined', '-fno-sanitize-recover=all', '-no-pie'];
    let program: Promise<string>;

    async function lengthsIn(code, offsets) {
      program ??= build(source('lengths.c'), [
        ...sanitized,
        ...withParts('sampler/x86.c', 'sampler/addresses.c'),
      ]);
      const file = join(tempDir('code'), 'code');
      writeFileSync(file, code);
      const { stdout } = await mustRun([await program, file], { input: offsets.join('\n') });
      return stdout.trim().split('\n').map(Number);
    }

    // Between them they have SSE, AVX2, AVX-512, gathers and x87.
    it.each(['libm.so.6', 'libmvec.so.1'])('gives the lengths that iced-x86 does, in %s', async (name) => {
      const { code } = textOf((await mustRun(['gcc', `-print-file-name=${name}`])).stdout.trim());
      const steps = stepsOfX86(code, 0);
      const lengths = await lengthsIn(
        code,
        steps.map(({ address }) => address),
      );
      const understood = steps.filter((_, at) => lengths[at] > 0);
      expect(understood.length / steps.length).toBeGreaterThan(0.95);
      expect(steps.filter(({ length }, at) => lengths[at] > 0 && lengths[at] !== length)).toEqual([]);
    });

    it('stays within any bytes', async () => {
      const [code] = fc.sample(fc.uint8Array({ minLength: 50_000, maxLength: 50_000 }), {
        seed: 1,
        numRuns: 1,
      });
      const lengths = await lengthsIn(code, [...code.keys()]);
      expect(lengths).toHaveLength(code.length);
      expect(lengths.filter((length, offset) => length > 15 || offset + length > code.length)).toEqual([]);
    });
  },
);

describe.skipIf(!needs('aarch64-linux-gnu-gcc-12')).concurrent('a loop of aarch64 code', () => {
  it.each([
    ['-O2 -fno-tree-vectorize', { vectorBits: 0, instructionSet: null }],
    ['-O3', { vectorBits: 128, instructionSet: 'neon' }],
    ['-O3 -march=armv8-a+sve', { vectorBits: null, instructionSet: 'sve' }],
  ])('has its lines and its vector width, at %s', async (flags, width) => {
    const path = await build(source('kernels.c'), flags.split(' '), 'aarch64-linux-gnu-gcc-12');
    const { code, address } = textOf(path);
    const nsAt = new Map(Array.from({ length: code.length / 4 }, (_, at) => [address + 4 * at, 1]));
    const elf = ElfFile.open(path);
    const module = { path, buildId: readBuildId(elf) };
    elf.close();
    const functions = await decodeHotLoops(module, { nsAt, leastNs: 1 });
    const loops = functions
      .flatMap((each) => each.loops)
      .filter(({ location }) => location.function === 'triad');
    expect(loops).toMatchObject([{ ...width, elementBytes: 8, headLine: 12, lastLine: 13, pass: null }]);
  });
});
