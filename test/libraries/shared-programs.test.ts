/** The programs of ../shared/programs that spend their time in libraries. */
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, it } from 'vitest';
import { frozenReport } from '../support/frozen.js';
import { compile, DEBIAN_OPEN_MPI, launch } from '../support/mpi.js';
import { needsShared, sharedPath } from '../support/needs.js';
import { record } from '../support/programs.js';

const { env, launcher } = DEBIAN_OPEN_MPI;
const flags = ['--budget', '1'];

function reportOf(source: string, args: string[], libraries: string[] = []) {
  return frozenReport(`libraries/${[source, ...args].join('-')}`, async () => {
    const program = await compile(DEBIAN_OPEN_MPI, sharedPath(`programs/${source}`), ['-O2', ...libraries]);
    return record(launch(DEBIAN_OPEN_MPI, 2, [program, ...args]), { env, flags, cwd: dirname(program) });
  });
}

function lineWith(source: string, text: string): number {
  const lines = readFileSync(sharedPath(`programs/${source}`), 'utf8').split('\n');
  return lines.findIndex((line) => line.includes(text)) + 1;
}

const SOURCES = ['fmtio.f90', 'ncio.f90', 'comms.c', 'blas.py'].map((name) => `programs/${name}`);

describe.skipIf(!needsShared(...SOURCES))('a frozen run of', () => {
  const atWrite = () => ({ function: 'write_field', line: lineWith('fmtio.f90', 'es20.12') });

  it('fmtio, written by one rank, leads with the formatting and shows the imbalance', async () => {
    const [first, second] = (await reportOf('fmtio.f90', ['text'])).findings;
    expect(first).toMatchObject({ id: 'formatted-io', culpritRanks: [0], location: atWrite() });
    expect(first.evidence).toContain('into text for field0.dat');
    expect(first.evidence).toContain('Rank 1 waits for rank 0 meanwhile, in MPI_Barrier.');
    expect(second).toMatchObject({ id: 'load-imbalance', evidence: expect.stringContaining('same time as') });
  });

  it('fmtio, written by every rank, leads with the formatting', async () => {
    const [first] = (await reportOf('fmtio.f90', ['all'])).findings;
    expect(first).toMatchObject({ id: 'formatted-io', culpritRanks: [0, 1], location: atWrite() });
  });

  it("ncio leads with NetCDF's compression", async () => {
    const [first] = (await reportOf('ncio.f90', ['6', '0'], ['-I/usr/include', '-lnetcdff'])).findings;
    expect(first).toMatchObject({ id: 'compression', location: { line: lineWith('ncio.f90', 'put_var') } });
    expect(first.fix).toContain('nf90_def_var_deflate');
  });

  it('comms leads with its communicators', async () => {
    const [first] = (await reportOf('comms.c', ['c', '20000'])).findings;
    const line = lineWith('comms.c', 'MPI_Comm_dup');
    expect(first).toMatchObject({ id: 'communicator-churn', location: { line } });
  });

  it('blas.py is told what one thread a rank gains, within a quarter', async () => {
    const python = ['/usr/bin/python3', sharedPath('programs/blas.py')];
    const command = ['taskset', '-c', '0,1', launcher, '-np', '2', '--bind-to', 'none', ...python];
    const withThreads = (threads: string) =>
      frozenReport(`libraries/blas.py-${threads}`, () =>
        record(['env', `OMP_NUM_THREADS=${threads}`, ...command], { env, flags }),
      );
    const [crowded, fixed] = [await withThreads('2'), await withThreads('1')];
    expect(crowded.findings[0]).toMatchObject({ id: 'oversubscribed' });
    expect(fixed.findings.map(({ id }) => id)).not.toContain('oversubscribed');
    const savedSeconds = crowded.run.elapsedSeconds - fixed.run.elapsedSeconds;
    expect(Math.abs(crowded.findings[0].recoverableSeconds / savedSeconds - 1)).toBeLessThan(0.25);
  });
});
