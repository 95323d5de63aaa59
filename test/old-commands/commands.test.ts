import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { availableParallelism, hostname } from 'node:os';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { findRecordingFiles } from '../../src/sources/recording/find-files.js';
import { scanHeader } from '../../src/sources/recording/process-file.js';
import { ONE_LINE } from '../launch/support.js';
import { needs, needsShared, sharedPath } from '../support/needs.js';
import { build } from '../support/programs.js';
import { jsonReport, RANKLENS, ranklens, run, tempDir } from '../support/ranklens.js';

let witness: string;
beforeAll(async () => {
  witness = await build(join(import.meta.dirname, 'programs/witness.c'));
});

/** A new folder, and a way to run lines of shell there in which `ranklens` and `./app` work. */
function session() {
  const cwd = tempDir('old');
  const prelude = `ranklens() { '${RANKLENS}' "$@"; }; [ -e app ] || ln -s '${witness}' app;`;
  const sh = (line: string, input?: string) => run(['sh', '-c', `${prelude} ${line}`], { cwd, input });
  const made = () => readdirSync(cwd).filter((name) => name !== 'app');
  return { cwd, sh, made };
}

function processIn(folder: string) {
  return scanHeader(join(folder, readdirSync(folder)[0])).info;
}

describe.skipIf(!needs('gcc')).concurrent('nvprof and pgprof', () => {
  it('record at the name given, as the program itself, and show it with -i', async () => {
    const { cwd, sh, made } = session();
    const line = `X=a/b; export X; ranklens nvprof -o 'x %h.%p.%%.%q{X}' ./app exit 3 '' -o`;
    expect(await sh(line)).toEqual({ status: 3, stdout: '<exit><3><><-o>', stderr: '' });
    const info = processIn(join(cwd, made()[0], 'b'));
    expect(made()).toEqual([`x ${hostname()}.${info.pid}.%.a`]);
    const shown = await sh(
      'ranklens pgprof --cpu-profiling-mode=top-down --cpu-profiling-scope instruction -i x*/b',
    );
    expect(shown.stdout).toMatch(/Callers above callees[\s\S]* work\n[\s\S]*burn\.h:/);
  });

  it('without -o print the report to standard error, with no Node as parent', async () => {
    const { stdout, stderr, status } = await session().sh(
      'ranklens pgprof --cpu-profiling-mode flat ./app parent',
    );
    expect({ stdout, status }).toEqual({ stdout: 'parent ranklens\n', status: 0 });
    expect(stderr).toMatch(/ work\n/);
  });

  it.each([
    ['a free descriptor', ''],
    ['none free', '3<app 4<app 5<app 6<app 7<app 8<app 9<app'],
  ])('leave standard input to the program, with %s', async (_, taken) => {
    const { cwd, sh } = session();
    const outcome = await sh(`echo text | ranklens nvprof --csv --log-file log.csv ./app cat ${taken}`);
    expect(outcome).toMatchObject({ status: 0, stdout: 'text\n' });
    expect(readFileSync(join(cwd, 'log.csv'), 'utf8')).toMatch(/^work,/m);
  });

  it.each([
    ['sh', 'SIGINT'],
    ['sh', 'SIGTERM'],
    ['bash', 'SIGINT'],
  ] as const)('under %s pass on %s, and still report', async (shell, signal) => {
    const child = spawn(shell, [RANKLENS, 'nvprof', witness, 'wait'], { cwd: tempDir(), detached: true });
    const stderr = child.stderr.toArray();
    await once(child.stdout, 'data');
    child.kill(signal);
    expect((await once(child, 'exit'))[1]).toBe(signal);
    expect((await stderr).join('')).toContain('1 rank');
  });

  it('warn once for each flag with no equivalent, and know which take a value', async () => {
    const flags =
      '--metrics all --metrics ipc --print-gpu-trace --unified-memory-profiling off --new 5 --newer -f --newest';
    const { stdout, stderr } = await session().sh(`ranklens nvprof -o x ${flags} ./app 1`);
    expect(stdout).toBe('<1>');
    expect(stderr.match(/(?<=^ranklens: )\S+/gm)).toEqual([
      '--metrics',
      '--new',
      '--newer',
      '--newest',
      '--print-gpu-trace',
    ]);
    expect(stderr).toMatch(/--print-gpu-trace with -o/);
  });

  it("print a new recording's GPU views after its summary", async () => {
    const { stderr } = await session().sh('ranklens nvprof --print-gpu-trace ./app');
    expect(stderr).toMatch(/ work {2}witness\.c[\s\S]*No GPU kernels were seen/);
    expect(stderr).not.toContain('ignored');
  });

  it('move a file aside, and only with -f', async () => {
    const { cwd, sh } = session();
    writeFileSync(join(cwd, 'x.prof'), 'old');
    expect(await sh('ranklens nvprof -o x.prof ./app 1')).toMatchObject({ status: 1, stdout: '' });
    expect(readFileSync(join(cwd, 'x.prof'), 'utf8')).toBe('old');
    await sh('echo older >x.prof.old; ranklens nvprof -fo x.prof ./app');
    expect((await sh('cat x.prof.old x.prof.old2')).stdout).toBe('older\nold');
    expect(processIn(join(cwd, 'x.prof')).program).toBe('app');
  });

  it('leave an option to itself after an ignored one that lacks its value', async () => {
    const { sh, made } = session();
    await sh('ranklens nvprof --metrics -oa=b ./app');
    expect(made()).toEqual(['a=b']);
  });

  const database = 'corpus/nvprof-db/v12-openacc-cg-data-region.sqlite';
  it.skipIf(!needsShared(database))("show nvprof's own file", async () => {
    const { stdout, status } = await ranklens([
      'nvprof',
      '--print-gpu-trace',
      '--csv',
      '-i',
      sharedPath(database),
    ]);
    expect(status).toBe(0);
    expect(stdout).toMatch(/matvec[\s\S]*HtoD/);
  });

  const twin = 'corpus/nvprof-db/v12-openacc-cg-no-data-region.sqlite';
  it.skipIf(!needsShared(twin))('take options after a set of files', async () => {
    const { stdout } = await ranklens(['nvprof', '-i', sharedPath(database), sharedPath(twin), '--csv']);
    expect(stdout).toBe(
      (await ranklens(['nvprof', '--csv', '-i', sharedPath(database), sharedPath(twin)])).stdout,
    );
    expect(stdout).toContain(',');
  });
});

