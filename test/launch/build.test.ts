import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { needs } from '../support/needs.js';
import { mustRun, run, tempDir } from '../support/ranklens.js';
import { ONE_LINE, standInInstall, writeScript } from './support.js';

/** An installation with its own HOME and TMPDIR, and a compiler that counts its builds of the library after doing `first`. */
function setUp({ name = 'install', home = 'home', first = ':' } = {}) {
  const root = standInInstall(name);
  // No test here runs the starter, which would take most of each build's time.
  rmSync(join(root, 'collector/starter'), { recursive: true });
  mkdirSync(join(root, 'collector/starter'));
  writeFileSync(join(root, 'collector/starter/main.c'), 'int main(void) { return 0; }\n');
  const folder = tempDir();
  const runs = join(folder, 'runs');
  writeFileSync(runs, '');
  const env = {
    HOME: join(folder, home),
    TMPDIR: folder,
    XDG_CACHE_HOME: undefined,
    RANKLENS_CACHE: undefined,
    RANKLENS_CC: writeScript(
      join(folder, 'cc'),
      `case "$*" in *-fvisibility*) echo >>${runs}; ${first} ;; esac\nexec cc "$@"`,
    ),
  };
  const build = (more: NodeJS.ProcessEnv = {}) =>
    run([join(root, 'collector/build.sh')], { env: { ...env, ...more } });
  return {
    root,
    env,
    build,
    library: async (more?: NodeJS.ProcessEnv) => (await build(more)).stdout.trimEnd(),
    compilations: () => readFileSync(runs, 'utf8').length,
    privateFolder: join(folder, `ranklens-${process.getuid?.()}`),
  };
}

