/** Live runs of known loops. Only what a busy machine can't change is held: code, addresses and CPU time. */
import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { EVERYTHING } from '../../src/analysis/selection.js';
import { type HotLoop, hottestLoops } from '../../src/model/loops.js';
import { analyse } from '../../src/pipeline/judge.js';
import { openSource } from '../../src/pipeline/open.js';
import { findRecordingFiles } from '../../src/sources/recording/find-files.js';
import { readProfile } from '../../src/sources/recording/process-file.js';
import { needs } from '../support/needs.js';
import { build, record } from '../support/programs.js';
import { jsonReport, mustRun, RANKLENS, ranklens, tempDir } from '../support/ranklens.js';

const source = (name) => join(import.meta.dirname, 'programs', name);
const CAN_RUN = process.arch === 'x64' && needs('gcc', 'clang');
const LONG = 2 ** 20;

async function loopsIn(folder) {
  const request = { paths: [folder], run: null, selection: EVERYTHING, onProgress: () => {} };
  const loops = hottestLoops((await analyse(await openSource(request))).summary.loops);
  return (name) => loops.find(({ location }) => location.function === name);
}

const kindsOf = ({ dependences }) => dependences.map(({ kind }) => kind);

for (const [compiler, flags, vectorBits] of [
  ['gcc', '-O2 -fno-tree-vectorize', 0],
  ['gcc', '-O3 -mavx2 -mfma -fno-loop-interchange', 256],
  ['clang', '-O2', 128],
] as const) {
  describe.skipIf(!CAN_RUN)(`loops from ${compiler} ${flags}`, () => {
    let loop: (name: string) => HotLoop;
    beforeAll(async () => {
      loop = await loopsIn(
        await record([await build(source('kernels.c'), flags.split(' '), compiler), '0.3']),
      );
    });

    it('have their lines, their time and their vector width', () => {
      expect(loop('triad')).toMatchObject({
        location: { line: 13 },
        headLine: 12,
        vectorBits,
        unclassified: null,
      });
      expect(loop('triad').ns / 1e9).toBeGreaterThan(0.2);
      expect(loop('triad').ns / 1e9).toBeLessThan(0.4);
    });

    it('have their compiler', () => {
      for (const name of [
        'triad',
        'columns',
        'pointed_columns',
        'gather',
        'sum',
        'smooth',
        'column_sums',
        'largest',
      ])
        expect(loop(name).producer).toMatch(compiler === 'gcc' ? /^GNU C/ : /clang/);
    });

    it('have strides for an iteration of the source, however it was unrolled', () => {
      expect(loop('triad').accesses.map(({ strideBytes }) => strideBytes)).toEqual([8, 8]);
      expect(loop('columns').accesses).toMatchObject([{ strideBytes: 600 * 8, isLoad: true, isStore: true }]);
      expect(loop('columns')).toMatchObject({ headLine: 18, enclosingLine: 17 });
    });

    it('have footprints and trip counts', () => {
      for (const [measured, truth] of [
        [loop('triad').footprintBytes, 16 * LONG],
        [loop('triad').tripCount, LONG],
        [loop('columns').footprintBytes, 8 * 500 * 600],
      ])
        expect(Math.abs(Math.log2(measured / truth))).toBeLessThan(1);
    });

    it('show a walk down rows that are allocated apart', () => {
      const { strideBytes, outerStrideBytes } = loop('pointed_columns').accesses.find(
        ({ isStore }) => isStore,
      );
      expect(outerStrideBytes).toBe(8);
      expect(Math.abs(Math.log2(strideBytes / (600 * 8)))).toBeLessThan(1);
    });

    it('tell a sum for each column from one over them all', () => {
      expect(loop('column_sums').dependences).toMatchObject([{ kind: 'reduction', startsAnew: true }]);
      expect(loop('grid_sum').dependences).toMatchObject([{ kind: 'reduction', startsAnew: false }]);
      expect(Math.abs(Math.log2(loop('column_sums').footprintBytes / (8 * 500 * 600)))).toBeLessThan(1);
    });

    it('show an index, and what one iteration hands the next', () => {
      expect(loop('gather').accesses.filter(({ pattern }) => pattern === 'indirect')).toHaveLength(1);
      expect(loop('sum').dependences).toMatchObject([{ kind: 'reduction', isExtreme: false }]);
      expect(loop('largest').dependences).toMatchObject([{ kind: 'reduction', isExtreme: true }]);
      expect(kindsOf(loop('smooth')).join()).toMatch(/^(memory|recurrence)$/);
      expect(loop('scale').mix).toMatchObject({ divisions: 1, invariantDivisions: 1 });
    });
  });
}

