import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { sumOf } from '../../src/model/collections.js';
import { frozenPlantedWaits, PLANTED_WAITS } from '../gallery/frozen.js';
import { needsCluster, startCluster } from '../support/cluster.js';
import { frozen, frozenReport } from '../support/frozen.js';
import { compile, DEBIAN_OPEN_MPI, launch, MPIS, needsMpi } from '../support/mpi.js';
import { needs, RUNS_ALL } from '../support/needs.js';
import { ONLY_RECORD, record } from '../support/programs.js';
import { jsonReport, RANKLENS, tempDir } from '../support/ranklens.js';
import { moveClocks } from '../support/rewrite.js';

const OPEN_MPI = DEBIAN_OPEN_MPI;
const PLANTED_SECONDS = 0.2;
const PLANTED = [
  'MPI_Recv late-sender 0',
  'MPI_Ssend late-receiver 1',
  'MPI_Test late-sender 1',
  'MPI_Waitall collective 0',
];

const keyOf = ({ call, kind, causedByRank }) => `${call} ${kind} ${causedByRank}`;

function longWaits({ mpi }) {
  const rows = mpi.waits.filter(({ seconds }) => seconds > 0.4 * PLANTED_SECONDS);
  return new Map(rows.map((row) => [keyOf(row), row]));
}

/**
 * Load on the machine adds waits, and changes the lengths of these.
 * So only their calls, kinds and causes are checked, and a loose lower bound on their sum.
 */
function expectPlantedWaitsAmongOthers({ mpi }) {
  const waits = mpi.waits.filter(({ location }) => location.function === 'main');
  expect(waits.map(keyOf)).toEqual(expect.arrayContaining(PLANTED));
  const planted = waits.filter((row) => PLANTED.includes(keyOf(row)));
  expect(sumOf(planted, ({ seconds }) => seconds)).toBeGreaterThan(PLANTED_SECONDS);
}

function expectOnlyPlantedWaits(report) {
  const waits = longWaits(report);
  expect([...waits.keys()].sort()).toEqual(PLANTED);
  for (const { seconds, causedIn, location } of waits.values()) {
    expect(Math.abs(seconds / PLANTED_SECONDS - 1)).toBeLessThan(0.1);
    expect([causedIn.function, location.function]).toEqual(['dawdle', 'main']);
  }
}

async function recordOnTwoHosts(): Promise<string> {
  const program = await compile(OPEN_MPI, PLANTED_WAITS);
  const folder = tempDir('recording');
  const cluster = await startCluster();
  const { argv, env } = cluster.launcher(OPEN_MPI);
  await cluster
    .run([RANKLENS, 'run', ...ONLY_RECORD, '-o', folder, '--', ...argv, '-n', '2', program], { env })
    .finally(cluster.stop);
  return folder;
}

async function record120Ranks(): Promise<string> {
  const program = await compile(OPEN_MPI, join(import.meta.dirname, 'programs/one_heavy.c'));
  const command = ['taskset', '-c', '0,1', OPEN_MPI.launcher, '--bind-to', 'none', '-n', '120', program];
  return record(command, { env: OPEN_MPI.env });
}

describe('a frozen run', () => {
  it('has each planted wait, to 10%, and no other', async () => {
    expectOnlyPlantedWaits(await jsonReport(await frozenPlantedWaits()));
  });

  it("on two hosts has the same waits, also with one's clocks off by 50 ms and 50 ppm", async () => {
    const folder = await frozen('waits/two-hosts', recordOnTwoHosts);
    const before = await jsonReport(folder);
    expectOnlyPlantedWaits(before);

    for (const name of readdirSync(folder).filter((file) => file.startsWith('node2.')))
      moveClocks(join(folder, name), 50e6, 50);
    const after = await jsonReport(folder);
    for (const [key, { seconds }] of longWaits(before))
      expect(longWaits(after).get(key).seconds).toBeCloseTo(seconds, 3);
    expect(after.mpi.clocks[1]).toMatchObject({ host: 'node2', offsetSeconds: expect.closeTo(0.05, 3) });
    expect(after.run.notes.map(({ id }) => id)).toContain('clocks-corrected');
  });

  it('of 120 ranks on 2 cores names the one with ten times the work', async () => {
    const { findings, run } = await frozenReport('waits/120-ranks', record120Ranks);
    expect(run).toMatchObject({ ranksFound: 120, complete: true });
    expect(findings.toSorted((a, b) => a.id.localeCompare(b.id))).toMatchObject([
      { id: 'load-imbalance', culpritRanks: [77], location: { function: 'assemble' } },
      { id: 'oversubscribed' },
    ]);
  });
});

describe('a live run', () => {
  for (const mpi of MPIS) {
    it.skipIf(!needsMpi(mpi))(`has each kind of planted wait under ${mpi.name}`, async () => {
      const program = await compile(mpi, PLANTED_WAITS);
      expectPlantedWaitsAmongOthers(
        await jsonReport(await record(launch(mpi, 2, [program]), { env: mpi.env })),
      );
    });
  }

  it.skipIf(!needsMpi(OPEN_MPI) || !needsCluster())('has them across two hosts', async () => {
    const report = await jsonReport(await recordOnTwoHosts());
    expect(report.ranks.map(({ host }) => host)).toEqual(['node1', 'node2']);
    expectPlantedWaitsAmongOthers(report);
  });

  it.skipIf(!RUNS_ALL || !needsMpi(OPEN_MPI) || !needs('taskset'))(
    'of 120 ranks has every call',
    async () => {
      const { mpi, run } = await jsonReport(await record120Ranks());
      expect(run).toMatchObject({ ranksFound: 120, complete: true });
      expect(mpi.calls).toContainEqual(expect.objectContaining({ name: 'MPI_Barrier', count: 3 * 120 }));
    },
  );
});