describe.skipIf(!needs('gcc')).concurrent('AMDuProfCLI', () => {
  it('records in a session folder, which opens by its name and by its parent', async () => {
    const { cwd, sh } = session();
    const flags = '--config hotspots -g -w sub --env-var A=1:2:B=3 --call-graph-depth 64';
    const outcome = await sh(`mkdir sub; ranklens AMDuProfCLI collect ${flags} -o out ./app place`);
    expect(outcome).toEqual({ status: 0, stdout: `${realpathSync(cwd)}/sub 1:2 3\n`, stderr: '' });
    const [name] = readdirSync(join(cwd, 'out'));
    expect(name).toMatch(/^AMDuProf-app-Hotspots_\w{3}-\d\d-\d{4}_\d\d-\d\d-\d\d$/);
    expect((await jsonReport(join(cwd, 'out'))).functions[0].name).toBe('work');
    await sh('ranklens AMDuProfCLI report -i out/AMD* --cutoff 1 --report-output there');
    expect(readFileSync(join(cwd, 'there/report.csv'), 'utf8')).toMatch(/^.*\nwork,.*\n$/);
  });

  it('describes this machine', async () => {
    const { stdout } = await ranklens(['AMDuProfCLI', 'info', '--system']);
    expect(Number(/Total number of Threads +: (\d+)/.exec(stdout)[1])).toBeGreaterThanOrEqual(
      availableParallelism(),
    );
    expect(stdout).toMatch(/Can Record +: Yes/);
  });
});

describe.skipIf(!needs('gcc')).concurrent('vtune and amplxe-cl', () => {
  it('number their results, and report on the last', async () => {
    const { sh, made } = session();
    await sh('mkdir r008ue; ranklens vtune -collect hotspots -- ./app');
    expect(made()).toEqual(['r008ue', 'r009hs']);

    expect((await sh('ranklens amplxe-cl -R hotspots --format=csv')).stdout).toMatch(/^work,/m);
  });

  it("count a rank once however many hosts' names lead to it", async () => {
    const { sh } = session();
    const { stdout } = await sh(
      'PMI_RANK=0 ranklens vtune -c threading -r res ./app; ranklens report res* --format json',
    );
    expect(JSON.parse(stdout).run.notes.map(({ id }) => id)).not.toContain('other-runs');
    expect(JSON.parse(stdout).functions[0].selfSeconds).toBeLessThan(0.08);
  });
});