describe.skipIf(!CAN_RUN)('a program that has moved', () => {
  let folder: string;
  let moved: string;
  const hasTriad = ({ loops }) => loops.some(({ location }) => location.function === 'triad');

  beforeAll(async () => {
    const program = await build(source('kernels.c'));
    folder = await record([program, '0.1']);
    moved = tempDir('moved');
    mkdirSync(join(moved, 'bin'));
    renameSync(program, join(moved, 'bin/kernels'));
  });

  it('is not taken for another build of it', async () => {
    const other = await build(source('kernels.c'), ['-O1']);
    expect(hasTriad(await jsonReport(folder, '--binary', other))).toBe(false);
  });

  it('is found by --binary, and its loops stay once it is gone', async () => {
    expect(hasTriad(await jsonReport(folder, '--binary', moved))).toBe(true);
    rmSync(moved, { recursive: true });
    rmSync(join(folder, 'cache'), { recursive: true, force: true });
    expect(hasTriad(await jsonReport(folder))).toBe(true);
  });

  it('is named when --binary is not there', async () => {
    const { status, stderr } = await ranklens(['report', folder, '--binary', 'nowhere']);
    expect(status).toBe(1);
    expect(stderr).toContain("can't read --binary nowhere");
  });
});

describe.skipIf(!CAN_RUN)("a program's data in its registers", () => {
  const [NUMBER, WORD] = [1234.5678, 'Qzkw'];
  let folder: string;
  let values: number[];

  beforeAll(async () => {
    folder = await record([await build(source('private.c')), '0.15', String(NUMBER), WORD], {
      flags: ['--rate', '1000'],
    });
    const [{ loopSamples }] = findRecordingFiles([folder]).map(readProfile);
    values = [...loopSamples.values.toArray()];
    expect(values.length).toBeGreaterThan(300);
  });

  it('does not reach the recording as a number or as text', () => {
    const bits = new DataView(new ArrayBuffer(8));
    bits.setFloat64(0, NUMBER);
    const halves = [bits.getUint32(0), bits.getUint32(4)];
    bits.setFloat32(0, NUMBER);
    const secrets = [...halves, bits.getUint32(0), Buffer.from(WORD).readUInt32LE()];
    expect(values.filter((value) => secrets.includes(value % 2 ** 32))).toEqual([]);
    expect(values.filter((value) => Math.abs(value) >= 2 ** 47)).toEqual([]);
    // A counter meets each letter's code by chance, once in some thousand values.
    const letters = [...Buffer.from(WORD)];
    expect(values.filter((value) => letters.includes(value)).length).toBeLessThan(6);
  });

  it('does not reach any output as an address', async () => {
    const addresses = values.filter((value) => value > 2 ** 40);
    const starts = new Set(
      addresses.flatMap((value) => [String(value).slice(0, 9), value.toString(16).slice(0, 8)]),
    );
    expect(starts.size).toBeGreaterThan(0);
    for (const args of [
      ['report', folder, '--format', 'json'],
      ['report', folder, '--view', 'loops', '--format', 'csv'],
      ['export', folder, '--format', 'speedscope', '-o', '-'],
    ]) {
      const { stdout } = await mustRun([RANKLENS, ...args]);
      expect([...starts].filter((start) => stdout.includes(start))).toEqual([]);
    }
  });
});