describe.skipIf(!needs('cc'))('collector/build.sh', () => {
  it('compiles once for 120 ranks that start together, and leaves only what it built', async () => {
    const { build, compilations } = setUp({ first: 'sleep 1' });
    const outcomes = await Promise.all(Array.from({ length: 120 }, () => build()));
    const library = outcomes[0]?.stdout ?? '';
    expect(outcomes).toEqual(Array(120).fill({ status: 0, stdout: library, stderr: '' }));
    expect(compilations()).toBe(1);
    expect(readdirSync(dirname(library))).toEqual(['libranklens.so', 'ranklens-starter']);
  });

  it('builds anew for an edited source or header or new flags, and for nothing else', async () => {
    const { root, library } = setUp();
    const write = (path: string, text: string) => {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
      return library();
    };
    const libraries = [
      await write('collector/a/b.c', 'int a;'),
      await write('collector/a/b.c', 'int b;'),
      await write('collector/a/b.h', 'extern int b;'),
      await library({ RANKLENS_CFLAGS: '-O0 -DX' }),
    ];
    expect(new Set(libraries).size).toBe(4);
    expect(await write('collector/test/c.c', 'not C')).toBe(libraries[2]);
  });

  it('finds a library by the saved sum, but never builds other sources under it', async () => {
    const { root, library } = setUp();
    const saveSum = () => run([join(root, 'collector/build.sh'), '--save-sum']);
    await saveSum();
    const first = await library();
    writeFileSync(join(root, 'collector/added.c'), 'int added;');
    expect(await library()).toBe(first);
    const withFlags = await library({ RANKLENS_CFLAGS: '-O0' });
    await saveSum();
    expect(await library()).not.toBe(first);
    expect(await library({ RANKLENS_CFLAGS: '-O0' })).toBe(withFlags);
  });

  it('takes over from a builder that was killed', async () => {
    const { build, compilations } = setUp({ first: '[ -z "$DIE" ] || { kill -KILL $PPID; exit 1; }' });
    expect((await build({ DIE: '1' })).status).toBe(137);
    expect(await build()).toMatchObject({ status: 0, stderr: '' });
    expect(compilations()).toBe(2);
  });

  it('ignores an old lock from another host', async () => {
    const { library, compilations } = setUp();
    const path = await library();
    rmSync(path);
    const lock = join(dirname(path), 'lock.1');
    writeFileSync(lock, '1 another-host\n');
    utimesSync(lock, 0, 0);
    expect(await library()).toBe(path);
    expect(compilations()).toBe(2);
  });

  it('does not have waiting ranks repeat a build that failed', async () => {
    // A rank that waits calls `sleep`. The compiler fails only once both of the others have.
    const tools = tempDir();
    writeScript(join(tools, 'sleep'), `: >${tools}/waiter.$PPID; exec /bin/sleep "$@"`);
    const untilTwoWait = `until set -- ${tools}/waiter.*; [ $# -ge 2 ]; do /bin/sleep 0.05; done`;
    const { build, compilations } = setUp({ first: `${untilTwoWait}; echo broken >&2; exit 1` });
    const env = { PATH: `${tools}:${process.env.PATH}` };
    const outcomes = await Promise.all([build(env), build(env), build(env)]);
    expect(outcomes).toEqual(
      Array(3).fill({ status: 1, stdout: '', stderr: expect.stringMatching(ONE_LINE) }),
    );
    // One builder, which tries with link-time optimisation and without.
    expect(compilations()).toBe(2);
    const log = /\S+failed\.log/.exec(outcomes[0].stderr)?.[0] ?? '';
    expect(readFileSync(log, 'utf8')).toContain('broken\n');
  });

  it('rejects a library that would stop programs from starting', async () => {
    const { root, build } = setUp();
    writeFileSync(
      join(root, 'collector/a.c'),
      'void missing(void); __attribute__((used)) void f(void) { missing(); }',
    );
    expect(await build()).toMatchObject({ status: 1, stdout: '' });
  });

  /** Stands for Cray's cc, which links a site's library into whatever it builds if `pattern` fits its arguments. */
  async function siteWrapper(pattern = '*') {
    const site = tempDir('site');
    await mustRun(['cc', '-shared', '-xc', '/dev/null', '-o', join(site, 'libsci.so')]);
    const links = `-L${site} -Wl,-rpath,${site},--no-as-needed -lsci`;
    return writeScript(
      join(site, 'cc'),
      `case "$*" in ${pattern}) set -- "$@" ${links} ;; esac\nexec cc "$@"`,
    );
  }

  it.each(['*', '*-shared*', '*starter*'])(
    "needs none of a site's libraries when the compiler adds them to %s",
    async (pattern) => {
      const library = await setUp().library({ RANKLENS_CC: await siteWrapper(pattern) });
      const { stdout } = await mustRun([
        'readelf',
        '-d',
        library,
        join(dirname(library), 'ranklens-starter'),
      ]);
      expect(stdout).toContain('[libc.so.6]');
      expect(stdout).not.toContain('libsci');
    },
  );

  it.each([
    ['another library', '', '-Wl,--no-as-needed -lgcc_s', /libgcc_s.*not glibc's/s],
    [
      'a newer glibc',
      'int gettid(void); __attribute__((used)) int f(void) { return gettid(); }',
      '',
      /GLIBC_2\.30.*2\.28 lacks/s,
    ],
  ])('rejects a library that needs %s', async (_, code, RANKLENS_CFLAGS, reason) => {
    const { root, build } = setUp();
    writeFileSync(join(root, 'collector/a.c'), code);
    const outcome = await build({ RANKLENS_CFLAGS });
    expect(outcome).toMatchObject({ status: 1, stdout: '' });
    expect(readFileSync(/\S+failed\.log/.exec(outcome.stderr)?.[0] ?? '', 'utf8')).toMatch(reason);
  });

  it('builds below HOME when the installation cannot be written to', async () => {
    const { root, env, library } = setUp();
    // Permissions would not stop root.
    writeFileSync(join(root, 'dist/native'), '');
    expect(await library()).toContain(`${env.HOME}/.cache/ranklens/`);
  });

  it('builds in a private temporary folder when the other paths would split', async () => {
    const { library, privateFolder } = setUp({ name: 'my tools', home: 'a:b' });
    expect(await library()).toContain(`${privateFolder}/`);
    expect(statSync(privateFolder).mode & 0o777).toBe(0o700);
  });

  it.each(['open to others', 'a link'])('passes over a temporary folder that is %s', async (flaw) => {
    const { library, privateFolder } = setUp({ name: 'my tools', home: 'my home' });
    if (flaw === 'a link') symlinkSync(tempDir(), privateFolder);
    else {
      mkdirSync(privateFolder);
      chmodSync(privateFolder, 0o777);
    }
    const path = await library();
    expect(path).toMatch(/^\/tmp\/ranklens-\d+\/[^/]+\/libranklens\.so$/);
    rmSync(dirname(path), { recursive: true });
    expect(readdirSync(privateFolder)).toEqual([]);
  });
});
