import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { RANKLENS, ROOT, run, tempDir } from '../support/ranklens.js';
import { writeScript } from './support.js';

/** What the hooks make of a command: its words, with @ for our agent, and the agents of Open MPI 4 and 5. */
async function hook(command: string[], env: NodeJS.ProcessEnv = {}) {
  const script = `_rl_root=$0 _rl_library=$0/library _rl_preload= RANKLENS_DIR=/out
    . "$0/bin/lib/collector.sh"; . "$0/bin/lib/launchers/hooks.sh"
    show() { printf '%s\\n' "$OMPI_MCA_orte_fork_agent" "$PRTE_MCA_odls_base_exec_agent" "$*"; }
    _rl_hook_launchers show "$@"`;
  const { stdout } = await run(['/bin/sh', '-c', script, ROOT.slice(0, -1), ...command], { env });
  const [four, five, line] = stdout.replace(/[^\s=]+ exec-agent DIR \/out RUN \S+ --/g, '@').split('\n');
  return { four, five, line };
}

describe('Hydra command lines', () => {
  const wrap = async (line: string, env = {}) => (await hook(line.split(' '), env)).line;

  // @ marks where the agent belongs.
  it.each([
    'mpiexec -genvnone -n 2 @ app -n 3 -envnone',
    'mpiexec -genvlist A,B -l -np 1 @ a : -np 1 @ env X=1 b',
    'mpiexec -n 1 @ a : -envnone -n 1 @ b',
    'mpiexec -genv LD_PRELOAD x.so -env A=1 --bind-to=core @ app',
    'timeout 60 /opt/bin/mpirun.mpich -env LD_PRELOAD=x.so @ app',
  ])('%s', async (marked) => {
    expect(await wrap(marked.replaceAll('@ ', ''))).toBe(marked);
  });

  it.each([
    'mpiexec -n 2 app -genvnone',
    'mpiexec -genvnone -configfile jobs',
    'mpiexec -genvnone -unknown value app',
    'mpiexec -genvnone -n',
    'echo mpiexec -genvnone app',
  ])('leaves alone: %s', async (line) => {
    expect(await wrap(line)).toBe(line);
  });

  it('heeds HYDRA_ENV only for a launcher that is Hydra', async () => {
    const env = { PATH: tempDir(), HYDRA_ENV: 'none' };
    for (const name of ['mpiexec.hydra', 'mpiexec']) writeScript(join(env.PATH, name), '');
    expect(await wrap('mpiexec.hydra -n 2 app', env)).toBe('mpiexec.hydra -n 2 @ app');
    expect(await wrap('mpiexec -n 2 app', env)).toBe('mpiexec -n 2 app');
  });
});

describe("the user's Open MPI agent follows ours", () => {
  it.each([
    ['--mca orte_fork_agent mine', '@ mine'],
    ['--prtemca odls_base_exec_agent mine', '@ mine'],
    ['--runtime-options show-progress,exec-agent=mine', 'show-progress,exec-agent=@ mine'],
    ['--runtime-options=exec-agent=mine', '--runtime-options=exec-agent=@ mine'],
    ['--mca btl self', 'self'],
  ])('in mpirun %s', async (options, last) => {
    const command = ['mpirun', ...options.split(' ')];
    expect((await hook(command)).line).toBe([...command.slice(0, -1), last].join(' '));
  });

  it('in a parameter file', async () => {
    const HOME = tempDir();
    mkdirSync(join(HOME, '.openmpi'));
    writeFileSync(
      join(HOME, '.openmpi/mca-params.conf'),
      'orte_fork_agent = first\n orte_fork_agent = "mine -v" \r\n# orte_fork_agent = old\n',
    );
    expect(await hook(['./job.sh'], { HOME })).toMatchObject({
      four: '@ mine -v',
      five: '@',
    });
  });
});

it('settings reach the shell byte for byte, as words that no launcher alters', async () => {
  const ascii = String.fromCharCode(...Array.from({ length: 127 }, (_, i) => i + 1));
  const RUN = `--${ascii} 1%040 \\c é\n`;
  const script = '. "$0/bin/lib/settings.sh"; _rl_add_setting RUN "$1"; printf %s "$_rl_settings"';
  const words = (await run(['sh', '-c', script, ROOT, RUN])).stdout;
  expect(words).toMatch(/^RUN [\w%]+$/);
  const agent = [RANKLENS, 'exec-agent', 'DIR', tempDir(), ...words.split(' '), '--'];
  expect((await run([...agent, 'printenv', 'RANKLENS_RUN'])).stdout).toBe(`${RUN}\n`);
});
