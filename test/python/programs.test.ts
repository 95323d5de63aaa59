/** The ways to start Python, and its calls to MPI. */
import { existsSync } from 'node:fs';
import { beforeAll, describe, expect, it } from 'vitest';
import { baseName } from '../../src/model/wording.js';
import type { Report } from '../../src/output/schema.js';
import { withParts } from '../collector/support.js';
import { CONDA_MPICH, DEBIAN_OPEN_MPI, launch } from '../support/mpi.js';
import { needs, needsThat } from '../support/needs.js';
import { build, record } from '../support/programs.js';
import { jsonReport, mustRun } from '../support/ranklens.js';
import { lineOf, recordPython, source } from './support.js';

const LIBRARY = '/usr/lib/x86_64-linux-gnu/libpython3.11.so';
const ARCHIVE = LIBRARY.replace(/so$/, 'a');

describe.skipIf(!needs('gcc') || !needsThat(existsSync(ARCHIVE), 'libpython3-dev'))(
  'an embedded interpreter',
  () => {
    it.each([
      ['a shared library', [LIBRARY]],
      ['loaded by dlopen, and unloaded', ['-DLOADED', '-ldl']],
      ['linked in', ['-no-pie', '-rdynamic', ARCHIVE, '-lexpat', '-lz']],
    ])("has its frames below the program's own, when it is %s", async (_, flags) => {
      const { folder } = await recordPython([await build(source('embed.c'), flags), LIBRARY]);
      const { functions, ownCode, run } = await jsonReport<Report>(folder);
      const total = (name: string): number => functions.find((row) => row.name === name)?.totalSeconds;
      const own = new Map(ownCode.functions.map((row) => [row.name, row]));
      expect(total('hook')).toBeGreaterThan(0.02);
      expect(total('run_script')).toBeGreaterThanOrEqual(total('hook'));
      expect(own.get('hook').seconds).toBeGreaterThan(0.8 * total('hook'));
      expect(own.get('solve').ownSeconds).toBeCloseTo(total('solve'));
      expect([...own.keys()].filter((name) => /^_?Py/.test(name))).toEqual([]);
      expect(run.notes.map(({ id }) => id)).not.toContain('python-frames-unavailable');
    });
  },
);

describe.skipIf(!needs('gcc'))("of Python's command line, the recording keeps", () => {
  let program: string;
  beforeAll(async () => {
    program = await build(source('script_name.c'), withParts('python/script.c'));
  });

  it.each([
    ['/home/me/solve.py secret', 'solve.py'],
    ['-u -OO -W ignore -Xdev -X faulthandler solve.py -m secret', 'solve.py'],
    ['--check-hash-based-pycs never -- -odd.py', '-odd.py'],
    ['-m pkg.solve secret', 'pkg.solve'],
    ['-Bum pkg secret', 'pkg'],
    ['-mpkg secret', 'pkg'],
    ['-m mpi4py solve.py secret', 'solve.py'],
    ['-m mpi4py.futures -m pkg secret', 'pkg'],
    ['-m mpi4py -c secret', 'mpi4py'],
    ['-c secret secret', ''],
    ['-Ic secret', ''],
    ['-csecret secret', ''],
    ['- secret', ''],
    ['-- - secret', ''],
    ['--jit secret solve.py', ''],
    ['-Z secret', ''],
    ['-m', ''],
    ['-W', ''],
  ])('from `%s`: `%s`', async (words, name) => {
    expect((await mustRun([program, ...words.split(' ')])).stdout).toBe(name);
  });
});

for (const mpi of [DEBIAN_OPEN_MPI, CONDA_MPICH]) {
  it.skipIf(!needs(mpi.launcher, mpi.python))(
    `places mpi4py's calls at their lines, under ${mpi.name}`,
    async () => {
      const folder = await record(launch(mpi, 2, [mpi.python, source('calls.py')]), { env: mpi.env });
      const sites = (await jsonReport(folder)).mpi.sites.map(
        ({ name, count, location }) =>
          `${count} ${name} ${location.function} ${baseName(location.file ?? '')}:${location.line}`,
      );
      const at = (mark: string): string => `calls.py:${lineOf('calls.py', mark)}`;
      expect(sites).toEqual(
        expect.arrayContaining([
          `2 MPI_Init_thread <module> ${at('import')}`,
          `200 MPI_Sendrecv_replace exchange ${at('exchange')}`,
          `200 MPI_Barrier main ${at('first barrier')}`,
          `14 MPI_Barrier main ${at('second barrier')}`,
          expect.stringMatching(`MPI_Bcast main ${at("through mpi4py's Python")}$`),
          `2 MPI_Comm_dup main ${at('through a library')}`,
          '8 MPI_Ibarrier <module> a.py:1',
          '8 MPI_Ibarrier <module> b.py:1',
        ]),
      );
    },
  );
}
