import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { needs } from '../support/needs.js';
import { build } from '../support/programs.js';
import { mustRun, ROOT, run, tempDir } from '../support/ranklens.js';
import { expectUnwindsAsLibgcc, SANITIZED, source, UNWINDER, withParts } from './support.js';

describe
  .skipIf(!needs('gcc', 'clang', 'objcopy'))
  .concurrent("the collector's parts, under the sanitizers", () => {
    it.each(['gcc', 'clang'])('unwind as libgcc does, in code from %s', async (compiler) => {
      await expectUnwindsAsLibgcc([await build(source('oracle.c'), [...SANITIZED, ...UNWINDER], compiler)]);
    });

    it.each([
      ['keep a map equal to its model', 'map_model.c', ['core/map.c', 'core/memory.c']],
      ['pass bytes through a ring in order, or count them as dropped', 'ring_model.c', []],
      ['encode numbers, records and chunks', 'buffer_model.c', ['writer/buffer.c', 'core/memory.c']],
      ['tell a bare loop of polls from one that works', 'polls_model.c', ['mpi/polls.c', 'core/memory.c']],
    ])('%s', async (_, name, parts) => {
      const program = await build(source(name), [...SANITIZED, ...withParts(...parts)]);
      expect(await run([program])).toMatchObject({ status: 0, stderr: '' });
    });

    it.skipIf(process.arch !== 'x64')('take two samples of one system call for one call', async () => {
      const parts = withParts('core/map.c', 'core/memory.c');
      const program = await build(source('same_call.c'), [...SANITIZED, ...parts]);
      expect(await run([program])).toMatchObject({ status: 0, stderr: '' });
    });

    it('parse damaged unwind tables within their bounds', async () => {
      const tables = join(tempDir('tables'), 'tables');
      await mustRun(['sh', join(ROOT, 'scripts/unwind-tables.sh'), 'gcc', tables]);
      const parser = withParts('unwind/eh_frame.c', 'unwind/rule.c', 'unwind/expression.c');
      const program = await build(source('fuzz_eh_frame.c'), ['-DREPLAY', ...SANITIZED, ...parser]);
      const { rules, expressions } = JSON.parse((await mustRun([program, tables])).stdout);
      expect(rules).toBeGreaterThan(10_000);
      expect(expressions).toBeGreaterThan(1000);
    });
  });
