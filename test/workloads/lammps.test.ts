import { beforeAll, describe, expect, test } from 'vitest';
import { examine } from '../doctor/support.js';
import { needs, needsShared, sharedPath } from '../support/needs.js';
import { jsonReport } from '../support/ranklens.js';
import { LAUNCHER, type Recorded, recordOnTwoRanks } from './record.js';

const MELT = 'workloads/melt.lmp';
const HALF_EMPTY = 'workloads/half-empty.lmp';
const PAIR = 'LAMMPS_NS::PairLJCut::compute';

const installed = needs(LAUNCHER, 'lmp');

function recordDeck(deck: string, ...args: string[]): Promise<Recorded> {
  return recordOnTwoRanks(['lmp', '-log', 'none', '-in', sharedPath(deck), ...args]);
}

describe.skipIf(!installed || !needsShared(MELT))('LAMMPS on a balanced melt', () => {
  let melt: Recorded;
  beforeAll(async () => {
    // Enough samples that 1% is several of them.
    melt = await recordDeck(MELT, '-var', 'steps', '300');
  });

  test('keeps standard output for LAMMPS, and reports on standard error', () => {
    expect(melt.stdout).toMatch(/^LAMMPS[\s\S]*Loop time of .* on 2 procs[\s\S]*Total wall time: \S+\n$/);
    expect(melt.stderr).toContain('PairLJCut::compute');
  });

  test("doctor finds nothing in LAMMPS's log", () => {
    expect(examine(`$ mpirun -np 2 lmp\n${melt.stdout}`).findings).toEqual([]);
  });

  test('finds both ranks, and no thread but the one that LAMMPS has', () => {
    expect(melt.report.run).toMatchObject({ ranksExpected: 2, ranksFound: 2, complete: true });
    expect(melt.report.ranks).toMatchObject([
      { rank: 0, threads: 1 },
      { rank: 1, threads: 1 },
    ]);
  });

  // Not of all functions: a rank spins in MPI for as long as load holds up the other.
  test("puts the pair forces first of LAMMPS's own functions", () => {
    expect(melt.report.functions.find(({ module }) => module !== 'MPI')).toMatchObject({
      name: PAIR,
      module: expect.stringContaining('liblammps'),
    });
  });

  test('unwinds at least 99% of stacks to their root, with no frame pointers', () => {
    const { count, complete } = melt.report.run.samples;
    expect(count).toBeGreaterThan(100);
    expect(complete / count).toBeGreaterThanOrEqual(0.99);
  });

  test("gives the pair forces' time to their caller too", () => {
    const total = (name: string) => melt.report.functions.find((row) => row.name === name)?.totalSeconds ?? 0;
    expect(total('LAMMPS_NS::Verlet::run')).toBeGreaterThan(0.9 * total(PAIR));
  });
});

describe.skipIf(!installed || !needsShared(HALF_EMPTY))('LAMMPS on a half-empty box', () => {
  let halfEmpty: Recorded;
  beforeAll(async () => {
    halfEmpty = await recordDeck(HALF_EMPTY);
  });

  test.for([
    { rank: 0, count: 128, bytesSent: 6_286_784 },
    { rank: 1, count: 128, bytesSent: 5_934_408 },
  ])("counts rank $rank's MPI_Send as mpiP does", async ({ rank, count, bytesSent }) => {
    const { mpi } = await jsonReport(halfEmpty.recording, '--rank', String(rank));
    expect(mpi.calls.find((call) => call.name === 'MPI_Send')).toMatchObject({ count, bytesSent });
  });

  test('names the callers of MPI_Send in a stripped library', () => {
    const sends = halfEmpty.report.mpi.sites.filter((site) => site.name === 'MPI_Send');
    expect(sends.map((site) => site.location.function)).toContain('LAMMPS_NS::CommBrick::reverse_comm');
  });
});
