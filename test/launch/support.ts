import { chmodSync, cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { jsonReport, mustRun, ROOT, tempDir } from '../support/ranklens.js';

export const HELLO = join(ROOT, 'test/launch/programs/hello.c');

/** Exactly one line, from ranklens. */
export const ONE_LINE = /^ranklens: [^\n]+\n$/;

export async function buildUserLibrary(): Promise<string> {
  const library = join(tempDir('mark'), 'libmark.so');
  await mustRun(['cc', '-shared', '-fPIC', '-o', library, join(ROOT, 'test/launch/programs/mark.c')]);
  return library;
}

export function writeScript(path: string, body: string): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${body}\n`);
  chmodSync(path, 0o755);
  return path;
}

/** The words as a line of shell. */
export function quote(words: readonly string[]): string {
  return words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');
}

/** Ranks print in any order. */
export function sortedLines(text: string): string[] {
  return text.trimEnd().split('\n').sort();
}

/** Asserts that the folder holds one whole run of hello.c, with its ranks on these hosts. */
export async function expectHelloRecorded(folder: string, hosts: string[]): Promise<void> {
  const report = await jsonReport(folder);
  expect(report.run.ranksFound).toBe(hosts.length);
  expect(report.ranks.map((rank) => rank.host)).toEqual(hosts);
  expect(report.mpi.calls.find((call) => call.name === 'MPI_Barrier')?.count).toBe(3 * hosts.length);
}

/** A copy of the real scripts round an empty collector, which compiles in a moment. Returns its root. */
export function standInInstall(name = 'install'): string {
  const root = join(tempDir('stand-in'), name);
  for (const path of [
    'bin',
    'collector/build.sh',
    'collector/starter',
    'collector/machine/node_kind.h',
    'collector/core/small_file.h',
    'collector/core/clock.h',
    'collector/arch.h',
  ]) {
    cpSync(join(ROOT, path), join(root, path), { recursive: true });
  }
  mkdirSync(join(root, 'dist/collector'), { recursive: true });
  writeFileSync(join(root, 'dist/collector/mpi_wrappers.c'), 'int wrappers;\n');
  return root;
}

/** A copy of the real, built package with no library in it. Returns its bin/ranklens. */
export async function copyInstall(root: string): Promise<string> {
  const filter = (path: string) => path !== join(ROOT, 'dist/native');
  for (const path of ['bin', 'collector', 'dist', 'package.json']) {
    cpSync(join(ROOT, path), join(root, path), { recursive: true, filter });
  }
  await mustRun(['ln', '-s', join(ROOT, 'node_modules'), root]);
  return join(root, 'bin/ranklens');
}
