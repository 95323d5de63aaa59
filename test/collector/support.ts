import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { mustRun, ROOT } from '../support/ranklens.js';

const COLLECTOR = join(ROOT, 'collector');

export const source = (name: string): string => join(import.meta.dirname, 'programs', name);

// A position-independent program can land on the address sanitizer's heap, where kernels randomise widely.
export const SANITIZED = ['-O1', '-fsanitize=address,undefined', '-fno-sanitize-recover=all', '-no-pie'];

/** Compiler arguments that add these of the collector's files to a program. */
export function withParts(...files: string[]): string[] {
  return ['-D_GNU_SOURCE', '-I', COLLECTOR, ...files.map((file) => join(COLLECTOR, file))];
}

export const UNWINDER = withParts(
  'loader/permanent.c',
  ...readdirSync(join(COLLECTOR, 'unwind')).flatMap((name) => (name.endsWith('.c') ? `unwind/${name}` : [])),
);

/** Runs a build of oracle.c. */
export async function expectUnwindsAsLibgcc(command: string[]): Promise<void> {
  const { compared, agreed, deepest } = JSON.parse((await mustRun(command)).stdout);
  expect(agreed / compared).toBeGreaterThan(0.99);
  expect(deepest).toBeGreaterThan(20);
}
