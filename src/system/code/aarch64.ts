/** Reads just enough of A64 machine code to find loops and their vector width. The patterns are the encoding's groups. */
import type { LoopPlan } from '../../model/loop-plans.js';
import type { ModuleAddress } from '../../model/names.js';
import type { Flow, Step } from './instruction.js';

const LENGTH = 4;

const matches = (word: number, mask: number, bits: number): boolean => (word & mask) >>> 0 === bits;

/** Mask, bits, flow, and the lowest bit and the width of the distance, which counts instructions. */
const BRANCHES: [number, number, Flow, number?, number?][] = [
  [0xfc000000, 0x14000000, 'jump', 0, 26], // b
  [0xfc000000, 0x94000000, 'call', 0, 26], // bl
  [0xff000000, 0x54000000, 'branch', 5, 19], // b.cond
  [0x7e000000, 0x34000000, 'branch', 5, 19], // cbz, cbnz
  [0x7e000000, 0x36000000, 'branch', 5, 14], // tbz, tbnz
  [0xfee00000, 0xd6000000, 'indirect-jump'],
  [0xfee00000, 0xd6200000, 'call'],
  [0xfee00000, 0xd6400000, 'stop'], // ret
  [0xffe00000, 0xd4200000, 'stop'], // brk
];

export function stepsOfAarch64(code: Buffer, start: ModuleAddress): Step[] {
  return Array.from({ length: Math.floor(code.length / LENGTH) }, (_, index) => {
    const word = code.readUInt32LE(index * LENGTH);
    const address = start + index * LENGTH;
    const [, , flow = 'next', low = 0, width] =
      BRANCHES.find(([mask, bits]) => matches(word, mask, bits)) ?? [];
    const target =
      width === undefined ? null : address + LENGTH * ((word << (32 - low - width)) >> (32 - width));
    return { address, length: LENGTH, flow, target };
  });
}

type Width = Pick<LoopPlan, 'vectorBits' | 'elementBytes' | 'instructionSet'>;

const bit = (word: number, at: number): number => (word >>> at) & 1;
const scalar = (elementBytes: number | null): Width => ({
  vectorBits: 0,
  elementBytes,
  instructionSet: null,
});
const sve = (elementBytes: number | null): Width => ({
  vectorBits: null,
  elementBytes,
  instructionSet: 'sve',
});
const neon = (vectorBits: number, elementBytes: number | null): Width => ({
  vectorBits,
  elementBytes,
  instructionSet: 'neon',
});

function arithmeticOf(word: number): Width | null {
  const elementBytes = bit(word, 22) ? 8 : 4;
  // Scalar, with two sources or three.
  if (matches(word, 0xff200c00, 0x1e200800) || matches(word, 0xff000000, 0x1f000000))
    return scalar(elementBytes);
  // Advanced SIMD: the floating-point part of "three same", and fmla, fmls and fmul by an element.
  const isByElement = matches(word, 0xbf800400, 0x0f800000) && [1, 5, 9].includes((word >>> 12) & 15);
  if (matches(word, 0x9f20c400, 0x0e20c400) || isByElement)
    return neon(bit(word, 30) ? 128 : 64, elementBytes);
  return matches(word, 0xfe000000, 0x64000000) ? sve(2 ** ((word >>> 22) & 3)) : null;
}

function movementOf(word: number): Width | null {
  if (matches(word, 0x9e000000, 0x84000000)) return sve(null);
  if (!matches(word, 0x0a000000, 0x08000000)) return null;
  if (matches(word, 0xbf000000, 0x0c000000)) return neon(bit(word, 30) ? 128 : 64, null);
  const isWhole = matches(word, 0xfe800000, 0x3c800000) || matches(word, 0xfe000000, 0xac000000);
  return isWhole ? neon(128, null) : scalar(null);
}

/** Of most of its floating-point arithmetic, or else of its loads and stores. */
export function widthOfAarch64(pieces: readonly Buffer[]): Width {
  const words = pieces.flatMap((code) =>
    Array.from({ length: code.length / LENGTH }, (_, at) => code.readUInt32LE(at * LENGTH)),
  );
  const arithmetic = words.flatMap((word) => arithmeticOf(word) ?? []);
  const widths = arithmetic.length > 0 ? arithmetic : words.flatMap((word) => movementOf(word) ?? []);
  const vectors = widths.filter(({ vectorBits }) => vectorBits !== 0);
  // A vector instruction does the work of two scalar ones at least.
  const isVectorised = 3 * vectors.length >= widths.length;
  return (isVectorised ? vectors[0] : widths.find(({ vectorBits }) => vectorBits === 0)) ?? scalar(null);
}
