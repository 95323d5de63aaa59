import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { InputError } from '../../src/model/errors.js';
import { examineFiles } from '../../src/pipeline/doctor.js';
import { examineBinaries, openBinary } from '../../src/pipeline/doctor-binary.js';
import { Examination } from '../../src/pipeline/doctor-examination.js';
import { examineLaunch, findCauses } from '../../src/pipeline/doctor-run.js';
import type { Host } from '../../src/system/machine/host.js';
import { DEBIAN_MPICH, DEBIAN_OPEN_MPI } from '../support/mpi.js';
import { needs } from '../support/needs.js';
import { ROOT, ranklens, tempDir } from '../support/ranklens.js';
import { compile, library, MAIN, madeUpHost, nvidiaSmi } from './made-up.js';

/** This machine's libraries, and no launcher or GPU. */
const BARE: Host = { root: '/', env: {} };
const LOOP =
  'int main(int n, char **v) { int sum = 0; for (int i = 0; i < n; i++) sum += *v[i]; return sum; }\n';
const MPI_MAIN = '#include <mpi.h>\nint main(void) { MPI_Init(0, 0); return MPI_Finalize(); }\n';

function build(source: string, flags: string[] = [], compiler = 'gcc'): Promise<string> {
  return compile(join(tempDir('binary'), 'app'), source, flags, compiler);
}

/** A program that holds a file of gpu-code/ where its compiler would put it. */
function holding(file: string, section: string, rest = MAIN, flags: string[] = []): Promise<string> {
  const path = join(ROOT, 'test/machine/gpu-code', file);
  return build(`asm(".pushsection ${section},\\"a\\"; .incbin \\"${path}\\"; .popsection");\n${rest}`, flags);
}

async function examine(path: string, host = BARE) {
  const examination = new Examination();
  examination.binaries.push(openBinary(path, host));
  await examineBinaries(examination, host);
  const report = examination.conclude();
  return { ...report, ids: report.findings.map(({ id }) => id), summary: report.inputs[0]?.summary };
}