describe.skipIf(!needs('gcc')).concurrent('collections that start at once', () => {
  it.each(['vtune -collect hotspots', 'AMDuProfCLI collect'])('each get a folder from %s', async (tool) => {
    const { cwd, sh, made } = session();
    await sh(`for i in 1 2 3 4; do ranklens ${tool} ./app & done; wait`);
    expect(made().map((name) => findRecordingFiles([join(cwd, name)]).length)).toEqual([1, 1, 1, 1]);
  });

  it('get a folder for each launch, which its ranks share', async () => {
    const { cwd, sh, made } = session();
    const rank = 'export PMIX_NAMESPACE=$job OMPI_COMM_WORLD_RANK=$rank; ranklens vtune -c hotspots ./app';
    await sh(`for rank in 0 1 2; do for job in a b; do (${rank}) & done; done; wait`);
    expect(made()).toEqual(['r000hs', `r000hs.${hostname()}`, 'r001hs', `r001hs.${hostname()}`]);
    const jobsIn = (name: string) =>
      findRecordingFiles([join(cwd, name)])
        .map((file) => scanHeader(file).info.variables.get('PMIX_NAMESPACE'))
        .join('');
    expect([jobsIn('r000hs'), jobsIn('r001hs')].sort()).toEqual(['aaa', 'bbb']);
  });
});

describe.skipIf(!needs('gcc')).concurrent('a command line that is wrong', () => {
  it.each([
    ['nvprof', 2, 'needs a program'],
    ['nvprof -o', 2, '-o needs a value'],
    ['nvprof -o x.%q{UNSET_HERE} ./app', 2, 'UNSET_HERE, which is not set'],
    ['nvprof -o x.%z ./app', 2, '% must start'],
    ['nvprof --cpu-profiling-mode sideways ./app', 2, 'sideways'],
    ['nvprof -i app --log-file app', 2, 'app is an input'],
    ['nvprof -o --csv ./app', 2, '--csv is an option'],
    ['nvprof -o x --export-profile y ./app', 2, 'given twice'],
    ['nvprof -i x -i y', 2, 'given twice'],
    ['nvprof --csv=off ./app', 2, 'takes no value'],
    ['nvprof -o x --log-file log ./absent', 127, 'no such file'],
    ['AMDuProfCLI profile --report-output there -o out ./absent', 127, 'no such file'],
    ['vtune -collect -r x ./app', 2, '-r is an option'],
    ['vtune -collect hotspots -report summary ./app', 2, 'not both'],
    ['vtune -report summary -r app -time-filter s:0x10', 2, 'Give seconds'],
    ['nvprof -o x ./absent', 127, 'no such file'],
    ['pgprof -i absent', 1, 'absent'],
    ['AMDuProfCLI timechart', 2, 'no equivalent'],
    ['AMDuProfCLI collect -p 1', 2, 'programs that it starts'],
    ['AMDuProfCLI collect -t 0 ./app', 2, 'above 0'],
    ['AMDuProfCLI report', 2, '--input-dir'],
    ['vtune ./app', 2, '-collect or -report'],
    ['vtune -collect hotspots -data-limit=1e3 ./app', 2, 'whole number'],
    ['vtune -report summary', 1, 'no result'],
  ])('%s', async (line, status, cause) => {
    const { sh, made } = session();
    const outcome = await sh(`ranklens ${line}`);
    expect(outcome).toEqual({ status, stdout: '', stderr: expect.stringMatching(ONE_LINE) });
    expect(outcome.stderr).toContain(cause);
    expect(made()).toEqual([]);
  });

  it('still runs the program when only the folder is at fault', async () => {
    const { cwd, sh } = session();
    expect(await sh('ranklens vtune -c hotspots -r app/x ./app exit 4')).toMatchObject({
      status: 4,
      stdout: '<exit><4>',
    });
    expect(existsSync(join(cwd, 'app/x'))).toBe(false);
  });
});

it.skipIf(!needs('gcc')).concurrent.each([
  ['nvprof -o x --cpu-profiling-frequency 500Hz', '500 Hz (null) MB'],
  ['AMDuProfCLI collect --timer-interval 2.5', '400 Hz (null) MB'],
  ['vtune -c hotspots -knob sampling-interval=0.1 -data-limit=1500', '1000 Hz (null) MB'],
  ['vtune -c hotspots -data-limit 20', '(null) Hz 5 MB'],
])("turns '%s' into the collector's settings", async (line, settings) => {
  const { stdout } = await session().sh(`export PMI_RANK=0 PMI_SIZE=4; ranklens ${line} ./app settings`);
  expect(stdout).toBe(`${settings}\n`);
});

it('lists the commands in the help, and each has its own', async () => {
  const { stdout } = await ranklens(['--help']);
  for (const tool of ['pgprof', 'nvprof', 'AMDuProfCLI', 'amplxe-cl', 'vtune']) {
    expect(stdout).toContain(tool);
    expect((await ranklens([tool, '--help'])).stdout).toContain(`Usage: ranklens ${tool}`);
  }
});
