import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import type { Report } from '../../src/output/schema.js';
import { frozenReport } from '../support/frozen.js';
import { needs } from '../support/needs.js';
import { build, record } from '../support/programs.js';
import { jsonReport, mustRun, tempDir } from '../support/ranklens.js';

const sourceOf = (name: string): string => join(import.meta.dirname, 'programs', name);

function markedLine(name: string, mark: string): number {
  const lines = readFileSync(sourceOf(name), 'utf8').split('\n');
  return 1 + lines.findIndex((line) => line.endsWith(`// ${mark}`) || line.endsWith(`! ${mark}`));
}

async function reportOf(...command: string[]): Promise<Report> {
  return jsonReport<Report>(await record(command));
}

/** A named pipe with a slow reader is a slow disk on any machine. */
async function saveSlowly(program: string): Promise<string> {
  const file = join(tempDir(), 'results');
  await mustRun(['mkfifo', file]);
  const reader = mustRun(['sh', '-c', 'exec <"$0"; sleep 0.8; cat >/dev/null', file]);
  const folder = await record([program, 'save', file]);
  await reader;
  return folder;
}

const saveInFortran = async () => saveSlowly(await build(sourceOf('saver.f90'), [], 'gfortran'));

/** Load may put another cause first, such as page faults. */
function placeBlockedOn(wanted: string, { placement }: Report) {
  return placement.blocked.find(({ reason }) => reason === wanted)?.location;
}

describe('blocked time in a frozen run', () => {
  const frozenBlocker = (way: string) =>
    frozenReport(`blocked/${way}`, async () => record([await build(sourceOf('blocker.c')), way]));

  it('is blamed on the line that sleeps, with the 0.6 s that it sleeps', async () => {
    expect((await frozenBlocker('nap')).findings).toMatchObject([
      {
        id: 'blocked-time',
        location: { function: 'nap', line: markedLine('blocker.c', 'nap') },
        recoverableSeconds: expect.closeTo(0.6, 1),
      },
    ]);
  });

  it('is blamed on the Fortran WRITE', async () => {
    expect((await frozenReport('blocked/fortran-write', saveInFortran)).findings[0]).toMatchObject({
      id: 'blocked-time',
      location: { line: markedLine('saver.f90', 'save') },
    });
  });

  it.each(['helper', 'overseer', 'join'])(
    'is no finding when one thread works while another waits (%s)',
    async (way) => {
      expect((await frozenBlocker(way)).findings).toEqual([]);
    },
  );
});

describe('blocked time in a live run', () => {
  let blocker: string;
  beforeAll(async () => {
    blocker = await build(sourceOf('blocker.c'));
  });

  it('is told from running and from waiting for a CPU, and has the line that sleeps', async () => {
    const report = await reportOf(blocker, 'nap');
    const [{ runningSeconds, waitingSeconds, blockedSeconds }] = report.placement.threads;
    expect(runningSeconds).toBeCloseTo(0.3, 1);
    expect(blockedSeconds).toBeGreaterThan(0.55);
    expect(runningSeconds + waitingSeconds + blockedSeconds).toBeCloseTo(report.run.elapsedSeconds, 1);
    expect(placeBlockedOn('sleep', report)).toMatchObject({
      function: 'nap',
      line: markedLine('blocker.c', 'nap'),
    });
  });

  it('has the caller of stdio', async () => {
    expect(placeBlockedOn('file-write', await jsonReport(await saveSlowly(blocker)))).toMatchObject({
      function: 'save',
      line: markedLine('blocker.c', 'save'),
    });
  });

  it.skipIf(!needs('gfortran'))('has the Fortran WRITE', async () => {
    expect(placeBlockedOn('file-write', await jsonReport(await saveInFortran()))).toMatchObject({
      line: markedLine('saver.f90', 'save'),
    });
  });

  it('has the caller behind a system library that keeps frame pointers', async () => {
    const folder = tempDir();
    // By its name it counts as part of the C library.
    const library = join(folder, 'librt-framed.so');
    await mustRun(['gcc', '-O0', '-shared', '-fPIC', '-o', library, sourceOf('dozer.c')]);
    const program = await build(sourceOf('blocker.c'), ['-Dusleep=doze', library]);
    expect(placeBlockedOn('sleep', await reportOf(program, 'nap'))).toMatchObject({ function: 'nap' });
  });

  it('survives libraries that are unloaded while it looks', async () => {
    const library = await build(sourceOf('dozer.c'), ['-shared', '-fPIC']);
    const { placement, run } = await reportOf(blocker, 'unload', library);
    expect(run.complete).toBe(true);
    expect(placement.blocked.map(({ location }) => location.function)).toContain('doze');
  });
});