describe.skipIf(!needs('gcc', 'clang'))('doctor on a binary', () => {
  it.each([
    ['gcc', '-g -O0', ['unoptimised-build']],
    ['gcc', '-g', ['unoptimised-build']],
    ['clang', '-g -O0', ['unoptimised-build']],
    ['gcc', '-g -O2', []],
    ['clang', '-g -O2', []],
    ['gcc', '-O0', []],
    ['gcc', '-O2 -static', []],
  ])('judges %s %s', async (compiler, flags, ids) => {
    expect((await examine(await build(LOOP, flags.split(' '), compiler))).ids).toEqual(ids);
  });

  it.each([
    [[], ['static-data-too-large']],
    [['-mcmodel=medium'], []],
  ])('judges 3 GiB of static data with %j', async (flags, ids) => {
    const report = await examine(
      await build('char grid[3L << 30];\nint main(void) { return *grid; }', flags),
    );
    expect(report).toMatchObject({ ids, summary: expect.stringContaining('3 GiB of code and static data') });
  });

  it('names a missing library and what needs it, and runs nothing', async () => {
    const folder = tempDir('missing');
    const trap = `int creat(const char *, int);\n__attribute__((constructor)) void f(void) { creat("${folder}/ran", 0600); }`;
    const outer = await library(
      join(folder, 'libouter.so'),
      [await library(join(folder, 'libgone.so'))],
      trap,
    );
    const program = await build(MAIN, [outer, `-Wl,-rpath,${folder}`]);
    rmSync(join(folder, 'libgone.so'));
    const { status, stdout } = await ranklens(['doctor', program]);
    expect(status).toBe(0);
    expect(stdout).toMatch(/^1\. .*\[library-not-found\]\n.*libouter\.so needs libgone\.so => not found/);
    expect(existsSync(join(folder, 'ran'))).toBe(false);

    // The job's own environment may well have it.
    writeFileSync(join(folder, 'job.sh'), '#!/bin/bash\nmodule load gone\n./app\n');
    expect(await examineFiles([program, join(folder, 'job.sh')])).toMatchObject({
      findings: [],
      notes: [{ id: 'library-not-here' }],
    });
  });

  it("does not blame a program for the driver's library, on a node with no driver", async () => {
    const program = await build(MAIN, [
      '-nostdlib',
      await library(join(tempDir(), 'libcuda.so.1'), ['-nostdlib']),
    ]);
    expect(await examine(program, madeUpHost({}))).toMatchObject({
      ids: [],
      notes: [{ id: 'library-not-here' }],
    });
  });

  it("finds two OpenMP runtimes, unless LLVM's comes first or stands under GCC's name", async () => {
    const source = 'int main(void) {\n#pragma omp parallel\n;\n}';
    const solver = await compile(
      join(tempDir(), 'libsolver.so'),
      source.replace('main', 'solve'),
      ['-shared', '-fPIC', '-fopenmp'],
      'clang',
    );
    const program = await build(source, ['-fopenmp', solver]);
    expect((await examine(program)).ids).toEqual(['two-openmp-runtimes']);

    const first = openBinary(solver, BARE).openmp[0]?.path ?? '';
    expect((await examine(await build(source, [first, '-fopenmp', solver]))).ids).toEqual([]);

    const folder = tempDir('alias');
    symlinkSync(first, join(folder, 'libgomp.so.1'));
    expect(await examine(program, { root: '/', env: { LD_LIBRARY_PATH: folder } })).toMatchObject({
      ids: [],
      summary: expect.stringContaining("libraries; LLVM's OpenMP; no GPU"),
    });
  });

  it('finds offload regions that GCC compiled for the host alone', async () => {
    const source = 'int main(void) { int a;\n#pragma acc parallel copyout(a)\na = 0;\nreturn a; }';
    expect((await examine(await build(source, ['-fopenacc', '-foffload=disable']))).ids).toEqual([
      'gpu-not-used',
    ]);
  });

  it("lists the targets of nvcc's code, and finds -G", async () => {
    expect(await examine(await holding('release.fatbin', '.nv_fatbin'))).toMatchObject({
      ids: [],
      summary: expect.stringContaining('CUDA code (PTX for sm_75, sm_80 and sm_90a);'),
    });
    expect((await examine(await holding('debug.fatbin', '.nv_fatbin'))).findings).toMatchObject([
      { id: 'unoptimised-build', evidence: expect.stringContaining('(sm_120), built with -G') },
    ]);
  });

  it("lists the targets of other compilers' images", async () => {
    const rest = `const char a[] = ".target sm_35\\n", b[] = "amdgcn-amd-amdhsa--gfx90a:xnack-";\nvoid __tgt_target_kernel(void) {}\n${MAIN}`;
    const { summary } = await examine(await holding('sm_86.cubin', '.rodata', rest, ['-rdynamic']));
    expect(summary).toContain('OpenMP target code (gfx90a, PTX for sm_35 and sm_86)');
  });

  it.each([
    ['7.0', ['wrong-gpu-architecture']],
    ['7.5', []],
    ['8.6', []],
    ['12.0', []],
  ])(
    "judges code for sm_80, sm_90a and PTX for sm_75 against this machine's cards of %s",
    async (capability, ids) => {
      const host = { root: '/', env: madeUpHost({}, { 'nvidia-smi': nvidiaSmi('13.0', capability) }).env };
      expect((await examine(await holding('release.fatbin', '.nv_fatbin'), host)).ids).toEqual(ids);
    },
  );

  it('answers, or gives one line, whatever the damage', async () => {
    const path = await holding('release.fatbin', '.nv_fatbin', LOOP, ['-g']);
    const whole = readFileSync(path);
    const edits = fc.array(fc.tuple(fc.integer({ min: 4, max: whole.length - 1 }), fc.nat(255)), {
      minLength: 100,
      maxLength: 300,
    });
    const survives = fc.asyncProperty(edits, async (changes) => {
      const damaged = Buffer.from(whole);
      for (const [place, byte] of changes) damaged[place] = byte;
      writeFileSync(path, damaged);
      await examine(path).catch((error) => expect(error).toBeInstanceOf(InputError));
    });
    await fc.assert(survives, { seed: 7, numRuns: 150 });

    writeFileSync(path, whole.subarray(0, 3000));
    expect(await ranklens(['doctor', path])).toEqual({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(/^ranklens: can't read the binary .*truncated.*\n$/),
    });
  });
});

describe.skipIf(!needs('mpicc.openmpi', 'mpicc.mpich', 'mpirun.openmpi', 'mpiexec.mpich'))(
  'MPI programs',
  () => {
    it('finds two MPI libraries in one program, and not one with its bindings', async () => {
      const solver = await library(join(tempDir(), 'libsolver.so'), ['-lmpich']);
      const mixed = await build(MPI_MAIN, [solver, `-Wl,-rpath,${join(solver, '..')}`], 'mpicc.openmpi');
      expect((await examine(mixed)).ids).toEqual(['two-mpi-libraries']);
      expect((await examine(await build(MPI_MAIN, ['-lmpi_mpifh'], 'mpicc.openmpi'))).ids).toEqual([]);
    });

    it.skipIf(!needs('lmp', 'hpcc')).each(['/usr/bin/lmp', '/usr/bin/hpcc'])(
      'finds nothing in %s',
      async (path) => {
        expect(await examine(path)).toMatchObject({ ids: [], summary: expect.stringMatching(/Open MPI \d/) });
        expect(examineLaunch(['mpirun.openmpi', '-np', '2', path]).warnings).toEqual([]);
      },
    );

    it('invents no cause for a segmentation fault under an ordinary stack limit', async () => {
      const { evidence } = examineLaunch([
        'mpirun.openmpi',
        '-np',
        '2',
        await build(MPI_MAIN, [], 'mpicc.openmpi'),
      ]);
      const start = Buffer.from(
        'mpirun noticed that process rank 1 with PID 0 on node a exited on signal 11 (Segmentation fault).\n',
      );
      expect(evidence.all('limit')).not.toEqual([]);
      expect(await findCauses(evidence, [{ name: 'error output', start, end: null }])).toEqual([]);
    });

    it("compares a program with this shell's mpirun, unless its script chooses another", async () => {
      const program = await build(MPI_MAIN, [], 'mpicc.mpich');
      const cwd = tempDir();
      symlinkSync('/usr/bin/mpirun.openmpi', join(cwd, 'mpirun'));
      const idsWith = async (script: string | null) => {
        const args = ['doctor', '--format', 'json', program, ...(script === null ? [] : ['-'])];
        const input = `#!/bin/bash\n#SBATCH --ntasks=2\n${script} ./app\n`;
        const { stdout } = await ranklens(args, { input, env: { PATH: `${cwd}:${process.env.PATH}` } });
        return JSON.parse(stdout).findings.map(({ id }: { id: string }) => id);
      };
      const scripts = [
        null,
        'mpirun -n 2',
        'mpiexec.mpich -n 2',
        'module load site-mpi\nmpirun',
        'export PATH=/x:$PATH\nmpirun',
      ];
      expect(await Promise.all(scripts.map(idsWith))).toEqual([
        ['not-one-mpi-job'],
        ['not-one-mpi-job'],
        [],
        [],
        [],
      ]);
    });

    it("warns before a launch by another MPI's launcher, and still runs the job", async () => {
      const program = await build(MPI_MAIN, [], 'mpicc.mpich');
      const env = { ...DEBIAN_OPEN_MPI.env, ...DEBIAN_MPICH.env };
      const line = ['mpirun.openmpi', '--map-by', 'node', '-np', '2', program];
      const { status, stderr } = await ranklens(['run', '--', ...line], { cwd: tempDir(), env });
      expect(status).toBe(0);
      expect(stderr).toMatch(/^ranklens: warning, before the command starts:\n1\. .*\[not-one-mpi-job\]\n/);
      // The recording bears the warning out.
      expect(stderr).toContain('Every process ran alone');
      for (const healthy of [['mpiexec.mpich', '-n', '2', program], [program], ['cp', program, 'mpirun']])
        expect(examineLaunch(healthy).warnings).toEqual([]);
    });
  },
);
