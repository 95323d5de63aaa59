/** What srun finds in its environment when a step does, or does not, run in a container. */
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { needs } from '../support/needs.js';
import { mustRun, ROOT, tempDir } from '../support/ranklens.js';
import { program } from './harness.js';

describe.skipIf(!needs('gcc'))('an srun step', () => {
  const srun = join(tempDir(), 'srun');
  let ours: Record<string, string>;
  beforeAll(async () => {
    symlinkSync(await program('environment.c'), srun);
    const library = (await mustRun(['sh', join(ROOT, 'collector/build.sh')])).stdout.trim();
    ours = {
      LD_PRELOAD: `libm.so.6:${library}`,
      CUDA_INJECTION64_PATH: library,
      NVTX_INJECTION64_PATH: '/opt/other-tool.so',
      SLURM_TASK_PROLOG: join(ROOT, 'bin/lib/task-prolog'),
      SLURM_RANKLENS_USER_PROLOG: '/home/me/prolog',
    };
  });

  /** Those of our variables that srun sees, and what is said. */
  async function step(line: string, more: NodeJS.ProcessEnv = {}) {
    const env = { ...ours, RANKLENS_DIR: tempDir(), ...more };
    const { stdout, stderr } = await mustRun([srun, ...line.split(' ')], { env });
    const variables = stdout.split('\0').map((entry) => entry.split('='));
    return { seen: Object.fromEntries(variables.filter(([name]) => name in ours)), stderr };
  }

  const USERS = {
    LD_PRELOAD: 'libm.so.6',
    NVTX_INJECTION64_PATH: '/opt/other-tool.so',
    SLURM_TASK_PROLOG: '/home/me/prolog',
  };

  it.each([
    ['--container-image=ubuntu app', {}],
    ['-n 2 --exclusive -J job --container-image ubuntu app', {}],
    ['-N2 --container-n=kept app', {}],
    ['--container /bundle app', {}],
    ['-n1 app : -n1 --container-image=ubuntu app', {}],
    ['app', { PYXIS_CONTAINER_IMAGE: 'ubuntu' }],
    ['app', { SLURM_SPANK__SLURM_SPANK_OPTION_pyxis_container_name: 'kept' }],
    ['app', { SLURM_CONTAINER: '/bundle' }],
  ])("in a container has only the user's variables: %s %j", async (line, env) => {
    expect(await step(line, env)).toEqual({
      seen: USERS,
      stderr: expect.stringMatching(/^ranklens: not recording this srun step.*ranklens record.*\n$/),
    });
  });

  it('in a container has no prolog if the user has none', async () => {
    const { seen } = await step('--container-image=ubuntu app', { SLURM_RANKLENS_USER_PROLOG: undefined });
    expect(seen).not.toHaveProperty('SLURM_TASK_PROLOG');
  });

  it('that records itself in a container is not told to', async () => {
    expect(await step('--container-image=ubuntu /opt/ranklens record app')).toEqual({
      seen: USERS,
      stderr: '',
    });
  });

  it.each(['-n 2 app', '--contiguous app', '-n2 app --container-image=x', '--container-mounts=/a app'])(
    'outside a container is left alone: %s',
    async (line) => expect(await step(line)).toEqual({ seen: ours, stderr: '' }),
  );
});
